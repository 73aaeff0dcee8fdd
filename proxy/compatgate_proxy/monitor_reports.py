"""What a monitor and `records check` tell the gate about records. No field holds a record's value, key or header.

The sender and the gate use the same models. A text or a list that is too long is cut and not refused, because a
refused report would hide the faults that made it long.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from compatgate_rules import catalog
from compatgate_rules.subjects import qualify, split
from compatgate_rules.text.wording import counted, printable

_Item = TypeVar("_Item")
_LONGEST_TEXT = 300
MAX_TOPICS_IN_REPORT = 20
MAX_LISTED = 50
MAX_PLACES = 10
STALE_SECONDS = 120
"""A monitor reports every 30 s. After this long without a report, its partitions count as unwatched."""
_MAX_PARTITIONS = 100_000
_LONGEST_KEY_BYTES = 1000
"""A summary's subject is a key in the ledger, and PostgreSQL limits the size of a key."""


def _one_short_line(text: str) -> str:
    line = printable(text[: _LONGEST_TEXT + 1])
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 1]}…"


def _first(count: int) -> AfterValidator:
    def cut(items: Sequence[_Item]) -> Sequence[_Item]:
        return items[:count]

    return AfterValidator(cut)


_Text = Annotated[str, AfterValidator(_one_short_line)]
_Count = Annotated[int, Field(ge=0, lt=2**63, strict=True)]
_Seconds = Annotated[float, Field(ge=0, le=1e12, allow_inf_nan=False)]
_Word = Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]{1,64}$")]
_Topic = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
_Subject = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00-\x1f]+$"), AfterValidator(qualify)]


class _ReportPart(BaseModel):
    """Unknown keys are dropped, so that a monitor may be upgraded before its gate."""

    model_config = ConfigDict(extra="ignore", frozen=True)


class FaultCount(_ReportPart):
    """How many records have broken one rule in one field."""

    rule: _Word
    path: _Text = ""
    part: Literal["value", "key"] = "value"
    count: _Count


class VersionCount(_ReportPart):
    """How many records were written with one version."""

    subject: _Text
    version: _Count
    count: _Count


class TopicWarning(_ReportPart):
    """Something that holds for the topic now: a broken promise, a rise in invalid records or a magnitude shift."""

    rule: _Word
    path: _Text = ""
    message: _Text


class StoppedPartition(_ReportPart):
    """A partition on which the monitor does not advance."""

    partition: _Count
    offset: _Count | None = None
    reason: _Word
    message: _Text


class TopicSummary(_ReportPart):
    """What one monitor has seen on its partitions of a topic. The counts run from when it took the topic."""

    topic: _Topic
    subject: _Subject = Field(description="`<topic>-value`, with the context. It need not be registered.")
    partitions: list[_Count] = Field(min_length=1, max_length=_MAX_PARTITIONS, description="Those of this monitor.")
    partition_count: int = Field(ge=1, le=_MAX_PARTITIONS, description="How many partitions the topic has.")
    records: _Count
    invalid: _Count
    lag: _Count | None = Field(None, description="How many records wait to be checked, if that is known.")
    paused: Literal["kafka", "registry"] | None = Field(None, description="What the monitor cannot reach.")
    cadence_seconds: _Seconds | None = None
    silence_seconds: _Seconds | None = Field(None, description="How long the whole topic has had no record.")
    faults: list[FaultCount] = []
    versions: list[VersionCount] = []
    warnings: list[TopicWarning] = []
    stopped: Annotated[list[StoppedPartition], _first(MAX_LISTED)] = []

    @field_validator("faults", "versions")
    @classmethod
    def _most_frequent(cls, counts: list[FaultCount | VersionCount]) -> list[FaultCount | VersionCount]:
        return sorted(counts, key=lambda counted: -counted.count)[:MAX_LISTED]

    @field_validator("warnings")
    @classmethod
    def _shifts_last(cls, warnings: list[TopicWarning]) -> list[TopicWarning]:
        """Every numeric field may shift at once, and that must not push a broken promise off the list."""
        return sorted(warnings, key=lambda warning: warning.rule == catalog.MAGNITUDE_SHIFTED.id)[:MAX_LISTED]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if split(self.subject)[1] != f"{self.topic}-value":
            raise ValueError("`subject` must be the topic's name and `-value`, after its context if it has one")
        if len(self.subject.encode()) > _LONGEST_KEY_BYTES:
            raise ValueError("the context in `subject` is too long")
        if self.invalid > self.records:
            raise ValueError("`invalid` is more than `records`")
        if len(set(self.partitions)) < len(self.partitions):
            raise ValueError("`partitions` names a partition twice")
        if max(self.partitions) >= self.partition_count:
            raise ValueError("`partitions` names a partition beyond `partition_count`")
        return self


class MonitorReport(_ReportPart):
    """One monitor's summaries. Each replaces that monitor's earlier summary of the topic."""

    monitor: _Word = Field(description="A random id that the process keeps until it ends.")
    sequence: _Count = Field(description="Rises with each report, so that a repeated or overtaken one is ignored.")
    topics: list[TopicSummary] = Field(max_length=MAX_TOPICS_IN_REPORT)

    @model_validator(mode="after")
    def _has_each_topic_once(self) -> Self:
        if len({summary.subject for summary in self.topics}) < len(self.topics):
            raise ValueError("`topics` names a topic twice")
        return self


class FailingPlace(_ReportPart):
    """Where a record is that a reader with the proposed schema would fail on."""

    partition: _Count
    offset: _Count
    path: _Text = ""
    message: _Text


class ReplayResult(_ReportPart):
    """What came of reading a topic's records with a proposed schema."""

    topic: _Topic
    range: _Text = Field(description="Which records were read, in words, such as `the whole topic`.")
    records: _Count = Field(description="How many were read.")
    replayed: _Count = Field(description="How many were tried. Tombstones and records with faults are not.")
    failed: _Count = Field(description="How many of those would fail.")
    places: Annotated[list[FailingPlace], _first(MAX_PLACES)] = []

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.failed <= self.replayed <= self.records:
            raise ValueError("`failed` may be at most `replayed`, and that at most `records`")
        if self.places and not self.failed:
            raise ValueError("there are `places`, but `failed` is 0")
        return self

    @property
    def outcome(self) -> str:
        if not self.replayed:
            return "No record was replayed, so nothing is known"
        return f"{self.failed:,} of {self.replayed:,} {counted(self.replayed, 'record', 'records')} would fail"

    @property
    def extent(self) -> str:
        left_out = self.records - self.replayed
        return f"{self.topic}, {self.range}" + (f"; {left_out:,} more read but not replayed" if left_out else "")


class ReplayReport(_ReportPart):
    """A replay, for the open approvals of exactly this schema."""

    subject: _Subject
    fingerprint: Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")]
    result: ReplayResult
