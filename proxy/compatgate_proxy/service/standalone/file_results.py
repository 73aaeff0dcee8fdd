"""What `compatgate check` finds out about each file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple, Self, TypeAlias

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.positions import FilePosition, SchemaPositions
from compatgate_proxy.service.standalone.approval_notices import ApprovalNotice
from compatgate_rules import Repair, Verdict


class FileEdit(NamedTuple):
    """A repair as it changes the text of a file, which may be YAML or a wrapper around the schema."""

    repair: Repair
    old_source: str
    new_source: str


@dataclass(frozen=True, slots=True)
class JudgedFile:
    path: Path
    verdict: Verdict
    positions: SchemaPositions
    approval: ApprovalNotice | None = None
    referenced_paths: Sequence[PurePath] = ()
    edit: FileEdit | None = None
    """The verdict's repair, if it has one that can be written."""
    written: Repair | None = None
    """The repair that `--fix` wrote. The verdict is on the file as it is now."""


@dataclass(frozen=True, slots=True)
class UnreadableFile:
    path: Path
    message: str
    """Why there is no verdict. It starts with the name of the file at fault, which may be another one."""
    position: FilePosition

    @classmethod
    def of(cls, path: Path, error: FileError) -> Self:
        line = error.at.line if error.at and error.at.path == path else 1
        return cls(path, str(error), FilePosition(path, line))


FileResult: TypeAlias = JudgedFile | UnreadableFile


@dataclass(frozen=True, slots=True)
class FileCheckReport:
    results: Sequence[FileResult]
    """One result for each file, except for those that git shows to be unchanged."""
    notes: Sequence[str]
    is_single_file: bool
    """Whether the request named one file, rather than a folder or several files."""
    was_to_be_fixed: bool = False
    """Whether the user asked for the repairs, and so must be told of each file that has none."""
