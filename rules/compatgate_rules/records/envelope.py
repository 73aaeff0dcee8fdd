"""The registry's wire format, by which a record names the schema that it was written with.

A record begins with the byte 0 and a schema id of 4 bytes, or with the byte 1 and a GUID of 16. The same prefix may
stand in a header instead. That header then wins, and the record's own bytes have no prefix.
"""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from compatgate_rules import catalog
from compatgate_rules.formats.decoding import RecordFault

SchemaId = int | UUID
"""A schema's id, or its GUID."""
RecordHeaders = Sequence[tuple[str, bytes | str | None]]

VALUE_SCHEMA_HEADER = "__value_schema_id"
KEY_SCHEMA_HEADER = "__key_schema_id"
UNREADABLE_HEADERS = RecordFault(
    catalog.RECORD_UNCHECKED, "", "The record's headers cannot be read, because the name of one is not UTF-8."
)
"""The Kafka client then gives none of them, although one may name the schema."""

_ID_PREFIX_BYTES = 5
_PREFIX_BYTES = {b"\x00": _ID_PREFIX_BYTES, b"\x01": 17}
"""The length of a prefix, by its first byte."""


class PayloadGroup(NamedTuple):
    """The records of a batch that name one schema."""

    positions: Sequence[int]
    """Their positions in the batch, in ascending order."""
    payloads: Sequence[bytes]


class RecordBatch(NamedTuple):
    """The values, or the keys, of some records. A null one is in neither mapping, because it is always valid."""

    groups: dict[SchemaId, PayloadGroup]
    unnamed: dict[int, RecordFault]
    """What is wrong with each record that names no schema, by its position."""


def split_envelopes(
    records: Sequence[bytes | None], headers: Sequence[RecordHeaders | None] = (), *, is_key: bool = False
) -> RecordBatch:
    """Sort values, or keys, by the schema that they name. `headers` is empty, or has an item for each record."""
    header_name = KEY_SCHEMA_HEADER if is_key else VALUE_SCHEMA_HEADER
    in_headers = _prefixes_in_headers(headers, header_name) if any(headers) else {}
    if not in_headers and (batch := _with_one_id(records)):
        return batch
    by_prefix: dict[bytes, tuple[list[int], list[bytes]]] = {}
    unnamed = {}
    for position, record in enumerate(records):
        if record is None:
            continue
        header = in_headers.get(position)
        named = record if header is None else header
        length = _PREFIX_BYTES.get(named[:1], 0)
        if not length or len(named) < length:
            place = "The record" if header is None else f"The header {header_name}"
            problem = "ends inside its schema id" if length else "does not begin with the magic byte 0 or 1"
            unnamed[position] = RecordFault(catalog.RECORD_ENVELOPE_INVALID, "", f"{place} {problem}.")
            continue
        prefix = named[:length]
        positions, payloads = by_prefix.get(prefix) or by_prefix.setdefault(prefix, ([], []))
        positions.append(position)
        # What follows the id in a header is the start of the payload: Protobuf's message indexes.
        payloads.append(record[length:] if header is None else header[length:] + record)
    return RecordBatch({_schema_id(prefix): PayloadGroup(*group) for prefix, group in by_prefix.items()}, unnamed)


def _with_one_id(records: Sequence[bytes | None]) -> RecordBatch | None:
    """Split the usual batch, in which all records have the same id, with as little work for each as possible."""
    prefix = (records[0] or b"")[:_ID_PREFIX_BYTES] if records else b""
    if len(prefix) < _ID_PREFIX_BYTES or prefix[0] != 0:
        return None
    payloads = [record[_ID_PREFIX_BYTES:] for record in records if record and record.startswith(prefix)]
    if len(payloads) < len(records):
        return None
    return RecordBatch({_schema_id(prefix): PayloadGroup(range(len(records)), payloads)}, {})


def _prefixes_in_headers(headers: Sequence[RecordHeaders | None], header_name: str) -> dict[int, bytes]:
    """Find each record's last header of that name, as Java's deserializers do. A null one counts as absent."""
    last = {
        position: value
        for position, record_headers in enumerate(headers)
        if record_headers
        for name, value in record_headers
        if name == header_name
    }
    return {
        position: value.encode() if isinstance(value, str) else value
        for position, value in last.items()
        if value is not None
    }


def _schema_id(prefix: bytes) -> SchemaId:
    return int.from_bytes(prefix[1:], signed=True) if prefix[0] == 0 else UUID(bytes=prefix[1:])
