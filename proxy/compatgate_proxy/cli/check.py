"""`compatgate check`: the gate's verdict, before anything is registered."""

import json
import sys
from pathlib import Path

import click

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.report import as_text
from compatgate_proxy.cli.schema_files import read_schema
from compatgate_proxy.files import FileError, read_policy
from compatgate_rules import SchemaError
from compatgate_rules import check as judge
from compatgate_rules.levels import LEVELS

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("new", type=_FILE)
@click.option("--against", multiple=True, type=_FILE, help="A stored version. Repeat it, oldest first.")
@click.option("--subject", default="", help="The subject, which selects the policy's sections.")
@click.option("--policy", "policy_file", type=_FILE, help="The policy file.")
@click.option(
    "--compatibility",
    type=click.Choice(list(LEVELS), case_sensitive=False),
    metavar="LEVEL",
    help="The registry's level. The policy's is a floor under it. With neither, BACKWARD.",
)
@click.option(
    "--type",
    "schema_type",
    type=click.Choice(["AVRO", "JSON"], case_sensitive=False),
    help="The schema type, where the files do not show it.",
)
@click.option("--format", "style", type=click.Choice(["text", "json"], case_sensitive=False), default="text")
def check(
    new: Path,
    against: tuple[Path, ...],
    subject: str,
    policy_file: Path | None,
    compatibility: str | None,
    schema_type: str | None,
    style: str,
) -> None:
    """Judge the schema in NEW as the gate would.

    Exit status: 0 admitted, 1 held or rejected, 2 could not judge.
    """
    try:
        policy = read_policy(policy_file)
        schema, *history = (read_schema(path, schema_type) for path in (new, *against))
        verdict = judge(schema, history, policy=policy, subject=subject, compatibility=compatibility)
    except FileError as error:
        raise Failure(str(error)) from None
    except SchemaError as error:
        raise Failure(f"{new}: {error}") from None
    if policy_file and not subject:
        click.echo("note: without --subject, the policy's sections for particular subjects do not apply", err=True)
    click.echo(json.dumps(verdict.to_dict(), indent=2) if style == "json" else as_text(verdict, str(new)))
    sys.exit(1 if not verdict.admitted else 2 if verdict.decision == "unjudged" else 0)
