"""What one reading of a topic has found. It counts every finding, and keeps the places of the first ones."""

from base64 import b64encode
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compatgate_rules.levels import Action
from compatgate_rules.records.checker import CheckedBatch, RecordFinding
from compatgate_rules.records.magnitude import MagnitudeShift, RecordPlace
from compatgate_rules.records.writer_schemas import SubjectVersion
from compatgate_rules.text.jsontext import Json

_MAX_KINDS = 1000
"""A recursive schema has paths without end. Beyond this many, findings are counted by their rule alone."""
_PLACES_OF_EVERY_KIND = 3
"""So many places of each field are kept in any case, or a frequent fault would hide where a rare one is."""
_LARGEST_SHOWN_BYTES = 16_384
_SHOWN_START_BYTES = 256


class CheckedPart(NamedTuple):
    """The values of a batch, or its keys, with the result of their check."""

    name: str
    """`value` or `key`."""
    records: Sequence[bytes | None]
    checked: CheckedBatch

    def shown(self, position: int) -> dict[str, Json]:
        """Show a record, decoded if it decodes and is small, and else by its first bytes."""
        record = self.records[position] or b""
        if position not in self.checked.undecoded and len(record) <= _LARGEST_SHOWN_BYTES:
            for group in self.checked.groups:
                index = bisect_left(group.positions, position)
                if position in group.positions[index : index + 1]:
                    return {"value": group.writer.decoder.as_json(group.payloads[index])}
        return {"bytes": len(record), "first_bytes_base64": b64encode(record[:_SHOWN_START_BYTES]).decode()}


class FindingKind(NamedTuple):
    rule_id: str
    part: str
    path: str
    action: Action


class PlacedFinding(NamedTuple):
    kind: FindingKind
    finding: RecordFinding
    place: RecordPlace
    details: dict[str, Json]
    """What else its JSON holds, such as the record for a user who has asked to see values."""


@dataclass(slots=True)
class PartitionCounts:
    records: int = 0
    invalid: int = 0


@dataclass(kw_only=True)
class RecordReport:
    topic: str
    max_places: int
    """How many places are kept for each rule."""
    shows_values: bool = False
    is_whole_topic: bool = False
    checks_keys: bool = False
    tombstones: int = 0
    partitions: dict[int, PartitionCounts] = field(default_factory=dict)
    versions: dict[str, Counter[SubjectVersion]] = field(default_factory=lambda: {"value": Counter(), "key": Counter()})
    """The number of valid records of each version, for values and for keys. A version with none is listed too."""
    counts: Counter[FindingKind] = field(default_factory=Counter)
    places: list[PlacedFinding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_unidentified_versions: bool = False
    _counts_by_rule: Counter[str] = field(default_factory=Counter)

    @property
    def records(self) -> int:
        return sum(counts.records for counts in self.partitions.values())

    @property
    def invalid(self) -> int:
        return sum(counts.invalid for counts in self.partitions.values())

    @property
    def omitted(self) -> int:
        """How many findings have been counted without their place."""
        return self.counts.total() - len(self.places)

    @property
    def baselines(self) -> dict[str, int]:
        """The oldest version of each subject that any record has, if it is certain that none has an older one."""
        if not self.is_whole_topic or self.has_unidentified_versions:
            return {}
        newest_first = sorted({*self.versions["value"], *self.versions["key"]}, reverse=True)
        return dict(sorted(dict(newest_first).items()))

    def add_batch(
        self, partitions: Sequence[int], parts: Sequence[CheckedPart], place_of: Callable[[int], RecordPlace]
    ) -> None:
        """Count a batch. `partitions` has an item for each record, and the first of `parts` is the values."""
        invalid = set().union(*(part.checked.invalid for part in parts))
        for partition, count in Counter(partitions).items():
            self.partitions.setdefault(partition, PartitionCounts()).records += count
        for position in invalid:
            self.partitions[partitions[position]].invalid += 1
        self.tombstones += parts[0].records.count(None)
        for part in parts:
            self.has_unidentified_versions |= bool(part.checked.skipped)
            for group in part.checked.groups:
                if group.version:
                    invalid_count = len(invalid.intersection(group.positions)) if invalid else 0
                    self.versions[part.name][group.version] += len(group.positions) - invalid_count
            for position, findings in sorted(part.checked.findings.items()):
                self.add_findings(part, position, findings, place_of(position))

    def add_findings(
        self, part: CheckedPart, position: int, findings: Sequence[RecordFinding], place: RecordPlace
    ) -> None:
        """Add the findings of one record. It counts once for each rule and field, however many items are at fault."""
        for finding in {(finding.rule.id, finding.path): finding for finding in reversed(findings)}.values():
            kind = FindingKind(finding.rule.id, part.name, finding.path, finding.action)
            if kind not in self.counts and len(self.counts) >= _MAX_KINDS:
                kind = kind._replace(path="")
            self.counts[kind] += 1
            self._counts_by_rule[kind.rule_id] += 1
            is_early = self._counts_by_rule[kind.rule_id] <= self.max_places
            if is_early or self.counts[kind] <= min(_PLACES_OF_EVERY_KIND, self.max_places):
                self.places.append(
                    PlacedFinding(kind, finding, place, part.shown(position) if self.shows_values else {})
                )

    def add_shift(self, shift: MagnitudeShift, finding: RecordFinding) -> None:
        """Add a finding about the stream as a whole. It only ever warns, because no one record is at fault."""
        kind = FindingKind(finding.rule.id, "value", finding.path, Action.WARN)
        self.counts[kind] += 1
        details: dict[str, Json] = {"version": shift.version.number, "power_of_ten": shift.power}
        self.places.append(PlacedFinding(kind, finding._replace(action=Action.WARN), shift.place, details))
