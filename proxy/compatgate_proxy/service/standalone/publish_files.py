"""Registers the files of a plan that has passed its checks. This is the part of `compatgate publish` that writes."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import orjson

from compatgate_proxy.errors import Refusal, Unavailable
from compatgate_proxy.registry.direct import explain_refusal
from compatgate_proxy.registry.reader import RegistryReader, versions_path
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.service.standalone.file_inputs import RegistrySession
from compatgate_proxy.service.standalone.publish_plan import (
    PlannedFile,
    PublishedVersion,
    PublishPlan,
    look_up,
    with_references,
)
from compatgate_proxy.service.standalone.remote_verdicts import request_body

_LAG_PAUSES = (0, 0.2, 0.8, 2)
"""The seconds to wait before each look for a new version, which the node that answers reads may not have yet."""


class PublishedFile(NamedTuple):
    planned: PlannedFile
    stored: PublishedVersion
    semver: str | None
    """The semantic version that a gate gave it, or else the one that the check worked out."""


class PublishStopped(Exception):
    """A registration has failed although its check passed. The files before it are registered."""

    def __init__(self, path: Path, refusal: Refusal) -> None:
        super().__init__(f"{path}: {explain_refusal(refusal)}")
        self.is_rejection = refusal.status == 409


def publish_files(plan: PublishPlan, registry: RegistrySession, *, normalize: bool) -> Iterator[PublishedFile]:
    """Register each file that is not stored yet, and yield every file as soon as it is."""
    versions: dict[str, PublishedVersion] = {}
    for planned in plan.files:
        if planned.stored:
            published = PublishedFile(planned, planned.stored, planned.result.verdict.version)
        else:
            schema = with_references(planned.file, versions)
            published = registry(partial(_register_or_stop, planned=planned, schema=schema, normalize=normalize))
        versions[planned.file.key] = published.stored
        yield published


async def _register_or_stop(
    reader: RegistryReader, *, planned: PlannedFile, schema: ResolvedSchema, normalize: bool
) -> PublishedFile:
    subject = planned.file.subject
    try:
        body = orjson.dumps(await request_body(reader, schema, subject))
        reply = await reader.send("POST", versions_path(subject) + ("?normalize=true" if normalize else ""), body)
        if 400 <= reply.status < 500:
            raise reply.refusal()
        if reply.status != 200 or reply.integer("id") is None:
            raise reader.upstream.unusable(reply)
        stored = await _wait_for_version(reader, schema, subject, normalize=normalize)
    except Refusal as refusal:
        raise PublishStopped(planned.file.path, refusal) from None
    return PublishedFile(planned, stored, reply.headers.get("Compatgate-Version") or planned.result.verdict.version)


async def _wait_for_version(
    reader: RegistryReader, schema: ResolvedSchema, subject: str, *, normalize: bool
) -> PublishedVersion:
    """Find the number of the new version. The next file can refer to it only once the registry shows it."""
    for pause in _LAG_PAUSES:
        await asyncio.sleep(pause)
        if stored := await look_up(reader, schema, subject, normalize=normalize):
            return stored
    raise Unavailable("the registry has accepted the schema, but does not show it yet")
