"""Restates what the gate reads in a schema as keywords that jsonschema-rs evaluates."""

from collections.abc import Iterator, Mapping
from functools import partial

from compatgate_rules.compare import named_formats
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.connect import (
    connect_keywords,
    connect_limits,
    connect_type,
    connect_width,
    is_connect_name,
)
from compatgate_rules.formats.debezium_text import debezium_text
from compatgate_rules.formats.json_schema import prover
from compatgate_rules.formats.json_schema.assertions import normalise_assertions
from compatgate_rules.formats.json_schema.constraint import FALSE, OPENAPI_NULL, Constraint, post_order
from compatgate_rules.formats.json_schema.decoding import string_checks
from compatgate_rules.formats.json_schema.decoding.string_checks import StringCheck
from compatgate_rules.formats.json_schema.types import ENCODINGS
from compatgate_rules.formats.json_schema.width_readings import WidthReading
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.model.hashing import fill_in, seal
from compatgate_rules.model.types import Integer, Number, String, physical
from compatgate_rules.schema import Limits
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

ORIGIN = "origin"
"""The annotation on a made-up subschema that says, for messages, what the author wrote."""

_CONNECT_TIME = "org.apache.kafka.connect.data.Time"
_MILLISECONDS_PER_DAY = 86_400_000
_MOST_DIGITS = 300
"""A limit on a decimal's digits is restated as a power of ten, which must fit a double."""


