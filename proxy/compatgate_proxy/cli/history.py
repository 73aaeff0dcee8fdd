"""`compatgate history`: a subject's changelog."""

from pathlib import Path

import click

from compatgate_proxy.cli.clients.admin import AdminClient, with_admin
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import failing_on_bad_input
from compatgate_proxy.cli.options import encoding_option, format_option, policy_option, registry_option
from compatgate_proxy.cli.output.report import Report
from compatgate_proxy.cli.stored import read_numbered_history
from compatgate_proxy.files import read_policy
from compatgate_proxy.registry.reader import subject_path
from compatgate_rules.check_input import SchemaCache
from compatgate_rules.levels import Bump
from compatgate_rules.reports.changelog import ChangelogEntry, changelog
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import listing
from compatgate_rules.verdict import Change


@click.command()
@click.argument("subject")
@registry_option()
@policy_option
@encoding_option
@format_option("text", "markdown", "json")
@with_admin
def history(
    admin: AdminClient, subject: str, registry: str | None, policy_file: Path | None, encoding: str, style: str
) -> None:
    """Print SUBJECT's changelog by semantic version.

    The versions are those that a running gate has issued, or with --registry those that a gate would issue.
    """
    if policy_file and not registry:
        raise Failure("--policy needs --registry; a gate goes by its own policy")
    if registry:
        with failing_on_bad_input(subject):
            entries = changelog(
                SchemaCache(), read_numbered_history(registry, subject, read_policy(policy_file, encoding))
            )
    else:
        entries = [_parse_entry(item) for item in admin.call("GET", f"{subject_path(subject)}/history")["items"]]
    report = Report(style)
    for entry in entries:
        report.title(_heading(entry))
        if entry.approved_by:
            report.line(f"Approved by {listing(entry.approved_by, ', ', len(entry.approved_by))}.")
        if entry.changes:
            report.items(map(_describe_change, entry.changes))
        elif entry is entries[-1]:
            report.items(["This is the first live version."])
        else:
            report.items(["No change was found."])
    report.show(entries)


def _parse_entry(item: Json) -> ChangelogEntry:
    return ChangelogEntry(
        version=item["version"],
        registry_version=item["registry_version"],
        bump=Bump.of(item["bump"]),
        changes=tuple(
            Change(rule=change["rule"], path=change["path"], bump=change["bump"], message=change["message"])
            for change in item["changes"]
        ),
        origin=item["origin"],
        decision_id=item["decision_id"],
        at=item["at"],
        approved_by=tuple(item.get("approved_by", ())),  # A gate of release 0.1.0 does not say.
    )


def _heading(entry: ChangelogEntry) -> str:
    facts = [] if entry.bump is Bump.NONE else [str(entry.bump)]
    facts.append(f"registry version {entry.registry_version}")
    if entry.at:
        day, _, _ = entry.at.partition("T")
        facts.append(day)
    return f"{entry.version or 'No number'} ({', '.join(facts)})"


def _describe_change(change: Change) -> str:
    return f"{change.bump}: {change.path or '(schema)'}: {change.message} [{change.rule}]"
