"""Finds the earlier versions of schema files in git, also of files that were moved or renamed."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compatgate_proxy.files import EncodingError, FileError
from compatgate_proxy.schema_files.folders import is_schema
from compatgate_proxy.schema_files.revisions import GitRevision
from compatgate_proxy.schema_files.selection import Selection
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.schema_files.subject_patterns import fill_in_path, schema_name, subject_of
from compatgate_rules.checking.already_stored import registry_identity

_SHORT_COMMIT_LENGTH = 10


class GitHistory:
    """The past of the selected files in the selection's revisions, of which there must be at least one."""

    def __init__(self, selection: Selection, notes: list[str]) -> None:
        """What the user should know about the choice of an earlier version is appended to `notes`."""
        self._selection = selection
        self._reader = selection.reader
        self._disk = selection.disk
        self._notes = notes
        self._old_paths_in_use: set[Path] = set()
        if selection.hook_base:
            short_name = selection.hook_base[:_SHORT_COMMIT_LENGTH]
            notes.append(f"the change is already committed, so the files are compared with {short_name}")

    def versions_of(self, path: Path) -> list[ResolvedSchema]:
        """List a file's version in each revision, oldest first, leaving out those that repeat the one before."""
        versions: list[ResolvedSchema] = []
        for revision in self._selection.revisions:
            version = self._version_in(revision, path)
            if version and not (versions and _have_same_content(versions[-1], version)):
                versions.append(version)
        return versions

    def is_unchanged(self, path: Path) -> bool:
        """Tell whether a schema, with all that it refers to, is as it was in the latest revision."""
        latest = self._selection.revisions[-1]
        if not latest.has(path):
            return False
        try:
            return _have_same_content(self._reader.read(latest, path), self._reader.read(self._disk, path))
        except FileError:
            # A file that was committed broken must not fail every later commit.
            with suppress(FileError):
                has_same_lines = latest.content(path).splitlines() == self._disk.content(path).splitlines()
                return has_same_lines and not self._reader.is_valid(latest, path)
        return False

    def deleted_schemas(self) -> list[Path]:
        """List the schemas that are gone from the disk.

        Call this after `versions_of`, which finds out which of them were only moved.
        """
        old_paths = self._selection.schemas_in(self._selection.revisions[-1])
        return [path for path in old_paths if not self._disk.has(path) and path not in self._old_paths_in_use]

    def _version_in(self, revision: GitRevision, path: Path) -> ResolvedSchema | None:
        old_path = self._old_path(revision, path)
        if old_path is None:
            return None
        if old_path != path and old_path not in self._old_paths_in_use:
            self._notes.append(f"{path} is compared with {old_path}")
        self._old_paths_in_use.add(old_path)
        if self._reader.is_valid(revision, old_path):
            return self._reader.read(revision, old_path)
        try:
            revision.text(old_path)
        except EncodingError as error:
            # Unlike an invalid schema, this one may have been registered, so no other version can stand in for it.
            raise FileError(f"{revision.name}:{error}") from None
        return self._last_valid_version(revision, old_path)

    def _last_valid_version(self, revision: GitRevision, path: Path) -> ResolvedSchema | None:
        """Find the version that stands in for an invalid one, which cannot have been registered."""
        for commit in revision.commits_changing(path):
            if self._reader.is_valid(commit, path):
                short_name = commit.name[:_SHORT_COMMIT_LENGTH]
                self._notes.append(f"{path} is not valid in {revision.name}, so it is compared with {short_name}")
                return self._reader.read(commit, path)
            if commit.has_hidden_parents():
                raise FileError(
                    f"{path}: it is not valid in {revision.name}, and this shallow clone hides its earlier versions; "
                    "run `git fetch --unshallow` first"
                )
        self._notes.append(f"{path} is not valid in {revision.name}, and no valid version is before that")
        return None

    def _old_path(self, revision: GitRevision, path: Path) -> Path | None:
        """Find the file that held this file's subject in a revision."""
        if revision.has(path):
            return path
        pattern = self._selection.subject_pattern or "{stem}"
        moved_from = revision.moved_from(path)
        subject = subject_of(pattern, self._reader.read_alone(self._disk, path))
        for candidate in self._possible_old_paths(revision, path):
            with suppress(FileError):
                is_gone = not self._disk.has(candidate)
                if is_gone and subject_of(pattern, self._reader.read_alone(revision, candidate)) == subject:
                    return candidate
        # Without a pattern, nothing says that a file which git saw renamed has another subject.
        return None if self._selection.subject_pattern else moved_from

    def _possible_old_paths(self, revision: GitRevision, path: Path) -> Iterator[Path]:
        """Yield the files that `path` may have been, the likeliest first."""
        if moved_from := revision.moved_from(path):
            yield moved_from
        yield from self._selection.schemas_in(revision)
        yield from self._deleted_namesakes(revision, path)

    def _deleted_namesakes(self, revision: GitRevision, path: Path) -> Iterator[Path]:
        """Yield the deleted schemas, anywhere in the repository, whose path would give the same subject.

        Unless a pattern gives each file its own subject, the name of the file and that of the schema must both match.
        """
        has_placeholders = "{" in self._selection.subject_pattern
        pattern = self._selection.subject_pattern if has_placeholders else "{stem}"
        name = schema_name(self._reader.read_alone(self._disk, path))
        subject_from_path = fill_in_path(pattern, path)
        for deleted in revision.deleted_files:
            if fill_in_path(pattern, deleted) != subject_from_path:
                continue
            with suppress(FileError):
                if not is_schema(revision, deleted):
                    continue
                if has_placeholders or schema_name(self._reader.read_alone(revision, deleted)) == name:
                    yield deleted


def _have_same_content(first: ResolvedSchema, second: ResolvedSchema) -> bool:
    if first.schema == second.schema:  # Most files of a folder are unchanged, and this needs no parsing.
        return True
    has_same_contract = (first.schema.tags, first.schema.rule_set) == (second.schema.tags, second.schema.rule_set)
    return has_same_contract and registry_identity(first.schema) == registry_identity(second.schema)
