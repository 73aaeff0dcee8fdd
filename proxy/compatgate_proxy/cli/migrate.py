"""`compatgate migrate`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import click

from compatgate_proxy.cli.clients.admin import AdminClient, with_admin
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import CheckOptions, failing_on_bad_input, with_check_options
from compatgate_proxy.cli.migrate_sql import ddl, views
from compatgate_proxy.cli.options import FILE, encoding_option, format_option, import_path_option, type_option
from compatgate_proxy.cli.output.report import Report
from compatgate_proxy.cli.questions import SchemaQuestion, ask, parse_answer
from compatgate_proxy.kit.folders import write_kit
from compatgate_proxy.kit.junit import read_results
from compatgate_proxy.registry.reader import subject_path
from compatgate_proxy.schema_files.import_roots import ImportRoots
from compatgate_proxy.schema_files.siblings import resolve
from compatgate_proxy.schema_files.trees import Disk
from compatgate_proxy.serialize import to_json
from compatgate_rules.migration.kit import ConsumerKit, Kit
from compatgate_rules.migration.kit_builder import build_kit
from compatgate_rules.migration.results import CertificationReport, ConsumerAssessment
from compatgate_rules.migration.retirement import RetirementPlan
from compatgate_rules.migration.status import MigrationStatus, migration_status
from compatgate_rules.text.wording import listing

_KIT = SchemaQuestion("kit", Kit, build_kit)
_STATUS = SchemaQuestion("migration", MigrationStatus, migration_status)
_format_option = format_option("text", "markdown", "json")
_subject_option = click.option("--subject", required=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class _WrittenKit:
    """One consumer in the output of `migrate kit`."""

    id: str
    owner: str | None
    folder: str
    cases: int
    obstacle: str | None


@click.group(commands=[views, ddl])
def migrate() -> None:
    """Plan a breaking change, and follow its consumers through it."""


@migrate.command("kit")
@click.argument("new", type=FILE)
@with_check_options
@click.option("--output", "-o", type=FILE, default="compatgate-kit", show_default=True, help="The folder to write to.")
@click.option("--consumer", "consumer_id", metavar="ID", help="Only this consumer.")
@_format_option
@with_admin
def make_kit(
    admin: AdminClient, new: Path, inputs: CheckOptions, output: Path, consumer_id: str | None, style: str
) -> None:
    """Write sample records of NEW and a pytest file, for each consumer that it affects."""
    kit = ask(_KIT, new, inputs, admin)
    if kit.previous is None and not kit.consumers:
        raise Failure(f"{kit.subject or new} has no earlier version to migrate from; is the subject's name right?")
    if consumer_id is not None:
        kit = _narrow_to_consumer(kit, consumer_id, new)
    with failing_on_bad_input(output):
        folders = write_kit(kit, output)

    written = [_summarize_kit(consumer, folders[consumer.id]) for consumer in kit.consumers]
    rows = [[entry.id, entry.owner, entry.folder, entry.cases, entry.obstacle] for entry in written]
    report = Report(style).title(f"Test kits for {kit.subject or new} {kit.version}")
    report.table(["Consumer", "Owner", "Folder", "Cases", "Will fail because"], rows)
    if written:
        report.line(f"Run pytest {output} --junitxml=results.xml, then `compatgate migrate certify` with that file.")
    else:
        report.line("It affects no known consumer, so nothing was written.")
    report.show({"subject": kit.subject, "version": kit.version, "consumers": to_json(written)})


@migrate.command()
@click.argument("new", type=FILE)
@_subject_option
@click.option("--junit", "junit_files", type=FILE, multiple=True, required=True, help="The kit's results. Repeatable.")
@click.option("--consumer", "consumer_id", metavar="ID", help="By default, each consumer that has a result.")
@type_option
@encoding_option
@import_path_option
@_format_option
@with_admin
def certify(
    admin: AdminClient,
    new: Path,
    subject: str,
    junit_files: tuple[Path, ...],
    consumer_id: str | None,
    schema_type: str | None,
    encoding: str,
    import_paths: tuple[Path, ...],
    style: str,
) -> None:
    """Store the results of a kit's tests in the gate, bound to the schema in NEW.

    Exit status: 0 certified, 1 a case failed or is missing, 2 nothing was stored.
    """
    with failing_on_bad_input(new):
        results = [result for path in junit_files for result in read_results(path, encoding)]
        resolved = resolve(Disk(encoding), new, schema_type, import_roots=ImportRoots(import_paths))
        body = resolved.registration_body() | {"results": to_json(results), "consumer": consumer_id}
    stored = parse_answer(CertificationReport, admin.call("POST", f"{subject_path(subject)}/certifications", body))

    rows = [
        [consumer.id, "certified" if consumer.passed else "blocked", consumer.cases, consumer.receipt]
        for consumer in stored.consumers
    ]
    report = Report(style).title(f"{stored.subject} {stored.version}")
    report.table(["Consumer", "Result", "Cases", "Receipt"], rows)
    for consumer in stored.consumers:
        report.items(f"{consumer.id}: {problem}" for problem in _problems(consumer))
    if stored.uncertified:
        report.line(f"Also affected, and not certified: {listing(stored.uncertified, ', ', 20)}.")
    report.show(stored)
    sys.exit(0 if all(consumer.passed for consumer in stored.consumers) else 1)


@migrate.command()
@click.argument("new", type=FILE, required=False)
@with_check_options
@_format_option
@with_admin
def status(admin: AdminClient, new: Path | None, inputs: CheckOptions, style: str) -> None:
    """Show how far each consumer has migrated to the subject's latest version, or to the schema in NEW."""
    if new:
        migration = ask(_STATUS, new, inputs, admin)
    elif inputs.subject and not inputs.is_local:
        migration = parse_answer(MigrationStatus, admin.call("GET", f"{subject_path(inputs.subject)}/migration"))
    else:
        raise Failure("give only --subject to ask a running gate, or NEW to work from files or a registry")

    rows = [
        [consumer.id, consumer.owner, consumer.status, consumer.pin, consumer.days_left, consumer.detail]
        for consumer in migration.consumers
    ]
    report = Report(style).title(f"{migration.subject or new} {migration.version}")
    report.table(["Consumer", "Owner", "Status", "Pin", "Days left", "Detail"], rows)
    report.items(migration.notes if rows else ["No consumer is known.", *migration.notes])
    report.show(migration)


