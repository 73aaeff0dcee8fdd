"""Measures how long topics have been silent, from the ends of all their partitions and not from what was consumed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from compatgate_proxy import clock
from compatgate_proxy.monitor.broker import BrokerProbe, OffsetRange, Place
from compatgate_proxy.monitor.status import MonitorPlan
from compatgate_proxy.registry.direct import MAX_REFERENCES
from compatgate_proxy.registry.history import HistoryEntry
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.registry.references import ReferenceResolver
from compatgate_rules import SchemaError, formats
from compatgate_rules.policy import record_settings_for
from compatgate_rules.policy.topics import subjects_of_topic
from compatgate_rules.records.delivery import Promises, arrival_time
from compatgate_rules.text.globs import is_pattern, matches_subject


async def read_cadence(reader: RegistryReader, plan: MonitorPlan, topic: str) -> float | None:
    """Return the shortest cadence that the latest version of one of the topic's value subjects promises."""
    names = subjects_of_topic(plan.policy, topic, context=plan.context)
    subjects = {name for name in names if not is_pattern(name)}
    if patterns := set(names) - subjects:
        listed = [subject for subject in await reader.subjects() if not subject.endswith("-key")]
        subjects |= {subject for subject in listed if any(matches_subject(pattern, subject) for pattern in patterns)}
    meanings = record_settings_for(plan.policy, topic, context=plan.context).meanings
    cadences = []
    for subject in subjects:
        version = await reader.version(subject, "latest")
        if version is None or not formats.is_supported(version.type):
            continue
        texts = await ReferenceResolver(reader, subject, MAX_REFERENCES, strict=False).texts(version.references)
        try:
            root = formats.stored_root(HistoryEntry.of(version, texts).schema, meanings)
        except SchemaError:  # Its records are reported as `record-unchecked`.
            continue
        cadences.append(Promises.of(root).cadence)
    return min((cadence for cadence in cadences if cadence is not None), default=None)


class _Seen(NamedTuple):
    """What was last learnt about a partition."""

    end: int
    asked_at: float
    last_arrival: float | None


class SilenceWatch:
    """Keeps nothing that it cannot read from the brokers again, so another monitor can take over at any time."""

    def __init__(self, probe: BrokerProbe) -> None:
        self._probe = probe
        self._seen: dict[Place, _Seen] = {}
        self._watched_since: dict[str, float] = {}

    def measure(self, partition_counts: Mapping[str, int]) -> dict[str, float]:
        """Return the seconds of silence of each topic of which every partition could be read. This call blocks."""
        places = {topic: [(topic, number) for number in range(count)] for topic, count in partition_counts.items()}
        self._seen = {place: seen for place, seen in self._seen.items() if place[0] in places}
        self._watched_since = {topic: self._watched_since.get(topic, clock.now()) for topic in places}
        ends = self._probe.ends(place for own in places.values() for place in own)
        starts = self._probe.starts(ends.offsets)
        for place, end in ends.offsets.items():
            if place in self._seen and end < self._seen[place].end:  # The topic was made anew, or lost its end.
                del self._seen[place]
        ranges = {
            place: OffsetRange(max(start, self._seen[place].end if place in self._seen else 0), ends.offsets[place])
            for place, start in starts.items()
        }
        timestamps = self._probe.newest_timestamps(ranges)
        for place, timestamp in timestamps.items():
            self._note(place, ranges[place], timestamp, ends.asked_at)
        return {
            topic: max(0, ends.asked_at - self._last_arrival(topic, own))
            for topic, own in places.items()
            if all(place in timestamps for place in own)
        }

    def _note(self, place: Place, read: OffsetRange, timestamp: float | None, asked_at: float) -> None:
        earlier = self._seen.get(place)
        last_arrival = earlier.last_arrival if earlier else None
        if timestamp is not None:
            last_arrival = arrival_time(timestamp, earlier.asked_at if earlier else None, clock.now())
        elif earlier and read.start > earlier.end:  # Records arrived, and were deleted before they could be read.
            last_arrival = clock.now()
        self._seen[place] = _Seen(read.end, asked_at, last_arrival)

    def _last_arrival(self, topic: str, places: Sequence[Place]) -> float:
        """A topic without any record has been silent for at least as long as it has been watched."""
        arrivals = (self._seen[place].last_arrival for place in places)
        return max((arrival for arrival in arrivals if arrival is not None), default=self._watched_since[topic])
