"""Message classes that parse the same bytes as a schema's own, but keep all that a record holds.

A real reader cuts a varint down to 32 bits or to a bool, and sets aside a number that a closed enum lacks. In these
classes every varint has 64 bits. A map is the list of its entries, an extension is an ordinary field, every field shows
whether it was written, and none has a default. A field is named after its number, so no name can hide a method.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2 as pb
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading.definitions import FieldDefinition, LinkedSchema, MessageDefinition
from compatgate_rules.formats.protobuf.scalars import is_json_value, well_known_type

LosslessMessage: TypeAlias = Any

_Field = pb.FieldDescriptorProto
_WIDENED = {"int32": "int64", "uint32": "uint64", "sint32": "sint64", "bool": "uint64"}


@cache
def attribute_of(number: int) -> str:
    return f"f{number}"


def adds_path_segments(message: MessageDefinition) -> bool:
    """Tell whether its fields are fields of the model too. Those of a map's entry or a `Timestamp` are not."""
    return not (message.is_map_entry or well_known_type(message) or is_json_value(message))


class LosslessClasses:
    """The classes of some messages, and of all that they can hold."""

    def __init__(self, linked: LinkedSchema, roots: Iterable[MessageDefinition]) -> None:
        self.fields: dict[MessageDefinition, dict[int, FieldDefinition]] = {}
        """The fields and extensions of each message, by number."""
        messages = list(roots)
        self._names = {message: f"M{index}" for index, message in enumerate(messages)}
        for message in messages:  # The list grows as fields lead to further messages.
            fields = self.fields[message] = {}
            for field in (*message.fields, *linked.extensions.get(message, ())):
                fields.setdefault(field.number, field)  # A faulty stored version may repeat a number.
                if isinstance(field.target, MessageDefinition) and field.target not in self._names:
                    self._names[field.target] = f"M{len(messages)}"
                    messages.append(field.target)
        file = pb.FileDescriptorProto(name="lossless.proto", syntax="editions", edition=pb.EDITION_2023)
        for message, name in self._names.items():
            self._describe(message, file.message_type.add(name=name))
            batch = file.message_type.add(name=f"{name}Batch")
            batch.field.add(name="records", number=1, label=_Field.LABEL_REPEATED, type_name=f".{name}")
        self._pool = DescriptorPool()
        try:
            self._pool.AddSerializedFile(file.SerializeToString())
        except TypeError as error:
            raise SchemaError(f"the protobuf runtime cannot load it: {error}") from None

    def record_class(self, message: MessageDefinition) -> LosslessMessage:
        return GetMessageClass(self._pool.FindMessageTypeByName(self._names[message]))

    def batch_class(self, message: MessageDefinition) -> LosslessMessage:
        """Return the class whose field 1, `records`, is a list of such messages."""
        return GetMessageClass(self._pool.FindMessageTypeByName(f"{self._names[message]}Batch"))

    def _describe(self, message: MessageDefinition, proto: pb.DescriptorProto) -> None:
        oneofs: dict[str, int] = {}
        for number, field in self.fields[message].items():
            label = _Field.LABEL_REPEATED if field.label == "repeated" else _Field.LABEL_OPTIONAL
            described = proto.field.add(name=attribute_of(number), number=number, label=label)
            if isinstance(field.target, MessageDefinition):
                described.type, described.type_name = _Field.TYPE_MESSAGE, f".{self._names[field.target]}"
                if field.is_delimited:
                    described.options.features.message_encoding = pb.FeatureSet.DELIMITED
            else:
                type_name = "int64" if field.target else _WIDENED.get(field.type_name, field.type_name)
                described.type = getattr(_Field, f"TYPE_{type_name.upper()}")
            if field.oneof:
                described.oneof_index = oneofs.setdefault(field.oneof, len(oneofs))
        for index in oneofs.values():
            proto.oneof_decl.add(name=f"oneof{index}")
