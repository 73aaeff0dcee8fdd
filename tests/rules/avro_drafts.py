"""Random valid Avro schemas and edits of them. Nothing here uses the library under test.

A draft keeps its named types in a table, so that one draft can be written out in several spellings.
"""

import copy
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any

PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")
NAMESPACES = ("shop", "shop", "shop", "shop.v2", "bank")
FIELD_NAMES = "abcdefgh"
SYMBOLS = "ABCDE"
ANNOTATED = (
    {"type": "int", "logicalType": "date"},
    {"type": "int", "logicalType": "time-millis"},
    {"type": "long", "logicalType": "time-micros"},
    {"type": "long", "logicalType": "timestamp-millis"},
    {"type": "long", "logicalType": "timestamp-micros"},
    {"type": "long", "logicalType": "local-timestamp-millis"},
    {"type": "string", "logicalType": "uuid"},
    {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
    {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
    {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 4},
    {"type": "int", "connect.type": "int16"},
    {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"},
)
_NEIGHBOURS = {
    "int": ("long", "long", "float", "double"),
    "long": ("int", "float", "double"),
    "float": ("double",),
    "double": ("float",),
    "string": ("bytes",),
    "bytes": ("string",),
}


class _Endless(Exception):
    """A record must hold itself, so it has no value."""


@dataclass
class Draft:
    """A type is a primitive's name, a list, an unnamed object, or an index into `named`."""

    root: Any = None
    named: list[dict] = field(default_factory=list)

    def full_name(self, index: int) -> str:
        return "{namespace}.{name}".format(**self.named[index]).removeprefix(".")

    def kind(self, type_: Any) -> str:
        if isinstance(type_, int):
            return self.named[type_]["type"]
        return "union" if isinstance(type_, list) else type_ if isinstance(type_, str) else type_["type"]

    def slots(self) -> list[tuple[Any, Any]]:
        """Each place that holds a type and can be reached from the root, as a container and its key."""
        found, seen = [(vars(self), "root")], set()
        for holder, key in found:
            type_ = holder[key]
            if isinstance(type_, list):
                found += [(type_, index) for index in range(len(type_))]
            elif isinstance(type_, dict):
                found += [(type_, each) for each in ("items", "values") if each in type_]
            elif isinstance(type_, int) and type_ not in seen:
                seen.add(type_)
                found += [(each, "type") for each in self.named[type_].get("fields", ())]
        return found

    def used(self) -> list[int]:
        return sorted({holder[key] for holder, key in self.slots() if isinstance(holder[key], int)})


class Author:
    """`contentious` adds what libraries resolve differently: shared short names, clashing aliases, wide unions."""

    def __init__(self, random: Random, *, contentious: bool = False) -> None:
        self.random = random
        self.contentious = contentious
        self.draft = Draft()

    def create(self) -> Draft:
        self.draft = Draft()
        self.draft.root = self._type(3) if self._chance(0.2) else self._record(3)
        return self._settled()

    def edit(self, draft: Draft) -> Draft:
        self.draft = copy.deepcopy(draft)
        for _ in range(self.random.choice((1, 1, 1, 2, 3))):
            if (used := self.draft.used()) and self._chance(0.6):
                self._edit_named(self.random.choice(used))
            else:
                holder, key = self.random.choice(self.draft.slots())
                holder[key] = self._retyped(holder[key])
        try:
            return self._settled()
        except _Endless:
            return copy.deepcopy(draft)

    def _chance(self, share: float) -> bool:
        return self.random.randrange(100) >= 100 - share * 100

    def _type(self, depth: int) -> Any:
        kinds = ["plain", "plain", "plain", "annotated", "enum", "fixed", "again"]
        match self.random.choice(kinds + ["nullable", "nullable", "union", "array", "map", "record"] * (depth > 0)):
            case "annotated":
                return dict(self.random.choice(ANNOTATED))
            case "enum":
                return self._define("enum", symbols=list(SYMBOLS[: self.random.randint(1, 4)]))
            case "fixed":
                return self._define("fixed", size=self.random.choice((4, 12, 16)))
            case "again" if self.draft.named:
                index = self.random.randrange(len(self.draft.named))
                # A record may come to hold itself, and must still have a finite value.
                return ["null", index] if self.draft.kind(index) == "record" else index
            case "nullable":
                return ["null", self._type(depth - 1)]
            case "union":
                return [self._type(depth - 1) for _ in range(self.random.randint(1, 3))]
            case "array":
                return {"type": "array", "items": self._type(depth - 1)}
            case "map":
                return {"type": "map", "values": self._type(depth - 1)}
            case "record":
                return self._record(depth - 1)
        return self.random.choice(PRIMITIVES)

    def _define(self, kind: str, **body: Any) -> int:
        self.draft.named.append({"type": kind, "name": "", "namespace": self.random.choice(NAMESPACES), **body})
        index = len(self.draft.named) - 1
        self.draft.named[index]["name"] = f"T{index % 3 if self.contentious and self._chance(0.3) else index}"
        return index

    def _record(self, depth: int) -> int:
        index = self._define("record", fields=[])
        names = FIELD_NAMES[: self.random.randint(1, 4)]
        self.draft.named[index]["fields"] = [self._field(name, depth) for name in names]
        return index

    def _field(self, name: str, depth: int) -> dict:
        made = {"name": name, "type": self._type(depth)}
        if self._chance(0.5):
            made["default"] = None  # `_settled` puts in a value of the type
        return made | {"unit": "kg"} if self._chance(0.1) else made

    def _retyped(self, type_: Any) -> Any:
        kind = self.draft.kind(type_)
        match self.random.choice(("near", "near", "near", "widen", "widen", "annotate", "other")):
            case "near" if kind == "union":
                self.random.shuffle(type_)
                return [each for each in type_ if not self._chance(0.3)] or ["null"]
            case "near" if kind in _NEIGHBOURS:
                return self.random.choice(_NEIGHBOURS[kind])
            case "annotate" if alike := [each for each in ANNOTATED if each["type"] == kind]:
                return dict(self.random.choice(alike))
            case "other":
                return self._type(1)
        return self.random.sample([type_, self.random.choice(("null", self._type(1)))], 2)

    def _edit_named(self, index: int) -> None:
        named, full = self.draft.named[index], self.draft.full_name(index)
        match self.random.choice(("rename", "move", *[named["type"]] * 8)):
            case "rename":
                named["name"] += "x"
                if self._chance(0.7):
                    named["aliases"] = [self.random.choice((full, named["name"][:-1]))]
            case "move":
                named["namespace"] = self.random.choice(NAMESPACES)
            case "record":
                self._edit_fields(named["fields"])
            case "enum":
                named["symbols"] = self.random.sample(SYMBOLS, self.random.randint(1, 5))
                named.pop("default", None)
                if self._chance(0.4):
                    named["default"] = named["symbols"][0]
            case "fixed" if self._chance(0.3):
                named["size"] = self.random.choice((4, 12, 16))
            case "fixed":
                named |= {"logicalType": "decimal", "precision": self.random.choice((6, 9))}
                named["scale"] = self.random.choice((2, 2, 4))

    def _edit_fields(self, fields: list[dict]) -> None:
        taken = {name for each in fields for name in (each["name"], *each.get("aliases", ()))}
        fresh = self.random.choice([name for name in FIELD_NAMES if name not in taken] or [f"n{len(taken)}"])
        edits = ("add", "add", "add", "drop", "rename", "alias", "default", "shuffle", "unit", "doc")
        chosen = self.random.choice(fields) if fields else {}
        match self.random.choice(edits) if fields else "add":
            case "add":
                fields.insert(self.random.randint(0, len(fields)), self._field(fresh, 1))
            case "drop":
                fields.remove(chosen)
            case "rename":
                chosen |= {"aliases": [chosen["name"]] * self._chance(0.7), "name": fresh}
            case "alias":
                others = [name for name in FIELD_NAMES if name != chosen["name"]]
                chosen["aliases"] = [self.random.choice(others) if self.contentious else f"was_{chosen['name']}"]
            case "default" if "default" in chosen:
                del chosen["default"]
            case "default":
                chosen["default"] = None
            case "shuffle":
                self.random.shuffle(fields)
            case "unit":
                chosen["unit"] = self.random.choice(("kg", "g"))
            case "doc":
                chosen["doc"] = "Reworded."

    def _settled(self) -> Draft:
        """Repair what an edit left invalid."""
        draft, names = self.draft, set()
        for index, named in enumerate(draft.named):
            while draft.full_name(index) in names:
                named["name"] += "y"
            names.add(draft.full_name(index))
        for holder, key in reversed(draft.slots()):
            if isinstance(holder[key], list):
                holder[key] = self._distinct(holder[key])
        for index in draft.used():
            self._default(index)
            for each in draft.named[index].get("fields", ()):
                if "default" in each:
                    each["default"] = self._default(each["type"])
        return draft

    def _distinct(self, union: list) -> list:
        branches: dict[Any, Any] = {}
        for each in _flat(union):
            branches.setdefault(each if isinstance(each, int) else self._family(each), each)
        return list(branches.values())

    def _family(self, type_: Any) -> str:
        kind = self.draft.kind(type_)
        if self.contentious:
            return kind
        return {"long": "int", "float": "int", "double": "int", "bytes": "string"}.get(kind, kind)

    def _default(self, type_: Any, within: tuple[int, ...] = ()) -> Any:
        match self.draft.kind(type_):
            case "union":
                return None if "null" in type_ else self._default(type_[0], within)
            case "record" if type_ in within:
                raise _Endless
            case "record":
                fields = self.draft.named[type_]["fields"]
                return {each["name"]: self._default(each["type"], (*within, type_)) for each in fields}
            case "enum":
                return self.draft.named[type_]["symbols"][0]
            case "fixed":
                return "\0" * self.draft.named[type_]["size"]
            case "string":
                return "00000000-0000-0000-0000-000000000000"
            case kind:
                return {"null": None, "boolean": True, "bytes": "a", "array": [], "map": {}}.get(kind, 1)


def _flat(union: list) -> Iterator[Any]:
    for each in union:
        yield from _flat(each) if isinstance(each, list) else [each]


def spell(
    draft: Draft, *, backwards: bool = False, terse: bool = False, elsewhere: frozenset[int] = frozenset()
) -> Any:
    """The schema. `backwards` defines each type at its last use; `terse` leaves out inherited namespaces."""
    defined, step = set(elsewhere), -1 if backwards else 1

    def write(type_: Any, namespace: str) -> Any:
        if isinstance(type_, list):
            return [write(each, namespace) for each in type_[::step]][::step]
        if isinstance(type_, dict):
            return {key: write(each, namespace) if key in ("items", "values") else each for key, each in type_.items()}
        if isinstance(type_, str):
            return type_
        named = copy.deepcopy(draft.named[type_])
        inherits = terse and named["namespace"] == namespace
        if type_ in defined:
            return named["name"] if inherits else draft.full_name(type_)
        defined.add(type_)
        for each in named.get("fields", [])[::step]:
            each["type"] = write(each["type"], named["namespace"])
        if terse:
            del named["namespace"]
            named["name"] = named["name"] if inherits else draft.full_name(type_)
        return named

    return write(draft.root, "")


def with_references(draft: Draft) -> tuple[Any, dict[str, str]]:
    """The schema with each named type but the root moved into a reference of its own."""
    moved = frozenset(index for index in draft.used() if index != draft.root)
    everything = frozenset(draft.used())
    references = {
        draft.full_name(index): json.dumps(spell(Draft(index, draft.named), elsewhere=everything - {index}))
        for index in sorted(moved)
    }
    return spell(draft, elsewhere=moved), references
