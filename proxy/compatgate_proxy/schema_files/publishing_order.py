"""Puts schema files in the order in which a registry can take them: each after the files that it refers to."""

import os
from collections.abc import Mapping, Set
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
    """A file with one subject. A file that is both named and imported may have two."""

    path: Path
    subject: str
    schema: ResolvedSchema
    referenced_subjects: dict[str, str]
    """The `key` of each file that its registration lists as a reference, by reference name."""
    descriptor: str | None = None
    """What is registered in the place of the file's text, if anything."""

    @property
    def key(self) -> str:
        return qualify(self.subject)


class PublishingOrder(NamedTuple):
    files: list[SubjectFile]
    errors: dict[Path, FileError]
    """What is wrong with each file that cannot be published. If there is any, `files` is empty."""


def publishing_order(selection: Selection) -> PublishingOrder:
    """Order the selected files, together with those that they refer to."""
    read, errors = _read_with_references(selection)
    errors |= _shared_subjects(read)
    if errors:
        return PublishingOrder([], errors)
    files = {file.key: file for file in read}
    followed = {key: _followed_files(file, files.keys()) for key, file in files.items()}
    needs = {key: [*file.referenced_subjects.values(), *followed[key].values()] for key, file in files.items()}
    try:
        ordered = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        first = error.args[1][0]
        others = [str(files[key].path) for key in needs[first] if key != first and first in needs[key]]
        path, through = files[first].path, f" through {listing(others, ', ')}" if others else ""
        message = f"{path}: it refers to itself{through}, and a registry cannot store a cycle of references"
        return PublishingOrder([], {path: FileError(message)})
    for key in ordered:
        for name, target in followed[key].items():
            files[key] = _with_sibling(files[key], name, files[target])
    # A text such as {"type": "string"} reads in several formats, and then has that of the schema that refers to it.
    types = {key: file.schema.schema_type for file in files.values() for key in file.referenced_subjects.values()}
    return PublishingOrder([_with_default_type(files[key], types.get(key)) for key in ordered], {})


def _read_with_references(selection: Selection) -> tuple[list[SubjectFile], dict[Path, FileError]]:
    queue: list[tuple[Path, str]] = []
    paths_by_real_path: dict[str, Path] = {}
    seen: set[tuple[Path, str]] = set()
    errors: dict[Path, FileError] = {}

    def enqueued(given_path: PurePath, subject: str | None = None) -> str:
        """Return the file's key. One file can be reached by several paths, and the first of them names it."""
        path = paths_by_real_path.setdefault(os.path.realpath(given_path), Path(given_path))
        try:
            subject = subject or selection.subject_of(path)
        except FileError as error:
            errors[path] = error
            return ""
        if (path, qualify(subject)) not in seen:
            seen.add((path, qualify(subject)))
            queue.append((path, subject))
        return qualify(subject)

    for path in selection.files:
        enqueued(path)
    files = []
    for path, subject in queue:
        try:
            schema = selection.read(path)
        except FileError as error:
            errors[path] = error
            continue
        if missing := schema.missing_imports():  # Even if the check needs none of its types, a consumer needs the file.
            errors[path] = FileError(f"{path}: {missing}")
        listed = _listed_references(schema, subject)
        subjects = {name: enqueued(schema.siblings[name].path, fixed) for name, fixed in listed.items()}
        files.append(SubjectFile(path, subject, schema, subjects))
    return files, errors


def _listed_references(schema: ResolvedSchema, subject: str) -> Mapping[str, str | None]:
    """Name the references of a registration. Each has its subject, unless the pattern is to give it one."""
    subjects = schema.reference_subjects()
    if subjects is None:
        return dict.fromkeys(schema.siblings)
    return {name: qualify(fixed, context_of(subject)) for name, fixed in subjects.items() if name in schema.siblings}


def _shared_subjects(files: list[SubjectFile]) -> dict[Path, FileError]:
    first_paths: dict[str, Path] = {}
    errors = {}
    for file in files:
        first = first_paths.setdefault(file.key, file.path)
        if first == file.path:
            continue
        advice = (
            "An imported file is registered under its import path, so each needs a path of its own"
            if file.subject.endswith(file.path.name)
            else "Each file needs its own, also one that is only referred to; "
            "tell them apart with {stem}, {dir} or {name} in --subject"
        )
        errors[file.path] = FileError(f"{file.path}: {first} has the same subject, {file.subject}. {advice}")
    return errors


def _followed_files(file: SubjectFile, keys: Set[str]) -> dict[str, str]:
    """Find the files that a wrapper refers to as the latest version of their subject, by reference name."""
    context = context_of(file.subject)
    return {
        reference.name: key
        for reference in file.schema.file.references
        if reference.version == -1 and (key := qualify(reference.subject, context)) in keys
    }


def _with_sibling(file: SubjectFile, name: str, target: SubjectFile) -> SubjectFile:
    """Put a file in the place of a wrapper's reference, so that the check sees what that reference is about to mean."""
    resolved, subjects = file.schema, {**file.referenced_subjects, **target.referenced_subjects, name: target.key}
    references = {
        reference.name: reference for reference in (*target.schema.file.references, *resolved.file.references)
    }
    remaining = tuple(reference for reference in references.values() if reference.name not in subjects)
    siblings = {**resolved.siblings, **target.schema.siblings, name: target.schema.file}
    resolved = resolved._replace(file=resolved.file._replace(references=remaining), siblings=siblings)
    return file._replace(schema=resolved, referenced_subjects=subjects)


def _with_default_type(file: SubjectFile, schema_type: str | None) -> SubjectFile:
    resolved = file.schema
    if resolved.schema_type or schema_type is None:
        return file
    typed_file = resolved.file._replace(schema=replace(resolved.file.schema, type=schema_type))
    return file._replace(schema=resolved._replace(file=typed_file, schema_type=schema_type))
