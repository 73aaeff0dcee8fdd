"""The trees of files that schemas are read from. This module has the disk, and `revisions` has git's revisions."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from compatgate_proxy.files import FileError, decode, read_bytes
from compatgate_proxy.schema_files.git import list_with_git
from compatgate_proxy.schema_files.text import JSON_SUFFIXES, TYPES_BY_SUFFIX, UNJUDGED_SUFFIXES, SchemaFile, parse

_BUILD_FOLDERS = ("node_modules", "target", "__pycache__", "site-packages")


class Tree(ABC):
    """A tree of files, which parses each file and lists each folder only once."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self._parsed_files: dict[tuple[Path, str | None], SchemaFile] = {}
        self._candidates_by_folder: dict[Path, list[Path]] = {}

    def text(self, path: Path) -> str:
        return decode(self.content(path), path, self.encoding)

    def schema_file(self, path: Path, schema_type: str | None = None) -> SchemaFile:
        if (path, schema_type) not in self._parsed_files:
            self._parsed_files[path, schema_type] = parse(path, self.text(path), schema_type)
        return self._parsed_files[path, schema_type]

    def candidates_in(self, folder: Path) -> list[Path]:
        """List the files in and below a folder that may be schemas, judging by their names."""
        if folder not in self._candidates_by_folder:
            candidates = [folder / path for path in self._list_files(folder) if may_be_schema(path)]
            self._candidates_by_folder[folder] = sorted(candidates)
        return self._candidates_by_folder[folder]

    def trees_for_imports(self) -> Sequence["Tree"]:
        """List the trees in which this one's imports are looked for, in order."""
        return [self]

    @abstractmethod
    def has(self, path: Path) -> bool: ...

    @abstractmethod
    def content(self, path: Path) -> bytes: ...

    @abstractmethod
    def _list_files(self, folder: Path) -> list[Path]:
        """List the files in and below a folder, relative to it."""


class Disk(Tree):
    def __init__(self, encoding: str, unsaved: Mapping[Path, str] | None = None) -> None:
        """The files in `unsaved` are read as if those texts had been written to them."""
        super().__init__(encoding)
        self._unsaved = {path.resolve(): text for path, text in (unsaved or {}).items()}

    def text(self, path: Path) -> str:
        return (self._unsaved and self._unsaved.get(path.resolve())) or super().text(path)

    def has(self, path: Path) -> bool:
        return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long.)

    def content(self, path: Path) -> bytes:
        return read_bytes(path)

    def _list_files(self, folder: Path) -> list[Path]:
        """Leave out what git ignores, unless git ignores the whole folder."""
        return self._files_not_ignored(folder) or _walk(folder)

    def _files_not_ignored(self, folder: Path) -> list[Path]:
        try:
            names = list_with_git(folder, "ls-files", "--cached", "--others", "--exclude-standard")
        except FileError:  # The folder is in no repository, or git is not installed.
            return []
        return [Path(name) for name in set(names) if self.has(folder / name)]


def may_be_schema(relative_path: Path) -> bool:
    """Tell whether a file has a schema's suffix, and lies neither in a hidden folder nor in build output."""
    has_suffix = relative_path.suffix.lower() in (*TYPES_BY_SUFFIX, *JSON_SUFFIXES, *UNJUDGED_SUFFIXES)
    return has_suffix and not any(map(_is_skipped, relative_path.parts[:-1]))


def _walk(folder: Path) -> list[Path]:
    paths = []
    for parent, subfolders, file_names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not _is_skipped(name)]
        paths += [Path(parent, name).relative_to(folder) for name in file_names]
    return paths


def _is_skipped(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _BUILD_FOLDERS
