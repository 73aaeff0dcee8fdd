"""Where files are read from: a tree of them, such as the working folder."""

import os
import subprocess
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from compatgate_proxy.files import FileError, read_text
from compatgate_proxy.schema_files.text import YAML_SUFFIXES, SchemaFile, parse

SUFFIXES = (".avsc", ".json", *YAML_SUFFIXES)
_SKIPPED = ("node_modules", "target", "__pycache__", "site-packages")


class Tree(ABC):
    def __init__(self) -> None:
        self._parsed: dict[tuple[Path, str | None], SchemaFile] = {}
        self._listed: dict[Path, list[Path]] = {}

    def file(self, path: Path, schema_type: str | None = None) -> SchemaFile:
        if (path, schema_type) not in self._parsed:
            self._parsed[path, schema_type] = parse(path, self.text(path), schema_type)
        return self._parsed[path, schema_type]

    def below(self, folder: Path) -> list[Path]:
        if folder not in self._listed:
            self._listed[folder] = sorted(folder / each for each in self._walk(folder) if may_be_schema(each))
        return self._listed[folder]

    @abstractmethod
    def has(self, path: Path) -> bool: ...

    @abstractmethod
    def text(self, path: Path) -> str: ...

    @abstractmethod
    def _walk(self, folder: Path) -> list[Path]:
        """Relative to the folder."""


class Disk(Tree):
    def has(self, path: Path) -> bool:
        return os.path.isfile(path)  # noqa: PTH113 (Path's raises on a name that is too long)

    def text(self, path: Path) -> str:
        return read_text(path)

    def _walk(self, folder: Path) -> list[Path]:
        """Without what git ignores, unless that is the whole folder."""
        with suppress(FileError):
            names = names_in(git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
            if tracked := [Path(each) for each in set(names) if self.has(folder / each)]:
                return tracked
        found = []
        for above, folders, names in os.walk(folder):
            folders[:] = [each for each in folders if not _is_skipped(each)]
            found += [Path(above, name).relative_to(folder) for name in names]
        return found


def top_of(near: Path) -> Path:
    """Of the repository, as a path from here."""
    top = git(near if near.is_dir() else near.parent, "rev-parse", "--show-toplevel")
    return Path(os.path.relpath(os.fsdecode(top).rstrip("\n")))


def may_be_schema(relative: Path) -> bool:
    """By its name, unless it is in a hidden folder or in build output."""
    return relative.suffix.lower() in SUFFIXES and not any(map(_is_skipped, relative.parts[:-1]))


def _is_skipped(folder: str) -> bool:
    return folder.startswith(".") or folder in _SKIPPED


def names_in(output: bytes) -> list[str]:
    return [os.fsdecode(each) for each in output.split(b"\0") if each]


def git(folder: Path, *arguments: str) -> bytes:
    # A hook runs with these set for the top folder, and they would make any other folder look like the top.
    variables = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, env=variables)
    except OSError as error:
        raise FileError(f"--against-git needs git: {error.strerror}") from None
    if done.returncode:
        raise FileError(f"{folder}: git: {done.stderr.decode(errors='replace').strip().removeprefix('fatal: ')}")
    return done.stdout
