"""Reads the files of a bundle, which may come from anyone."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from compatgate_proxy.audit.records import CHECKSUMS, FORMAT, MANIFEST, BundleError, Manifest, Record
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import clip, show

_Record = TypeVar("_Record", bound=Record)
_MAX_LINE_BYTES = 64 * 2**20
_CHECKSUM_LINE = re.compile(rb"([0-9a-f]{64})  ([!-~]+)\n")
_COPY_UNCHANGED = "Copy a bundle byte for byte, without an editor or a conversion of line ends."


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def list_files(folder: Path) -> list[str]:
    """List the files by their paths in the bundle. A link might lead out of it, and a pipe might never end."""
    names, unvisited = [], [folder]
    while unvisited:
        with os.scandir(unvisited.pop()) as entries:
            for entry in entries:
                name = Path(entry).relative_to(folder).as_posix()
                if entry.is_dir(follow_symlinks=False):
                    unvisited.append(Path(entry))
                elif entry.is_file(follow_symlinks=False):
                    names.append(name)
                else:
                    raise BundleError(f"{show(name, 200)} is a link or a special file, which no bundle has")
    return sorted(names)


def read_checksums(folder: Path) -> dict[str, str]:
    """Read the checksums by path. These paths are only compared with those of `list_files`, and are never opened."""
    checksums: dict[str, str] = {}
    for place, line in _lines(folder, CHECKSUMS):
        if not (match := _CHECKSUM_LINE.fullmatch(line)):
            raise BundleError(f"{place}: expected a SHA-256, two spaces, a path and a line feed. {_COPY_UNCHANGED}")
        name = match[2].decode()
        if name in checksums or {"", ".", ".."} & set(name.split("/")):
            raise BundleError(f"{place}: {show(name, 200)} is listed twice, or is not a path inside the bundle")
        checksums[name] = match[1].decode()
    return checksums


def read_manifest(folder: Path) -> Manifest:
    with (folder / MANIFEST).open("rb") as file:
        document = _parse(file.read(_MAX_LINE_BYTES), MANIFEST)
    stated = document.get("format")
    if stated not in range(1, FORMAT + 1):
        raise BundleError(f"{MANIFEST}: the bundle has format {show(stated)}, and this release reads up to {FORMAT}")
    return _validate(Manifest, document, MANIFEST)


def read_records(folder: Path, name: str, model: type[_Record]) -> Iterator[_Record]:
    for place, line in _lines(folder, name):
        yield _validate(model, _parse(line, place), place)


def _lines(folder: Path, name: str) -> Iterator[tuple[str, bytes]]:
    with (folder / name).open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, _MAX_LINE_BYTES), b""), 1):
            if len(line) == _MAX_LINE_BYTES:
                raise BundleError(f"{name}: line {number} is longer than {_MAX_LINE_BYTES // 2**20} MB")
            yield f"{name}: line {number}", line


def _parse(data: bytes, place: str) -> dict[str, Json]:
    try:
        document = json.loads(data.decode(), object_pairs_hook=_without_repeated_keys)
    except RecursionError:
        raise BundleError(f"{place}: the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise BundleError(f"{place}: not JSON: {error.msg} at character {error.pos + 1}") from None
    except ValueError as error:
        raise BundleError(f"{place}: not JSON in UTF-8: {clip(str(error), 200)}") from None
    if not isinstance(document, dict):
        raise BundleError(f"{place}: expected a JSON object")
    return document


def _without_repeated_keys(members: list[tuple[str, Json]]) -> dict[str, Json]:
    """With a repeated key, a person could read one approver where the check reads another."""
    document = dict(members)
    if len(document) < len(members):
        raise ValueError("an object has the same key twice")
    return document


def _validate(model: type[_Record], document: Json, place: str) -> _Record:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise BundleError(f"{place}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
