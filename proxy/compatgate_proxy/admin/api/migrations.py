"""The operations of a migration: test kits, certifications, the consumers' status, and retirement."""

from pydantic import Field

from compatgate_proxy.admin.api.migration_params import ProposedSchemaParams, VersionRange
from compatgate_proxy.admin.api.operations import Context, operation
from compatgate_proxy.admin.api.params import NonEmptyLine, Params, SubjectParams
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.consumers import certifications
from compatgate_proxy.service.history.check_inputs import proposed_check_input, stored_check_input
from compatgate_rules.migration.kit import Kit
from compatgate_rules.migration.kit_builder import build_kit
from compatgate_rules.migration.results import CaseOutcome, CaseResult, CertificationReport
from compatgate_rules.migration.retirement import RetirementPlan, plan_retirement
from compatgate_rules.migration.status import MigrationStatus, migration_status


class CaseResultInput(Params):
    """One test case of a JUnit file."""

    name: str
    module: str = Field("", description="JUnit's `classname`.")
    outcome: CaseOutcome


class CertifyParams(ProposedSchemaParams):
    results: tuple[CaseResultInput, ...]
    consumer: NonEmptyLine | None = Field(None, description="By default, each consumer that has a result.")


class RetirementParams(SubjectParams):
    versions: VersionRange | None = Field(
        None, description="A range of versions. By default, all before the latest major version."
    )


@operation("POST", "/subjects/{subject}/kit", Role.VIEWER)
async def get_kit(context: Context, params: ProposedSchemaParams) -> Kit:
    """Make sample records of a new schema, and list what each affected consumer must check. Nothing is stored."""
    check_input = await proposed_check_input(context.services, params.subject, params.proposed_schema())
    return await context.services.workers.run(build_kit, check_input)


@operation("POST", "/subjects/{subject}/certifications", Role.EDITOR, status=201)
async def certify(context: Context, params: CertifyParams) -> CertificationReport:
    """Store the results of a kit's tests for a schema, whether they passed or not."""
    check_input = await proposed_check_input(context.services, params.subject, params.proposed_schema())
    results = [CaseResult(result.name, result.module, result.outcome) for result in params.results]
    return await certifications.certify(context.services, check_input, results, params.consumer, context.holder)


@operation("GET", "/subjects/{subject}/migration", Role.VIEWER)
async def get_migration(context: Context, params: SubjectParams) -> MigrationStatus:
    """Show how far each consumer has migrated to the latest version."""
    check_input = await stored_check_input(context.services, params.subject)
    return await context.services.workers.run(migration_status, check_input)


@operation("POST", "/subjects/{subject}/migration", Role.VIEWER)
async def preview_migration(context: Context, params: ProposedSchemaParams) -> MigrationStatus:
    """Show how ready each consumer is for a new schema. Nothing is stored."""
    check_input = await proposed_check_input(context.services, params.subject, params.proposed_schema())
    return await context.services.workers.run(migration_status, check_input)


@operation("GET", "/subjects/{subject}/retirement", Role.VIEWER)
async def get_retirement(context: Context, params: RetirementParams) -> RetirementPlan:
    """Tell whether old versions and their views can be dropped. This drops nothing."""
    check_input = await stored_check_input(context.services, params.subject)
    return await context.services.workers.run(plan_retirement, check_input, params.versions)
