"""Plans a receipt: a deprecation that is announced without registering a new version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from compatgate_rules.check_input import CheckInput, SchemaCache
from compatgate_rules.deprecation.end_dates import end_date_violations
from compatgate_rules.deprecation.windows import earliest_end, presence_of, windows
from compatgate_rules.evidence import Deprecation, Presence
from compatgate_rules.levels import Action
from compatgate_rules.model.paths import all_fields
from compatgate_rules.model.types import Type
from compatgate_rules.policy.violations import findings_for
from compatgate_rules.text.wording import show, suggestion
from compatgate_rules.verdict import Finding


@dataclass(frozen=True, slots=True, kw_only=True)
class DeprecationRequest:
    """A request to deprecate a field or an alias of the latest version."""

    path: str
    remove_after: date | None = None
    """The last day on which the field must exist. The default is the earliest day that is allowed."""
    replaced_by: str | None = None
    is_correction: bool = False
    """Whether to set aside the dates that were announced before. The policy's notice period still applies."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReceiptPlan:
    """What a receipt would store, and what the policy says about it."""

    deprecations: Mapping[int, Deprecation] = field(default_factory=dict)
    """The deprecation to store on each live version that has the path, by its registry number."""
    ends: date | None = None
    """The last day of the window that would result."""
    findings: Sequence[Finding] = ()
    fault: str | None = None
    """A sentence that says why the request is invalid, if it is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DeprecationReceipt:
    """The record of a deprecation or of its withdrawal. `receipt` is the id of its decision."""

    receipt: int
    subject: str
    path: str
    message: str
    findings: tuple[Finding, ...] = ()


def plan_receipt(schema_cache: SchemaCache, check_input: CheckInput, request: DeprecationRequest) -> ReceiptPlan:
    """Plan a receipt for a subject that has a live version. The evidence must give today's date."""
    settings, latest, path = check_input.settings, check_input.history[-1], request.path
    if fault := _request_fault(request, schema_cache.root_of(latest.schema, settings.meanings)):
        return ReceiptPlan(fault=fault)
    earlier = [deprecation for deprecation in latest.deprecations if deprecation.path == path]
    if request.is_correction:
        earlier = [deprecation._replace(remove_after=None) for deprecation in earlier]
    announced = _with_defaults(request, earlier, check_input)
    assert announced.remove_after

    deprecations = {}
    for version in check_input.history:
        root = schema_cache.root_of(version.schema, settings.meanings)
        if root and (presence := presence_of(root, path)):
            deprecations[version.number] = announced._replace(presence=presence)

    # The new receipt replaces an earlier receipt, but not what the schema itself says.
    in_schema = [deprecation for deprecation in earlier if deprecation.receipt is None]
    window = windows([*in_schema, deprecations[latest.number]], settings.notice_days)[path]
    violations = end_date_violations(path, announced.remove_after, earlier, check_input)
    findings = findings_for(violations, settings.without_alerts())  # Alert mode is only about new versions.
    return ReceiptPlan(
        deprecations=deprecations,
        ends=window.ends,
        findings=[finding for finding in findings.values() if Action.of(finding.action) > Action.ALLOW],
    )


def _request_fault(request: DeprecationRequest, latest_root: Type | None) -> str | None:
    if latest_root is None:
        return "The latest version cannot be read, so its fields are unknown."
    for name in (request.path, request.replaced_by):
        if name and presence_of(latest_root, name) is None:
            ending = suggestion(name, (path for path, _ in all_fields(latest_root))) or "."
            return f"The latest version has no field or alias {show(name, 200)}{ending}"
    return None


def _with_defaults(request: DeprecationRequest, earlier: Sequence[Deprecation], check_input: CheckInput) -> Deprecation:
    """Complete a request from the path's current window and the policy's notice period."""
    today, notice_days = check_input.evidence.today, check_input.settings.notice_days
    assert today
    since, current_end, replaced_by = today, today, request.replaced_by
    if window := windows(earlier, notice_days).get(request.path):
        if window.since and window.presence is not Presence.WITHDRAWN:
            since = window.since
        current_end = window.ends or today
        replaced_by = replaced_by or window.replaced_by
    remove_after = request.remove_after or max(today, current_end, earliest_end(since, notice_days))
    return Deprecation(request.path, since, remove_after, replaced_by)
