"""A schema as a data contract in the Open Data Contract Standard (ODCS), version 3.0.2 or 3.1.0.

The contract is the user's own document, so it is built as JSON data, with the standard's key names.
"""

import json
from collections import Counter
from fractions import Fraction
from typing import TypeAlias

from compatgate_rules.checking.requirements import documentation
from compatgate_rules.deprecation.marks import notice_on
from compatgate_rules.model import promises
from compatgate_rules.model.paths import USES_LISTED
from compatgate_rules.model.types import (
    Alternative,
    Array,
    Field,
    Integer,
    Number,
    Object,
    Span,
    String,
    Type,
    is_any,
    physical,
)
from compatgate_rules.reports.outline import category, describe_with_elements, meanings
from compatgate_rules.text.jsontext import Json

_Ancestors: TypeAlias = tuple[Object | Array, ...]
"""The records and arrays that enclose a value, outermost first."""

_SLA_PROPERTIES = {"cadence": "frequency", "allowed_lateness": "latency"}
"""The ODCS name of each delivery promise."""
_SECONDS_PER_UNIT = {"d": 86_400, "h": 3600, "min": 60, "s": 1}
_NUMBER_FORMATS = ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64")


def data_contract(root: Type, *, subject: str, topic: str, version: str, owner: str | None) -> dict[str, Json]:
    """Build the contract. An owner that the schema itself names takes the place of `owner`."""
    promised = promises.contract_of(root)
    owner = promised.get("owner") or owner
    doc = _root_doc(root)
    writer = _PropertyWriter()
    schema_objects = _schema_objects(root, topic, writer)
    return _without_empty(
        # An exclusive bound is a flag in 3.0 and a number in 3.1. All else that is written here is valid in both.
        apiVersion="v3.1.0" if writer.has_exclusive_bound else "v3.0.2",
        kind="DataContract",
        id=subject,
        name=subject,
        version=version,
        status="active",
        description={"purpose": doc} if doc else None,
        schema=schema_objects,
        team=[{"username": str(owner), "role": "owner"}] if owner else None,
        slaProperties=[_sla_property(name, promised[key]) for key, name in _SLA_PROPERTIES.items() if key in promised],
    )


def _schema_objects(root: Type, topic: str, writer: "_PropertyWriter") -> list[Json]:
    """Describe each record that a message may be. A schema of anything else gets one property, `value`."""
    records = [record for record in root.alternatives if isinstance(record, Object) and record.fields]
    if not records and not root.alternatives:
        return []
    if not records:
        return [{"name": topic, "physicalType": "topic", "properties": [{"name": "value", **writer.type_keys(root)}]}]
    grain = _root_grain(root)
    return [
        _without_empty(
            name=record.name.short if record.name else record.annotations.title or topic,
            physicalName=topic,
            logicalType="object",
            physicalType="topic",
            description=record.annotations.doc or _root_doc(root),
            dataGranularityDescription=str(grain) if grain else None,
            properties=writer.properties(record),
        )
        for record in records
    ]


def _root_doc(root: Type) -> str | None:
    """Find what describes the whole schema. The documentation of one of several named records does not."""
    describing = root.alternatives if sum(bool(branch.name) for branch in root.alternatives) < 2 else ()
    docs = [root.annotations.doc, *(alternative.annotations.doc for alternative in describing)]
    return next(filter(None, docs), None)


def _root_grain(root: Type) -> Json:
    """Find what one record stands for, if the schema says so."""
    for annotations in (root.annotations, *(alternative.annotations for alternative in root.alternatives)):
        for key, value in annotations.meaning:
            if key == "grain":
                return json.loads(value)
    return None


