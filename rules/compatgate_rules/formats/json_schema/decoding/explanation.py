"""Finds the fields and the keywords by which a schema refuses a record.

The library's own list of errors will not do. Its size grows with the record, and exponentially with the depth of a
recursive union, and its paths hold the keys of maps.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

import jsonschema_rs as rs

from compatgate_rules.catalog.records import RECORD_VALUE_INVALID
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.formats.json_schema import keywords
from compatgate_rules.formats.json_schema.constraint import Constraint, is_false, sealed, unconditional_nodes
from compatgate_rules.formats.json_schema.decoding.restating import ORIGIN
from compatgate_rules.formats.json_schema.decoding.string_checks import UndecidedRecord
from compatgate_rules.model.paths import join
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

_MOST_FAULTS = 10
_MOST_STEPS = 300
"""How many refusing subschemas are looked into for one record."""
_LEFT_TO_OTHERS = ("required", "minContains", "maxContains")

_Part = tuple[Constraint, Json, str]
"""A subschema that refuses a value, with the value's path."""


class Explainer:
    def __init__(self, root: Constraint, compile_schema: Callable[[Constraint], rs.Validator]) -> None:
        self._root = root
        self._compile = compile_schema
        self._validators: dict[bytes, rs.Validator] = {}
        self._single_keywords: dict[Constraint, list[tuple[str, Constraint]]] = {}
        self._selectors: dict[Constraint, tuple[Constraint, Constraint]] = {}

    def faults(self, record: Json) -> list[RecordFault]:
        """Explain a record that is known to be invalid. The list is never empty."""
        faults: dict[RecordFault, None] = {}
        parts: list[_Part] = [(self._root, record, "")]
        with suppress(UndecidedRecord):  # The verdict was reached without the string that exceeds a limit.
            for node, value, path in islice(parts, _MOST_STEPS):  # Each part may add others to the list.
                findings = list(self._findings(node, value, path)) or [_unmet(path, _remaining_keyword(node, value))]
                for finding in findings:
                    if isinstance(finding, RecordFault):
                        faults[finding] = None
                    else:
                        parts.append(finding)
        return list(faults)[:_MOST_FAULTS] or [_unmet("", "its schema")]

    def _accepts(self, node: Constraint, value: Json) -> bool:
        if (validator := self._validators.get(node.structure_hash)) is None:
            validator = self._validators[node.structure_hash] = self._compile(node)
        return validator.is_valid(value)

    def _refused(self, parts: Iterable[_Part]) -> Iterator[_Part]:
        return (part for part in parts if not self._accepts(part[0], part[1]))

    def _findings(self, node: Constraint, value: Json, path: str) -> Iterator[RecordFault | _Part]:
        if is_false(node):
            yield RecordFault(RECORD_VALUE_INVALID, path, "The schema allows no value here.")
            return
        if node not in self._single_keywords:
            self._single_keywords[node] = list(_single_keywords(node))
        yield from (_unmet(path, text) for text, part in self._single_keywords[node] if not self._accepts(part, value))
        if isinstance(value, dict):
            yield from self._property_findings(node, value, path)
        elif isinstance(value, list):
            items = ((keywords.item_schema(node, index), item, path) for index, item in enumerate(value))
            yield from islice(self._refused(items), 1)
        yield from self._refused((member, value, path) for member in self._applying_schemas(node, value))
        for keyword in ("anyOf", "oneOf"):
            if members := node.subschema_lists.get(keyword):
                yield from self._union_findings(keyword, members, value, path)

    def _applying_schemas(self, node: Constraint, value: Json) -> Iterator[Constraint]:
        yield from node.subschema_lists.get("allOf", ())
        if "if" in node.subschemas:
            outcome = "then" if self._accepts(node.subschemas["if"], value) else "else"
            if outcome in node.subschemas:
                yield node.subschemas[outcome]
        if isinstance(value, dict):
            dependent = node.subschema_maps.get("dependentSchemas", {})
            yield from (schema for name, schema in dependent.items() if name in value)

    def _property_findings(self, node: Constraint, value: dict[str, Json], path: str) -> Iterator[RecordFault | _Part]:
        for name in node.assertions.get("required", ()):
            if name not in value:
                yield RecordFault(RECORD_VALUE_INVALID, join(path, name), 'The field is "required", but is missing.')
        declared = node.subschema_maps.get("properties", {})
        yield from self._refused(
            (schema, value[name], join(path, name))
            for name in declared
            if name in value
            for schema in keywords.property_schemas(node, name)
        )
        others = (
            (schema, member, path)
            for name, member in value.items()
            if name not in declared
            for schema in keywords.property_schemas(node, name)
        )
        for part in islice(self._refused(others), 1):
            is_closed = is_false(part[0]) and part[0] is keywords.additional_properties(node)
            yield _unmet(path, '"additionalProperties": false') if is_closed else part

    def _union_findings(
        self, keyword: str, members: tuple[Constraint, ...], value: Json, path: str
    ) -> Iterator[RecordFault | _Part]:
        matches = sum(self._accepts(member, value) for member in members)
        if matches > 1 and keyword == "oneOf":
            yield RecordFault(RECORD_VALUE_INVALID, path, 'The value matches more than one member of "oneOf".')
        elif not matches:
            meant = [member for member in members if self._accepts(self._selectors_of(member)[0], value)]
            if len(meant) > 1:
                meant = [member for member in meant if self._accepts(self._selectors_of(member)[1], value)]
            unmatched = RecordFault(RECORD_VALUE_INVALID, path, f"The value matches no member of {show(keyword)}.")
            yield (meant[0], value, path) if len(meant) == 1 else unmatched

    def _selectors_of(self, member: Constraint) -> tuple[Constraint, Constraint]:
        """Return what shows that a value was meant for this member of a union: its JSON type, and then its tags."""
        if member not in self._selectors:
            nodes = unconditional_nodes(member)
            types = sorted(keywords.allowed_json_types(nodes))
            tags = {
                name: schema
                for node in nodes
                for name, schema in node.subschema_maps.get("properties", {}).items()
                if "enum" in schema.unwrapped.assertions
            }
            by_type = member if is_false(member) or not types else Constraint(assertions={"type": types})
            self._selectors[member] = sealed(by_type), sealed(Constraint(subschema_maps={"properties": tags}))
        return self._selectors[member]


