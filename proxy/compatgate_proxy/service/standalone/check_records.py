"""`records check`: reads records once, and reports on them."""

from dataclasses import dataclass
from functools import partial

from compatgate_proxy.records.registered import read_real_name
from compatgate_proxy.records.sources import RecordSource, SourceBatch
from compatgate_proxy.records.writer_lookup import WriterLookup
from compatgate_proxy.service.standalone.file_inputs import RegistrySession
from compatgate_rules import Policy
from compatgate_rules.levels import Action
from compatgate_rules.records.checker import RecordChecker, RecordFinding
from compatgate_rules.records.envelope import UNREADABLE_HEADERS
from compatgate_rules.records.magnitude import MagnitudeWatch
from compatgate_rules.records.replay import ProposalReplay
from compatgate_rules.records.report import CheckedPart, RecordReport


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordCheckOptions:
    topic: str
    policy: Policy
    context: str
    checks_keys: bool | None
    """With None, keys are checked if the registry has the subject `<topic>-key`."""
    lag_seconds: float
    max_places: int
    shows_values: bool


class RecordCheckRun:
    """One run over one source. The registry is called only for an id that is new, or in doubt."""

    def __init__(self, source: RecordSource, registry: RegistrySession, options: RecordCheckOptions) -> None:
        make_checker = partial(RecordChecker.for_topic, options.policy, options.topic, context=options.context)
        self.values, keys = make_checker(), make_checker(is_key=True)
        self._source = source
        self._registry = registry
        # This call is made in any case, so that a dead registry is an error even if no record names a schema.
        subject = keys.subjects.subject if options.checks_keys is None else self.values.subjects.subject
        has_subject = registry(lambda reader: read_real_name(reader, subject)) is not None
        checks_keys = has_subject if options.checks_keys is None else options.checks_keys
        checkers = [self.values, keys] if checks_keys else [self.values]
        self._lookups = {checker: WriterLookup(checker, lag_seconds=options.lag_seconds) for checker in checkers}
        self._report = RecordReport(
            topic=options.topic,
            max_places=options.max_places,
            shows_values=options.shows_values,
            checks_keys=checks_keys,
        )

    def run(self, replay: ProposalReplay | None = None) -> RecordReport:
        report, magnitudes = self._report, MagnitudeWatch()
        for batch in self._source.batches():
            parts = [self._check(checker, batch) for checker in self._lookups]
            self.values.add_fault(parts[0].checked, batch.with_unreadable_headers, UNREADABLE_HEADERS)
            report.has_unidentified_versions |= bool(batch.with_unreadable_headers)
            report.add_batch(batch.partitions, parts, batch.place_of)
            magnitudes.observe(parts[0].checked, batch.place_of)
            for position, faults in replay.faults(parts[0].checked) if replay else ():
                findings = [RecordFinding(*fault, Action.WARN) for fault in faults]
                report.add_findings(parts[0], position, findings, batch.place_of(position))
        for shift in magnitudes.new_shifts():
            if finding := self.values.finding(shift.fault):
                report.add_shift(shift, finding)
        report.is_whole_topic = self._source.is_whole_topic
        report.notes += self._source.notes
        if magnitudes.is_partial:
            report.notes.append("There are too many numeric fields and partitions to watch all for a change of unit.")
        return report

    def _check(self, checker: RecordChecker, batch: SourceBatch) -> CheckedPart:
        records = batch.keys() if checker.is_key else batch.values
        split = checker.split(records, batch.headers)
        if checker.unresolved(split):
            self._registry(lambda reader: self._lookups[checker].resolve(reader, split, self._source.written_by))
        return CheckedPart(checker.part, records, checker.check(split))
