"""Where files are read from: the working folder, or a git revision."""

import os
import subprocess
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from compatgate_proxy.files import FileError, decode, read_text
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
        """The files that may be schemas, but for those in hidden folders and in build output."""
        if folder not in self._listed:
            found = (each for each in self._walk(folder) if each.suffix.lower() in SUFFIXES)
            self._listed[folder] = sorted(folder / e for e in found if not any(map(_is_skipped, e.parts[:-1])))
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
        found = []
        for above, folders, names in os.walk(folder):
            folders[:] = [each for each in folders if not _is_skipped(each)]
            found += [Path(above, name).relative_to(folder) for name in names]
        return found


class Revision(Tree):
    """Its files go by the paths that they would have on disk."""

    def __init__(self, name: str, near: Path) -> None:
        super().__init__()
        self.name = name
        folder = near if near.is_dir() else near.parent
        self._top = Path(_git(folder, "rev-parse", "--show-toplevel").decode().rstrip("\n"))
        try:
            found = _git(self._top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{tree}}")
        except FileError:
            if name != "HEAD":
                raise FileError(f"git has no revision {name}; in a shallow clone, fetch it first") from None
            found = _git(self._top, "hash-object", "-t", "tree", os.devnull)  # before the first commit
        self._tree = found.decode().strip()

    def has(self, path: Path) -> bool:
        return self._inside(path) in self._files

    def text(self, path: Path) -> str:
        return decode(_git(self._top, "cat-file", "blob", f"{self._tree}:{self._inside(path)}"), str(path))

    def earlier_name(self, path: Path) -> Path | None:
        """Git's own guess follows a file that was moved."""
        if self.has(path):
            return path
        moved = self._renames.get(self._inside(path))
        return Path(os.path.relpath(self._top / moved)) if moved else None

    def _walk(self, folder: Path) -> list[Path]:
        prefix = f"{self._inside(folder)}/".removeprefix("./")
        return [Path(each.removeprefix(prefix)) for each in self._files if each.startswith(prefix)]

    def _inside(self, path: Path) -> str:
        return os.path.relpath(path.resolve(), self._top)

    @cached_property
    def _files(self) -> frozenset[str]:
        return frozenset(_names(_git(self._top, "ls-tree", "-r", "-z", "--name-only", self._tree)))

    @cached_property
    def _renames(self) -> dict[str, str]:
        words = _names(_git(self._top, "diff", "-z", "-M", "--diff-filter=R", "--name-status", self._tree, "--"))
        return dict(zip(words[2::3], words[1::3], strict=True))


def _is_skipped(folder: str) -> bool:
    return folder.startswith(".") or folder in _SKIPPED


def _names(output: bytes) -> list[str]:
    return [os.fsdecode(each) for each in output.split(b"\0") if each]


def _git(folder: Path, *arguments: str) -> bytes:
    # A hook runs with these set for the top folder, and they would make any other folder look like the top.
    variables = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, env=variables)
    except OSError as error:
        raise FileError(f"--against-git needs git: {error.strerror}") from None
    if done.returncode:
        raise FileError(f"{folder}: git: {done.stderr.decode(errors='replace').strip().removeprefix('fatal: ')}")
    return done.stdout