class _PropertyWriter:
    """A writer of nested properties. ODCS has no references, so a record is written out wherever it is used.

    A record inside itself, or one that has been written many times already, is left without its properties.
    """

    def __init__(self) -> None:
        self.has_exclusive_bound = False
        self._uses: Counter[Object] = Counter()

    def properties(self, record: Object, ancestors: _Ancestors = ()) -> list[Json]:
        self._uses[record] += 1
        if record in ancestors or self._uses[record] > USES_LISTED:
            return []
        primary_key = [] if ancestors else [field for field in record.fields if field.key]
        return [
            {"name": field.name}
            | self.type_keys(field.type, (*ancestors, record))
            | _without_empty(
                description=documentation(field),
                required=not field.type.nullable and (field.is_default_when_unset or not record.may_omit(field)),
                primaryKey=field in primary_key,
                primaryKeyPosition=primary_key.index(field) + 1 if field in primary_key else None,
                customProperties=_custom_properties(field),
            )
            for field in record.fields
        ]

    def type_keys(self, value_type: Type, ancestors: _Ancestors = ()) -> dict[str, Json]:
        physical_type = describe_with_elements(value_type).removesuffix(" or null")
        if is_any(value_type) or len(value_type.alternatives) != 1:
            return {"physicalType": physical_type}  # ODCS has no logical type for a union.
        [alternative] = value_type.alternatives
        keys: dict[str, Json] = {"logicalType": category(alternative), "physicalType": physical_type}
        options = _logical_type_options(alternative)
        self.has_exclusive_bound |= "exclusiveMinimum" in options or "exclusiveMaximum" in options
        keys |= _without_empty(logicalTypeOptions=options)
        if isinstance(alternative, Object):
            keys |= _without_empty(properties=self.properties(alternative, ancestors))
        elif isinstance(alternative, Array) and alternative not in ancestors:
            keys["items"] = self.type_keys(alternative.items, (*ancestors, alternative))
        return keys


def _logical_type_options(alternative: Alternative) -> dict[str, Json]:
    match alternative:
        case String():
            return _string_options(alternative)
        case Integer() | Number():
            return _number_options(alternative)
        case Array():
            return _span_options("Items", alternative.size) | _without_empty(uniqueItems=alternative.unique)
        case Object():
            return _span_options("Properties", alternative.size)
    return {}


def _string_options(string: String) -> dict[str, Json]:
    options = _span_options("Length", string.length)
    # ODCS has room for only one pattern and one format.
    if len(string.patterns) == 1:
        options["pattern"] = string.patterns[0]
    if len(string.formats) == 1:
        options["format"] = string.formats[0]
    return options


def _number_options(number: Integer | Number) -> dict[str, Json]:
    options: dict[str, Json] = {}
    integer_prefix = "u" if number.encoding.is_unsigned else "i"
    number_format = f"{integer_prefix if isinstance(number, Integer) else 'f'}{number.bits}"
    if number_format in _NUMBER_FORMATS:
        options["format"] = number_format
    if number.lower:
        options["exclusiveMinimum" if number.lower.exclusive else "minimum"] = _json_number(number.lower.value)
    if number.upper:
        options["exclusiveMaximum" if number.upper.exclusive else "maximum"] = _json_number(number.upper.value)
    if number.step:
        options |= _without_empty(multipleOf=_json_number(number.step))
    return options


def _span_options(suffix: str, span: Span) -> dict[str, Json]:
    options = {}
    if span.least:
        options[f"min{suffix}"] = span.least
    if span.most is not None:
        options[f"max{suffix}"] = span.most
    return options


def _custom_properties(field: Field) -> list[Json]:
    """List what the schema states about a field that ODCS has no key for."""
    allowed_values = [
        json.loads(value) for alternative in field.type.alternatives for value in physical(alternative).values or ()
    ]
    properties = meanings(field) | _without_empty(allowedValues=allowed_values, aliases=list(field.aliases))
    if field.id_is_encoded and field.id:
        properties["fieldNumber"] = int(field.id)
    properties |= field.format_facts
    if notice := notice_on(field):
        remove_after = notice.remove_after.isoformat() if notice.remove_after else None
        properties |= _without_empty(deprecated=True, removeAfter=remove_after, replacedBy=notice.replaced_by)
    return [{"property": key, "value": value} for key, value in properties.items()]


def _sla_property(name: str, duration: Json) -> dict[str, Json]:
    seconds = promises.seconds(duration)
    if seconds is None:
        return {"property": name, "value": str(duration)}
    unit = _largest_whole_unit(seconds)
    return {"property": name, "value": _json_number(seconds / _SECONDS_PER_UNIT[unit]), "unit": unit}


def _largest_whole_unit(seconds: Fraction) -> str:
    for unit, unit_seconds in _SECONDS_PER_UNIT.items():
        if seconds != 0 and seconds % unit_seconds == 0:
            return unit
    return "s"


def _json_number(value: Fraction) -> int | float:
    return value.numerator if value.denominator == 1 else float(value)


def _without_empty(**values: Json) -> dict[str, Json]:
    return {key: value for key, value in values.items() if value}
