"""Values of a draft, and what fastavro makes of them. Nothing here uses the library under test."""

import io
import struct
from datetime import UTC, date, datetime, time
from decimal import Decimal
from random import Random
from typing import Any
from uuid import UUID

import fastavro
from hypothesis import reject

from tests.rules.avro_drafts import Draft, spell

_FAMILIES = ({"int", "long", "float", "double"}, {"string", "bytes"})
_EDGES = {
    "null": (None,),
    "boolean": (True, False),
    "int": (0, -1, 2**24 + 1, 2**31 - 1),
    "long": (0, -1, 2**53 + 1, 2**63 - 1),
    "float": (1.5, struct.unpack("f", struct.pack("f", 0.1))[0]),
    "double": (0.1, 1e300),
    "bytes": (b"", b"\xff\xfe"),
    "string": ("", "naïve"),
}


def encode(schema: Any, value: Any) -> bytes:
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, value, strict=True)
    return out.getvalue()


def decode(writer: Any, data: bytes, reader: Any = None) -> Any:
    return fastavro.schemaless_reader(io.BytesIO(data), writer, reader)


def value_of(draft: Draft, type_: Any, random: Random, depth: int = 0) -> Any:
    """A physical value. A union's is a pair of the branch's name and the value, as fastavro takes it."""
    body, count = _body(draft, type_), random.randint(1, 2) * (depth < 6)
    match draft.kind(type_):
        case "union":
            branch = random.choice(type_) if depth < 6 else "null" if "null" in type_ else type_[0]
            return _branch_name(draft, branch), value_of(draft, branch, random, depth + 1)
        case "record":
            return {each["name"]: value_of(draft, each["type"], random, depth + 1) for each in body["fields"]}
        case "array":
            return [value_of(draft, body["items"], random, depth + 1) for _ in range(count)]
        case "map":
            return {f"k{index}": value_of(draft, body["values"], random, depth + 1) for index in range(count)}
        case "enum":
            return random.choice(body["symbols"])
    if body.get("logicalType") == "decimal":
        return (10 ** body["precision"] - 1).to_bytes(body.get("size", 4))
    if body.get("logicalType") == "uuid":
        return str(UUID(int=random.getrandbits(32)))
    if body["type"] == "fixed":
        return b"\xfe" * body["size"]
    return random.choice((1, 2**15 - 1) if len(body) > 1 else _EDGES[body["type"]])


def assert_reads_back(writer: Draft, reader: Draft, value: Any) -> None:
    def compare(written_as: Any, read_as: Any, sent: Any, read: Any) -> None:
        if isinstance(written_as, list):
            written_as, sent = next(each for each in written_as if _branch_name(writer, each) == sent[0]), sent[1]
        if isinstance(read_as, list):
            [read_as] = [each for each in read_as if _corresponds(writer, written_as, reader, each)]
        theirs, ours = _body(writer, written_as), _body(reader, read_as)
        match theirs["type"]:
            case "record":
                for field in ours["fields"]:
                    names = (field["name"], *field.get("aliases", ()))
                    for source in (each for each in theirs["fields"] if each["name"] in names):
                        compare(source["type"], field["type"], sent[source["name"]], read[field["name"]])
            case "array":
                for one, other in zip(sent, read, strict=True):
                    compare(theirs["items"], ours["items"], one, other)
            case "map":
                for key in sent.keys() | read.keys():
                    compare(theirs["values"], ours["values"], sent[key], read[key])
            case "enum":
                assert read == (sent if sent in ours["symbols"] else ours["default"])
            case _:
                assert _plain(read) == _plain(decode(theirs, encode(theirs, sent)))
                # fastavro applies the writer's logical type. Java applies the reader's, so that must agree too.
                assert _plain(_meaning(ours, sent)) == _plain(_meaning(theirs, sent))

    schemas = [fastavro.parse_schema(spell(each)) for each in (writer, reader)]
    data = encode(schemas[0], value)
    try:
        read = decode(schemas[0], data, schemas[1])
    except (TypeError, AttributeError):
        # Not a refusal: fastavro trips over a default from a union's later branch, and over some uses of a name.
        reject()
    compare(writer.root, reader.root, value, read)


def accepts(draft: Draft, type_: Any, shown: Any) -> bool:
    """Whether an example's `written`, which is JSON, stands for a value of the type."""
    body = _body(draft, type_)
    match draft.kind(type_), shown:
        case "union", _:
            return any(accepts(draft, each, shown) for each in type_)
        case "record", dict():
            types = {each["name"]: each["type"] for each in body["fields"]}
            return types.keys() == shown.keys() and all(accepts(draft, types[key], shown[key]) for key in shown)
        case "array", list():
            return all(accepts(draft, body["items"], each) for each in shown)
        case "map", dict():
            return all(accepts(draft, body["values"], each) for each in shown.values())
        case "record" | "array" | "map", _:
            return False
    try:
        value = _parsed(_with_logical_type(body), shown)
        return fastavro.validate(value, _with_logical_type(body), raise_errors=False) and _is_narrow_enough(body, value)
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        return False


def _parsed(body: dict, shown: Any) -> Any:
    name = body.get("logicalType", "")
    if "timestamp" in name:
        moment = datetime.fromisoformat(shown)
        return moment if (moment.tzinfo == UTC) != name.startswith("local") else None
    parse = {"date": date.fromisoformat, "time": time.fromisoformat, "decimal": Decimal, "uuid": UUID}
    if name:
        return parse[name.partition("-")[0]](shown)
    return shown.encode("latin-1") if body["type"] in ("bytes", "fixed") else shown


def _is_narrow_enough(body: dict, value: Any) -> bool:
    return "connect.type" not in body or -(2**15) <= value < 2**15


def _body(draft: Draft, type_: Any) -> dict:
    return draft.named[type_] if isinstance(type_, int) else type_ if isinstance(type_, dict) else {"type": type_}


def _branch_name(draft: Draft, branch: Any) -> str:
    return draft.full_name(branch) if isinstance(branch, int) else draft.kind(branch)


def _corresponds(writer: Draft, written_as: Any, reader: Draft, read_as: Any) -> bool:
    if isinstance(written_as, int) or isinstance(read_as, int):
        return written_as == read_as  # an edit keeps a named type's place in the table
    kinds = {writer.kind(written_as), reader.kind(read_as)}
    return len(kinds) == 1 or any(kinds <= family for family in _FAMILIES)


def _with_logical_type(body: dict) -> dict:
    return body | {"logicalType": "timestamp-micros"} if "connect.name" in body else body


def _meaning(body: dict, physical: Any) -> Any:
    if body["type"] == "bytes" and isinstance(physical, str):
        physical = physical.encode()
    assert _is_narrow_enough(body, physical)
    return decode(_with_logical_type(body), encode(body, physical))


def _plain(value: Any) -> Any:
    """A UUID may be read as its text, and text as its bytes."""
    return str(value).encode() if isinstance(value, UUID | str) else value
