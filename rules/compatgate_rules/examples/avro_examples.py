"""A small Avro record that shows a conflict."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Link, Note
from compatgate_rules.compare.pairing import avro_branch
from compatgate_rules.examples.avro_run import Value, run, written
from compatgate_rules.examples.avro_values import scalars
from compatgate_rules.examples.example import Budget, Example, NoExample
from compatgate_rules.jsontext import canonical, show
from compatgate_rules.model import Alternative, Array, Object, Type

_STEPS = 6000
_MAP_KEY = "key"


def avro_example(reader: Type, note: Note, route: Sequence[Link]) -> Example | None:
    """The value in conflict is tried alone first, so that another conflict in the record cannot stand in for it."""
    maker = _Maker(Budget(_STEPS))
    links = [link for link in route if link.hop]
    part = _reader_of(note, reader, links)
    for culprit in maker.culprits(note):
        alone, focus = run(part, culprit), written(culprit)
        if alone.error is None and (note.names or alone.read == focus):
            continue
        value = maker.wrap(culprit, links)
        whole = run(reader, value)
        if alone.error is None:
            summary = f"{show(focus)} is read as {show(alone.read)}"
        elif whole.error is not None:
            summary = f"{show(focus, 120)} fails: {alone.error}"
        else:
            continue
        return Example(written=written(value), read=whole.read, error=whole.error, summary=summary)
    return None


def _reader_of(note: Note, reader: Type, links: Sequence[Link]) -> Type:
    """The part of the reader that the note is about."""
    for link in links:
        assert link.hop
        owner, key, _ = link.hop
        chosen = avro_branch(reader.alternatives, owner)
        if isinstance(chosen, Array):
            reader = chosen.items
        elif isinstance(chosen, Object) and key is None:
            reader = chosen.extras
        elif isinstance(chosen, Object):
            reader = (chosen.by_name.get(str(key)) or next(each for each in chosen.aliased if key in each.aliases)).type
    record = avro_branch(reader.alternatives, note.writer) if note.writer else None
    if note.rule is catalog.FIELD_MISSING and isinstance(record, Object):
        return Type(alternatives=(replace(record, fields=(record.by_name[note.names[0]],)),))
    return reader


class _Maker:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._open: set[Alternative] = set()

    def culprits(self, note: Note) -> list[Value]:
        writer = note.writer
        if writer is None or isinstance(writer, Object | Array):
            return [Value(None)] if writer is None else [self._need(self._small_one(writer))]
        known = set(getattr(note.reader, "values", None) or ())
        values = (value for value in scalars(writer) if not isinstance(value, str) or canonical(value) not in known)
        return [Value(writer, value) for value in islice(values, 5)]

    def wrap(self, value: Value, links: Sequence[Link]) -> Value:
        for link in reversed(links):
            assert link.hop
            owner, key, _ = link.hop
            if isinstance(owner, Array):
                value = Value(owner, [value])
            elif key is None:
                value = Value(owner, {_MAP_KEY: value})
            else:
                parts = {f.name: value if f.name == key else self._need(self._small(f.type)) for f in owner.fields}
                value = Value(owner, parts)
        return value

    def _small(self, kind: Type) -> Value | None:
        self._budget.spend()
        if kind.nullable:
            return Value(None)
        return next(filter(None, map(self._small_one, kind.alternatives)), None)

    def _small_one(self, alternative: Alternative) -> Value | None:
        if isinstance(alternative, Array):
            return Value(alternative, [])
        if not isinstance(alternative, Object):
            return next((Value(alternative, value) for value in scalars(alternative)), None)
        if alternative in self._open:
            return None
        self._open.add(alternative)
        parts = {field.name: self._small(field.type) for field in alternative.fields}
        self._open.remove(alternative)
        return None if None in parts.values() else Value(alternative, parts)

    @staticmethod
    def _need(value: Value | None) -> Value:
        if value is None:
            raise NoExample
        return value
