"""What the consumer's thread and the event loop tell each other. Nothing here changes once it is made."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from compatgate_proxy.monitor.partitions import PartitionStop
from compatgate_rules import Policy
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.records.writer_schemas import SubjectVersion


class MonitorPlan(NamedTuple):
    """Which topics to read, by one revision of the policy."""

    policy: Policy
    context: str
    """The registry context of the topics' subjects."""
    topics: Sequence[str]
    partition_counts: Mapping[str, int]
    """Those of all the topics that exist."""


class EndOffsets(NamedTuple):
    """Where partitions end for a consumer that reads only committed records."""

    offsets: Mapping[tuple[str, int], int]
    asked_at: float
    """In seconds since the epoch."""
    answered_at: float
    """By `time.monotonic()`."""


class FaultKind(NamedTuple):
    rule: str
    path: str
    part: Literal["value", "key"]


class TopicStatus(NamedTuple):
    """One monitor's view of a topic. All but the cadence and the silence is about its own partitions only."""

    topic: str
    subject: str
    owner: str | None
    partitions: Sequence[int]
    partition_count: int
    records: int
    invalid: int
    faults: Mapping[FaultKind, int]
    versions: Mapping[SubjectVersion, int]
    lag: int | None
    """None until the monitor has heard from each of its partitions."""
    stops: Sequence[PartitionStop]
    warnings: Sequence[RecordFault]
    warns_of_silence: bool
    """False if the policy allows `cadence-missed`."""
    cadence: float | None = None
    silence: float | None = None
