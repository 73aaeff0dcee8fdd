"""`records check --attach`: puts the result of a replay on the open approval of its schema."""

from compatgate_proxy import clock
from compatgate_proxy.cli.clients.admin import AdminClient
from compatgate_proxy.monitor_reports import FailingPlace, ReplayReport, ReplayResult
from compatgate_proxy.records.sources import RecordSelection
from compatgate_rules import catalog
from compatgate_rules.fingerprint import fingerprint_without_hints
from compatgate_rules.records.replay import ProposalReplay
from compatgate_rules.records.report import RecordReport
from compatgate_rules.text.wording import counted, listing

_LAST_PRINTABLE_MILLISECOND = 253_402_300_799_000


def attach_replay(
    admin: AdminClient, subject: str, report: RecordReport, replay: ProposalReplay, selection: RecordSelection | None
) -> list[str]:
    """Return the ids of the approvals that have it now. `selection` is None if the records came from a file."""
    places = [
        FailingPlace(
            partition=placed.place.partition,
            offset=placed.place.offset,
            path=placed.finding.path,
            message=placed.finding.message,
        )
        for placed in report.places
        if placed.kind.rule_id == catalog.RECORD_UNREADABLE_BY_PROPOSAL.id
    ]
    result = ReplayResult(
        topic=report.topic,
        range="the whole topic" if report.is_whole_topic else _range_in_words(selection),
        records=report.records,
        replayed=replay.replayed,
        failed=replay.failed,
        places=places,
    )
    body = ReplayReport(subject=subject, fingerprint=fingerprint_without_hints(replay.schema), result=result)
    return list(admin.call("POST", "/replays", body.model_dump())["approvals"])


def _range_in_words(selection: RecordSelection | None) -> str:
    if selection is None:
        return "the records in a file"
    parts = ["a part of the topic" if selection.sample is None else "a sample of the topic"]
    if partitions := selection.partitions:
        parts.append(f"{counted(len(partitions), 'partition', 'partitions')} {listing(map(str, partitions), ', ')}")
    for words, offset in (("from offset", selection.first_offset), ("to offset", selection.last_offset)):
        if offset is not None:
            parts.append(f"{words} {offset}")
    for word, milliseconds in (("since", selection.since), ("until", selection.until)):
        if milliseconds is not None:
            parts.append(f"{word} {clock.timestamp(min(milliseconds, _LAST_PRINTABLE_MILLISECOND) / 1000)}")
    return ", ".join(parts)
