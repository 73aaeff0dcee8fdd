"""`compatgate migrate views` and `compatgate migrate ddl`, which print SQL for the user's own engine to run."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from compatgate_proxy.cli import remote
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import CheckOptions, failing_on_bad_input, with_check_options
from compatgate_proxy.cli.options import FILE, combine_options, format_option
from compatgate_proxy.cli.output.sql_plans import print_table_migration, print_view_migration
from compatgate_proxy.service.standalone.sink_history import read_retired_versions
from compatgate_rules.check_input import StoredVersion
from compatgate_rules.migration.sql_plans import (
    SinkHistory,
    ViewTerms,
    plan_table_migration,
    plan_view_migration,
    sink_table,
)
from compatgate_rules.policy.file import ViewSection
from compatgate_rules.sql.dialects import DIALECTS, Dialect
from compatgate_rules.text.wording import show
from compatgate_rules.versions import Pin

_DIALECT_CHOICES = DIALECTS | {"postgresql": DIALECTS["postgres"]}

_sql_options = combine_options(
    click.argument("new", type=FILE),
    click.option("--table", required=True, help="The table that holds the new version. Its name may be dotted."),
    click.option(
        "--dialect",
        required=True,
        type=click.Choice(list(_DIALECT_CHOICES), case_sensitive=False),
        callback=lambda _context, _option, name: _DIALECT_CHOICES[name],
        help="The SQL engine to write for.",
    ),
    click.option("--message", metavar="NAME", help="The message that the table holds, if the schema has several."),
    format_option("sql", "json", "markdown"),
)


@click.command()
@_sql_options
@click.option("--view", required=True, help="The view's name. The policy's view of this name supplies the mappings.")
@click.option("--versions", metavar="RANGE", help="The versions that the view serves, if the policy does not say.")
@click.option("--owner", help="The view's owner, if the policy does not say.")
@click.option("--until", type=click.DateTime(["%Y-%m-%d"]), help="The view's end date, if the policy does not say.")
@with_check_options
def views(
    new: Path,
    inputs: CheckOptions,
    table: str,
    dialect: Dialect,
    message: str | None,
    style: str,
    view: str,
    versions: str | None,
    owner: str | None,
    until: datetime | None,
) -> None:
    """Print the CREATE VIEW that serves an old version's fields from a table of NEW.

    Exit status: 0 planned, 1 a field is blocked, 2 the inputs could not be read.
    """
    _check_name("--table", table, dialect)
    _check_name("--view", view, dialect)
    if dialect.name_key(table) == dialect.name_key(view):
        raise Failure("--view and --table are the same; a view needs a name of its own")
    with failing_on_bad_input(new):
        history = _read_history(new, inputs)
        options = ViewTerms(versions, owner, until.date().isoformat() if until else None)
        policy_view = history.settings.view(view)
        terms = _view_terms(options, policy_view)
        if policy_view and policy_view.message:
            message = _same_as_policy("message", message, policy_view.message)
        served = _served_versions(history, terms.versions)
        migration = plan_view_migration(
            history, sink_table(table, dialect, history.settings, message), view, terms, served
        )
    print_view_migration(migration, history.check_input, style)
    click.get_current_context().exit(1 if migration.plan.blocked else 0)


@click.command()
@_sql_options
@click.option("--made-for", metavar="VERSION", help="The version for which the table was made. By default, the oldest.")
@with_check_options
def ddl(
    new: Path, inputs: CheckOptions, table: str, dialect: Dialect, message: str | None, style: str, made_for: str | None
) -> None:
    """Print the CREATE TABLE for NEW or, given an old version, the ALTER TABLE statements that lead to it.

    Exit status: 0 planned, 1 a field cannot be a column, 2 the inputs could not be read.
    """
    _check_name("--table", table, dialect)
    with failing_on_bad_input(new):
        history = _read_history(new, inputs)
        if made_for and not history.held_by_table(made_for):
            choices = _list_semvers(history.held_by_table())
            problem = f"is none of {choices}" if choices else "names an old version, but there is none"
            raise Failure(f"--made-for {show(made_for)} {problem}")
        migration = plan_table_migration(history, sink_table(table, dialect, history.settings, message), made_for)
    print_table_migration(migration, style)
    click.get_current_context().exit(1 if migration.plan.blocked else 0)


def _check_name(option: str, dotted_name: str, dialect: Dialect) -> None:
    if any(dialect.refuses_name(part, is_column=True) for part in dotted_name.split(".")):
        raise Failure(f"{option} {show(dotted_name)} is not a valid name in {dialect.title}; use one like sales.orders")


def _read_history(new: Path, inputs: CheckOptions) -> SinkHistory:
    check_input = inputs.check_input(inputs.read(new), inputs.subject)
    retired: list[StoredVersion] = []
    if inputs.registry:
        retired = remote.read(inputs.registry, partial(read_retired_versions, subject=check_input.subject))
    # A single --against file is the old version, even if NEW is equal to it.
    return SinkHistory(check_input, retired, keep_equal_latest=len(inputs.against) == 1)


def _view_terms(options: ViewTerms, policy_view: ViewSection | None) -> ViewTerms:
    """Take the terms from the policy if it has the view. An option may repeat a term, but not contradict it."""
    if policy_view is None:
        return options
    terms = ViewTerms(policy_view.versions, policy_view.owner, policy_view.until.isoformat())
    for name, from_option, from_policy in zip(ViewTerms._fields, options, terms, strict=True):
        _same_as_policy(name, from_option, from_policy)
    return terms


def _same_as_policy(name: str, from_option: str | None, from_policy: str | None) -> str | None:
    if from_option not in (None, from_policy):
        raise Failure(
            f"--{name} is {show(from_option)}, but the policy's view says {show(from_policy)}; leave the option out"
        )
    return from_policy


def _served_versions(history: SinkHistory, version_range: str | None) -> Sequence[StoredVersion]:
    if not history.live:
        raise Failure("there is no old version to serve; give --against, or --registry and --subject")
    try:
        pin = None if version_range is None else Pin.of(version_range)
    except ValueError as error:
        raise Failure(f"--versions: {error}") from None
    if served := history.served_by(pin):
        return served
    raise Failure(
        f"the range {show(version_range)} holds none of the old versions, which are {_list_semvers(history.live)}; "
        f"give the whole history, or declare the old file's {history.settings.version_property}"
    )


def _list_semvers(versions: Sequence[StoredVersion]) -> str:
    return ", ".join(str(version.semver) for version in versions)
