"""`compatgate restore`: brings back a backup, without the tokens and approvals that may have ended since."""

import shlex
from pathlib import Path

import click

from compatgate_proxy import backups
from compatgate_proxy.cli.backup import STORAGE_OPTIONS, run_or_fail
from compatgate_proxy.cli.serve import config_from_options
from compatgate_proxy.ledger.tokens import TokenHolder
from compatgate_rules.text.wording import printable


@click.command(params=list(STORAGE_OPTIONS))
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--in-place", is_flag=True, help="Finish a restore of the ledger that was made with other tools.")
def restore(folder: Path | None, in_place: bool, **options: object) -> None:
    """Restore the backup in FOLDER. Stop every replica first.

    It restores the ledger, the embedded registry or both, whichever is absent, and overwrites nothing. In a restored
    ledger, every token is revoked and every open approval is void.
    """
    if in_place == (folder is not None):
        raise click.UsageError("Give either a FOLDER or --in-place.")
    config = config_from_options(options)
    restored = run_or_fail(backups.restore(config, folder) if folder else backups.finish_restore(config))
    if restored.is_registry_restored:
        click.echo(f"Restored the embedded registry {restored.registry}.")
    elif restored.registry:
        click.echo(f"Kept the embedded registry {restored.registry}, which was there already.")
    if restored.revoked is None:
        click.echo(f"Kept the ledger {restored.ledger}, which was there already.")
        return
    click.echo(f"Restored the ledger {restored.ledger}. Every token is revoked, and every open approval is void.")
    if restored.revoked:
        click.echo("Start the gate, and create those of these tokens that are still wanted:")
        for holder in restored.revoked:
            click.echo(f"  {printable(_command_to_create(holder))}")


def _command_to_create(holder: TokenHolder) -> str:
    principals = [word for principal in sorted(holder.principals) for word in ("--principal", principal)]
    teams = [word for team in sorted(holder.teams) for word in ("--team", team)]
    return shlex.join(["compatgate", "tokens", "create", holder.name, "--role", holder.role, *principals, *teams])
