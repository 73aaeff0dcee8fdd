"""`compatgate tokens`: the tokens that open a gate's admin API and console."""

from urllib.parse import quote

import click

from compatgate_proxy.cli.clients.admin import AdminClient, with_admin
from compatgate_proxy.cli.output.report import table
from compatgate_rules.text.wording import show


@click.group()
def tokens() -> None:
    """Manage a running gate's admin tokens."""


@tokens.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["reporter", "viewer", "editor", "approver", "admin"]), required=True)
@click.option(
    "--principal",
    "principals",
    multiple=True,
    help="The holder's principal at the registry, whose requests the holder cannot approve. Repeatable.",
)
@click.option(
    "--team",
    "teams",
    multiple=True,
    help="An owner in the policy for whom the token acts. Repeatable. A token without teams acts for all.",
)
@with_admin
def create(admin: AdminClient, name: str, role: str, principals: tuple[str, ...], teams: tuple[str, ...]) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    scope = {"teams": teams} if teams else {}  # A gate of release 0.1.0 refuses this key.
    created = admin.call("POST", "/tokens", {"name": name, "role": role, "principals": principals, **scope})
    click.echo(created["token"])
    for team in created.get("unknown_teams", ()):
        click.echo(f"Warning: neither the policy nor an import names the team {show(team)} as an owner.", err=True)


@tokens.command("list")
@with_admin
def list_tokens(admin: AdminClient) -> None:
    """List the tokens' names, roles and teams."""
    rows = [
        [token["name"], token["role"], ", ".join(token["principals"]), ", ".join(token.get("teams") or ["(all)"])]
        for token in admin.items("/tokens")
    ]
    click.echo(table([["NAME", "ROLE", "PRINCIPALS", "TEAMS"], *rows]))


@tokens.command()
@click.argument("name")
@with_admin
def revoke(admin: AdminClient, name: str) -> None:
    """Revoke a token, with immediate effect."""
    admin.call("DELETE", f"/tokens/{quote(name, safe='')}")
    click.echo(f"Revoked {name}.")
