"""Reads records from a file with one JSON object on each line.

A line with `payload` is from `kcat -J`, which writes a record's bytes into a string as they are. A line with `value`
holds them in base64.
"""

import codecs
import io
import time
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import webencodings

from compatgate_proxy.records.sources import SourceBatch, SourceError
from compatgate_rules.records.envelope import KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER, RecordHeaders
from compatgate_rules.records.magnitude import RecordPlace

_BYTES_AS_TEXT = webencodings.Encoding("latin-1", codecs.lookup("latin-1"))
_BATCH_RECORDS = 8192
_BATCH_CHARACTERS = 16 * 2**20
_LONGEST_LINE = 64 * 2**20
_REPLACEMENT_CHARACTER = "\ufffd".encode().decode("latin-1")
_REPLACEMENT_NOTE = (
    "Some lines hold U+FFFD. If the file has passed through jq or an editor, their bytes are no longer the records'."
)


class _LineError(Exception):
    """A line is not a record. The text quotes nothing from it."""


class _FileRecord(NamedTuple):
    value: bytes | None
    key: Callable[[], bytes | None]
    headers: RecordHeaders
    place: RecordPlace


class FileSource:
    def __init__(self, path: Path, topic: str) -> None:
        self.is_whole_topic = False
        self.notes: list[str] = []
        self.written_by = time.monotonic()
        self._path = path
        self._topic = topic

    def batches(self) -> Iterator[SourceBatch]:
        records: list[_FileRecord] = []
        count = characters = 0
        for number, line, is_unchanged in self._lines():
            try:
                records.append(self._record(line, number, is_unchanged=is_unchanged))
            except _LineError as error:
                raise self._error(number, error) from None
            count, characters = count + 1, characters + len(line)
            if len(records) >= _BATCH_RECORDS or characters >= _BATCH_CHARACTERS:
                yield self._batch_of(records)
                records, characters = [], 0
        if not count:
            raise SourceError(f"{self._path}: it has no records")
        if records:
            yield self._batch_of(records)

    def _error(self, number: int, problem: object) -> SourceError:
        return SourceError(f"{self._path}: line {number}: {problem}")

    def _lines(self) -> Iterator[tuple[int, str, bool]]:
        """Give each line that is not blank, with its number and whether its characters are the file's own bytes."""
        number = 0
        try:
            with self._path.open("rb") as file:
                _, encoding = webencodings.iter_decode([file.peek(3)[:3]], _BYTES_AS_TEXT)
                text = io.TextIOWrapper(file, encoding.codec_info.name)
                while line := text.readline(_LONGEST_LINE):
                    number += 1
                    if len(line) >= _LONGEST_LINE:
                        raise self._error(number, "it is longer than 64 MB; write one record on each line")
                    if line := line.removeprefix("\ufeff").strip():
                        yield number, line, encoding is _BYTES_AS_TEXT
        except OSError as error:
            raise SourceError(f"{self._path}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            raise SourceError(f"{self._path}: it is not {error.encoding} text, as its byte order mark says") from None

    def _record(self, line: str, number: int, *, is_unchanged: bool) -> _FileRecord:
        try:
            document = orjson.loads(line)
        except orjson.JSONDecodeError:
            document = None
        if not isinstance(document, dict):
            raise _LineError("expected a whole JSON object on each line, as `kcat -J` writes")
        if len(names := document.keys() & {"payload", "value"}) != 1:
            raise _LineError('expected either "payload", as `kcat -J` writes, or "value" in base64')
        if document.get("topic", self._topic) != self._topic:
            raise _LineError("its record is from another topic than --topic")
        name = names.pop()
        if name == "payload":
            if not is_unchanged:
                raise _LineError("kcat's output has been saved again as text, which changes the records' bytes")
            if _REPLACEMENT_CHARACTER in line and not self.notes:
                self.notes.append(_REPLACEMENT_NOTE)
        read = _kcat_bytes if name == "payload" else _base64_bytes
        timestamp = document.get("ts", document.get("timestamp"))
        place = RecordPlace(
            _whole_number(document, "partition", 0),
            _whole_number(document, "offset", number),
            timestamp if isinstance(timestamp, int) else 0,
        )

        def key() -> bytes | None:
            try:
                return read(document.get("key"), "key")
            except _LineError as error:
                raise self._error(number, error) from None

        headers = [
            (header, read(value, header))
            for header, value in _header_pairs(document.get("headers") or [])
            if header in (VALUE_SCHEMA_HEADER, KEY_SCHEMA_HEADER)
        ]
        return _FileRecord(read(document[name], name), key, headers, place)

    def _batch_of(self, records: Sequence[_FileRecord]) -> SourceBatch:
        if self._path.is_fifo():  # The records of a pipe may be written while it is read.
            self.written_by = time.monotonic()
        return SourceBatch(
            values=[record.value for record in records],
            headers=[record.headers for record in records],
            partitions=[record.place.partition for record in records],
            keys=lambda: [record.key() for record in records],
            place_of=lambda position: records[position].place,
        )


def _whole_number(document: dict[str, Any], name: str, default: int) -> int:
    value = document.get(name, default)
    if type(value) is not int or not 0 <= value < (100_000 if name == "partition" else 2**63):
        raise _LineError(f'"{name}" is not the number of a Kafka {name}')
    return value


def _header_pairs(headers: object) -> list[tuple[Any, object]]:
    if isinstance(headers, dict):
        return list(headers.items())
    if isinstance(headers, list):
        if all(isinstance(header, dict) and header.keys() & {"key", "name"} for header in headers):
            return [(header.get("key", header.get("name")), header.get("value")) for header in headers]
        if len(headers) % 2 == 0 and all(isinstance(name, str) for name in headers[::2]):
            return list(zip(headers[::2], headers[1::2], strict=True))  # kcat lists names and values in turn.
    raise _LineError('expected "headers" as an object, or as a list of objects with "key" and "value"')


def _kcat_bytes(text: object, name: str) -> bytes | None:
    if text is None:
        return None
    if not isinstance(text, str) or max(text, default="") > "\xff":
        raise _LineError(f'"{name}" does not hold the bytes of the record; run kcat with -J and without -s')
    return text.encode("latin-1")


def _base64_bytes(text: Any, name: str) -> bytes | None:
    try:
        return None if text is None else b64decode(text, validate=True)
    except (TypeError, ValueError):
        raise _LineError(f'"{name}" is not base64') from None