class RestatedSchema:
    """A copy of a graph of constraints, with the checks that its made-up formats stand for."""

    def __init__(self, root: Constraint, *, honours_nullable: bool) -> None:
        self.formats: dict[str, StringCheck] = dict(prover.OTHER_FORMATS)
        self.name_checks: dict[str, StringCheck] = {}
        """The check for each pattern in `patternProperties` that needs backtracking."""
        self._options = ParseOptions(False, (), Limits())
        nodes = post_order([root], lambda node: (child for _, child in node.children()))
        self._copies = {node: Constraint() for node in nodes}
        if not honours_nullable:
            self._copies[OPENAPI_NULL] = FALSE
        for node in nodes:
            if self._copies[node] is not FALSE:
                self._fill(self._copies[node], node)
        for copy in self._copies.values():  # Sealing the root passes over the wrappers around a `$ref`.
            seal(copy)
        self.root = self._copies[root]

    def _fill(self, copy: Constraint, node: Constraint) -> None:
        if node.unreadable:
            raise SchemaError(f"no record can be checked against {node.unreadable}")
        copies = self._copies
        lists = {key: tuple(copies[member] for member in members) for key, members in node.subschema_lists.items()}
        maps = {
            key: {name: copies[member] for name, member in members.items()}
            for key, members in node.subschema_maps.items()
        }
        if by_pattern := maps.get("patternProperties"):
            maps["patternProperties"] = self._respelled(by_pattern)
        assertions = self._written_assertions(node)
        restated = [*self._pattern(assertions), *self._format(assertions), *self._connect_type(node)]
        if made_up := [Constraint(assertions=keywords, annotations={ORIGIN: origin}) for origin, keywords in restated]:
            lists["allOf"] = (*lists.get("allOf", ()), *made_up)
        fill_in(
            copy,
            assertions={k: v for k, v in assertions.items() if k not in ("pattern", "format", "nullable")},
            subschemas={keyword: copies[child] for keyword, child in node.subschemas.items()},
            subschema_lists=lists,
            subschema_maps=maps,
        )

    def _written_assertions(self, node: Constraint) -> dict[str, Json]:
        """Leave out what the loader derived from a Debezium name, since real records have more forms than it allows."""
        derived = normalise_assertions(connect_keywords(_connect_name(node), node.annotations, self._options))
        return {keyword: value for keyword, value in node.assertions.items() if derived.get(keyword) != value}

    def _respelled(self, by_pattern: Mapping[str, Constraint]) -> dict[str, Constraint]:
        respelled: dict[str, Constraint] = {}
        for pattern, member in by_pattern.items():
            spelling = prover.library_spelling(pattern)
            assert spelling is not None  # The loader marks an object with any other pattern as unreadable.
            if not string_checks.is_linear(spelling):
                self.name_checks[spelling] = string_checks.backtracking_check(spelling)
            earlier = respelled.get(spelling)
            respelled[spelling] = Constraint(subschema_lists={"allOf": (earlier, member)}) if earlier else member
        return respelled

    def _pattern(self, assertions: dict[str, Json]) -> Iterator[tuple[str, dict[str, Json]]]:
        if (pattern := assertions.get("pattern")) is None:
            return
        origin, spelling = f'"pattern": {show(pattern)}', prover.library_spelling(pattern)
        if spelling is None:
            yield origin, self._checked_by(string_checks.unusable_pattern)
        elif string_checks.is_linear(spelling):
            yield origin, {"pattern": spelling}
        else:
            yield origin, self._checked_by(string_checks.backtracking_check(spelling))

    def _format(self, assertions: dict[str, Json]) -> Iterator[tuple[str, dict[str, Json]]]:
        if (written := assertions.get("format")) is None:
            return
        origin, name = f'"format": {show(written)}', named_formats.usual_name(written)
        if written.startswith("contentEncoding "):  # The loader restates this keyword as a format.
            origin = f'"contentEncoding": {show(written.partition(" ")[2])}'
        if name in prover.STRING_FORMATS or name in prover.OTHER_FORMATS:
            yield origin, {"format": name}
        if bounds := WidthReading.BESIDE_TYPE.keywords_for(assertions):
            yield origin, bounds

    def _connect_type(self, node: Constraint) -> Iterator[tuple[str, dict[str, Json]]]:
        properties, name = node.annotations, _connect_name(node)
        width_origin = f'"connect.type": {show(properties.get("connect.type"))}'
        text = connect_limits(connect_width(String(encoding=ENCODINGS["string"]), properties), name, properties)
        number = connect_width(Integer(), properties)
        assert isinstance(text, String)
        assert isinstance(number, Integer)
        if text.binary:
            yield width_origin, {"format": "base64"}
        if number.bits and (width := named_formats.number_format(properties["connect.type"])) and width.limits:
            yield width_origin, {"minimum": width.limits[0], "maximum": width.limits[1]}
        origin = f"the logical type {show(name)}"
        if name == _CONNECT_TIME:  # Debezium's times are not limited to a day, because those of MySQL are not.
            yield origin, {"minimum": 0, "maximum": _MILLISECONDS_PER_DAY}
        carrier = physical(connect_type(text, name, properties, self._options) or text)
        if isinstance(carrier, String) and (debezium := debezium_text(carrier)):
            yield origin, self._checked_by(debezium.fits)
        decimal = connect_type(Number(), name, properties, self._options)
        if isinstance(decimal, Number) and decimal.decimal:
            yield from ((origin, keywords) for keywords in self._decimal_keywords(decimal))

    def _decimal_keywords(self, decimal: Number) -> Iterator[dict[str, Json]]:
        precision, scale = decimal.precision, decimal.scale or 0
        if abs(scale) <= _MOST_DIGITS:
            yield {"multipleOf": _power_of_ten(-scale)}
        if precision and precision > 0:
            yield self._checked_by(partial(string_checks.has_at_most_digits, precision))
            if abs(precision - scale) <= _MOST_DIGITS:
                limit = _power_of_ten(precision - scale)
                yield {"exclusiveMinimum": -limit, "exclusiveMaximum": limit}

    def _checked_by(self, check: StringCheck) -> dict[str, Json]:
        name = f"check {len(self.formats)}"
        self.formats[name] = check
        return {"format": name}


def _connect_name(node: Constraint) -> Json:
    return next(filter(is_connect_name, map(node.annotations.get, ("connect.name", "title"))), None)


def _power_of_ten(exponent: int) -> Json:
    return 10**exponent if exponent >= 0 else float(f"1e{exponent}")