@migrate.command()
@_subject_option
@click.option("--versions", metavar="RANGE", help="By default, all before the latest major version.")
@_format_option
@with_admin
def retire(admin: AdminClient, subject: str, versions: str | None, style: str) -> None:
    """Say whether old versions and their views can go, and what to drop. It drops nothing.

    Exit status: 0 go, 1 no-go, 2 could not tell.
    """
    plan = parse_answer(RetirementPlan, admin.call("GET", f"{subject_path(subject)}/retirement", versions=versions))

    report = Report(style).title(f"{plan.subject}: {'go' if plan.go else 'no-go'}")
    report.items(plan.reasons)
    if drops := _things_to_drop(plan):
        report.line("To drop:" if plan.go else "To drop, once that is settled:")
        report.items(drops)
        report.line("A soft delete keeps old records readable by id. Delete permanently only once the topic has none.")
    if plan.views:
        report.line(
            "Take a view out of the policy too, unless it has a `from` mapping: `migrate ddl` needs that to know of "
            "the rename."
        )
    report.items(plan.warnings)
    report.show(plan)
    sys.exit(0 if plan.go else 1)


def _narrow_to_consumer(kit: Kit, consumer_id: str, new: Path) -> Kit:
    chosen = tuple(consumer for consumer in kit.consumers if consumer.id == consumer_id)
    if not chosen:
        affected = listing((consumer.id for consumer in kit.consumers), ", ") or "no consumer"
        raise Failure(f"{new} does not affect {consumer_id}; it affects {affected}")
    return replace(kit, consumers=chosen)


def _summarize_kit(consumer: ConsumerKit, folder: Path) -> _WrittenKit:
    obstacle = consumer.obstacle
    if not obstacle and consumer.missing_paths:
        obstacle = f"it reads {listing(sorted(set(consumer.missing_paths)), ', ')}"
    return _WrittenKit(
        id=consumer.id, owner=consumer.owner, folder=folder.as_posix(), cases=len(consumer.cases), obstacle=obstacle
    )


def _problems(consumer: ConsumerAssessment) -> list[str]:
    problems = list(consumer.faults)
    if consumer.failed:
        problems.append(f"failed: {listing(consumer.failed, ', ')}")
    if consumer.missing:
        problems.append(f"missing: {listing(consumer.missing, ', ')}")
    return problems


def _things_to_drop(plan: RetirementPlan) -> list[str]:
    drops = [f"The view {view}, in your engine." for view in plan.views]
    for retired in plan.versions:
        route = f"{subject_path(plan.subject)}/versions/{retired.registry_version}"
        drops.append(f"Version {retired.version}: DELETE {route}")
    return drops
