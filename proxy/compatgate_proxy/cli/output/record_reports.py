"""The report of `records check`, as text and as JSON."""

import json
from collections.abc import Iterator

import click

from compatgate_rules.levels import Action
from compatgate_rules.records.replay import ProposalReplay
from compatgate_rules.records.report import FindingKind, PlacedFinding, RecordReport
from compatgate_rules.records.writer_schemas import SubjectVersion
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import clip, counted, listing, printable

_PLACES_IN_TEXT = 5
_LONGEST_VALUE_IN_TEXT = 2000


def records_as_json(report: RecordReport, replay: ProposalReplay | None) -> str:
    document: dict[str, Json] = {
        "topic": report.topic,
        "records": report.records,
        "invalid": report.invalid,
        "tombstones": report.tombstones,
        "whole_topic": report.is_whole_topic,
        "versions": _versions_as_json(report, "value"),
        "key_versions": _versions_as_json(report, "key") if report.checks_keys else None,
        "baselines": report.baselines,
        "partitions": [
            {"partition": partition, "records": counts.records, "invalid": counts.invalid}
            for partition, counts in sorted(report.partitions.items())
        ],
        "replay": replay and {"replayed": replay.replayed, "failed": replay.failed},
        "counts": [_kind_as_json(kind) | {"count": report.counts[kind]} for kind in _kinds(report)],
        "findings": [_finding_as_json(placed) for placed in _in_order(report)],
        "findings_omitted": report.omitted,
        "notes": report.notes,
    }
    return json.dumps(document, indent=2)


def _versions_as_json(report: RecordReport, part: str) -> dict[str, int]:
    """Name a version of the topic's own subject by its number, and any other as `subject/number`."""
    own = f"{report.topic}-{part}"
    return {
        str(number) if subject == own else f"{subject}/{number}": count
        for (subject, number), count in sorted(report.versions[part].items())
    }


def _kind_as_json(kind: FindingKind) -> dict[str, Json]:
    return {"rule": kind.rule_id, "path": kind.path, "part": kind.part, "action": str(kind.action)}


def _finding_as_json(placed: PlacedFinding) -> dict[str, Json]:
    place = {"partition": placed.place.partition, "offset": placed.place.offset}
    described = {"path": placed.finding.path, **place, "message": placed.finding.message}
    return _kind_as_json(placed.kind) | described | placed.details


def _kinds(report: RecordReport) -> list[FindingKind]:
    return sorted(report.counts, key=lambda kind: (kind.action <= Action.WARN, -report.counts[kind], kind))


def _in_order(report: RecordReport) -> list[PlacedFinding]:
    return sorted(report.places, key=lambda placed: (placed.place.partition, placed.place.offset, placed.kind))


def records_as_text(report: RecordReport, replay: ProposalReplay | None) -> str:
    places: dict[FindingKind, list[PlacedFinding]] = {}
    for placed in _in_order(report):
        places.setdefault(placed.kind, []).append(placed)
    paragraphs = [
        _summary(report),
        *(_kind_lines(kind, report.counts[kind], places.get(kind, [])) for kind in _kinds(report)),
        _version_lines(report),
        [replay_sentence(report, replay)] if replay else [],
        [f"Note: {printable(note)}" for note in report.notes],
    ]
    return "\n\n".join(filter(None, map("\n".join, paragraphs)))


def replay_sentence(report: RecordReport, replay: ProposalReplay) -> str:
    if not replay.replayed:
        return "No record was replayed with the proposed schema, so nothing is known about it."
    sentence = f"{replay.failed:,} of {_records(replay.replayed)} would fail with the proposed schema."
    if left_out := report.records - report.tombstones - replay.replayed:
        sentence += f" Not replayed: {_records(left_out)} of another subject, or at fault under their own schema."
    return sentence


def _records(count: int, adjective: str = "") -> str:
    return f"{count:,} {adjective}{counted(count, 'record', 'records')}"


def _summary(report: RecordReport) -> Iterator[str]:
    outcome = f"{report.invalid:,} of {_records(report.records)} {counted(report.invalid, 'is', 'are')} invalid"
    yield f"{printable(report.topic)}: {click.style(outcome, fg='red' if report.invalid else 'green', bold=True)}"
    read = "The whole topic was read" if report.is_whole_topic else "This may be only a part of the topic"
    tombstones = f" Tombstones: {report.tombstones:,}." if report.tombstones else ""
    yield f"{read}. Keys were {'' if report.checks_keys else 'not '}checked.{tombstones}"
    if report.invalid and len(report.partitions) > 1:
        worst_first = sorted(report.partitions.items(), key=lambda item: (-item[1].invalid, item[0]))
        shares = [f"{counts.invalid:,} in partition {number}" for number, counts in worst_first if counts.invalid]
        yield f"Invalid: {listing(shares, ', ')}."


def _kind_lines(kind: FindingKind, count: int, places: list[PlacedFinding]) -> Iterator[str]:
    label, colour = ("invalid", "red") if kind.action > Action.WARN else ("warning", "yellow")
    field = (f" at {printable(kind.path)}" if kind.path else "") + (" in the key" if kind.part == "key" else "")
    yield f"{click.style(label, fg=colour)}  {kind.rule_id}{field}" + (f" ({_records(count)})" if count > 1 else "")
    shown = places[:_PLACES_IN_TEXT]
    for placed in shown:
        yield f"  partition {placed.place.partition}, offset {placed.place.offset}: {printable(placed.finding.message)}"
        for name in placed.details.keys() & {"value", "first_bytes_base64"}:
            text = clip(json.dumps(placed.details[name], ensure_ascii=False), _LONGEST_VALUE_IN_TEXT)
            yield f"    {name}: {printable(text)}"
    if shown:
        if count > len(shown):
            yield f"  and {count - len(shown):,} more" + (f"; --format json lists {len(places):,}" * (places != shown))
        yield f"  Fix: {shown[0].finding.rule.fix}"


def _version_lines(report: RecordReport) -> Iterator[str]:
    counts: dict[SubjectVersion, int] = {**report.versions["key"], **report.versions["value"]}
    baselines = report.baselines
    for subject in sorted({version.subject for version in counts}):
        yield printable(subject)
        for version in sorted(version for version in counts if version.subject == subject):
            yield f"  version {version.number}: {_records(counts[version], 'valid ')}"
        if subject in baselines:
            yield f"  No record here has an older version, so `baseline: {baselines[subject]}` is safe for this topic."
    if counts and not baselines:
        reason = (
            "some records' schemas could not be used"
            if report.is_whole_topic
            else "older versions may be elsewhere in the topic"
        )
        yield f"No baseline is known to be safe, because {reason}."
