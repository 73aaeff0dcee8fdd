"""Which alternative, and which field, on one side corresponds to which on the other."""

from collections.abc import Sequence

from compatgate_rules.compare.dimensions import PROMOTIONS
from compatgate_rules.model import Alternative, Field, Object, physical


def avro_branch(readers: Sequence[Alternative], writer: Alternative) -> Alternative | None:
    """The branch that Avro's Java resolver takes: the same type, else the first that the writer's promotes to."""
    same = [each for each in readers if each.encoding == writer.encoding]
    name = physical(writer).name
    if name is None:
        promoted = (each for each in readers if each.encoding in PROMOTIONS.get(writer.encoding, ()))
        return same[0] if same else next(promoted, None)
    named = [(each, own) for each in same if (own := physical(each).name)]
    return (
        next((each for each, own in named if own.full == name.full), None)
        or next((each for each, own in named if name.full in own.aliases), None)
        or next((each for each, own in named if own.short == name.short), None)
    )


def avro_sources(reader: Field, writer: Object) -> list[Field]:
    """The writer's fields that a reader's field answers to."""
    return [writer.by_name[name] for name in (reader.name, *reader.aliases) if name in writer.by_name]


def json_candidates(others: Sequence[Alternative], one: Alternative) -> list[Alternative]:
    """The alternatives of the same JSON type, the most alike first."""
    found = [each for each in others if _family(each) == _family(one)]
    if len(found) > 1:
        found.sort(key=lambda each: likeness(each, one), reverse=True)
    return found


def likeness(one: Alternative, other: Alternative) -> tuple[int, ...]:
    shared = same = 0
    if isinstance(one, Object) and isinstance(other, Object):
        shared = len(one.by_name.keys() & other.by_name.keys())
        same = len(one.by_shape.keys() & other.by_shape.keys())
    return (
        one.shape == other.shape,
        not tags_differ(one, other),
        bool(one.about.title) and one.about.title == other.about.title,
        same,
        shared,
        (one.values is None) == (other.values is None),
        one.encoding == other.encoding,
        type(one) is type(other),
        physical(one).formats == physical(other).formats,
    )


def tags_differ(one: Alternative, other: Alternative) -> bool:
    """Whether two objects are different kinds of event: a constant property has other values in each."""
    if not (isinstance(one, Object) and isinstance(other, Object)):
        return False
    return any(name in other.tags and not values & other.tags[name] for name, values in one.tags.items())


def pair_fields(old: Object, new: Object) -> tuple[list[tuple[Field, Field]], list[Field], list[Field]]:
    """The fields that are one (by stable id, then name, then alias), those removed, and those added."""
    olds, news = dict(old.by_name), dict(new.by_name)
    pairs: list[tuple[Field, Field]] = []

    def take(old_name: str, new_name: str) -> None:
        if old_name in olds and new_name in news:
            pairs.append((olds.pop(old_name), news.pop(new_name)))

    ids = {field.id: field.name for field in old.fields if field.id is not None}
    for field in new.fields if ids else ():
        if field.id in ids and (field.name not in olds or olds[field.name].id != field.id):
            take(ids[field.id], field.name)
    for field in new.fields:
        take(field.name, field.name)
    for field in new.aliased:
        for alias in field.aliases:
            take(alias, field.name)
    for field in old.aliased:  # a rename that is being undone
        for alias in field.aliases:
            take(field.name, alias)
    return pairs, list(olds.values()), list(news.values())


def _family(alternative: Alternative) -> str:
    return "number" if alternative.encoding == "integer" else alternative.encoding
