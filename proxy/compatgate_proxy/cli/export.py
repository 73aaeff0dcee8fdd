"""`compatgate export`."""

import io
import json
from pathlib import Path

import click
from ruamel.yaml import YAML

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.options import deliver, formats, output_option
from compatgate_proxy.cli.stored import Chosen, with_schema
from compatgate_rules.reports.odcs import contract


@click.command()
@click.option("--odcs", is_flag=True, help="As an Open Data Contract Standard 3.0.2 contract.")
@formats("yaml", "json")
@output_option
@with_schema
def export(chosen: Chosen, odcs: bool, style: str, output: Path | None) -> None:
    """Write the schema in FILE, or a stored version, as a data contract."""
    if not odcs:
        raise Failure("say what to write: --odcs")
    subject, settings = chosen.subject, chosen.settings
    document = contract(
        chosen.root, subject=subject, topic=settings.topic_of(subject), version=chosen.version, owner=settings.owner
    )
    deliver(json.dumps(document, indent=2) if style == "json" else _as_yaml(document), output)


def _as_yaml(document: object) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.version = (1, 1)  # so that a name such as `on` or `no` is quoted, for the many readers of YAML 1.1
    yaml.dump(document, text)
    return text.getvalue().removeprefix("%YAML 1.1\n---\n").rstrip("\n")
