"""`compatgate describe`: the logical model of one schema."""

from dataclasses import dataclass

import click

from compatgate_proxy.cli.options import format_option
from compatgate_proxy.cli.output.report import Report
from compatgate_proxy.cli.stored import SelectedSchema, with_schema
from compatgate_rules.model.promises import contract_of
from compatgate_rules.model.types import is_never
from compatgate_rules.reports.outline import FieldOutline, describe_with_elements, outline_by_message
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show


@dataclass(frozen=True, slots=True, kw_only=True)
class SchemaOutline:
    subject: str
    version: str
    schema_type: str
    type: str
    """The type of a whole record, in words."""
    contract: dict[str, Json]
    """What the schema states in `x-contract`."""
    fields: list[FieldOutline]


@click.command()
@format_option("text", "markdown", "json")
@with_schema
def describe(selected: SelectedSchema, style: str) -> None:
    """Show the logical model of the schema in FILE, or of a stored version. This model is what the gate compares."""
    schema = SchemaOutline(
        subject=selected.subject,
        version=selected.version,
        schema_type=selected.schema_type,
        type=describe_with_elements(selected.root),
        contract=contract_of(selected.root),
        fields=outline_by_message(selected.root),
    )
    report = Report(style).title(f"{schema.subject} {schema.version}: {schema.type} ({schema.schema_type})")
    report.items(f"{key}: {show(value)}" for key, value in schema.contract.items())
    header, rows = ["Field", "Category", "Type", "Required", "Also"], [_field_row(field) for field in schema.fields]
    if any(field.message for field in schema.fields):
        header = ["In", *header]
        rows = [[field.message or "", *row] for field, row in zip(schema.fields, rows, strict=True)]
    if is_never(selected.root):
        report.line("No record can have this schema, so it has no fields. Other schemas may still use its types.")
    report.table(header, rows)
    report.show(schema)


def _field_row(field: FieldOutline) -> list[str]:
    required = "yes" if field.required else "no"
    return [field.path, " or ".join(field.categories), field.type, required, "; ".join(field.facts)]
