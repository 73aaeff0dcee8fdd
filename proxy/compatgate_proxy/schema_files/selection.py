"""Selects the files that one run of `check` is about, and gives each its subject."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files import folders
from compatgate_proxy.schema_files.git import repository_root
from compatgate_proxy.schema_files.hook_base import hook_base
from compatgate_proxy.schema_files.import_roots import ImportRoots
from compatgate_proxy.schema_files.reader import SchemaReader
from compatgate_proxy.schema_files.revisions import GitRevision
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.schema_files.subject_patterns import subject_of
from compatgate_proxy.schema_files.text import TYPES_BY_SUFFIX, why_not_judged
from compatgate_proxy.schema_files.trees import Disk, Tree
from compatgate_rules.formats import FORMATS, was_unsupported
from compatgate_rules.text.wording import listing


class ReadOptions(NamedTuple):
    """What the names and bytes of the files do not show."""

    schema_type: str | None
    encoding: str
    unsaved: Mapping[Path, str] | None = None
    """Texts that take the place of files on the disk."""
    import_paths: Sequence[Path] = ()


class Selection:
    """The files and folders that the user named, and the git revisions to compare them with."""

    def __init__(
        self,
        paths: Sequence[Path],
        revisions: Sequence[str],
        subject_pattern: str,
        options: ReadOptions,
        *,
        search_repository: bool,
    ) -> None:
        """With `search_repository`, a file that a schema refers to may be anywhere in the git repository."""
        self._paths = paths
        self.is_single_file = len(paths) == 1 and not paths[0].is_dir()
        self.subject_pattern = subject_pattern
        self.disk = Disk(options.encoding, options.unsaved)
        self.hook_base = hook_base(revisions, paths, self.disk)
        names = [self.hook_base if self.hook_base and name == "HEAD" else name for name in revisions]
        self.revisions = [GitRevision(name, paths[0], options.encoding) for name in names]
        search_folders = [path if path.is_dir() else path.parent for path in paths]
        if search_repository:
            with suppress(FileError):  # The files need not be in a repository.
                search_folders.append(repository_root(paths[0]))
        self.reader = SchemaReader(options.schema_type, search_folders, ImportRoots(options.import_paths))
        self._schemas_by_revision: dict[GitRevision, list[Path]] = {}

    @cached_property
    def files(self) -> list[Path]:
        """The schema files on disk. A file that was a schema in git still counts, however badly it is damaged."""
        if self.is_single_file:
            return list(self._paths)
        former_schemas = self.schemas_in(self.revisions[-1]) if self.revisions else []
        files = sorted({*self._paths_on_disk, *filter(self.disk.has, former_schemas)}.difference(self.skipped_files))
        if not files and not former_schemas:
            format_titles = listing([known.title for known in FORMATS.values()], ", ", conjunction="or")
            raise FileError(f"{self._paths[0]}: there is no {format_titles} file in this folder")
        return files

    @cached_property
    def skipped_files(self) -> dict[Path, str]:
        """The files in the folders that cannot be judged, and that nothing shows to have changed, each with the reason.

        They must not fail every check of the schemas beside them. Git shows which have changed, so it skips none.
        """
        if self.revisions:
            return {}
        found = [path for path in self._paths_on_disk if path not in self._paths]
        unjudged = {path: reason for path in found if (reason := why_not_judged(path))}
        if self.subject_pattern:
            for subject, paths in self._by_subject(self._paths_on_disk).items():
                if owner := next((path for path in paths if not _was_unsupported(path)), None):
                    yielding = (path for path in paths if _was_unsupported(path) and path not in self._paths)
                    unjudged |= dict.fromkeys(yielding, f"its subject, {subject}, is that of {owner}")
        return {} if list(unjudged) == self._paths_on_disk else unjudged

    def schemas_in(self, revision: GitRevision) -> list[Path]:
        """List the selected schemas that a revision has."""
        if revision not in self._schemas_by_revision:
            for folder in filter(Path.is_dir, self._paths):
                revision.read_ahead(revision.candidates_in(folder))
            self._schemas_by_revision[revision] = list(filter(revision.has, self._schema_paths(revision)))
        return self._schemas_by_revision[revision]

    def read(self, path: Path) -> ResolvedSchema:
        return self.reader.read(self.disk, path)

    def subject_of(self, path: Path) -> str:
        """Return a file's subject. Without a pattern that is the file's name, or nothing for a single file."""
        default_pattern = "" if self.is_single_file else "{stem}"
        return subject_of(self.subject_pattern or default_pattern, self.reader.read_alone(self.disk, path))

    def other_file_with_subject(self, subject: str, path: Path) -> Path | None:
        """Find a selected file other than `path` that has this subject."""
        others = (other for other in self._files_by_subject.get(subject, ()) if other != path)
        if self.revisions:
            others = (other for other in others if _was_unsupported(other) == _was_unsupported(path))
        return next(others, None)

    def _schema_paths(self, tree: Tree) -> list[Path]:
        """List the schemas in the selected folders, and the selected files whether or not the tree has them."""
        schema_paths = []
        for path in self._paths:
            schema_paths += folders.schemas_in(tree, path) if path.is_dir() else [path]
        return schema_paths

    @cached_property
    def _paths_on_disk(self) -> list[Path]:
        return self._schema_paths(self.disk)

    @cached_property
    def _files_by_subject(self) -> dict[str, list[Path]]:
        return self._by_subject(self.files)

    def _by_subject(self, paths: Sequence[Path]) -> dict[str, list[Path]]:
        files_by_subject: dict[str, list[Path]] = {}
        for path in paths:
            if why_not_judged(path):
                continue
            with suppress(FileError):  # The file's own check reports the error.
                files_by_subject.setdefault(self.subject_of(path), []).append(path)
        return files_by_subject


def _was_unsupported(path: Path) -> bool:
    """Tell whether release 0.1.0 skipped such a file. It must not fail a schema beside it that has its subject."""
    return was_unsupported(TYPES_BY_SUFFIX.get(path.suffix.lower(), ""))
