"""What changed from an old type to a new one, whether or not anything breaks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from compatgate_rules import catalog
from compatgate_rules.catalog import Rule
from compatgate_rules.compare import dimensions
from compatgate_rules.compare.dimensions import stated
from compatgate_rules.compare.graph import Link, Note, Pair, Walk, identity
from compatgate_rules.compare.inclusion import Inclusion
from compatgate_rules.compare.pairing import avro_branch, json_candidates, pair_fields, tags_differ
from compatgate_rules.describe import (
    describe,
    describe_constraint,
    describe_field,
    describe_type,
    describe_values,
    listing,
)
from compatgate_rules.jsontext import clip, show
from compatgate_rules.model import (
    About,
    Alternative,
    Array,
    Field,
    Integer,
    Name,
    Number,
    Object,
    Pairs,
    Physical,
    String,
    Type,
    is_any,
    is_never,
    physical,
)

_Meanings = tuple[Pairs, Pairs]
_UNSTATED: _Meanings = ((), ())
_DEPRECATIONS = ("deprecated", "x-deprecated")


class Changes(Walk):
    def __init__(self, inclusion: Inclusion | None, ignored: str) -> None:
        """`inclusion` is for JSON Schema. The property `ignored` is the declared version, which is no change."""
        super().__init__()
        self._inclusion = inclusion
        self._ignored = ignored

    def between(self, old: Type, new: Type) -> Pair:
        root = Pair()
        self._link(root, old, new)
        self.drain()
        return root

    def _link(self, parent: Pair, old: Type, new: Type, meanings: _Meanings = _UNSTATED, *names: str) -> None:
        if old.whole != new.whole or meanings[0] != meanings[1]:
            target = self.pair((old, new, meanings), partial(self._types, old, new, meanings))
            parent.links += [Link(target, name) for name in dict.fromkeys(names or [None])]

    def _types(self, old: Type, new: Type, inherited: _Meanings, pair: Pair) -> None:
        pair.notes += self._about(old.about, new.about)
        if is_any(old) != is_any(new) or (self._inclusion and is_never(old) != is_never(new)):
            rule = catalog.CONSTRAINT_LOOSENED if is_any(new) or is_never(old) else catalog.CONSTRAINT_TIGHTENED
            pair.notes.append(Note(rule, _becomes(describe_type(old), describe_type(new)), below=old))
            return
        if old.nullable != new.nullable:
            rule = catalog.NULL_ALLOWED if new.nullable else catalog.NULL_REMOVED
            pair.notes.append(Note(rule, _becomes(describe_type(old), describe_type(new))))
        pairs, removed, added = self._pair_alternatives(old.alternatives, new.alternatives)
        if removed:
            gone = Type(alternatives=tuple(removed))
            pair.notes.append(Note(catalog.BRANCH_REMOVED, f"{describe_type(gone)} is no longer allowed", below=gone))
        if added:
            pair.notes.append(Note(catalog.BRANCH_ADDED, f"{listing(map(describe, added), ' or ')} is now allowed"))
        restated: dict[tuple[Rule, str, str], None] = {}
        for before, after in pairs:
            meanings = (stated(stated(inherited[0], old), before), stated(stated(inherited[1], new), after))
            if not dimensions.passes_meaning_down(before, after):
                restated |= dict.fromkeys(dimensions.restatements(*meanings))
                meanings = _UNSTATED
            if before.whole != after.whole or meanings[0] != meanings[1]:
                fill = partial(self._alternatives, before, after, meanings)
                is_object = isinstance(before, Object) and bool(before.fields or before.name)
                key = (identity(before), identity(after), meanings)
                pair.links.append(Link(self.pair(key, fill, is_object=is_object)))
        pair.notes += [Note(rule, _becomes(before, after)) for rule, before, after in restated]

    def _pair_alternatives(
        self, old: Sequence[Alternative], new: Sequence[Alternative]
    ) -> tuple[list[tuple[Alternative, Alternative]], list[Alternative], list[Alternative]]:
        if len(old) == len(new) == 1:
            return [(old[0], new[0])], [], []
        pairs: list[tuple[Alternative, Alternative]] = []
        removed, added = list(old), list(new)
        finders: list[Callable[[Alternative], Alternative | None]] = [
            lambda one: next((each for each in added if each.shape == one.shape), None)
        ]
        if self._inclusion:
            finders.append(lambda one: next((e for e in json_candidates(added, one) if not tags_differ(e, one)), None))
        else:
            finders.append(lambda one: next((each for each in added if _avro_key(each) == _avro_key(one)), None))
            finders.append(lambda one: avro_branch(added, one))
            finders.append(lambda one: next((each for each in added if avro_branch([one], each)), None))
        for find in finders:
            for before in list(removed):
                if after := find(before):
                    pairs.append((before, after))
                    removed.remove(before)
                    added.remove(after)
        if self._inclusion:  # two alternatives of one kind may have been merged into one, or the reverse
            removed = [each for each in removed if not self._covered(each, new)]
            added = [each for each in added if not self._covered(each, old)]
        return pairs, removed, added

    def _covered(self, one: Alternative, others: Sequence[Alternative]) -> bool:
        assert self._inclusion
        candidates = () if isinstance(one, Object | Array) else json_candidates(others, one)
        return any(self._inclusion.prover.covers(each.source, one.source) for each in candidates)

    def _alternatives(self, old: Alternative, new: Alternative, meanings: _Meanings, pair: Pair) -> None:
        before, after = physical(old), physical(new)
        rule = _retyping(old, new)
        if rule:
            pair.notes.append(Note(rule, _becomes(describe(old), describe(new)), below=Type(alternatives=(old,))))
        if rule and rule.mirror in (rule.id, catalog.TYPE_CHANGED.id):
            return  # another type altogether: its dimensions do not compare
        pair.notes += self._about(before.about, after.about)
        if before.name and after.name:
            pair.notes += _naming(before.name, after.name)
        pair.notes += self._constraints(before, after)
        if isinstance(before, String) and isinstance(after, String):
            fallbacks = [None if each.fallback is None else show(each.fallback) for each in (before, after)]
            pair.notes += _default("fallback", *fallbacks)
        shared = set(before.order()) & set(after.order())
        if [each for each in before.order() if each in shared] != [each for each in after.order() if each in shared]:
            pair.notes.append(Note(catalog.ORDER_CHANGED, f"the members of {describe(new)} are in another order"))
        if isinstance(before, Object) and isinstance(after, Object):
            self._fields(pair, before, after)
            self._extras(pair, before, after, meanings)
        elif isinstance(before, Array) and isinstance(after, Array):
            for index in range(max(len(before.prefix), len(after.prefix)) + 1):
                self._link(pair, before.at(index), after.at(index), meanings)

    def _constraints(self, old: Physical, new: Physical) -> Iterator[Note]:
        if old.values is not None and new.values is not None:
            for rule, has, lacks, verb in (
                (catalog.ENUM_VALUE_REMOVED, old.values, set(new.values), "removed"),
                (catalog.ENUM_VALUE_ADDED, new.values, set(old.values), "added"),
            ):
                if values := [value for value in has if value not in lacks]:
                    yield Note(rule, f"{describe_values(values)} {verb}")
            return
        for rule, reader, writer in ((catalog.CONSTRAINT_TIGHTENED, new, old), (catalog.CONSTRAINT_LOOSENED, old, new)):
            found = [gap[:2] for gap in dimensions.gaps(reader, writer)]
            if reader.values is not None:
                found.append((f"any {describe(writer)}", describe(reader)))
            is_scalar = not isinstance(reader, Object | Array)
            if found and is_scalar and self._inclusion and reader.formats == writer.formats:
                found *= not self._inclusion.proves(reader.source, [reader], writer)
            held = {each.shape for each in writer.residue}
            for rest in reader.residue:
                if rest.shape not in held and self._inclusion and not self._inclusion.proves(rest, [reader], writer):
                    found.append(("no such rule", describe_constraint(rest)))
            for words in found:
                yield Note(rule, _becomes(*(words if reader is new else words[::-1])))

    def _extras(self, pair: Pair, old: Object, new: Object, meanings: _Meanings) -> None:
        if is_never(old.extras) != is_never(new.extras):
            rule = catalog.CONSTRAINT_TIGHTENED if is_never(new.extras) else catalog.CONSTRAINT_LOOSENED
            pair.notes.append(
                Note(rule, f"undeclared properties are now {'refused' if is_never(new.extras) else 'allowed'}")
            )
        else:
            self._link(pair, old.extras, new.extras, meanings)
        before, after = dict(old.keyed), dict(new.keyed)
        for pattern in sorted(before.keys() | after.keys()):
            self._link(pair, before.get(pattern, old.extras), after.get(pattern, new.extras))

    def _fields(self, pair: Pair, old: Object, new: Object) -> None:
        pairs, removed, added = pair_fields(old, new)
        keys = [[field.name for field in side.fields if field.key] for side in (old, new)]
        for before, after in pairs:
            if before.whole != after.whole:
                pair.notes += self._field(before, after)
                meanings = (before.about.meaning, after.about.meaning)
                self._link(pair, before.type, after.type, meanings, before.name, after.name)
        for name in sorted(set(keys[0]) ^ set(keys[1])):
            words = _becomes(*(f"the key ({listing(each, ', ')})" if each else "no key" for each in keys))
            pair.notes.append(Note(catalog.KEY_CHANGED, words, names=(name,)))
        for before, after in _suspected_renames(removed, added):
            removed.remove(before)
            added.remove(after)
            words = f"{show(before.name)} is removed and {show(after.name)} is added, both {describe_type(after.type)}"
            pair.notes.append(Note(catalog.RENAME_SUSPECTED, words, names=(before.name, after.name), below=before.type))
        for field in removed:
            rule = catalog.REQUIRED_FIELD_REMOVED if field.required else catalog.OPTIONAL_FIELD_REMOVED
            pair.notes.append(Note(rule, f"{describe_field(field)} removed", names=(field.name,), below=field.type))
        for field in added:
            rule = catalog.REQUIRED_FIELD_ADDED if field.required else catalog.OPTIONAL_FIELD_ADDED
            pair.notes.append(Note(rule, f"{describe_field(field)} added", names=(field.name,)))

    def _field(self, old: Field, new: Field) -> Iterator[Note]:
        names = tuple(dict.fromkeys((old.name, new.name)))
        if old.name != new.name:
            yield Note(catalog.FIELD_RENAMED, _becomes(show(old.name), show(new.name)), names=names, below=old.type)
        notes = [
            *self._about(old.about, new.about),
            *_aliases({*old.aliases} - {new.name}, {*new.aliases} - {old.name}),
            *_default("default", old.default, new.default),
        ]
        if self._inclusion and old.required != new.required:
            rule = catalog.FIELD_MADE_REQUIRED if new.required else catalog.FIELD_MADE_OPTIONAL
            notes.append(Note(rule, _becomes(describe_field(old), describe_field(new))))
        if old.id != new.id:
            rule = catalog.METADATA_CHANGED if None in (old.id, new.id) else catalog.FIELD_ID_CHANGED
            notes.append(Note(rule, _becomes(*(f"id {show(each.id)}" for each in (old, new)))))
        if old.key and new.key and (old.type.shape, old.required) != (new.type.shape, new.required):
            notes.append(Note(catalog.KEY_CHANGED, _becomes(f"key field {describe_field(old)}", describe_field(new))))
        yield from (Note(note.rule, note.text, names=names) for note in notes)

    def _about(self, old: About, new: About) -> Iterator[Note]:
        if (old.doc, old.title) != (new.doc, new.title):
            yield Note(catalog.DOCUMENTATION_CHANGED, "the documentation changed")
        keys = sorted({key for key, _ in set(old.properties) ^ set(new.properties)} - {self._ignored})
        was, now = (any(key in _DEPRECATIONS and value != "false" for key, value in s.properties) for s in (old, new))
        if now and not was:
            yield Note(catalog.FIELD_DEPRECATED, "it is now deprecated")
            keys = [key for key in keys if key not in _DEPRECATIONS]
        if keys:
            yield Note(catalog.METADATA_CHANGED, f"{listing(map(show, keys), ', ')} changed")


def _becomes(old: str, new: str) -> str:
    return f"{old} becomes {new}"


def _avro_key(alternative: Alternative) -> tuple[str, str]:
    name = physical(alternative).name
    return alternative.encoding, name.full if name else ""


def _retyping(old: Alternative, new: Alternative) -> Rule | None:
    before, after = physical(old), physical(new)
    numbers = isinstance(before, Integer | Number) and isinstance(after, Integer | Number)
    promotes = dimensions.PROMOTIONS
    related = before.encoding == after.encoding or {before.encoding, after.encoding} == {"integer", "number"}
    related = related or after.encoding in promotes.get(before.encoding, ())
    related = related or before.encoding in promotes.get(after.encoding, ())
    if not related or dimensions.fixed_size(before) != dimensions.fixed_size(after):
        return catalog.TYPE_CHANGED
    if rule := dimensions.clash(old, new):
        return rule
    if dimensions.is_lossy(after, before):
        return catalog.LOSSY_PROMOTION
    if dimensions.is_lossy(before, after):
        return catalog.TYPE_CHANGED
    if not numbers:
        return None
    is_decimal = isinstance(before, Number) and before.decimal
    if dimensions.overflows(after, before):
        return catalog.DECIMAL_NARROWED if is_decimal else catalog.TYPE_NARROWED
    if dimensions.overflows(before, after):
        return catalog.DECIMAL_WIDENED if is_decimal else catalog.TYPE_WIDENED
    return None


def _naming(old: Name, new: Name) -> Iterator[Note]:
    if old.short != new.short:
        yield Note(catalog.TYPE_RENAMED, _becomes(show(old.full), show(new.full)))
    elif old.namespace != new.namespace:
        yield Note(catalog.NAMESPACE_CHANGED, _becomes(show(old.full), show(new.full)))
    yield from _aliases({*old.aliases} - {new.full}, {*new.aliases} - {old.full})


def _aliases(old: set[str], new: set[str]) -> Iterator[Note]:
    for rule, names, verb in ((catalog.ALIAS_REMOVED, old - new, "removed"), (catalog.ALIAS_ADDED, new - old, "added")):
        if names:
            yield Note(rule, f"alias {listing(map(show, sorted(names)), ', ')} {verb}")


def _default(what: str, old: str | None = None, new: str | None = None) -> Iterator[Note]:
    if old != new:
        rule = (
            catalog.DEFAULT_ADDED
            if old is None
            else catalog.DEFAULT_REMOVED
            if new is None
            else catalog.DEFAULT_CHANGED
        )
        yield Note(
            rule, _becomes(*(f"no {what}" if each is None else f"{what} {clip(each, 60)}" for each in (old, new)))
        )


def _suspected_renames(removed: list[Field], added: list[Field]) -> list[tuple[Field, Field]]:
    """Pairs that are the only removal and the only addition of their logical signature."""
    groups: defaultdict[object, tuple[list[Field], list[Field]]] = defaultdict(lambda: ([], []))
    for side, fields in enumerate((removed, added)):
        for field in fields:
            groups[field.type.shape, field.about.meaning, field.required][side].append(field)
    pairs = [(olds[0], news[0]) for olds, news in groups.values() if len(olds) == len(news) == 1]
    return [(old, new) for old, new in pairs if old.id is None or new.id is None]  # two ids are two fields
