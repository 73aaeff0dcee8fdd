"""`compatgate check`: the gate's verdict, before anything is registered."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import click

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import CheckOptions, failing_on_bad_input, validate_subject_pattern, with_check_options
from compatgate_proxy.cli.options import FILE, format_option
from compatgate_proxy.cli.output.progress import with_progress
from compatgate_proxy.cli.output.renderers import RENDERERS
from compatgate_proxy.cli.output.repairs import diff_of, printable_diff
from compatgate_proxy.cli.output.results import ExitStatus, exit_status
from compatgate_proxy.cli.output.text import as_repair_summary
from compatgate_proxy.service.approvals.links import LINK_REQUIREMENT, is_safe_link
from compatgate_proxy.service.standalone.check_files import FileCheckRequest, NoGateError
from compatgate_proxy.service.standalone.file_results import FileCheckReport, JudgedFile, UnreadableFile
from compatgate_proxy.service.standalone.fix_files import check_with_repairs, fix_files
from compatgate_rules.repair.renames import parse_renames
from compatgate_rules.text.wording import printable

_PLAIN_STYLES = ("text", "json")
"""The formats that put a single file's error on standard error. The others are reports, which must include it."""


@click.command()
@click.argument("paths", metavar="NEW...", nargs=-1, required=True, type=FILE)
@click.option(
    "--against-git",
    "revisions",
    metavar="REV",
    multiple=True,
    help="Compare each file with itself in this git revision. Repeat it, oldest first.",
)
@with_check_options
@click.option("--normalize", is_flag=True, help="Judge as for a producer that has normalize.schemas on.")
@click.option("--fix", is_flag=True, help="Rewrite each rejected file with the smallest edit that is admitted.")
@click.option("--diff", is_flag=True, help="Print those edits as a patch, and write nothing.")
@click.option(
    "--rename",
    "renames",
    metavar="OLD=NEW",
    multiple=True,
    help="Confirm that the field at the path OLD is now called NEW. OLD= says that it was only removed. Repeat it.",
)
@click.option(
    "--request-approval",
    "requests_approval",
    is_flag=True,
    help="Have the gate open an approval for each schema that it would hold. Nothing is registered.",
)
@click.option("--pull-request", metavar="URL", help="The link that approvers see beside those approvals.")
@format_option(*RENDERERS)
def check(
    paths: tuple[Path, ...],
    revisions: tuple[str, ...],
    inputs: CheckOptions,
    normalize: bool,
    fix: bool,
    diff: bool,
    renames: tuple[str, ...],
    requests_approval: bool,
    pull_request: str | None,
    style: str,
) -> None:
    """Judge the schemas in the files or folders NEW as the gate would.

    If --registry names a gate and there is no --policy, the gate itself answers, with its policy and its consumers.
    In --subject, {stem} stands for a file's name, {dir} for its folder's name, and {name} for its record's name.

    Exit status: 0 admitted, 1 held or rejected, 2 could not judge.
    """
    _validate_options(paths, revisions, inputs)
    _validate_approval_options(inputs, requests_approval, pull_request)
    _validate_fix_options(fix, diff, requests_approval, style)
    with failing_on_bad_input(paths[0]):
        request = FileCheckRequest(
            paths=paths,
            revisions=revisions,
            subject_pattern=inputs.subject,
            inputs=replace(inputs.builder, normalize=normalize),
            prefer_gate=not inputs.overrides_gate,
            requests_approval=requests_approval,
            pull_request=pull_request or None,  # Outside a pull request, a CI system fills in an empty text.
            renames=_parse_renames(renames),
            progress=with_progress,
        )
        try:
            report = fix_files(request) if fix and not diff else check_with_repairs(request)
        except NoGateError:
            raise Failure("--request-approval needs a gate, but --registry names a plain registry") from None
    notes = [*report.notes, *_notes_on_repairs(report, request.renames or {}, fix or diff)]
    _print_report(replace(report, notes=list(map(printable, notes))), style, as_diff=diff)
    sys.exit(int(max(map(exit_status, report.results), default=ExitStatus.ADMITTED)))


def _validate_options(paths: tuple[Path, ...], revisions: tuple[str, ...], inputs: CheckOptions) -> None:
    if revisions and (inputs.against or inputs.registry):
        raise Failure("give only one of --against, --against-git and --registry")
    validate_subject_pattern(inputs.subject)
    if inputs.against and (len(paths) > 1 or paths[0].is_dir()):
        raise Failure("--against goes with one file; for more, use --against-git or --registry")


def _validate_approval_options(inputs: CheckOptions, requests_approval: bool, pull_request: str | None) -> None:
    if pull_request and not requests_approval:
        raise Failure("--pull-request goes with --request-approval")
    if pull_request and not is_safe_link(pull_request):
        raise Failure(f"--pull-request takes {LINK_REQUIREMENT}")
    if requests_approval and not inputs.registry:
        raise Failure("--request-approval needs --registry with the URL of a gate")
    if requests_approval and inputs.overrides_gate:
        raise Failure(
            "--request-approval needs the gate's own verdict; leave out --policy, --compatibility and --today"
        )


def _validate_fix_options(fix: bool, diff: bool, requests_approval: bool, style: str) -> None:
    if (fix or diff) and requests_approval:
        raise Failure("an approval is for the files as they are committed; run --request-approval after --fix")
    if diff and style != "text":
        raise Failure(
            "--diff prints a patch, so it takes no --format; the markdown and sarif formats include the repair"
        )


def _parse_renames(entries: tuple[str, ...]) -> dict[str, str]:
    try:
        return parse_renames(entries)
    except ValueError as error:
        raise Failure(f"--rename: {error}") from None


def _notes_on_repairs(report: FileCheckReport, renames: Mapping[str, str], wants_repairs: bool) -> Iterator[str]:
    judged = [result for result in report.results if isinstance(result, JudgedFile)]
    repairs = [repair for result in judged for repair in (result.written, result.verdict.repair) if repair]
    # A field of a shared type has several paths, so only its name is compared.
    edited = {step.path.rpartition(".")[2] for repair in repairs for step in repair.steps}
    if not any(repair.reason for repair in repairs):
        unused = (old for old, new in renames.items() if new and old.rpartition(".")[2] not in edited)
        yield from (f"--rename {old}={renames[old]} calls for no edit" for old in unused)
    for result in judged:
        if wants_repairs and result.verdict.decision == "reject" and result.verdict.repair is None:
            cause = "the registry or an approver refuses it, or the gate is older than 0.2"
            yield f"{result.path} has no repair, because {cause}"


def _print_report(report: FileCheckReport, style: str, *, as_diff: bool) -> None:
    for note in report.notes:
        click.echo(f"note: {note}", err=True)
    if report.is_single_file and style in _PLAIN_STYLES and isinstance(report.results[0], UnreadableFile):
        raise Failure(report.results[0].message)
    if not as_diff:
        click.echo(RENDERERS[style](report))
        return
    patch = "".join(diff_of(result) for result in report.results if isinstance(result, JudgedFile))
    # A pipe gets the exact text, so that `git apply` can use it.
    click.echo(printable_diff(patch) if sys.stdout.isatty() else patch, nl=False, color=True)
    click.echo(as_repair_summary(report), err=True)
