"""Finding fields: the new field that an old one became, and the field that a dotted path names."""

from collections.abc import Collection, Iterator
from typing import TypeAlias

from compatgate_rules.compare.pairing import pair_fields
from compatgate_rules.model.paths import join
from compatgate_rules.model.types import NEVER, Field, Object
from compatgate_rules.sql.layout import innermost, record_of
from compatgate_rules.text.wording import show

FieldChain: TypeAlias = tuple[Field, ...]
"""A field, preceded by the fields that it is nested in, outermost first."""


def successors(old: Object, new: Object) -> dict[Field, Field]:
    """Map each old field to the new field that it became: by stable id, then by alias, then by name.

    `pair_fields` alone is not enough, because it puts names before aliases. It would pair a renamed field with
    another field that has taken its old name.
    """
    if any(field.id_is_encoded for field in old.fields) and any(field.id_is_encoded for field in new.fields):
        return _pair_by_number(old, new)
    old_ids = {field.id for field in old.fields if field.id is not None}
    paired = {
        old_field: new_field
        for old_field, new_field in pair_fields(old, new)[0]
        if new_field.id in old_ids and old_field.id == new_field.id
    }
    taken = set(paired.values())
    for old_field, new_field in _renames_by_alias(old, new):
        if old_field not in paired and new_field not in taken:
            paired[old_field] = new_field
            taken.add(new_field)
    other_pairs = pair_fields(_without(old, paired), _without(new, taken))[0]
    return paired | dict(other_pairs)


def explain_new_number(field: Field, new: Object, path: str, new_parent: str) -> str | None:
    """If an unpaired field's name or number is still in the new record, say how to pair it with that field."""
    if not field.id_is_encoded:
        return None
    namesake = new.by_name.get(field.name)
    same_number = next((other for other in new.fields if other.id == field.id), None)
    if namesake is same_number:
        return None
    facts = []
    if namesake:
        facts.append(f"its number changed from {field.id} to {namesake.id}")
    if same_number:
        facts.append(f"{show(same_number.name)} now has the number {field.id}")
    sources = (show(join(new_parent, candidate.name)) for candidate in (namesake, same_number) if candidate)
    mappings = " or ".join(f"{{field: {show(path)}, from: {source}}}" for source in sources)
    return f"{', and '.join(facts)}, so it may be gone; if it is not, write the mapping {mappings}"


def find_chain(root: Object, path: str, *, through_items: bool) -> FieldChain:
    """Return the fields along a dotted path, or none if the path names no field.

    The name of a JSON property may itself hold dots, so every way to split the path is tried. With `through_items`,
    the path may lead into arrays and maps.
    """
    pending: list[tuple[Object, int, FieldChain]] = [(root, 0, ())]
    visited = set()
    while pending:
        record, start, chain = pending.pop()
        if field := record.by_name.get(path[start:]):
            return (*chain, field)
        dots = [index for index in range(start, len(path)) if path[index] == "."]
        for dot in dots:
            if field := record.by_name.get(path[start:dot]):
                inner = record_of(innermost(field.type) if through_items else field.type)
                if inner and (inner, dot) not in visited:
                    visited.add((inner, dot))
                    pending.append((inner, dot + 1, (*chain, field)))
    return ()


def _pair_by_number(old: Object, new: Object) -> dict[Field, Field]:
    """Pair fields that records identify by number. Where a name moved to another number, either could be meant.

    Such a field stays unpaired, because a wrong guess would put the values of two fields in one column.
    """
    new_by_id = {field.stable_id: field for field in new.fields}
    if None in new_by_id or any(field.stable_id is None for field in old.fields):
        return {field: new.by_name[field.name] for field in old.fields if field.name in new.by_name}
    paired = {}
    for field in old.fields:
        if partner := new_by_id.get(field.stable_id):
            has_name_moved = field.name in new.by_name or partner.name in old.by_name
            if partner.name == field.name or not has_name_moved:
                paired[field] = partner
    return paired


def _renames_by_alias(old: Object, new: Object) -> Iterator[tuple[Field, Field]]:
    """Yield each old field with every new field whose alias says that it is that old field, renamed."""
    new_aliases = {alias for field in new.aliased for alias in field.aliases}
    for new_field in new.aliased:
        same_name = old.by_name.get(new_field.name)
        for alias in new_field.aliases:
            # A field that had this name before is still the same field, unless an alias takes it elsewhere.
            # An alias that the field already had in the old version tells of an earlier rename.
            kept_its_name = same_name is not None and (new_field.name not in new_aliases or alias in same_name.aliases)
            if alias in old.by_name and not kept_its_name:
                yield old.by_name[alias], new_field


def _without(record: Object, fields: Collection[Field]) -> Object:
    remaining = tuple(field for field in record.fields if field not in fields)
    return Object(encoding=record.encoding, fields=remaining, extras=NEVER)
