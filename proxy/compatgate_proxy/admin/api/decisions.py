"""The operations that read what the gate decided."""

from datetime import UTC, date, datetime, time
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from compatgate_proxy.admin.api.operations import Context, operation
from compatgate_proxy.admin.api.params import Params, SingleLine, SubjectFilter
from compatgate_proxy.ledger.decision_lists import DecisionFilter
from compatgate_proxy.ledger.decisions import DecisionRow
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.paging import Page
from compatgate_proxy.service.reports import decision_log

_DecisionId = Annotated[int, Field(ge=1, lt=2**63)]
_SECONDS_PER_DAY = 86_400


def _period_of(text: str) -> tuple[float, float]:
    """Read a date as its whole day, and a time as a single moment. Both are in UTC unless they name an offset."""
    try:
        start = datetime.combine(date.fromisoformat(text), time(), UTC).timestamp()
        return start, start + _SECONDS_PER_DAY
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("write a date such as 2030-01-31, or a time such as 2030-01-31T09:30:00Z") from None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds, seconds


def _checked_moment(text: str) -> str:
    if text:
        _period_of(text)
    return text


_Moment = Annotated[SingleLine, AfterValidator(_checked_moment)]


class DecisionFilterParams(Params):
    subject: SubjectFilter = ""
    kind: SingleLine = ""
    decision: SingleLine = ""
    since: _Moment = Field(default="", description="Only decisions with an attempt from this date or time on, in UTC.")
    until: _Moment = Field(default="", description="Only those with one before this time, or up to this day's end.")

    @field_validator("until")
    @classmethod
    def _follows_since(cls, until: str, fields: ValidationInfo) -> str:
        since = fields.data.get("since")
        if since and until and _period_of(until)[1] <= _period_of(since)[0]:
            raise ValueError(f"the period ends before it begins on {since}")
        return until

    def as_filter(self) -> DecisionFilter:
        return DecisionFilter(
            subject=self.subject or None,
            kind=self.kind or None,
            decision=self.decision or None,
            since=_period_of(self.since)[0] if self.since else None,
            before=_period_of(self.until)[1] if self.until else None,
        )


class DecisionListParams(DecisionFilterParams):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: _DecisionId | None = Field(default=None, description="The `next` of the page before.")


class DecisionParams(Params):
    id: _DecisionId


@operation("GET", "/decisions", Role.VIEWER)
async def list_decisions(context: Context, params: DecisionListParams) -> Page[DecisionRow]:
    """List decisions, newest first."""
    return await decision_log.list_decisions(context.services, params.as_filter(), params.limit, params.cursor)


@operation("GET", "/decisions/{id}", Role.VIEWER)
async def get_decision(context: Context, params: DecisionParams) -> DecisionRow:
    """Get one decision."""
    return await decision_log.get_decision(context.services, params.id)
