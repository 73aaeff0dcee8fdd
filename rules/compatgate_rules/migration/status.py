"""Where each consumer stands with a subject's newest version, stored or proposed."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

from compatgate_rules.api import stored_as
from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.describe import listing
from compatgate_rules.evidence import Consumer, Origin
from compatgate_rules.jsontext import Json
from compatgate_rules.judge import Judgement
from compatgate_rules.model import Type
from compatgate_rules.obligations.clearance import certified, fingerprint
from compatgate_rules.obligations.coverage import Cover, Coverage
from compatgate_rules.obligations.deprecations import windows
from compatgate_rules.obligations.impact import source_gaps
from compatgate_rules.obligations.inventory import SILENCE, consumers_of
from compatgate_rules.obligations.reach import Resolver
from compatgate_rules.paths import fields_at
from compatgate_rules.versions import SemVer, line_of


class Position(NamedTuple):
    consumer: Consumer
    status: str
    detail: str
    ends: date | None


def status(translations: Translations, case: Case) -> dict[str, Json]:
    survey, today = Survey(translations, case), case.evidence.today
    rows = [
        {
            "id": each.consumer.id,
            "owner": each.consumer.owner,
            "status": each.status,
            "pin": each.consumer.pin and each.consumer.pin.text,
            "via": each.consumer.via,
            "ends": each.ends and each.ends.isoformat(),
            "days_left": (each.ends - today).days if each.ends and today else None,
            "detail": each.detail,
        }
        for each in survey.positions()
    ]
    notes = [*(each.message for each in source_gaps(case)), SILENCE]
    return {"subject": case.subject, "version": survey.target.semver, "consumers": rows, "notes": notes}


class Survey:
    def __init__(self, translations: Translations, case: Case) -> None:
        self._translations = translations
        self._harmed: dict[str, list[str]] = {}
        self._is_proposed = (known := stored_as(case)) is None
        if known is None:
            judgement = Judgement(case, translations)
            known = Stored(case.schema, 0, judgement.verdict().version)
            self._harmed = {e.consumer.id: [one.path for one in e.harms] for e in judgement.review.impacts}
        self.target = known
        self.case = case if self._is_proposed else replace(case, history=case.history[: case.history.index(known) + 1])
        self._version = SemVer.parse(known.semver or case.highest or "1.0.0")
        self.current = [
            e for e in case.history if e.semver and line_of(SemVer.parse(e.semver)) == line_of(self._version)
        ]
        self.earlier = [each for each in self.case.history if each not in self.current]
        self._new = self._root(known)
        self._old = self._root(self.earlier[-1]) if self.earlier else None
        self._in_new, self._in_old = Resolver(self._new), Resolver(self._old, self._new)

    def positions(self) -> list[Position]:
        coverage = Coverage(self.case, self._new, self._root)
        # A patch after the major version does not undo a certification.
        tested = [self.target] if self._is_proposed or not self.case.evidence.certifications else self.current
        fingerprints = {fingerprint(root) for each in tested if (root := self._root(each))}
        found = []
        for consumer in consumers_of(self.case):
            cover = coverage.of(consumer)
            word, detail = self._place(consumer, cover, certified(consumer, self.case, fingerprints))
            found.append(Position(consumer, word, detail, None if word == "migrated" else self._end(consumer, cover)))
        return found

    def _place(self, consumer: Consumer, cover: Cover | None, passed: bool | None) -> tuple[str, str]:
        pin = consumer.pin
        if passed is False:
            return "blocked", "It failed its tests of this schema."
        if cover and cover.gap:
            return "blocked", f"It reads through {consumer.via}, but {cover.gap}."
        if cover and cover.base:
            return "certified" if passed else "pinned", f"It reads {cover.base.semver} through {consumer.via}."
        if pin and not pin.admits(self._version):
            return "pinned", f"Its pin leaves out {self._version}, and no view serves it."
        if hurt := self._harmed.get(consumer.id) or self._gone(consumer):
            return "blocked", f"It still reads {listing(sorted({each or 'the whole record' for each in hurt}), ', ')}."
        if passed and self._is_proposed:
            return "certified", f"It passed its tests of {self._version}."
        if pin and pin.below:
            return "migrated", f"Its pin takes in {self._version}."
        if self._in_new.reach(consumer).is_complete:
            return "migrated", f"{self._version} has all that it reads."
        return "unknown", "It was only observed." if consumer.origin is Origin.OBSERVED else "Its reads are unknown."

    def _gone(self, consumer: Consumer) -> list[str]:
        """A field that only lives on as an alias is gone too, for a table and for generated classes."""
        if self._new is None or self._old is None:
            return []
        reads = [each for each in consumer.reads or () if not fields_at(self._new, each)]
        paths = (path for read in reads for path in self._in_old.fields_for(read, consumer.origin is Origin.DECLARED))
        return [path for path in paths if path and not fields_at(self._new, path)]

    def _end(self, consumer: Consumer, cover: Cover | None) -> date | None:
        if cover and cover.view:
            return cover.view.until
        running = windows(
            self.case.history[-1].deprecations if self.case.history else (), self.case.settings.notice_days
        )
        reach = self._in_new.reach(consumer)
        return min((e.ends for e in running.values() if e.ends and e.is_dated and reach.may_read(e.path)), default=None)

    def _root(self, version: Stored) -> Type | None:
        return self._translations.root_of(version.schema, self.case.settings.meanings)
