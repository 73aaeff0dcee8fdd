"""The operations that read evidence: the revisions of the policy, and the records of an audit bundle."""

from datetime import date
from typing import Annotated, Self

from pydantic import Field, model_validator

from compatgate_proxy.admin.api.operations import Context, operation
from compatgate_proxy.admin.api.params import NonEmptyLine, Params, SingleLine, SubjectName
from compatgate_proxy.ledger.policy_revisions import PolicyRevision, PolicyRevisionSummary
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service import audit
from compatgate_proxy.service.audit import AuditApprovals, AuditDecisions, AuditScope, AuditSubject
from compatgate_proxy.service.paging import Page

_CURSOR = "The `next` of the page before."
_Day = Annotated[date, Field(ge=date(1970, 1, 1))]


class RevisionParams(Params):
    id: NonEmptyLine


class AuditScopeParams(Params):
    subject: SubjectName | None = Field(None, description="Only this subject.")
    version: NonEmptyLine | None = Field(None, description="Only this semantic version of the subject.")
    since: _Day | None = Field(None, description="The first day, in UTC.")
    until: _Day | None = Field(None, description="The last day, in UTC.")

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.version and (not self.subject or self.since or self.until):
            raise ValueError("a version needs a subject, and takes no period")
        if self.since and self.until and self.since > self.until:
            raise ValueError("the period ends before it begins")
        return self

    def scope(self) -> AuditScope:
        return AuditScope(self.subject, self.version, self.since, self.until)


class AuditDecisionParams(AuditScopeParams):
    cursor: int = Field(0, ge=0, lt=2**63, description=_CURSOR)


class AuditApprovalParams(AuditScopeParams):
    cursor: SingleLine = Field("", description=_CURSOR)


class AuditSubjectParams(Params):
    subject: SubjectName | None = Field(None, description="Only this subject.")
    cursor: str = Field("", pattern=r"^[^\x00]*$", description=_CURSOR)


@operation("GET", "/policy-revisions", Role.VIEWER)
async def list_policy_revisions(context: Context, params: Params) -> Page[PolicyRevisionSummary]:
    """List every policy that has been in force, oldest first."""
    return Page(await audit.list_policy_revisions(context.services))


@operation("GET", "/policy-revisions/{id}", Role.VIEWER)
async def get_policy_revision(context: Context, params: RevisionParams) -> PolicyRevision:
    """Get one revision of the policy, with the text of its files."""
    return await audit.get_policy_revision(context.services, params.id)


@operation("GET", "/audit/decisions", Role.VIEWER)
async def list_audit_decisions(context: Context, params: AuditDecisionParams) -> AuditDecisions:
    """List the decisions of an audit bundle, oldest first."""
    return await audit.decisions_page(context.services, params.scope(), params.cursor)


@operation("GET", "/audit/approvals", Role.VIEWER)
async def list_audit_approvals(context: Context, params: AuditApprovalParams) -> AuditApprovals:
    """List the approvals of an audit bundle, each with the status that is stored."""
    return await audit.approvals_page(context.services, params.scope(), params.cursor)


@operation("GET", "/audit/subjects", Role.VIEWER)
async def list_audit_subjects(context: Context, params: AuditSubjectParams) -> Page[AuditSubject]:
    """List the versions, certifications and imported consumers of each subject."""
    return await audit.subjects_page(context.services, params.subject, params.cursor)