def _single_keywords(node: Constraint) -> Iterator[tuple[str, Constraint]]:
    """Yield each keyword that is reported as a whole, in words and as a schema of its own."""
    if ORIGIN in node.annotations:
        yield node.annotations[ORIGIN], node
        return
    for keyword, value in node.assertions.items():
        if keyword not in _LEFT_TO_OTHERS:
            alone = sealed(Constraint(assertions={keyword: value}))
            if keyword in ("type", "enum") and len(value) == 1:
                keyword, value = "const" if keyword == "enum" else keyword, value[0]
            yield f"{show(keyword)}: {show(value)}", alone
    counts = {keyword: node.assertions[keyword] for keyword in _LEFT_TO_OTHERS[1:] if keyword in node.assertions}
    for keyword in ("not", "propertyNames", "contains"):
        if keyword in node.subschemas:
            yield show(keyword), sealed(Constraint(assertions=counts, subschemas={keyword: node.subschemas[keyword]}))


def _remaining_keyword(node: Constraint, value: Json) -> str:
    """Name the keyword that refuses the value if no other does. It cannot be evaluated by itself."""
    keyword = "unevaluatedProperties" if isinstance(value, dict) else "unevaluatedItems"
    return show(keyword) if keyword in node.subschemas else "its schema"


def _unmet(path: str, expected: str) -> RecordFault:
    return RecordFault(RECORD_VALUE_INVALID, path, f"The value does not meet {expected}.")
