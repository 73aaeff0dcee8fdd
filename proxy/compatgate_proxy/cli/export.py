"""`compatgate export`: one schema as a data contract."""

import io
import json
from pathlib import Path

import click
from ruamel.yaml import YAML

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.options import format_option, output_option, write_output
from compatgate_proxy.cli.stored import SelectedSchema, with_schema
from compatgate_rules.model.types import is_never
from compatgate_rules.reports.odcs import data_contract


@click.command()
@click.option("--odcs", is_flag=True, help="Write a contract in the Open Data Contract Standard 3.")
@format_option("yaml", "json")
@output_option
@with_schema
def export(selected: SelectedSchema, odcs: bool, style: str, output: Path | None) -> None:
    """Write the schema in FILE, or a stored version, as a data contract."""
    if not odcs:
        raise Failure("say what to write: --odcs")
    if is_never(selected.root):
        click.echo("note: no record can have this schema, so the contract describes no fields", err=True)
    contract = data_contract(
        selected.root,
        subject=selected.subject,
        topic=selected.settings.topic_of(selected.subject),
        version=selected.version,
        owner=selected.settings.owner,
    )
    write_output(json.dumps(contract, indent=2) if style == "json" else _as_yaml(contract), output)


def _as_yaml(document: object) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    # Many readers know only YAML 1.1, where a name such as `on` or `no` is a boolean unless it is quoted.
    yaml.version = (1, 1)
    text = io.StringIO()
    yaml.dump(document, text)
    return text.getvalue().removeprefix("%YAML 1.1\n---\n").rstrip("\n")
