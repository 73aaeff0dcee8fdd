"""An Avro record, written and resolved by fastavro, then decoded under the reader's logical types as Java does."""

import json
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import fastavro

from compatgate_rules.compare.dimensions import fixed_size
from compatgate_rules.compare.graph import Link, Note
from compatgate_rules.compare.pairing import avro_branch, avro_sources
from compatgate_rules.examples.avro_values import decode, encode, scalars, shown
from compatgate_rules.examples.example import Budget, Example, NoExample
from compatgate_rules.jsontext import Json, clip, show
from compatgate_rules.model import Alternative, Array, Object, Type, physical

_STEPS = 6000
_MAP_KEY = "key"


class _Value(NamedTuple):
    """A physical value with the branch that it is written as. The parts of a container are `_Value`s too."""

    alternative: Alternative | None
    content: Any = None


def avro_example(reader: Type, writer: Type, note: Note, route: Sequence[Link]) -> Example | None:
    maker = _Maker(Budget(_STEPS))
    links = [link for link in route if link.hop]
    for culprit in maker.culprits(note):
        value = maker.wrap(culprit, links)
        try:
            schemas = [fastavro.parse_schema(_physical_schema(kind, set())) for kind in (writer, reader)]
            data = encode(schemas[0], _datum(writer, value))
            written = _show(value)
        except Exception:  # fastavro refuses some schemas that Java takes, with errors of many classes
            return None
        focus = _show(culprit) if not note.names else written
        try:
            read = _show_read(reader, value, decode(schemas[0], data, schemas[1]))
        except NoExample:
            raise
        except Exception as error:
            text = clip(f"{type(error).__name__}: {error}", 160)
            return Example(written=written, error=text, summary=f"{show(focus, 120)} fails: {text}")
        arrived = _part(read, reader, links)
        if not note.names and arrived != focus:
            return Example(written=written, read=read, summary=f"{show(focus)} is read as {show(arrived)}")
    return None


class _Maker:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._open: set[Alternative] = set()

    def culprits(self, note: Note) -> list[_Value]:
        writer = note.writer
        if writer is None or isinstance(writer, Object | Array):
            return [_Value(None)] if writer is None else [self._need(self._small_one(writer))]
        known = set(getattr(note.reader, "values", None) or ())
        values = (value for value in scalars(writer) if not known or json.dumps(value, default=str) not in known)
        return [_Value(writer, value) for value in islice(values, 5)]

    def wrap(self, value: _Value, links: Sequence[Link]) -> _Value:
        for link in reversed(links):
            assert link.hop
            owner, key, _ = link.hop
            if isinstance(owner, Array):
                value = _Value(owner, [value])
            elif key is None:
                value = _Value(owner, {_MAP_KEY: value})
            else:
                parts = {f.name: value if f.name == key else self._need(self._small(f.type)) for f in owner.fields}
                value = _Value(owner, parts)
        return value

    def _small(self, kind: Type) -> _Value | None:
        self._budget.spend()
        if kind.nullable:
            return _Value(None)
        return next(filter(None, map(self._small_one, kind.alternatives)), None)

    def _small_one(self, alternative: Alternative) -> _Value | None:
        if isinstance(alternative, Array):
            return _Value(alternative, [])
        if not isinstance(alternative, Object):
            return next((_Value(alternative, value) for value in scalars(alternative)), None)
        if alternative in self._open:
            return None
        self._open.add(alternative)
        parts = {field.name: self._small(field.type) for field in alternative.fields}
        self._open.remove(alternative)
        return None if None in parts.values() else _Value(alternative, parts)

    @staticmethod
    def _need(value: _Value | None) -> _Value:
        if value is None:
            raise NoExample
        return value


def _is_union(kind: Type) -> bool:
    return len(kind.alternatives) + kind.nullable != 1


def _physical_schema(kind: Type, defined: set[str]) -> Json:
    branches = ["null"] * kind.nullable + [_physical_branch(each, defined) for each in kind.alternatives]
    return branches if _is_union(kind) else branches[0]


def _physical_branch(alternative: Alternative, defined: set[str]) -> Json:
    plain = physical(alternative)
    if isinstance(plain, Array):
        return {"type": "array", "items": _physical_schema(plain.items, defined)}
    if plain.name is None:
        if isinstance(plain, Object):
            return {"type": "map", "values": _physical_schema(plain.extras, defined)}
        return plain.encoding
    if plain.name.full in defined:
        return plain.name.full
    defined.add(plain.name.full)
    name = plain.name
    schema = {"type": plain.encoding, "name": name.short, "namespace": name.namespace, "aliases": list(name.aliases)}
    if isinstance(plain, Object):
        fields = [
            {"name": field.name, "aliases": list(field.aliases), "type": _physical_schema(field.type, defined)}
            | ({} if field.default is None else {"default": json.loads(field.default)})
            for field in plain.fields
        ]
        return {**schema, "fields": fields}
    if plain.encoding == "fixed":
        return {**schema, "size": fixed_size(plain)}
    fallback = getattr(plain, "fallback", None)
    return {
        **schema,
        "symbols": list(map(json.loads, plain.values or ())),
        **({"default": fallback} if fallback else {}),
    }


def _datum(kind: Type, value: _Value) -> Any:
    """The value as fastavro takes it, with each union branch named."""
    alternative, content = value
    if alternative is None:
        return None
    if isinstance(alternative, Array):
        content = [_datum(alternative.items, each) for each in content]
    elif isinstance(alternative, Object):
        content = {key: _datum(alternative.types_for(key)[0], each) for key, each in content.items()}
    name = physical(alternative).name
    return (name.full if name else alternative.encoding, content) if _is_union(kind) else content


def _show(value: _Value) -> Json:
    alternative, content = value
    if isinstance(alternative, Array):
        return [_show(each) for each in content]
    if isinstance(alternative, Object):
        return {key: _show(each) for key, each in content.items()}
    return None if alternative is None else shown(alternative, content)


def _show_read(reader: Type, sent: _Value, read: Any) -> Json:
    if sent.alternative is None:
        return None
    chosen = avro_branch(reader.alternatives, sent.alternative)
    if chosen is None:
        raise NoExample  # fastavro is more lenient here than Java, so it shows nothing
    if isinstance(chosen, Array):
        return [_show_read(chosen.items, each, item) for each, item in zip(sent.content, read, strict=True)]
    if not isinstance(chosen, Object) or not isinstance(sent.alternative, Object):
        return shown(chosen, read)
    if chosen.encoding == "map":
        return {key: _show_read(chosen.extras, each, read[key]) for key, each in sent.content.items()}
    record = {}
    for field in chosen.fields:
        sources = avro_sources(field, sent.alternative)
        if len(sources) > 1 or field.name not in read:
            raise NoExample
        if sources:
            record[field.name] = _show_read(field.type, sent.content[sources[0].name], read[field.name])
        else:
            record[field.name] = json.loads(field.default or "null")
    return record


def _part(read: Json, reader: Type, links: Sequence[Link]) -> Json:
    """The part of what was read that the conflict is about."""
    for link in links:
        assert link.hop
        owner, key, _ = link.hop
        chosen = avro_branch(reader.alternatives, owner)
        if isinstance(chosen, Array):
            read, reader = read[0], chosen.items
        elif isinstance(chosen, Object) and key is None:
            read, reader = read[_MAP_KEY], chosen.extras
        elif isinstance(chosen, Object):
            field = next(each for each in chosen.fields if key in (each.name, *each.aliases))
            read, reader = read[field.name], field.type
    return read
