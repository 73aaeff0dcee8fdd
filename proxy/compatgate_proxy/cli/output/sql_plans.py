"""Printing the plans of `migrate views` and `migrate ddl` as SQL, JSON or Markdown."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import click

from compatgate_proxy.cli.output.report import Report
from compatgate_rules.check_input import CheckInput
from compatgate_rules.migration.sql_plans import TableMigration, ViewMigration, ViewTerms
from compatgate_rules.sql.ddl import DdlPlan
from compatgate_rules.sql.dialects import sql_comment
from compatgate_rules.sql.view import ViewColumn, ViewPlan
from compatgate_rules.text.wording import printable, suggestion


def print_view_migration(migration: ViewMigration, check_input: CheckInput, style: str) -> None:
    plan, script = migration.plan, f"{migration.plan.statement};"
    summary = list(_view_summary(migration, check_input))
    if style == "json":
        _print_json(_view_json(migration), plan, script)
    elif style == "markdown":
        rows = [(column.name, ", ".join(column.sources), _decided_by(column)) for column in plan.columns]
        header = ("Column", "Read from", "Decided by")
        report = _markdown(f"View {migration.name}", summary, plan, [header, *rows], script)
        if not migration.is_in_policy:
            report.title("Policy", 3).line("Add this to the policy, and the gate counts the view:")
            report.code(_policy_snippet(migration, check_input.subject), "yaml")
        click.echo(report.text)
    else:
        _print_sql(summary, plan, script)


def print_table_migration(migration: TableMigration, style: str) -> None:
    plan, script = migration.plan, _ddl_script(migration.plan)
    summary = list(_table_summary(migration))
    if style == "json":
        _print_json(_table_json(migration), plan, script)
    elif style == "markdown":
        rows = [
            (column.name, column.type, "yes" if column.nullable else "no", column.type_source)
            for column in plan.columns
        ]
        header = ("Column", "Type", "Null", "Decided by")
        click.echo(_markdown(f"Table {migration.table.name}", summary, plan, [header, *rows], script).text)
    else:
        if migration.past:  # A CREATE TABLE says this beside each column, but an ALTER TABLE may not name the column.
            from_policy = [column for column in plan.columns if column.type_source == "policy"]
            summary += [f"{column.name}: {column.type}, type from policy" for column in from_policy]
        _print_sql(summary, plan, script)


# Views


def _view_summary(migration: ViewMigration, check_input: CheckInput) -> Iterator[str]:
    source = f"from {migration.table.name}, in {migration.table.dialect.title}"
    if migration.plan.blocked:
        yield f"View {migration.name} cannot serve version {migration.served[-1]} {source}."
    else:
        yield f"View {migration.name} serves version {', '.join(migration.served)} {source}."
    yield "; ".join(f"{term}: {value or 'not stated'}" for term, value in migration.terms._asdict().items())
    if migration.skips_deleted_versions:
        yield "Deleted versions are left out. If one renamed or removed a field, give them all with --against."
    if migration.has_ended:
        yield "The view has ended, so the gate no longer counts it."
    if not migration.is_in_policy:
        hint = suggestion(migration.name, check_input.settings.views) or "."
        yield f"The policy has no view of this name for the subject, so the gate does not count it{hint}"


def _view_json(migration: ViewMigration) -> dict[str, object]:
    terms = migration.terms._asdict()
    return {
        "view": migration.name,
        "table": migration.table.name,
        "dialect": migration.table.dialect.name,
        "serves": migration.served,
        **terms,
        "missing": [term for term, value in terms.items() if value is None],
        "in_policy": migration.is_in_policy,
        "columns": [
            {"name": column.name, "sql": column.sql, "from": column.sources, "source": _decided_by(column)}
            for column in migration.plan.columns
        ],
    }


def _decided_by(column: ViewColumn) -> str:
    return "policy" if column.is_mapped else "schema"


def _policy_snippet(migration: ViewMigration, subject: str) -> str:
    """Write the policy that declares the view, with placeholders for what the options did not give."""
    versions, owner, until = migration.terms
    terms = ViewTerms(versions or migration.served[-1], owner or "TEAM", until or "YYYY-MM-DD")
    lines = [
        "subjects:",
        f"  - match: {json.dumps(subject or 'SUBJECT')}",
        "    views:",
        f"      - name: {json.dumps(migration.name)}",
    ]
    lines += [f"        {term}: {json.dumps(value)}" for term, value in terms._asdict().items()]
    if migration.table.message:
        lines.append(f"        message: {json.dumps(migration.table.message)}")
    return "\n".join(lines)


# Tables


def _table_summary(migration: TableMigration) -> Iterator[str]:
    table, past = migration.table, migration.past
    if not past:
        yield f"Table {table.name}, in {table.dialect.title}."
        return
    yield f"Table {table.name}, from version {past[-1]}, in {table.dialect.title}."
    yield (
        f"This plan assumes that the table was made for {past[0]}, and has had the live statements of each step since. "
        "If the table is older, give the earlier versions too, or a type could be narrowed."
    )
    if migration.skips_deleted_versions:
        yield "Deleted versions are left out. If the table was altered for them, give them all with --against."


def _table_json(migration: TableMigration) -> dict[str, object]:
    past, plan = migration.past, migration.plan
    return {
        "table": migration.table.name,
        "dialect": migration.table.dialect.name,
        "previous": past[-1] if past else None,
        "made_for": past[0] if past else None,
        "columns": [
            {"name": column.name, "type": column.type, "nullable": column.nullable, "source": column.type_source}
            for column in plan.columns
        ],
        "statements": [
            {"sql": statement.sql, "reason": statement.reason, "live": statement.is_live}
            for statement in plan.statements
        ],
    }


def _ddl_script(plan: DdlPlan) -> str:
    """Write the statements under their reasons, and comment out those that are not live."""
    lines = []
    groups = groupby(plan.statements, lambda statement: (statement.reason, statement.is_live))
    for (reason, is_live), statements in groups:
        if reason:
            lines.append(sql_comment(reason if is_live else f"Not run. {reason}"))
        for statement in statements:
            sql = f"{statement.sql};"
            # A quoted name may hold a line break, which would end a comment, so each line is commented out.
            lines += [sql] if is_live else [f"-- {line}" for line in sql.splitlines()]
    return "\n".join(lines) or sql_comment("The table needs no change.")


# The three formats


def _print_sql(summary: Sequence[str], plan: ViewPlan | DdlPlan, script: str) -> None:
    if plan.blocked:
        reasons = [f"Blocked: {_with_path(path, reason)}" for path, reason in plan.blocked.items()]
        click.echo("\n".join(printable(line) for line in (*summary, *reasons)), err=True)
        return
    notes = [f"Note: {_with_path(note.path, note.message)}" for note in plan.notes]
    comments = [sql_comment(line) for line in (*summary, *notes)]
    # Without `color`, click would strip anything that looks like an escape sequence out of a quoted name.
    click.echo("\n".join([*comments, script]), color=True)


def _print_json(head: Mapping[str, object], plan: ViewPlan | DdlPlan, script: str) -> None:
    document = {
        **head,
        "blocked": [{"path": path, "message": reason} for path, reason in plan.blocked.items()],
        "notes": [{"path": note.path, "message": note.message} for note in plan.notes],
        "sql": None if plan.blocked else script,
    }
    click.echo(json.dumps(document, indent=2))


def _markdown(
    title: str, summary: Sequence[str], plan: ViewPlan | DdlPlan, column_table: Sequence[Sequence[str]], script: str
) -> Report:
    report = Report("markdown").title(title)
    for line in summary:
        report.line(line)
    if plan.blocked:
        report.title("Blocked", 3).table(["Field", "Reason"], list(plan.blocked.items()))
    else:
        header, *rows = column_table
        report.table(header, rows).code(script, "sql")
    if plan.notes:
        report.title("Notes", 3).items(_with_path(note.path, note.message) for note in plan.notes)
    return report


def _with_path(path: str, message: str) -> str:
    return f"{path}: {message}" if path else message
