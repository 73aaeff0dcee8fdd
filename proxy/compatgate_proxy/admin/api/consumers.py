"""The operations on consumers: importing them, listing them, and showing what a change would do to them."""

from typing import Self

from pydantic import model_validator

from compatgate_proxy.admin.api.migration_params import ProposedSchemaParams, VersionRange
from compatgate_proxy.admin.api.operations import Context, Removed, operation
from compatgate_proxy.admin.api.params import (
    Identifier,
    NonEmptyLine,
    Params,
    SingleLine,
    SubjectName,
    SubjectParams,
)
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.consumers import inventory
from compatgate_proxy.service.history.check_inputs import proposed_check_input
from compatgate_proxy.service.paging import Page
from compatgate_rules.consumers.imports import ConsumerImport, ImportedSource, ImportResult
from compatgate_rules.consumers.inventory import ConsumerListing
from compatgate_rules.evidence import Confidence, Consumer
from compatgate_rules.reports.consumer_matrix import ConsumerMatrix, consumer_matrix
from compatgate_rules.versions import Pin


class ConsumerInput(Params):
    """One consumer of one subject in an import."""

    subject: SubjectName
    id: NonEmptyLine
    owner: SingleLine | None = None
    reads: tuple[NonEmptyLine, ...] | None = None
    confidence: Confidence
    pin: VersionRange | None = None
    via: NonEmptyLine | None = None

    @model_validator(mode="after")
    def _check_reads_against_confidence(self) -> Self:
        if (self.reads is None) != (self.confidence is Confidence.TABLE_ONLY):
            raise ValueError("reads must be null if the confidence is table_only, and a list otherwise")
        return self

    def to_consumer(self) -> Consumer:
        pin = Pin.of(self.pin) if self.pin else None
        return Consumer(self.id, self.owner, pin, self.reads, self.via, self.confidence)


class SourceParams(Params):
    name: Identifier


class ImportParams(SourceParams):
    kind: Identifier
    subjects: tuple[SubjectName, ...] = ()
    consumers: tuple[ConsumerInput, ...]


@operation("GET", "/sources", Role.VIEWER)
async def list_sources(context: Context, params: Params) -> Page[ImportedSource]:
    """List the sources that consumers were imported from, and when."""
    return Page(await inventory.list_sources(context.services))


@operation("PUT", "/sources/{name}", Role.EDITOR)
async def import_source(context: Context, params: ImportParams) -> ImportResult:
    """Store a source's consumers in place of those that it had."""
    source = ConsumerImport(
        name=params.name,
        kind=params.kind,
        subjects=params.subjects,
        consumers=[(entry.subject, entry.to_consumer()) for entry in params.consumers],
    )
    return await inventory.import_source(context.services, source, context.holder)


@operation("DELETE", "/sources/{name}", Role.EDITOR)
async def remove_source(context: Context, params: SourceParams) -> Removed:
    """Forget a source and its consumers."""
    await inventory.remove_source(context.services, params.name, context.holder)
    return Removed(name=params.name)


@operation("GET", "/subjects/{subject}/consumers", Role.VIEWER)
async def list_consumers(context: Context, params: SubjectParams) -> Page[ConsumerListing]:
    """List the declared, imported and observed consumers. Clients cache schemas, so there may be others."""
    known = await inventory.list_consumers(context.services, params.subject)
    return Page([ConsumerListing.of(consumer) for consumer in known])


@operation("POST", "/subjects/{subject}/matrix", Role.VIEWER)
async def get_matrix(context: Context, params: ProposedSchemaParams) -> ConsumerMatrix:
    """Show what a new schema would do to each consumer. Nothing is stored."""
    check_input = await proposed_check_input(context.services, params.subject, params.proposed_schema())
    return await context.services.workers.run(consumer_matrix, check_input)
