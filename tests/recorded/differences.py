"""Every way in which the embedded registry's answers differ from the recorded ones on purpose, with the reason."""

import json
import re
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.recorded.record import Exchange

_PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")


class Deliberate(NamedTuple):
    """What the embedded registry answers to the steps that have one label."""

    reason: str
    status: int
    keys: dict[str, Any]
    """Some keys of its answer, with their values. None stands for a key that is absent."""


BY_LABEL = {
    "incompatible": Deliberate("The gate checks compatibility, before it forwards.", 200, {"is_compatible": True}),
    "invalid": Deliberate("The gate validates schemas. The registry only requires JSON.", 200, {"version": 1}),
    "finds-more": Deliberate(
        "The order of keys, an empty `doc` and Avro's 1.0 for 1 say nothing, so they make no new version.",
        200,
        {"version": 1},
    ),
    "forward-reference": Deliberate(
        "A text is returned as first registered. Confluent moves a definition up to its first use.", 200, {"id": 19}
    ),
    "protobuf-type-names": Deliberate(
        "A type's short name is the same schema as its full name, also without `normalize`.", 200, {"id": 4}
    ),
    "id-under-another-subject": Deliberate(
        "A consumer can read a topic whose subject does not hold the id, in any context as in the default one.",
        200,
        {"id": 1, "subject": None},
    ),
    "default-context-prefix": Deliberate(
        "`/contexts/./` is the same as no prefix on every route, so it lists the subjects of all contexts.", 200, {}
    ),
    "empty-metadata": Deliberate(
        "Empty metadata is the same as none. Stored ids depend on that.", 200, {"version": 5, "metadata": None}
    ),
    "deleted-lookup": Deliberate("A deleted version is marked in a lookup as in a read.", 200, {"deleted": True}),
    "override": Deliberate(
        "READONLY_OVERRIDE at the top level stops all writes, which is what an operator sets it for.",
        200,
        {"mode": "READONLY_OVERRIDE"},
    ),
    "mode-in-capitals": Deliberate("The answer is the mode that was stored.", 200, {"mode": "READONLY"}),
    "unknown-key": Deliberate("A key of a later Confluent release is kept, and not dropped.", 200, {"future": 1}),
    "no-such-id": Deliberate("Confluent answers 500, or 404 without its usual code.", 404, {"error_code": 40403}),
    "bad-parameter": Deliberate("A mistyped parameter is named, and not ignored.", 400, {"error_code": 400}),
    "control-character": Deliberate("Clients need errors as JSON, with a code.", 422, {"error_code": 42208}),
    "no-route": Deliberate("Clients need errors as JSON, with a code.", 404, {"error_code": 404}),
    "no-method": Deliberate("Clients need errors as JSON, with a code.", 405, {"error_code": 405}),
}


def comparable(exchange: Exchange) -> tuple[int, Any]:
    """Return the status and the answer, without the differences that run through many steps."""
    target, answer = urlsplit(exchange.path), exchange.answer
    if exchange.status != 200:
        return exchange.status, answer
    if re.search(r"/schemas/ids/\d+$", target.path):
        answer = _read_by_id(answer, parse_qs(target.query).get("subject", [""])[0])
    elif _has_no_promised_order(exchange.path):
        answer = sorted(answer, key=lambda item: (item["subject"], item["version"]) if isinstance(item, dict) else item)
    elif target.path.endswith("/schema"):
        answer = _with_full_names(answer, "")
    return 200, [_version(item) for item in answer] if isinstance(answer, list) else _version(answer)


def _has_no_promised_order(path: str) -> bool:
    # Confluent lists types and the uses of an id in the order of a hash table. In a list of several contexts, the
    # embedded registry puts the default one first, so that a page is read straight from an index.
    return bool(re.search(r"/schemas/types|/ids/\d+/(subjects|versions)|^/subjects$|subjectPrefix=:\*:", path))


def _read_by_id(answer: dict[str, Any], asked_subject: str) -> dict[str, Any]:
    # The embedded registry adds the id, without which the Python client cannot produce with a schema that it has read.
    # It names a version only of the subject that was asked for, where Confluent otherwise names an arbitrary one.
    name = asked_subject.rpartition(":")[2]
    is_asked_subject = name and answer.get("subject", "").rpartition(":")[2] == name
    ignored = ("id", "deleted") if is_asked_subject else ("id", "deleted", "subject", "version")
    return {key: value for key, value in answer.items() if key not in ignored}


def _version(answer: Any) -> Any:
    if not isinstance(answer, dict) or "schema" not in answer:
        return answer
    # The embedded registry keeps no times, and marks only the versions that are deleted.
    facts = {key: value for key, value in answer.items() if key != "ts" and (key, value) != ("deleted", False)}
    # It returns a text as it was first registered, where Confluent prints it afresh.
    match answer["schemaType"]:
        case "AVRO":
            return facts | {"schema": _with_full_names(json.loads(answer["schema"]), "")}
        case "JSON":
            return facts | {"schema": json.loads(answer["schema"])}
    return facts | {"schema": sorted(re.findall(r"\w+", re.sub(r"//.*|/\*.*?\*/|\.A\.", "", answer["schema"])))}


def _with_full_names(schema: Any, namespace: str) -> Any:
    """Respell an Avro schema. This shares no code with the product, so that a fault there cannot hide itself."""
    if isinstance(schema, list):
        return [_with_full_names(branch, namespace) for branch in schema]
    if isinstance(schema, str):
        return schema if schema in _PRIMITIVES else _full_name(schema, namespace)
    schema = {key: value for key, value in schema.items() if value is not None or key == "default"}
    if "name" in schema:
        return _named_type(schema, schema.pop("namespace", namespace))
    if schema["type"] in ("array", "map"):
        return schema | {key: _with_full_names(schema[key], namespace) for key in ("items", "values") if key in schema}
    has_properties = schema["type"] in _PRIMITIVES and schema.keys() - {"type", "doc"}
    return schema if has_properties else _with_full_names(schema["type"], namespace)


def _named_type(schema: dict[str, Any], namespace: str) -> dict[str, Any]:
    name = _full_name(schema["name"], namespace)
    namespace = name.rpartition(".")[0]
    aliases = {_full_name(alias, namespace) for alias in schema.get("aliases", [])}
    fields = [_field(field, namespace) for field in schema.get("fields", [])]
    return schema | {"name": name, "aliases": aliases, "fields": fields}


def _field(field: dict[str, Any], namespace: str) -> dict[str, Any]:
    if field["type"] == "float" and "default" in field:
        field = field | {"default": float(field["default"])}
    order, aliases = field.get("order", "ascending").lower(), set(field.get("aliases", []))
    return field | {"type": _with_full_names(field["type"], namespace), "order": order, "aliases": aliases}


def _full_name(name: str, namespace: str) -> str:
    return f"{namespace}.{name}" if namespace and "." not in name else name
