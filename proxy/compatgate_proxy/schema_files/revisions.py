"""A git revision as a tree of files. They go by the paths that they would have on disk."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from compatgate_proxy.files import FileError, decode
from compatgate_proxy.schema_files.trees import Tree, git, may_be_schema, names_in, top_of

_LINK = "120000"
_MOST_LINKS = 8
_MOST_COMMITS = 20


class Revision(Tree):
    def __init__(self, name: str, near: Path) -> None:
        super().__init__()
        self.name = name
        self._top = top_of(near)
        try:
            found = git(self._top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{tree}}")
        except FileError:
            if name != "HEAD":
                raise FileError(f"git has no revision {name}; in a shallow clone, fetch it first") from None
            found = git(self._top, "hash-object", "-t", "tree", os.devnull)  # before the first commit
        self._tree = found.decode().strip()

    def has(self, path: Path) -> bool:
        return self._inside(path) in self._modes

    def text(self, path: Path) -> str:
        name = self._inside(path)
        for _ in range(_MOST_LINKS):
            data = git(self._top, "cat-file", "blob", f"{self._tree}:{name}")
            if self._modes.get(name) != _LINK:
                return decode(data, str(path))
            name = os.path.normpath(Path(name).parent / os.fsdecode(data))
        raise FileError(f"{path}: too many symbolic links")

    def moved_from(self, path: Path) -> Path | None:
        """Git's own guess."""
        moved = self._renames.get(self._inside(path))
        return Path(os.path.relpath(self._top / moved)) if moved else None

    @cached_property
    def removed(self) -> list[Path]:
        """The files, anywhere in the repository, that may have been schemas and are gone from the disk."""
        names = names_in(
            git(self._top, "diff", "-z", "--no-renames", "--diff-filter=D", "--name-only", self._tree, "--")
        )
        return [Path(os.path.relpath(self._top / each)) for each in names if may_be_schema(Path(each))]

    def before(self, path: Path) -> Iterator["Revision"]:
        """The commits that changed a file up to this one, newest first."""
        log = ("log", f"-{_MOST_COMMITS}", "--format=%H", "--diff-filter=AM", "--end-of-options", self.name)
        for commit in git(self._top, *log, "--", f":(literal){self._inside(path)}").decode().split():
            yield Revision(commit, self._top)

    def _walk(self, folder: Path) -> list[Path]:
        prefix = f"{os.path.relpath(folder.resolve(), self._top.resolve())}/".removeprefix("./")
        return [Path(each.removeprefix(prefix)) for each in self._modes if each.startswith(prefix)]

    def _inside(self, path: Path) -> str:
        return os.path.relpath(path.parent.resolve() / path.name, self._top.resolve())

    @cached_property
    def _modes(self) -> dict[str, str]:
        entries = (each.partition("\t") for each in names_in(git(self._top, "ls-tree", "-r", "-z", self._tree)))
        return {name: facts.split()[0] for facts, _, name in entries}

    @cached_property
    def _renames(self) -> dict[str, str]:
        words = names_in(git(self._top, "diff", "-z", "-M", "--diff-filter=R", "--name-status", self._tree, "--"))
        return dict(zip(words[2::3], words[1::3], strict=True))
