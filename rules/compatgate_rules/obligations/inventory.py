"""Declared, imported and observed evidence as one list of consumers, and the fields that their reads mean."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from compatgate_rules.evidence import Confidence, Consumer, Origin
from compatgate_rules.jsontext import Json
from compatgate_rules.model import Type, is_never
from compatgate_rules.paths import fields_at, is_within, listed, objects_of

SILENCE = "Clients cache schemas, so a reader that was not observed may still exist."
_SURE = (Confidence.EXPLICIT, Confidence.PARSED)


def merged(evidence: Iterable[Consumer]) -> list[Consumer]:
    """One for each id. Reads add up, so stating a consumer's reads in the policy settles a source that cannot."""
    by_id: dict[str, list[Consumer]] = {}
    for each in sorted(evidence, key=lambda each: (list(Origin).index(each.origin), each.source, each.via or "")):
        by_id.setdefault(each.id, []).append(each)
    return sorted(map(_merge, by_id.values()), key=lambda each: (each.origin is Origin.OBSERVED, each.id))


def _merge(entries: Sequence[Consumer]) -> Consumer:
    first = entries[0]
    reads = [each.reads for each in entries if each.reads is not None]
    # Code that reads both a view and the table is not covered by the view.
    ways = {each.via for each in entries if each.origin is first.origin}
    return first._replace(
        owner=next((each.owner for each in entries if each.owner), None),
        pin=next((each.pin for each in entries if each.pin), None),
        reads=tuple(sorted({path for each in reads for path in each})) if reads else None,
        via=first.via if len(ways) == 1 else None,
        confidence=min((each.confidence for each in entries), key=list(Confidence).index),
        source=", ".join(dict.fromkeys(each.source for each in entries)),
        seen=max(filter(None, (each.seen for each in entries)), default=None),
    )


def as_dict(consumer: Consumer) -> dict[str, Json]:
    return consumer._asdict() | {"pin": consumer.pin and consumer.pin.text}


class Reach(NamedTuple):
    """What one consumer's reads come to in one version."""

    paths: tuple[str, ...]
    """Patterns."""
    strays: tuple[str, ...]
    """Reads that name no field."""
    is_complete: bool

    def touches(self, path: str) -> bool:
        """Whether it may read that path, or something above or below it."""
        above = [".".join(path.split(".")[:length]) for length in range(1, path.count(".") + 2)]
        return not self.is_complete or any(
            is_within(pattern, path) or any(fnmatchcase(each, pattern.replace("[", "[[]")) for each in above)
            for pattern in self.paths
        )


class Resolver:
    """A table spells `customer.id` as CUSTOMER_ID, and a change event has it under `after`. A miss must not pass."""

    def __init__(self, root: Type | None) -> None:
        self._root = root
        self._resolved: dict[tuple[str, bool], list[str]] = {}

    def reach(self, consumer: Consumer) -> Reach:
        is_typed = consumer.origin is Origin.DECLARED
        found = {read: self.fields_for(read, is_typed) for read in consumer.reads or ()}
        # If no column is a field, the table holds the record some other way, as in one JSON column.
        is_lost = bool(found) and not any(found.values()) and not is_typed
        return Reach(
            paths=tuple(dict.fromkeys(path for read, paths in found.items() for path in (read, *paths))),
            strays=tuple(read for read, paths in found.items() if not paths),
            is_complete=consumer.confidence in _SURE and not is_lost,
        )

    def fields_for(self, read: str, is_typed: bool = False) -> list[str]:
        if (read, is_typed) not in self._resolved:
            self._resolved[read, is_typed] = self._find(read, is_typed)
        return self._resolved[read, is_typed]

    def _find(self, read: str, is_typed: bool) -> list[str]:
        root = self._root
        if root is None or "*" in read or "?" in read or fields_at(root, read):
            return [read]
        if alike := self._spellings.get(_plain(read)):
            return alike
        if is_typed and (close := get_close_matches(_plain(read), self._spellings, n=1, cutoff=0.85)):
            return self._spellings[close[0]]
        outer = read.rpartition(".")[0]
        above = self._find(outer, is_typed=False) if outer else []
        return [path for path in above if any(_has_undeclared_parts(each.type) for each in fields_at(root, path))]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        whole: dict[str, list[str]] = {}
        tails: dict[str, list[str]] = {}
        for path, field in listed(self._root) if self._root else ():
            above = path.removesuffix(field.name)
            for names in (f"{above}{name}".split(".") for name in (field.name, *field.aliases)):
                for start in range(len(names)):
                    (tails if start else whole).setdefault(_plain("".join(names[start:])), []).append(path)
        return tails | whole


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _has_undeclared_parts(kind: Type) -> bool:
    """As a map has, or JSON in a string."""
    objects = list(objects_of(kind))
    return not objects or any(not is_never(each.extras) for each in objects)
