"""Puts schema files in the order in which a registry can take them: each after the files that it refers to."""

import os
from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePath
from typing import NamedTuple

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.selection import Selection
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_rules.subjects import context_of, qualify
from compatgate_rules.text.wording import listing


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
    paths_by_subject = {qualify(file.subject): path for path, file in files.items()}
    followed = {path: _followed_files(file, paths_by_subject) for path, file in files.items()}
    needs = {path: [*file.referenced_paths.values(), *followed[path].values()] for path, file in files.items()}
    try:
        ordered = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        first = error.args[1][0]
        others = [str(path) for path in needs[first] if path != first and first in needs[path]]
        through = f" through {listing(others, ', ')}" if others else ""
        message = f"{first}: it refers to itself{through}, and a registry cannot store a cycle of references"
        return PublishingOrder([], {first: FileError(message)})
    for path in ordered:
        for name, target in followed[path].items():
            files[path] = _with_sibling(files[path], name, files[target])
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


def _followed_files(file: SubjectFile, paths_by_subject: Mapping[str, Path]) -> dict[str, Path]:
    """Find the files that a wrapper refers to as the latest version of their subject, by reference name."""
    context = context_of(file.subject)
    return {
        reference.name: paths_by_subject[subject]
        for reference in file.schema.file.references
        if reference.version == -1 and (subject := qualify(reference.subject, context)) in paths_by_subject
    }


def _with_sibling(file: SubjectFile, name: str, target: SubjectFile) -> SubjectFile:
    """Put a file in the place of a wrapper's reference, so that the check sees what that reference is about to mean."""
    resolved, paths = file.schema, {**file.referenced_paths, **target.referenced_paths, name: target.path}
    references = {
        reference.name: reference for reference in (*target.schema.file.references, *resolved.file.references)
    }
    remaining = tuple(reference for reference in references.values() if reference.name not in paths)
    siblings = {**resolved.siblings, **target.schema.siblings, name: target.schema.file}
    resolved = resolved._replace(file=resolved.file._replace(references=remaining), siblings=siblings)
    return file._replace(schema=resolved, referenced_paths=paths)


def _with_default_type(file: SubjectFile, schema_type: str | None) -> SubjectFile:
    resolved = file.schema
    if resolved.schema_type or schema_type is None:
        return file
    typed_file = resolved.file._replace(schema=replace(resolved.file.schema, type=schema_type))
    return file._replace(schema=resolved._replace(file=typed_file, schema_type=schema_type))
