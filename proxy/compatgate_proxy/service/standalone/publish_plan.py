"""Checks every file that `compatgate publish` is to register, and finds those that are stored. It writes nothing."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import orjson

from compatgate_proxy.registry.configuration import resolve_alias
from compatgate_proxy.registry.direct import read_history
from compatgate_proxy.registry.reader import Reference, RegistryReader
from compatgate_proxy.schema_files.publishing_order import SubjectFile, publishing_order
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.service.standalone.check_files import FileCheck, FileCheckRequest
from compatgate_proxy.service.standalone.file_inputs import RegistrySession
from compatgate_proxy.service.standalone.file_results import FileResult, JudgedFile, UnreadableFile
from compatgate_proxy.service.standalone.remote_verdicts import request_body
from compatgate_rules import SchemaError
from compatgate_rules.fingerprint import fingerprint
from compatgate_rules.formats import FORMATS
from compatgate_rules.schema import DEFAULT_TYPE
from compatgate_rules.subjects import qualify


class PublishedVersion(NamedTuple):
    """Where a registry keeps a file."""

    subject: str
    number: int


class PlannedFile(NamedTuple):
    file: SubjectFile
    result: JudgedFile
    stored: PublishedVersion | None
    """The version that holds the file already, so that there is nothing to register."""


class PublishPlan(NamedTuple):
    files: Sequence[PlannedFile]
    """The files that have a verdict, each after those that it refers to."""
    unreadable: Sequence[UnreadableFile]
    notes: Sequence[str]


def plan_publishing(request: FileCheckRequest, registry: RegistrySession, *, as_descriptors: bool) -> PublishPlan:
    """Judge the selected files and those that they refer to. `FileError` means that none can be selected."""
    check = FileCheck(request)
    check.note_skipped_files()
    files, errors = publishing_order(check.selection)
    if as_descriptors:
        files = list(map(_with_descriptor, files))
    unreadable = [UnreadableFile.of(path, error) for path, error in errors.items()]
    planned = []
    versions: dict[str, PublishedVersion] = {}
    for _, file in zip(request.progress([file.path for file in files]), files, strict=True):
        result, stored = _judge(check, registry, file, versions, normalize=request.inputs.normalize)
        if isinstance(result, UnreadableFile):
            unreadable.append(result)
            continue
        planned.append(PlannedFile(file, result, stored))
        if stored:
            versions[file.key] = stored
    return PublishPlan(planned, unreadable, check.notes)


def with_references(file: SubjectFile, versions: Mapping[str, PublishedVersion]) -> ResolvedSchema:
    """Return the schema as a registry takes it, with the versions of its sibling files in place of the files."""
    references = tuple(
        Reference(name=name, subject=versions[key].subject, version=versions[key].number)
        for name, key in file.referenced_subjects.items()
    )
    schema_file = file.schema.file
    if file.descriptor:
        schema_file = schema_file._replace(schema=replace(schema_file.schema, text=file.descriptor))
    return file.schema._replace(file=schema_file._replace(references=schema_file.references + references), siblings={})


async def look_up(
    reader: RegistryReader, schema: ResolvedSchema, subject: str, *, normalize: bool
) -> PublishedVersion | None:
    """Ask the registry which version holds a schema that has no sibling files."""
    body = orjson.dumps(await request_body(reader, schema, subject))
    match = await reader.look_up(subject, body, "?normalize=true" if normalize else "")
    if match is None:
        return None
    version, _ = match
    # A reference must name the target of an alias. A version of any other subject is no answer.
    if not version.is_of(subject := qualify(subject)):
        subject, _ = await resolve_alias(reader, subject)
    return PublishedVersion(subject, version.number) if version.is_of(subject) else None


def _with_descriptor(file: SubjectFile) -> SubjectFile:
    with suppress(SchemaError):  # The check reports it.
        if schema_format := FORMATS.get(file.schema.schema_type or ""):
            return file._replace(descriptor=schema_format.files.as_descriptor(file.schema.schema))
    return file


def _judge(
    check: FileCheck,
    registry: RegistrySession,
    file: SubjectFile,
    versions: Mapping[str, PublishedVersion],
    *,
    normalize: bool,
) -> tuple[FileResult, PublishedVersion | None]:
    """Judge a file, and find the version that holds it, if there is one."""
    path, subject = file.path, file.subject
    result = as_files = check.judge(path, file.schema, subject)
    if versions.keys() >= set(file.referenced_subjects.values()):
        # The very request is known by now, so the registry can look it up and run its own check on it.
        schema = with_references(file, versions)
        if file.referenced_subjects or (file.descriptor and isinstance(as_files, JudgedFile)):
            result = check.judge(path, schema, subject)
        if isinstance(result, JudgedFile) and isinstance(as_files, JudgedFile):
            result = replace(result, positions=as_files.positions)
        if _may_be_stored(result) and (
            stored := registry(lambda reader: look_up(reader, schema, subject, normalize=normalize))
        ):
            return result, stored
    # A producer may have registered the same schema with these files inlined, or under other subjects.
    if file.referenced_subjects and not file.descriptor and _may_be_stored(as_files):
        stored = registry(lambda reader: _find_by_fingerprint(reader, file))
        if stored:
            return as_files, stored
    return result, None


def _may_be_stored(result: FileResult) -> bool:
    """The verdict on a stored schema has no bump and no findings. That on a first version may look the same."""
    return isinstance(result, JudgedFile) and result.verdict.bump == "none" and not result.verdict.findings


async def _find_by_fingerprint(reader: RegistryReader, file: SubjectFile) -> PublishedVersion | None:
    """Find the version that the check took the file for."""
    subject, _ = await resolve_alias(reader, qualify(file.subject))
    history = await read_history(reader, subject)
    wanted = fingerprint(replace(file.schema.schema, type=file.schema.schema_type or DEFAULT_TYPE))
    matches = (version for version in reversed(history) if fingerprint(version.schema) == wanted)
    return next((PublishedVersion(subject, version.number) for version in matches), None)
