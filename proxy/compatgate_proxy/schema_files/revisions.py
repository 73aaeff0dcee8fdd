"""A git revision as a tree of files. Its files go by the paths that they would have on disk."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.git import ask_git, list_with_git, read_objects, repository_root, run_git
from compatgate_proxy.schema_files.trees import Disk, Tree, may_be_schema

_SYMLINK_MODE = "120000"
_MAX_SYMLINKS = 8
_MAX_EARLIER_COMMITS = 20


class _TreeEntry(NamedTuple):
    mode: str
    object_id: str


class GitRevision(Tree):
    def __init__(self, name: str, path_in_repository: Path, encoding: str) -> None:
        super().__init__(encoding)
        self.name = name
        self._root = repository_root(path_in_repository)
        self._tree_id = _tree_id_of(name, self._root)
        self._disk = Disk(encoding)
        self._blobs: dict[str, bytes] = {}
        self._git_folders: dict[Path, Path] = {}

    def has(self, path: Path) -> bool:
        return self._git_path(path) in self._entries

    def content(self, path: Path) -> bytes:
        git_path = self._git_path(path)
        for _ in range(_MAX_SYMLINKS):
            entry = self._entries.get(git_path)
            content = self._blobs.get(entry.object_id) if entry else None
            if content is None:
                content = run_git(self._root, "cat-file", "blob", f"{self._tree_id}:{git_path}")
            if entry is None or entry.mode != _SYMLINK_MODE:
                return content
            git_path = os.path.normpath(Path(git_path).parent / os.fsdecode(content))
        raise FileError(f"{path}: too many symbolic links")

    def trees_for_imports(self) -> Sequence[Tree]:
        """A revision lacks the files that git ignores, those of submodules and those outside the repository.

        Without them an old version would count as invalid, and the new one would be compared with nothing.
        """
        return [self, self._disk]

    def read_ahead(self, paths: Iterable[Path]) -> None:
        """Read many files with one call of git, which is much quicker than a call for each."""
        ids = {self._entries[git_path].object_id for git_path in map(self._git_path, paths)} - self._blobs.keys()
        self._blobs |= read_objects(self._root, sorted(ids))

    def moved_from(self, path: Path) -> Path | None:
        """Return the path that a file on disk had in this revision, if git takes the file to have been renamed."""
        old_git_path = self._old_paths_of_renamed_files.get(self._git_path(path))
        return self._disk_path(old_git_path) if old_git_path else None

    @cached_property
    def deleted_files(self) -> list[Path]:
        """The files, anywhere in the repository, that may have been schemas and are gone from the disk."""
        git_paths = self._diff_with_disk("--no-renames", "--diff-filter=D", "--name-only")
        return [self._disk_path(git_path) for git_path in git_paths if may_be_schema(Path(git_path))]

    def commits_changing(self, path: Path) -> Iterator["GitRevision"]:
        """Yield the latest commits up to this revision that added or changed a file, newest first."""
        options = (f"-{_MAX_EARLIER_COMMITS}", "--format=%H", "--diff-filter=AM", "--end-of-options")
        log = run_git(self._root, "log", *options, self.name, "--", f":(literal){self._git_path(path)}")
        for commit in log.decode().split():
            yield GitRevision(commit, self._root, self.encoding)

    def has_hidden_parents(self) -> bool:
        """Tell whether a shallow clone's history is cut off at this commit."""
        if ask_git(self._root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{self.name}^"):
            return False
        headers, _, _ = run_git(self._root, "cat-file", "commit", self.name).partition(b"\n\n")
        return b"\nparent " in headers

    def _list_files(self, folder: Path) -> list[Path]:
        prefix = f"{os.path.relpath(folder.resolve(), self._root.resolve())}/".removeprefix("./")
        return [Path(git_path.removeprefix(prefix)) for git_path in self._entries if git_path.startswith(prefix)]

    def _git_path(self, path: Path) -> str:
        """Return the path from the repository's root. Only its folders are resolved, as the file may be a link."""
        folder = path.parent
        if folder not in self._git_folders:
            self._git_folders[folder] = Path(os.path.relpath(folder.resolve(), self._root.resolve()))
        return str(self._git_folders[folder] / path.name)

    def _disk_path(self, git_path: str) -> Path:
        return Path(os.path.relpath(self._root / git_path))

    def _diff_with_disk(self, *options: str) -> list[str]:
        return list_with_git(self._root, "diff", *options, self._tree_id, "--")

    @cached_property
    def _entries(self) -> dict[str, _TreeEntry]:
        """Every file in the revision, by its path from the repository's root."""
        entries = {}
        for entry in list_with_git(self._root, "ls-tree", "-r", self._tree_id):
            mode_type_and_id, _, git_path = entry.partition("\t")
            mode, _, object_id = mode_type_and_id.split()
            entries[git_path] = _TreeEntry(mode, object_id)
        return entries

    @cached_property
    def _old_paths_of_renamed_files(self) -> dict[str, str]:
        # Git lists three entries for each rename: its status, the old path and the new path.
        entries = self._diff_with_disk("-M", "--diff-filter=R", "--name-status")
        old_paths, new_paths = entries[1::3], entries[2::3]
        return dict(zip(new_paths, old_paths, strict=True))


def _tree_id_of(revision: str, root: Path) -> str:
    try:
        output = run_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
    except FileError:
        if revision != "HEAD":
            raise FileError(f"git has no revision {revision}; in a shallow clone, fetch it first") from None
        # Before the first commit, HEAD stands for the empty tree.
        output = run_git(root, "hash-object", "-t", "tree", os.devnull)
    return output.decode().strip()
