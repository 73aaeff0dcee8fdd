"""The operations on deprecations: listing them, and announcing or withdrawing one without a new version."""

from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, Field

from compatgate_proxy.admin.access import require_role
from compatgate_proxy.admin.api.operations import Context, operation
from compatgate_proxy.admin.api.params import NonEmptyLine, PageParams, Reason, SubjectFilter, SubjectParams
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.consumers import deprecations
from compatgate_proxy.service.paging import Page
from compatgate_proxy.service.reports import deprecation_list
from compatgate_rules.deprecation.due import DueDeprecation
from compatgate_rules.deprecation.receipts import DeprecationReceipt, DeprecationRequest
from compatgate_rules.policy.values import parse_date


class DeprecationListParams(PageParams):
    subject: SubjectFilter = ""


class FieldParams(SubjectParams):
    path: NonEmptyLine


class DeprecateParams(FieldParams):
    remove_after: Annotated[date, BeforeValidator(parse_date)] | None = Field(
        None, description="By default, the earliest date that the policy allows."
    )
    replaced_by: NonEmptyLine | None = None
    reason: Reason | None = None
    correct: bool = Field(False, description="Replace a mistaken date, even by an earlier one. This needs an approver.")


@operation("GET", "/deprecations", Role.VIEWER)
async def list_deprecations(context: Context, params: DeprecationListParams) -> Page[DueDeprecation]:
    """List deprecated fields and aliases, with who still reads them. `limit` counts subjects."""
    if params.subject:
        return Page(await deprecation_list.deprecations_of(context.services, params.subject))
    return await deprecation_list.list_deprecations(context.services, params.limit, params.cursor)


@operation("POST", "/subjects/{subject}/deprecations", Role.EDITOR, status=201)
async def deprecate(context: Context, params: DeprecateParams) -> DeprecationReceipt:
    """Deprecate a field or an alias of the latest version. The receipt is a decision's id."""
    if params.correct:
        require_role(context.holder, Role.APPROVER)
    request = DeprecationRequest(
        path=params.path, remove_after=params.remove_after, replaced_by=params.replaced_by, is_correction=params.correct
    )
    return await deprecations.deprecate(context.services, params.subject, request, context.holder, params.reason)


@operation("DELETE", "/subjects/{subject}/deprecations/{path}", Role.EDITOR)
async def withdraw_deprecation(context: Context, params: FieldParams) -> DeprecationReceipt:
    """Withdraw a receipt. The field must still stay until the date that was announced."""
    return await deprecations.withdraw(context.services, params.subject, params.path, context.holder)
