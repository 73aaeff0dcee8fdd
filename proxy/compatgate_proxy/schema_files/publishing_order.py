"""Puts schema files in the order in which a registry can take them: each after the files that it refers to."""

import os
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePath
from typing import NamedTuple

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.selection import Selection
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_rules.subjects import qualify


class SubjectFile(NamedTuple):
    path: Path
    subject: str
    schema: ResolvedSchema
    referenced_paths: dict[str, Path]
    """The `path` of each file that it refers to, also indirectly, by reference name."""


class PublishingOrder(NamedTuple):
    files: list[SubjectFile]
    errors: dict[Path, FileError]
    """What is wrong with each file that cannot be published. If there is any, `files` is empty."""


def publishing_order(selection: Selection) -> PublishingOrder:
    """Order the selected files, together with those that they refer to."""
    files, errors = _read_with_references(selection)
    errors |= _shared_subjects(list(files.values()))
    if errors:
        return PublishingOrder([], errors)
    sorter = TopologicalSorter({path: file.referenced_paths.values() for path, file in files.items()})
    try:
        ordered = list(sorter.static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        reason = f"a registry cannot store references that form a cycle: {' -> '.join(map(str, cycle))}"
        return PublishingOrder([], {cycle[0]: FileError(f"{cycle[0]}: {reason}")})
    # A text such as {"type": "string"} reads in several formats, and then has that of the schema that refers to it.
    types = {path: file.schema.schema_type for file in files.values() for path in file.referenced_paths.values()}
    return PublishingOrder([_with_default_type(files[path], types.get(path)) for path in ordered], {})


def _read_with_references(selection: Selection) -> tuple[dict[Path, SubjectFile], dict[Path, FileError]]:
    queue: list[Path] = []
    paths_by_real_path: dict[str, Path] = {}

    def enqueued(path: PurePath) -> Path:
        """One file can be reached by several paths. The first of them names it."""
        real_path = os.path.realpath(path)
        if real_path not in paths_by_real_path:
            paths_by_real_path[real_path] = Path(path)
            queue.append(Path(path))
        return paths_by_real_path[real_path]

    for path in selection.files:
        enqueued(path)
    files, errors = {}, {}
    for path in queue:
        try:
            schema = selection.read(path)
            referenced_paths = {name: enqueued(sibling.path) for name, sibling in schema.siblings.items()}
            files[path] = SubjectFile(path, selection.subject_of(path), schema, referenced_paths)
        except FileError as error:
            errors[path] = error
    return files, errors


def _shared_subjects(files: list[SubjectFile]) -> dict[Path, FileError]:
    first_paths: dict[str, Path] = {}
    errors = {}
    for file in files:
        first = first_paths.setdefault(qualify(file.subject), file.path)
        if first != file.path:
            errors[file.path] = FileError(
                f"{file.path}: {first} has the same subject, {file.subject}. Each file needs its own, "
                "also one that is only referred to; tell them apart with {stem}, {dir} or {name} in --subject"
            )
    return errors


def _with_default_type(file: SubjectFile, schema_type: str | None) -> SubjectFile:
    resolved = file.schema
    if resolved.schema_type or schema_type is None:
        return file
    typed_file = resolved.file._replace(schema=replace(resolved.file.schema, type=schema_type))
    return file._replace(schema=resolved._replace(file=typed_file, schema_type=schema_type))
