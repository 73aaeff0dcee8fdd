"""Protobuf schemas for the tests of the gate, as texts and as the descriptors that clients send."""

from base64 import b64decode
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from tests.protobuf.compiler import encoded
from tests.support.gate import Answer, Client


def parcel(*fields: str, declares: str | None = None) -> str:
    declaration = f'option (confluent.file_meta) = {{params: [{{key: "x-semver", value: "{declares}"}}]}};\n'
    body = "".join(f"  {field}\n" for field in ("string id = 1;", *fields))
    return f'syntax = "proto3";\npackage shop;\n{declaration if declares else ""}\nmessage Parcel {{\n{body}}}\n'


FIRST = parcel("int32 weight = 2;")
PATCHED = parcel("int32 weight = 2;", "string note = 3;")
SHRUNK = parcel("reserved 2;")
RENUMBERED = parcel("int32 weight = 4;")


def descriptor(*fields: tuple[str, int, str]) -> str:
    """Build the descriptor of a `parcel` with these further fields, each a name, a number and a scalar type."""
    file = FileDescriptorProto(name="parcel.proto", package="shop", syntax="proto3")
    message = file.message_type.add(name="Parcel")
    for name, number, scalar in (("id", 1, "string"), *fields):
        message.field.add(name=name, number=number, type=f"TYPE_{scalar.upper()}", label="LABEL_OPTIONAL")
    return encoded(file)


def fields_in(serialized: str) -> list[str]:
    return [field.name for field in FileDescriptorProto.FromString(b64decode(serialized)).message_type[0].field]


FIRST_DESCRIPTOR = descriptor(("weight", 2, "int32"))
PATCHED_DESCRIPTOR = descriptor(("weight", 2, "int32"), ("note", 3, "string"))


def register(registry: Client, subject: str, text: str, query: str = "", **keys: Any) -> Answer:
    return registry.send("POST", f"/subjects/{subject}/versions{query}", _body(text, keys))


def look_up(registry: Client, subject: str, text: str, query: str = "", **keys: Any) -> Answer:
    return registry.send("POST", f"/subjects/{subject}{query}", _body(text, keys))


def ask(registry: Client, path: str, text: str, **keys: Any) -> Any:
    answer = registry.send("POST", path, _body(text, keys))
    assert answer.status == 200, answer.body
    return answer.json


def load(registry: Client, subject: str, *texts: str, query: str = "", **keys: Any) -> list[int]:
    """Register the texts in order, assert that each is accepted, and return their ids."""
    return [ask(registry, f"/subjects/{subject}/versions{query}", text, **keys)["id"] for text in texts]


def _body(text: str, keys: dict[str, Any]) -> dict[str, Any]:
    return {"schemaType": "PROTOBUF", "schema": text, **keys}
