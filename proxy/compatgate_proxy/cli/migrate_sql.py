"""`compatgate migrate views` and `compatgate migrate ddl`: SQL for the user's own engine to run."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import click

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import with_case
from compatgate_proxy.cli.markdown import code_block, markdown_table, markdown_text
from compatgate_rules.api import content_of
from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.formats import is_supported
from compatgate_rules.jsontext import show
from compatgate_rules.model import Type
from compatgate_rules.policy.values import suggestion
from compatgate_rules.schema import Schema
from compatgate_rules.tables.ddl import Ddl, plan_ddl
from compatgate_rules.tables.dialects import BY_NAME, Dialect, comment
from compatgate_rules.tables.view import Version, View, plan_view
from compatgate_rules.verdict import printable
from compatgate_rules.versions import Pin, SemVer

_DIALECTS = BY_NAME | {"postgresql": BY_NAME["postgres"]}


class _Terms(NamedTuple):
    """What makes a view count: whom it serves, who answers for it, and how long."""

    versions: str | None
    owner: str | None
    until: str | None

    @property
    def missing(self) -> list[str]:
        return [key for key, value in self._asdict().items() if value is None]


def _sql_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--table", required=True, help="The table of the new version. It may be dotted."),
        click.option(
            "--dialect",
            required=True,
            type=click.Choice(list(_DIALECTS), case_sensitive=False),
            callback=lambda _context, _option, name: _DIALECTS[name],
        ),
        click.option(
            "--format", "form", type=click.Choice(["sql", "json", "markdown"]), default="sql", show_default=True
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@_sql_options
@click.option("--view", required=True, help="The view's name. The policy's view of this name supplies the mappings.")
@click.option("--versions", metavar="RANGE", help="The versions that it serves, if the policy does not say.")
@click.option("--owner", help="Who answers for it, if the policy does not say.")
@click.option("--until", type=click.DateTime(["%Y-%m-%d"]), help="Its end date, if the policy does not say.")
@with_case
def views(
    case: Case,
    table: str,
    dialect: Dialect,
    form: str,
    view: str,
    versions: str | None,
    owner: str | None,
    until: datetime | None,
) -> None:
    """Print the CREATE VIEW that serves an old version's fields from a table of NEW.

    Exit status: 0 planned, 1 a field is blocked, 2 the inputs could not be read.
    """
    _check_names(dialect, table=table, view=view)
    if dialect.fold(table) == dialect.fold(view):
        raise Failure("--view and --table are the same; a view needs a name of its own")
    terms = _Terms(versions, owner, until.date().isoformat() if until else None)
    section = case.settings.view(view)
    if section:
        given, terms = terms, _Terms(section.versions, section.owner, section.until.isoformat())
        for key, said, stated in zip(_Terms._fields, given, terms, strict=True):
            if said not in (None, stated):
                raise Failure(f"--{key} is {show(said)}, but the policy's view says {show(stated)}; leave it out")
    olds = [Version(str(each.semver), _root(case, each.schema)) for each in _served(case, terms.versions)]
    mappings = section.mappings if section else ()
    plan = plan_view(
        olds,
        _root(case, case.schema),
        mappings,
        table=table,
        view=view,
        dialect=dialect,
        overrides=case.settings.columns,
    )
    serves = [each.semver for each in olds]
    summary = [f"View {view} serves version {', '.join(serves)} from {table}, in {dialect.title}."]
    if plan.blocked:
        summary = [f"View {view} cannot serve version {serves[-1]} from {table}, in {dialect.title}."]
    summary.append("; ".join(f"{key}: {value or 'not stated'}" for key, value in terms._asdict().items()))
    if not section:
        hint = suggestion(view, case.settings.views) or "."
        summary.append(f"The policy has no view of this name for the subject, so the gate does not count it{hint}")
    if form == "json":
        head = {"view": view, "table": table, "dialect": dialect.name, "serves": serves, **terms._asdict()}
        columns = [
            {"name": each.name, "sql": each.sql, "from": each.sources, "mapped": each.is_mapped}
            for each in plan.columns
        ]
        body = {"missing": terms.missing, "in_policy": bool(section), "columns": columns}
        _print_json(head | body, plan, plan.statement and f"{plan.statement};")
    elif form == "markdown":
        rows = [(each.name, ", ".join(each.sources), "policy" if each.is_mapped else "schema") for each in plan.columns]
        parts = _markdown(
            f"View {view}", summary, plan, [("Column", "Read from", "Decided by"), *rows], f"{plan.statement};"
        )
        if not section:
            parts += ["### Policy", "With this, the gate counts the view:", _snippet(case, view, terms, serves[-1])]
        click.echo("\n\n".join(parts))
    else:
        _print_sql(summary, plan, f"{plan.statement};")
    click.get_current_context().exit(1 if plan.blocked else 0)


@click.command()
@_sql_options
@with_case
def ddl(case: Case, table: str, dialect: Dialect, form: str) -> None:
    """Print the CREATE TABLE for NEW or, given an old version, the ALTER TABLE statements that lead to it.

    Exit status: 0 planned, 1 a field cannot be a column, 2 the inputs could not be read.
    """
    _check_names(dialect, table=table)
    old = next(reversed(_earlier(case)), None)
    renames = {
        mapping.field: mapping.source
        for view in case.settings.views.values()
        if old and _admits(Pin.of(view.versions), old)
        for mapping in view.mappings
        if mapping.source
    }
    before, after = _root(case, old.schema) if old else None, _root(case, case.schema)
    plan = plan_ddl(before, after, table=table, dialect=dialect, overrides=case.settings.columns, renames=renames)
    summary = [f"Table {table}{f', from version {old.semver}' if old else ''}, in {dialect.title}."]
    script = _script(plan)
    if form == "json":
        head = {"table": table, "dialect": dialect.name, "from": old.semver if old else None}
        statements = [{"sql": each.sql, "reason": each.reason, "live": each.is_live} for each in plan.statements]
        body = {"columns": [each._asdict() for each in plan.columns], "statements": statements}
        _print_json(head | body, plan, None if plan.blocked else script)
    elif form == "markdown":
        rows = [(each.name, each.type, "yes" if each.nullable else "no", each.source) for each in plan.columns]
        click.echo(
            "\n\n".join(
                _markdown(f"Table {table}", summary, plan, [("Column", "Type", "Null", "Decided by"), *rows], script)
            )
        )
    else:
        decided = [f"{each.name}: {each.type}, type from policy" for each in plan.columns if each.source == "policy"]
        _print_sql([*summary, *(decided if old else ())], plan, script)
    click.get_current_context().exit(1 if plan.blocked else 0)


def _check_names(dialect: Dialect, **names: str) -> None:
    for option, dotted in names.items():
        if any(dialect.refuses(part, is_column=True) for part in dotted.split(".")):
            raise Failure(f"--{option} {show(dotted)} is no name in {dialect.title}; write one like sales.orders")


def _root(case: Case, schema: Schema) -> Type:
    if not is_supported(schema.type):
        raise Failure(f"a {schema.type} schema cannot be read; only Avro and JSON Schema can")
    is_new = not any(schema is each.schema for each in case.history)
    return Translations().of(schema, case.settings.meanings, strict=is_new).root


def _earlier(case: Case) -> Sequence[Stored]:
    """The versions before NEW. The only file that it is held against is the old version, even if they are equal."""
    is_stored = bool(case.history) and content_of(case.history[-1].schema) == content_of(case.schema)
    is_only_file = len(case.history) == 1 and click.get_current_context().params["against"]
    return case.history[:-1] if is_stored and not is_only_file else case.history


def _admits(pin: Pin, version: Stored) -> bool:
    return version.semver is not None and pin.admits(SemVer.parse(version.semver))


def _served(case: Case, versions: str | None) -> Sequence[Stored]:
    history = _earlier(case)
    if not history:
        raise Failure("there is no old version to serve; give --against, or --registry and --subject")
    if versions is None:
        return history[-1:]
    try:
        pin = Pin.of(versions)
    except ValueError as error:
        raise Failure(f"--versions: {error}") from None
    if admitted := [each for each in history if _admits(pin, each)]:
        return admitted
    known = ", ".join(str(each.semver) for each in history)
    raise Failure(
        f"the range {show(versions)} admits none of the old versions, which are {known}; "
        f"give the whole history, or declare the old file's {case.settings.version_property}"
    )


def _script(plan: Ddl) -> str:
    lines = []
    for (reason, is_live), group in groupby(plan.statements, lambda each: (each.reason, each.is_live)):
        lines += [comment(reason if is_live else f"Not run. {reason}")] * bool(reason)
        for each in group:
            # A quoted name may hold a line break, which would end the comment.
            lines += [f"{each.sql};"] if is_live else [f"-- {line}" for line in f"{each.sql};".splitlines()]
    return "\n".join(lines) or comment("The table needs no change.")


def _said(path: str, message: str) -> str:
    return f"{path}: {message}" if path else message


def _print_sql(summary: Sequence[str], plan: View | Ddl, script: str) -> None:
    if plan.blocked:
        lines = [*summary, *(f"Blocked: {_said(*each)}" for each in plan.blocked.items())]
        click.echo("\n".join(map(printable, lines)), err=True)
    else:
        remarks = [*summary, *(f"Note: {_said(*each)}" for each in plan.notes)]
        # Without `color`, click would strip what looks like an escape sequence out of a quoted name.
        click.echo("\n".join([*map(comment, remarks), script]), color=True)


def _print_json(document: Mapping[str, object], plan: View | Ddl, script: str | None) -> None:
    blocked = [{"path": path, "message": message} for path, message in plan.blocked.items()]
    notes = [{"path": path, "message": message} for path, message in plan.notes]
    click.echo(json.dumps({**document, "blocked": blocked, "notes": notes, "sql": script}, indent=2))


def _markdown(
    title: str, summary: Sequence[str], plan: View | Ddl, rows: Sequence[Sequence[str]], script: str
) -> list[str]:
    parts = [f"## {markdown_text(title)}", *map(markdown_text, summary)]
    if plan.blocked:
        parts += ["### Blocked", markdown_table([("Field", "Reason"), *plan.blocked.items()])]
    else:
        parts += [markdown_table(rows), code_block(script, "sql")]
    return parts + ["### Notes", "\n".join(f"- {markdown_text(_said(*each))}" for each in plan.notes)] * bool(
        plan.notes
    )


def _snippet(case: Case, view: str, terms: _Terms, served: str) -> str:
    stated = _Terms(terms.versions or served, terms.owner or "TEAM", terms.until or "YYYY-MM-DD")
    lines = [
        "subjects:",
        f"  - match: {json.dumps(case.subject or 'SUBJECT')}",
        "    views:",
        f"      - name: {json.dumps(view)}",
    ]
    return code_block(
        "\n".join(lines + [f"        {key}: {json.dumps(value)}" for key, value in stated._asdict().items()]), "yaml"
    )
