"""`compatgate publish`: registers schema files, once all of them have passed the check."""

import sys
from functools import partial
from pathlib import Path

import click

from compatgate_proxy import clock
from compatgate_proxy.cli import remote
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import failing_on_bad_input, validate_subject_pattern
from compatgate_proxy.cli.options import FILE, encoding_option, import_path_option, registry_option, type_option
from compatgate_proxy.cli.output.progress import with_progress
from compatgate_proxy.cli.output.results import ExitStatus, exit_status
from compatgate_proxy.cli.output.text import result_as_text
from compatgate_proxy.service.standalone.check_files import FileCheckRequest
from compatgate_proxy.service.standalone.file_inputs import CheckInputBuilder, RegistrySession
from compatgate_proxy.service.standalone.file_results import FileResult, JudgedFile
from compatgate_proxy.service.standalone.publish_files import PublishStopped, publish_files
from compatgate_proxy.service.standalone.publish_plan import PlannedFile, PublishedVersion, PublishPlan, plan_publishing
from compatgate_rules import Policy
from compatgate_rules.text.wording import printable


@click.command()
@click.argument("paths", metavar="NEW...", nargs=-1, required=True, type=FILE)
@registry_option(required=True)
@click.option(
    "--subject", metavar="PATTERN", help="The subject of each file, such as '{stem}-value'.  [default: {stem}]"
)
@type_option
@encoding_option
@import_path_option
@click.option("--normalize", is_flag=True, help="Register as a producer does that has normalize.schemas on.")
@click.option(
    "--as-descriptor",
    "as_descriptors",
    is_flag=True,
    help="Register Protobuf as generated code sends it, so that a producer finds it in Confluent's registry.",
)
@click.option("--dry-run", is_flag=True, help="Check, and say what would be registered.")
def publish(
    paths: tuple[Path, ...],
    registry: str,
    subject: str | None,
    schema_type: str | None,
    encoding: str,
    import_paths: tuple[Path, ...],
    normalize: bool,
    as_descriptors: bool,
    dry_run: bool,
) -> None:
    """Register the schemas in the files or folders NEW, each after the files that it refers to.

    Nothing is registered unless every file passes the check. A file that is stored already is left as it is.
    In --subject, {stem} stands for a file's name, {dir} for its folder's name, and {name} for its record's name.
    A file that a Protobuf schema imports is registered under its import path, as Confluent's serializers do.

    Exit status: 0 all are stored, 1 held or rejected, 2 could not judge or register.
    """
    if subject is None:
        subject = "{stem}"
        click.echo("note: each subject is its file's name; a topic's subject needs --subject '{stem}-value'", err=True)
    if not subject:
        raise Failure("--subject is empty; for a folder, write one like '{stem}-value'")
    validate_subject_pattern(subject)
    session: RegistrySession = partial(remote.read, registry)
    inputs = CheckInputBuilder(
        against=(),
        registry=session,
        policy=Policy(),
        compatibility=None,
        schema_type=schema_type,
        encoding=encoding,
        import_paths=import_paths,
        today=clock.today(),
        normalize=normalize,
    )
    request = FileCheckRequest(
        paths=paths, revisions=(), subject_pattern=subject, inputs=inputs, prefer_gate=True, progress=with_progress
    )
    with failing_on_bad_input(paths[0]):
        plan = plan_publishing(request, session, as_descriptors=as_descriptors)
    for note in plan.notes:
        click.echo(f"note: {printable(note)}", err=True)
    _stop_unless_all_pass(plan)
    if dry_run:
        for planned in plan.files:
            click.echo(_line(planned, "would be registered", planned.stored, planned.result.verdict.version))
    else:
        _register(plan, session, normalize)
    new_count = sum(planned.stored is None for planned in plan.files)
    verb = "would be registered" if dry_run else "registered"
    click.echo(f"{new_count} {verb}, {len(plan.files) - new_count} already stored.")


def _stop_unless_all_pass(plan: PublishPlan) -> None:
    failures: list[FileResult] = list(plan.unreadable)
    failures += (planned.result for planned in plan.files if not _may_register(planned.result))
    if failures:
        click.echo("\n\n".join([*map(result_as_text, failures), "Nothing was registered."]))
        sys.exit(int(max(map(exit_status, failures))))


def _may_register(result: JudgedFile) -> bool:
    """Observe mode stops no producer, so it does not stop this command either."""
    status = exit_status(result)
    return status is ExitStatus.ADMITTED or (status is ExitStatus.HELD_OR_REJECTED and not result.verdict.enforced)


def _register(plan: PublishPlan, session: RegistrySession, normalize: bool) -> None:
    try:
        for planned, stored, semver in publish_files(plan, session, normalize=normalize):
            click.echo(_line(planned, "registered", stored, semver))
    except PublishStopped as stopped:
        failure = Failure(f"{stopped}\nThe files listed so far are stored. It is safe to run the command again.")
        failure.show()
        sys.exit(int(ExitStatus.HELD_OR_REJECTED if stopped.is_rejection else ExitStatus.NOT_JUDGED))


def _line(planned: PlannedFile, outcome_if_new: str, stored: PublishedVersion | None, semver: str | None) -> str:
    """Describe one file, as in "order.avsc: registered (2.0.0, subject orders, registry version 2, approved)"."""
    verdict = planned.result.verdict
    facts = [semver, f"subject {planned.file.subject}", f"registry version {stored.number}" if stored else None]
    if not verdict.admitted:
        facts.append("approved" if verdict.enforced else f"{verdict.decision} in observe mode")
    elif verdict.decision == "warn":
        facts.append("with warnings")
    outcome = "already stored" if planned.stored else outcome_if_new
    return printable(f"{planned.file.path}: {outcome} ({', '.join(filter(None, facts))})")
