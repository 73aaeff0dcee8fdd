"""What every parser shares: strictness, limits, and the custom properties that mean the same in each format."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from compatgate_rules.errors import LimitError, SchemaError
from compatgate_rules.model.types import NO_ANNOTATIONS, Annotations, KeyValues
from compatgate_rules.schema import Limits
from compatgate_rules.text import jsontext
from compatgate_rules.text.json_positions import lines_in
from compatgate_rules.text.jsontext import Json, canonical
from compatgate_rules.text.wording import printable, show

MEANINGS = ("unit", "units", "currency", "timezone", "basis", "grain")
"""The custom properties that state a meaning, also with `x-` in front. A policy can name more."""

FIELD_PROPERTIES = frozenset({"x-key", "field-id", "x-field-id", "aliases", "x-aliases", "default"})
"""The keys that become attributes of a `Field`, and so are not among its custom properties."""

_STEPS_PER_FIELD = 10


class Fault(NamedTuple):
    """Something that makes a new schema invalid, although a stored version can be read in spite of it."""

    reason: str
    path: str
    identity: str
    """What is equal, together with the path, where two versions have the same fault."""
    trace: str | None
    """If Confluent's registry stores the schema without the fault, what it leaves in its place. That may be nothing."""
    line: int | None = None

    def as_error(self) -> SchemaError:
        error = SchemaError(self.reason, self.path)
        error.line = self.line
        return error


class ParseOptions:
    """The settings for parsing one schema. It also counts the work done, to enforce the limits."""

    def __init__(
        self,
        strict: bool,
        meanings: Sequence[str],
        limits: Limits,
        *,
        lists_faults: bool = False,
        as_release_0_1: bool = False,
    ) -> None:
        self.strict = strict
        """Whether every fault is an error. A stored version is read leniently, since it cannot be corrected."""
        self.faults: list[Fault] = []
        """What strict reading would have raised, if `lists_faults` is set."""
        self.as_release_0_1 = as_release_0_1
        """Whether to read every keyword as release 0.1.0 did, even wrongly, since its fingerprints hashed the model."""
        self.limits = limits
        self._lists_faults = lists_faults
        self.meanings: dict[str, str] = {}
        """The meaning that each key states."""
        for key in (*MEANINGS, *meanings):
            name = key.removeprefix("x-")
            self.meanings[name] = self.meanings[f"x-{name}"] = "unit" if name == "units" else name
        self._fields = 0
        self._steps = 0

    def refuse(
        self,
        reason: str,
        path: str = "",
        *,
        identity: str | None = None,
        trace: str | None = None,
        line: int | None = None,
    ) -> None:
        """Report a fault. This may return, and the parser must then go on as it does for a stored version.

        Give an `identity` if the reason quotes text that may change while the fault stays, such as a description.
        """
        self._report(Fault(reason, path, identity or reason, trace, line))

    def _report(self, fault: Fault) -> None:
        if self._lists_faults:
            self.faults.append(fault)
        elif self.strict:
            raise fault.as_error()

    def load(self, text: str, *, comments: bool, reference: str | None = None) -> Json:
        """Parse JSON text. A `reference` is a stored version, so it is read leniently, and errors name it."""
        strict = self.strict and reference is None
        try:
            if strict:
                return self._load_strictly(text, comments=comments)
            return jsontext.load(text, comments=comments, strict=False, max_depth=self.limits.max_depth)
        except SchemaError as error:
            if reference is None:
                raise
            raise type(error)(f"the reference {show(reference)} is unreadable: {error}") from None

    def _load_strictly(self, text: str, *, comments: bool) -> Json:
        with suppress(SchemaError):  # Few texts have a fault, and finding where it is written is slow.
            return jsontext.load(text, comments=comments, max_depth=self.limits.max_depth)
        document = jsontext.load(text, comments=comments, strict=False, max_depth=self.limits.max_depth)
        # A text of one line may have been made from YAML or by a client, so its line would mislead.
        lines = lines_in(text) if "\n" in text else {}
        for reason, place, pointer, trace in jsontext.faults_in(text):
            line = lines.get(pointer)
            # The path may hold the very half of a surrogate pair that is at fault.
            path = printable(jsontext.dotted(pointer)) or "the top"
            located = f"{reason}, at {path} (line {line})" if line else f"{reason}, at {path}"
            self._report(Fault(located, "", f"{place}: {reason}", trace, line))
        return document

    def count(self, fields: int) -> None:
        """Add to the number of fields that have been read."""
        self._fields += fields
        if self._fields > self.limits.max_fields:
            raise LimitError(f"it has more than {self.limits.max_fields} fields (limit max-fields)")

    def spend(self, steps: int = 1) -> None:
        """Add to the work that has been done, since a short schema can stand for very many combinations."""
        self._steps += steps
        if self._steps > _STEPS_PER_FIELD * self.limits.max_fields:
            raise LimitError("its subschemas combine in too many ways to follow (limit max-fields)")

    def annotations(
        self, source: Mapping[str, Json], custom_keys: Collection[str], doc: Json, title: Json = None
    ) -> Annotations:
        """Collect the documentation, and sort the custom keys of `source` into stated meanings and other properties."""
        doc = doc if isinstance(doc, str) else ""
        title = title if isinstance(title, str) else ""
        if not custom_keys:
            return Annotations(doc, title) if doc or title else NO_ANNOTATIONS
        properties = tuple(sorted((key, canonical(source[key])) for key in custom_keys if key not in self.meanings))
        return Annotations(doc, title, properties, self.stated(source))

    def stated(self, source: Mapping[str, Json]) -> KeyValues:
        """List the meanings that `source` states."""
        keys = [key for key in source if key in self.meanings and source[key] not in (None, "")]
        return tuple(sorted({(self.meanings[key], canonical(source[key])) for key in keys}))


def stable_id(field: Mapping[str, Json]) -> str | None:
    value = field.get("field-id", field.get("x-field-id"))
    return None if value is None else str(value)


def is_key(name: str, field: Mapping[str, Json], parent: Mapping[str, Json]) -> bool:
    """Tell whether `x-key` is set on the field, or names the field on the record that holds it."""
    on_field, on_parent = field.get("x-key"), parent.get("x-key")
    # A list on the field names the key of the record inside it.
    is_marked = on_field not in (None, False, "false") and not isinstance(on_field, list)
    return is_marked or name == on_parent or (isinstance(on_parent, list) and name in on_parent)


@lru_cache(maxsize=4096)
def misspelling(key: str, keywords: frozenset[str]) -> str | None:
    """Find the keyword that `key` was probably meant to be."""
    is_plainly_custom = key.startswith(("x-", "_")) or "." in key
    if is_plainly_custom or not 3 < len(key) < 30:
        return None
    by_lower_case = {keyword.lower(): keyword for keyword in sorted(keywords)}
    close = get_close_matches(key.lower(), by_lower_case, n=1, cutoff=0.85)
    return by_lower_case[close[0]] if close else None
