"""For each affected consumer: what its tests must check, and records to check it with."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from compatgate_rules.case import Case, Translations
from compatgate_rules.errors import SchemaError
from compatgate_rules.evidence import NO_EVIDENCE, Origin
from compatgate_rules.examples.samples import samples
from compatgate_rules.globs import is_pattern, lineage
from compatgate_rules.jsontext import Json
from compatgate_rules.judge import Judgement, judge
from compatgate_rules.known import as_proposed
from compatgate_rules.levels import LEVELS, Level
from compatgate_rules.model import Type
from compatgate_rules.obligations.clearance import fingerprint, terms_of
from compatgate_rules.obligations.reach import Resolver
from compatgate_rules.obligations.step import Impact
from compatgate_rules.paths import fields_at, is_within, listed
from compatgate_rules.schema import JSON
from compatgate_rules.versions import Pin, SemVer


def kit(translations: Translations, case: Case) -> dict[str, Json]:
    case = as_proposed(case)
    judgement = Judgement(case, translations)
    verdict = judgement.verdict()
    if judgement.new is None:
        raise SchemaError(f"a {case.schema.type} schema cannot be read, so no records can be made of it")
    root = judgement.new.root
    records = [{"name": name, "record": each} for name, each in samples(root, is_json=case.schema.type == JSON).items()]
    records += _counterexamples(case, translations)
    maker = _Maker(case, translations, root, SemVer.parse(str(verdict.version)), records)
    return {
        "subject": case.subject,
        "previous": verdict.previous,
        "version": verdict.version,
        "fingerprint": fingerprint(root),
        "records": records,
        "consumers": [maker.of(each) for each in judgement.review.impacts if each.is_affected],
    }


def _counterexamples(case: Case, translations: Translations) -> Iterator[dict[str, Json]]:
    """Records of the new version that a reader of the latest gets wrong, whatever the subject's level."""
    settings = replace(case.settings, floor=Level(), consumers=())
    forward = replace(case, settings=settings, level=LEVELS["FORWARD"], evidence=NO_EVIDENCE)
    shown = (each for each in judge(forward, translations).findings if each.example)
    for index, each in enumerate(shown, 1):
        assert each.example
        why = f"{each.path or 'the record'}: {each.example.summary} [{each.rule}]"
        yield {"name": f"counterexample-{index}", "record": each.example.written, "old_reader": why}


class _Maker:
    def __init__(
        self, case: Case, translations: Translations, new: Type, version: SemVer, records: Sequence[Json]
    ) -> None:
        self._case = case
        self._translations = translations
        self._new = new
        self._version = version
        self._records = records
        self._sampled = {path for each in records for path in _paths(each["record"], "")}
        self._resolvers: dict[int, tuple[Type | None, Resolver]] = {}
        self._reads: dict[object, dict[str, Json]] = {}
        self._in_new = Resolver(new)

    def of(self, impact: Impact) -> dict[str, Json]:
        consumer, cover = impact.consumer, impact.cover
        terms = terms_of(consumer, self._case)
        # In each test's name, so that a result for another schema or other terms cannot stand in.
        seal = sha256(f"{self._case.subject} {fingerprint(self._new)} {terms}".encode()).hexdigest()[:12]
        reads = [
            {"id": f"{seal}-{index}-{slug(read)}", "read": read, **self._known_read(impact, read)}
            for index, read in enumerate(consumer.reads or (), 1)
        ]
        cases = [
            f"test_pin[{seal}]",
            *(f"test_read[{each['id']}]" for each in reads),
            *(f"test_record[{seal}-{each['name']}]" for each in self._records),
        ]
        return {
            "id": consumer.id,
            "owner": consumer.owner,
            "seal": seal,
            "terms": terms,
            "pin": _bounds(consumer.pin),
            "view": consumer.via,
            "until": cover.view.until.isoformat() if cover and cover.view else None,
            "reads_as": cover.base.semver if cover and cover.base else str(self._version),
            "obstacle": self._obstacle(impact),
            "reads": reads,
            "cases": cases,
        }

    def _obstacle(self, impact: Impact) -> str | None:
        pin, version = impact.consumer.pin, self._version
        if not self._records:
            return "no sample record of this schema could be made, so nothing would be tested"
        if impact.cover:
            return impact.cover.gap and f"its view does not cover it: {impact.cover.gap}"
        if pin and not pin.admits(version):
            return f"its pin {pin.text} does not take in {version}"
        # Tests that pass untouched cannot show that its owner has looked at a changed field. A pin can.
        return None if pin and pin.below else f"it must accept {version} with a pin that has an end, such as ^{version}"

    def _known_read(self, impact: Impact, read: str) -> dict[str, Json]:
        key = (read, impact.consumer.origin, id(impact.cover.projection) if impact.cover else None)
        if key not in self._reads:
            self._reads[key] = self._read(impact, read)
        return self._reads[key]

    def _read(self, impact: Impact, read: str) -> dict[str, Json]:
        """The new version's fields that serve it, and the old one's that nothing serves."""
        cover, is_typed = impact.cover, impact.consumer.origin is Origin.DECLARED
        wanted = self._in_old(impact, read, is_typed)
        if cover and cover.projection:
            served = cover.projection.sources
            nearest = {path: next((e for e in reversed(lineage(path)) if e in served), None) for path in wanted}
            fields = [source for each in nearest.values() if each for source in served[each]]
            missing = [
                path
                for path in wanted
                if any(is_within(e, path) or is_within(path, e) for e in cover.projection.blocked)
            ]
        elif not is_pattern(read) and fields_at(self._new, read):
            fields, missing = [read], []
        else:
            fields = [path for path in wanted if fields_at(self._new, path)]
            missing = [path for path in wanted if path not in fields]
            fields = fields or [path for path in self._in_new.fields_for(read, False) if path and not missing]
        return {"fields": fields, "sampled": [each for each in fields if each in self._sampled], "missing": missing}

    def _in_old(self, impact: Impact, read: str, is_typed: bool) -> list[str]:
        base = (impact.cover and impact.cover.base) or next(reversed(self._case.history), None)
        if base is None:
            return [read]
        if base.number not in self._resolvers:
            root = self._translations.root_of(base.schema, self._case.settings.meanings)
            self._resolvers[base.number] = root, Resolver(root, self._new)
        root, resolver = self._resolvers[base.number]
        paths = resolver.fields_for(read, is_typed)
        return [path for path, field in listed(root) if path == field.name] if root and "" in paths else paths


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:60] or "all"


def _bounds(pin: Pin | None) -> dict[str, Json] | None:
    return {"text": pin.text, "least": str(pin.least), "below": pin.below and str(pin.below)} if pin else None


def _paths(value: Json, path: str) -> Iterator[str]:
    for key, each in value.items() if isinstance(value, dict) else ():
        yield path + key
        yield from _paths(each, f"{path}{key}.")
    for each in value if isinstance(value, list) else ():
        yield from _paths(each, path)
