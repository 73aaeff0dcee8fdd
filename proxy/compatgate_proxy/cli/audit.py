"""`compatgate audit`: bundles of evidence for auditors."""

import re
from datetime import datetime
from pathlib import Path

import click

from compatgate_proxy.audit.export import export_bundle
from compatgate_proxy.audit.readme import describe_after_denial, describe_gaps, describe_ruling
from compatgate_proxy.audit.records import EVIDENCE, BundleError, BundleScope, Evidence
from compatgate_proxy.audit.verification import Verification, verify_bundle
from compatgate_proxy.cli.clients.admin import AdminClient, with_admin
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.options import FILE, format_option
from compatgate_proxy.cli.output.report import Report
from compatgate_rules.subjects import qualify
from compatgate_rules.text.wording import printable

_DAY = click.DateTime(["%Y-%m-%d"])
_PROBLEMS_SHOWN = 50


@click.group()
def audit() -> None:
    """Export evidence from a gate's ledger, and check it offline."""


@audit.command("export")
@click.option("--subject", help="Only this subject.")
@click.option("--version", help="Only this semantic version of the subject, such as 2.0.0.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="The first day of the period, in UTC.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="The last day of the period, in UTC.")
@click.option("--output", "-o", type=FILE, required=True, help="A new folder for the bundle.")
@format_option("text", "json")
@with_admin
def export_command(
    admin: AdminClient,
    subject: str | None,
    version: str | None,
    since: datetime | None,
    until: datetime | None,
    output: Path,
    style: str,
) -> None:
    """Write a bundle of evidence for a subject, a version or a period. The same ledger gives the same bytes."""
    if subject == "" or version == "" or not (subject or since or until):
        raise Failure("name a --subject, with or without a --version, or a period with --since and --until")
    if version and (not subject or since or until):
        raise Failure("--version needs --subject, and takes no period")
    if since and until and since > until:
        raise Failure("--until is before --since")
    scope = BundleScope(
        subject=qualify(subject) if subject else None,
        version=version,
        since=since.date().isoformat() if since else None,
        until=until.date().isoformat() if until else None,
    )
    try:
        export_bundle(admin, scope, output)
        result = verify_bundle(output)
    except BundleError as error:
        raise _failure(error) from None
    _show(result, f"Wrote the bundle for {scope} to {output}. Keep its digest elsewhere.", style)


@audit.command()
@click.argument("bundle", type=FILE)
@click.option(
    "--require",
    "required",
    type=click.Choice(EVIDENCE),
    multiple=True,
    help="Fail unless the bundle has this evidence, with none of it missing. Repeatable.",
)
@click.option("--digest", help="The digest that the export printed.")
@format_option("text", "markdown", "json")
def verify(bundle: Path, required: tuple[Evidence, ...], digest: str | None, style: str) -> None:
    """Check the folder BUNDLE without a gate, and print who approved.

    The exit status is 0 if it verifies, 1 if it does not, and 2 if it cannot be read.
    """
    if digest is not None and not re.fullmatch("[0-9a-f]{64}", digest := digest.strip().lower()):
        raise Failure("--digest takes the 64 hexadecimal digits that the export printed")
    try:
        result = verify_bundle(bundle, required, digest)
    except BundleError as error:
        raise _failure(error) from None
    if not result.verified:
        headline = f"{bundle} does not verify."
    elif digest:
        headline = f"{bundle} verifies, and has the digest that was given."
    else:
        headline = f"{bundle} verifies. Only --digest can show that it was not rewritten together with its checksums."
    _show(result, headline, style)


def _failure(error: BundleError) -> Failure:
    return Failure(printable(str(error)))


def _show(result: Verification, headline: str, style: str) -> None:
    report = Report(style).line(headline).items(result.problems[:_PROBLEMS_SHOWN])
    if len(result.problems) > _PROBLEMS_SHOWN:
        report.line(f"There are {len(result.problems)} problems in all. --format json lists them.")
    report.line(f"Digest: {result.digest}")
    if result.scope:
        report.title(f"Evidence for {BundleScope(**result.scope)}")
        report.table(["Kind", "Records"], list(result.evidence.items()))
    if result.rulings:
        report.title("Rulings").items(map(describe_ruling, result.rulings))
    if result.stored_after_denial:
        report.title("Stored after a denial").items(map(describe_after_denial, result.stored_after_denial))
    if result.missing:
        report.title("Missing").items(map(describe_gaps, result.missing))
    report.show(result)
    if not result.verified:
        raise click.exceptions.Exit(1)
