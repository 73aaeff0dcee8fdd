"""Finds the place in a series at which all values were multiplied by a power of ten.

The series holds decimal logarithms, so such a change adds a whole number to each. Heavy tails then matter little.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import fsum, sqrt
from statistics import correlation, fmean
from typing import NamedTuple

_TOLERANCE = 0.15
"""How far a jump may be from a whole number. This allows factors from 7 to 14."""
_LEAST_STANDARD_ERRORS = 8.5
"""How far a jump must stand out from noise. It is high because every field is tested again and again."""
_LARGEST_DRIFT = 0.2
"""How much the values may move on one side of a jump, beyond noise."""
_NEIGHBOURS = 6
_RAMP_REACHES = (24, 48, 96, 192, 1024)


class Jump(NamedTuple):
    position: int
    """The position of the first value after it."""
    power: int
    """The values were multiplied by ten to this power."""


def find_jump(logarithms: Sequence[float], least_on_a_side: int) -> Jump | None:
    """Find a jump that has at least so many values on each side."""
    if len(logarithms) < 2 * least_on_a_side or max(logarithms) - min(logarithms) < 1 - _TOLERANCE:
        return None
    position = _best_split(logarithms)
    before, after = logarithms[:position], logarithms[position:]
    if min(len(before), len(after)) < least_on_a_side:
        return None
    size = fmean(after) - fmean(before)
    if abs(size) < 0.75:
        return None
    error = sqrt((_squares(before) + _squares(after)) / (len(logarithms) - 2) * (1 / len(before) + 1 / len(after)))
    if abs(size) < _LEAST_STANDARD_ERRORS * error or not _is_step(before, after, size):
        return None
    power = round(size)
    if _fits_ramp_better(logarithms, position) or not _is_same_shape(before, after, power):
        return None
    return Jump(position, power)


def _best_split(values: Sequence[float]) -> int:
    """Find where two means describe the series best."""
    count, mean = len(values), fmean(values)
    sums = accumulate(value - mean for value in values[:-1])
    gains = [total * total / (size * (count - size)) for size, total in enumerate(sums, 1)]
    return gains.index(max(gains)) + 1


def _squares(values: Sequence[float]) -> float:
    mean = fmean(values)
    return fsum((value - mean) ** 2 for value in values)


def _noise(values: Sequence[float]) -> float:
    """Estimate the standard deviation from neighbours, so that a trend does not count as noise."""
    return sqrt(fmean((second - first) ** 2 for first, second in pairwise(values)) / 2)


def _is_step(before: Sequence[float], after: Sequence[float], size: float) -> bool:
    """Tell a step from growth, a season or a counter that restarts: it is level on both sides, and it is sudden."""
    for side in (before, after):
        third = len(side) // 3
        means = [fmean(side[:third]), fmean(side[third:-third]), fmean(side[-third:])]
        if max(means) - min(means) > _LARGEST_DRIFT * abs(size) + 3 * _noise(side) * sqrt(2 / third):
            return False
    sudden_part = (fmean(after[:_NEIGHBOURS]) - fmean(before[-_NEIGHBOURS:])) / size
    noise = max(_noise(before), _noise(after))
    return sudden_part >= 0.85 - 2.5 * noise * sqrt(2 / _NEIGHBOURS) / abs(size)


def _fits_ramp_better(values: Sequence[float], position: int) -> bool:
    """Tell whether a gradual change around the position explains noisy values about as well as a step does."""

    def unexplained(reach: float) -> float:
        ramp = [max(-reach, min(reach, index + 0.5 - position)) for index in range(len(values))]
        return 1 - correlation(ramp, values) ** 2

    # The step's position was chosen to fit this very noise, so it has to win by a margin.
    return min(map(unexplained, _RAMP_REACHES)) < unexplained(0.5) * (1 + 3 / len(values))


def _is_same_shape(before: Sequence[float], after: Sequence[float], power: int) -> bool:
    """Tell whether the earlier values, once multiplied, are spread as the later ones are.

    They are not if one part of a mixture has grown, or if a sequence number has moved to another range.
    """
    if _is_ascending(before) and _is_ascending(after):
        # A time or a running total in a new unit goes on from where it was.
        span = max(before[-1] - before[0], after[-1] - after[0])
        return -span / len(before) <= after[0] - power - before[-1] <= span
    # A code or a setting stays the same for many records, and then takes any other value.
    repeats = sum(first == second for side in (before, after) for first, second in pairwise(side))
    tolerance = 1e-6 if repeats > 0.8 * (len(before) + len(after)) else _TOLERANCE
    expected, actual = sorted(value + power for value in before), sorted(after)
    distance = max(_share_below(expected, actual, tolerance), _share_below(actual, expected, tolerance))
    return distance <= 1.3 * sqrt(1 / len(before) + 1 / len(after))


def _is_ascending(values: Sequence[float]) -> bool:
    return sum(first < second for first, second in pairwise(values)) > 0.85 * len(values)


def _share_below(first: Sequence[float], second: Sequence[float], tolerance: float) -> float:
    """Return the Kolmogorov-Smirnov distance by which one sorted sample lies more than `tolerance` below another."""
    return max(
        rank / len(first) - bisect_right(second, value + tolerance) / len(second) for rank, value in enumerate(first, 1)
    )
