"""The rule `magnitude-shifted`: watches a sample of a topic's numbers for a change of unit."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from math import isfinite, log10
from statistics import fmean
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.records.checker import CheckedBatch, CheckedGroup
from compatgate_rules.records.jumps import Jump, find_jump
from compatgate_rules.records.writer_schemas import SubjectVersion

_WINDOW = 256
"""How many sampled values are kept for each field and partition."""
_MAX_WINDOWS = 4096
_MAX_MERGED = 1024
_TEST_EVERY = 64
_LEAST_ON_A_SIDE = 15
_LEAST_ON_A_SIDE_IF_MORE = 32
"""This holds where more values are to come, or are in other partitions. Short runs occur by chance in a mixture."""
_DENSE_RECORDS = 512
"""So many records of each version are all sampled. After that, the gaps grow with the number of records."""
_RECORDS_PER_GAP = 256
_LARGEST_MEAN_GAP = 512
_LEAST_SAMPLES_PER_BATCH = 4
"""This keeps the sample of a slow topic dense, however long it has been watched."""
_IDENTIFIER = re.compile(r"(?:^|[._-])(?i:ids?)$|[a-z0-9]I[dD]s?$")


class RecordPlace(NamedTuple):
    partition: int
    offset: int
    timestamp: int
    """In milliseconds. It orders the records of different partitions."""


class MagnitudeShift(NamedTuple):
    path: str
    power: int
    """The typical value was multiplied by about ten to this power."""
    place: RecordPlace
    """The first sampled record after the jump."""
    version: SubjectVersion

    @property
    def fault(self) -> RecordFault:
        direction = "larger" if self.power > 0 else "smaller"
        message = (
            f"The typical value became about {10 ** abs(self.power):,} times {direction}"
            f" near offset {self.place.offset} of partition {self.place.partition}, in version {self.version.number}."
        )
        return RecordFault(catalog.MAGNITUDE_SHIFTED, self.path, message)


class _Origin(NamedTuple):
    place: RecordPlace
    version: SubjectVersion


class _Window:
    """The latest sampled values of one field in one partition."""

    def __init__(self) -> None:
        self.logarithms = array("d")
        self.origins: list[_Origin] = []
        self.untested = 0


class MagnitudeWatch:
    """Watches one topic, in bounded memory. It reports each field at most once.

    Call `observe` for every batch, and `new_shifts` at the end or every few seconds. `RecordChecker.finding` gives
    the policy's action for a shift's `fault`.
    """

    def __init__(self) -> None:
        self.is_partial = False
        """Whether there were too many fields and partitions to watch all."""
        self._fields: dict[tuple[str, str], dict[int, _Window]] = {}
        """The windows by subject and path, and then by partition."""
        self._window_count = 0
        self._changed: set[tuple[str, str]] = set()
        self._shifted_paths: set[str] = set()
        self._unreported: list[MagnitudeShift] = []
        self._records_seen: dict[SubjectVersion, int] = {}
        self._random_state = 1

    def observe(self, checked: CheckedBatch, place_of: Callable[[int], RecordPlace]) -> None:
        """Sample a batch. `place_of` takes a position in it, and is called only for the sampled records."""
        sampled = [
            (group.positions[index], group.payloads[index], group.version, group.writer.decoder)
            for group in checked.groups
            if group.version
            for index in self._sample(group, group.version)
            if group.positions[index] not in checked.faulty
        ]
        for position, payload, version, decoder in sorted(sampled, key=lambda sample: sample[0]):
            origin = _Origin(place_of(position), version)
            # The items of one array are often alike, so a record gives each path only one value.
            for path, number in {path: number for path, number in decoder.numbers(payload) if number}.items():
                if path not in self._shifted_paths and isfinite(number):
                    self._add(path, log10(abs(number)), origin)

    def new_shifts(self) -> list[MagnitudeShift]:
        """Test all that has been sampled, and return the shifts that no earlier call has returned."""
        for field in sorted(self._changed):
            windows = list(self._fields[field].values())
            for window in windows:
                if window.untested:
                    self._test(field[1], window, _LEAST_ON_A_SIDE if len(windows) == 1 else _LEAST_ON_A_SIDE_IF_MORE)
            self._test_together(field[1], windows)
        self._changed.clear()
        shifts, self._unreported = self._unreported, []
        return shifts

    def _sample(self, group: CheckedGroup, version: SubjectVersion) -> Iterator[int]:
        """Choose indexes at uneven gaps, because even ones could fall in step with a pattern in the records."""
        seen, count = self._records_seen.get(version, 0), len(group.positions)
        self._records_seen[version] = seen + count
        largest_mean_gap = max(1, min(_LARGEST_MEAN_GAP, count // _LEAST_SAMPLES_PER_BATCH))
        index = -1
        while True:
            mean_gap = min(largest_mean_gap, 2 + max(-1, (seen + index + 1 - _DENSE_RECORDS) // _RECORDS_PER_GAP))
            self._random_state = (self._random_state * 6364136223846793005 + 1442695040888963407) % 2**64
            index += 1 + (self._random_state >> 33) % (2 * mean_gap - 1)
            if index >= count:
                return
            yield index

    def _add(self, path: str, logarithm: float, origin: _Origin) -> None:
        field, partition = (origin.version.subject, path), origin.place.partition
        window = self._fields.get(field, {}).get(partition)
        if window is None:
            if _IDENTIFIER.search(path):
                return
            if self._window_count >= _MAX_WINDOWS:
                self.is_partial = True
                return
            self._window_count += 1
            window = self._fields.setdefault(field, {})[partition] = _Window()
        window.logarithms.append(logarithm)
        window.origins.append(origin)
        window.untested += 1
        self._changed.add(field)
        if window.untested >= _TEST_EVERY:
            self._test(path, window, _LEAST_ON_A_SIDE_IF_MORE)
            window.untested = 1  # The last test, in `new_shifts`, may be content with fewer values.

    def _test(self, path: str, window: _Window, least_on_a_side: int) -> None:
        window.untested = 0
        if path not in self._shifted_paths and (jump := find_jump(window.logarithms, least_on_a_side)):
            self._report(path, jump, window.origins)
        self._test_by_version(path, list(zip(window.origins, window.logarithms, strict=True)), least_on_a_side)
        del window.logarithms[:-_WINDOW], window.origins[:-_WINDOW]

    def _test_by_version(self, path: str, samples: Sequence[tuple[_Origin, float]], least_on_a_side: int) -> None:
        """Find a jump between two versions whose records are mixed, as they are while producers are being upgraded."""
        if path in self._shifted_paths or len({origin.version for origin, _ in samples}) < 2:
            return
        origins, logarithms = zip(*sorted(samples, key=lambda sample: sample[0].version), strict=True)
        if jump := find_jump(logarithms, least_on_a_side):
            self._report(path, jump, origins)

    def _test_together(self, path: str, windows: Sequence[_Window]) -> None:
        """Test the partitions' values in the order of time, since each partition alone may have too few."""
        if path in self._shifted_paths or len(windows) < 2:
            return
        samples = [sample for window in windows for sample in zip(window.origins, window.logarithms, strict=True)]
        samples.sort(key=lambda sample: (sample[0].place.timestamp, sample[0].place.offset))
        del samples[:-_MAX_MERGED]
        origins, logarithms = zip(*samples, strict=True)
        jump = find_jump(logarithms, _LEAST_ON_A_SIDE)
        if jump and _is_within_partitions(jump, samples):
            self._report(path, jump, origins)
        self._test_by_version(path, samples, _LEAST_ON_A_SIDE)

    def _report(self, path: str, jump: Jump, origins: Sequence[_Origin]) -> None:
        self._shifted_paths.add(path)
        self._unreported.append(MagnitudeShift(path, jump.power, *_first_of_new_version(origins, jump.position)))


def _first_of_new_version(origins: Sequence[_Origin], position: int) -> _Origin:
    """Noise blurs a jump's place by a few values. If a version begins that near, the jump is taken to be there."""
    for near in sorted(range(position - 8, position + 9), key=lambda near: abs(near - position)):
        if origins[near].version != origins[near - 1].version:
            is_only_change = len({origin.version for origin in origins[position - 9 : near]}) == 1
            return origins[near if is_only_change else position]
    return origins[position]


def _is_within_partitions(jump: Jump, samples: Sequence[tuple[_Origin, float]]) -> bool:
    """Tell whether the partitions themselves show the jump. Their keys may give each a typical value of its own."""
    sides: dict[int, tuple[list[float], list[float]]] = {}
    for position, (origin, logarithm) in enumerate(samples):
        sides.setdefault(origin.place.partition, ([], []))[position >= jump.position].append(logarithm)
    both = [(before, after) for before, after in sides.values() if before and after]
    weights = [min(len(before), len(after)) for before, after in both]
    sizes = [fmean(after) - fmean(before) for before, after in both]
    return sum(weights) >= 5 and fmean(sizes, weights) / jump.power > 0.7
