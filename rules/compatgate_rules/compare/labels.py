"""Changes to what a schema says about a value or calls it: documentation, names, aliases and defaults."""

from collections.abc import Iterator

from compatgate_rules import catalog
from compatgate_rules.compare import promises
from compatgate_rules.compare.graph import Note
from compatgate_rules.describe import listing
from compatgate_rules.jsontext import clip, show
from compatgate_rules.model import About, Name

_DEPRECATIONS = ("x-deprecated", "deprecated")


def deprecation(about: About) -> str | None:
    """What marks it as deprecated, as JSON text."""
    stated = (dict(about.properties).get(key, "null") for key in _DEPRECATIONS)
    return next((each for each in stated if each not in ("null", "false", '"false"')), None)


def becomes(old: str, new: str) -> str:
    return f"{old} becomes {new}"


def about(old: About, new: About, ignored: str) -> Iterator[Note]:
    if (old.doc, old.title) != (new.doc, new.title):
        yield Note(catalog.DOCUMENTATION_CHANGED, "the documentation changed")
    keys = sorted({key for key, _ in set(old.properties) ^ set(new.properties)} - {ignored})
    if deprecation(new) and not deprecation(old):
        yield Note(catalog.FIELD_DEPRECATED, "it is now deprecated")
        keys = [key for key in keys if key not in _DEPRECATIONS]
    if promises.KEY in keys:
        keys.remove(promises.KEY)
        yield from promises.changes(old, new)
    if keys:
        yield Note(catalog.METADATA_CHANGED, f"{listing(map(show, keys), ', ')} changed")


def naming(old: Name, new: Name) -> Iterator[Note]:
    if old.short != new.short:
        yield Note(catalog.TYPE_RENAMED, becomes(show(old.full), show(new.full)))
    elif old.namespace != new.namespace:
        yield Note(catalog.NAMESPACE_CHANGED, becomes(show(old.full), show(new.full)))
    yield from aliases({*old.aliases} - {new.full}, {*new.aliases} - {old.full})


def aliases(old: set[str], new: set[str]) -> Iterator[Note]:
    for rule, names, verb in ((catalog.ALIAS_REMOVED, old - new, "removed"), (catalog.ALIAS_ADDED, new - old, "added")):
        if names:
            yield Note(rule, f"alias {listing(map(show, sorted(names)), ', ')} {verb}")


def default(what: str, old: str | None = None, new: str | None = None) -> Iterator[Note]:
    if old == new:
        return
    words = becomes(*(f"no {what}" if each is None else f"{what} {clip(each, 60)}" for each in (old, new)))
    if old is None:
        yield Note(catalog.DEFAULT_ADDED, words)
    else:
        yield Note(catalog.DEFAULT_REMOVED if new is None else catalog.DEFAULT_CHANGED, words)
