"""The layout of the chart of writes over time, as stacked bars.

Horizontal positions are in per cent, so that the chart fits any width. Vertical ones are in pixels from the top.
"""

import math
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from compatgate_proxy.ledger.write_results import WriteResult

_TOP = 8
_BOTTOM = 152
_LEFT = 4
_BAR_SHARE = 0.7
"""The part of its slot that a bar fills."""
_BAR_MARGIN = 0.15
_LABEL_COUNT = 6
_ROUND_FACTORS = (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8, 10)


class Period(NamedTuple):
    name: str
    bar_seconds: int
    bar_count: int
    label_format: str
    """The `strftime` format of a bar's label."""

    def start(self, now: float) -> float:
        """Compute when the first bar begins, if the last one holds `now`."""
        return (now // self.bar_seconds + 1 - self.bar_count) * self.bar_seconds


class BarSegment(NamedTuple):
    result: WriteResult
    y: float
    height: float


class Bar(NamedTuple):
    x: float
    label: str
    has_axis_label: bool
    counts: Counter[WriteResult]
    segments: list[BarSegment]


class GridLine(NamedTuple):
    y: float
    value: int


class Chart(NamedTuple):
    bars: list[Bar]
    bar_width: float
    grid_lines: list[GridLine]
    totals: dict[WriteResult, int]
    """The count of each result over the whole period."""


def lay_out_chart(counts: Mapping[tuple[int, WriteResult], int], period: Period, start: float) -> Chart:
    """Lay out `counts`, whose keys are the index of a bar and a result."""
    counts_by_bar = [
        Counter({result: counts.get((index, result), 0) for result in WriteResult}) for index in range(period.bar_count)
    ]
    grid_step = _round_up(max(bar_counts.total() for bar_counts in counts_by_bar) / 2)
    pixels_per_write = (_BOTTOM - _TOP) / (2 * grid_step)
    slot_width = (100 - _LEFT) / period.bar_count
    bars = [
        Bar(
            x=round(_LEFT + slot_width * (index + _BAR_MARGIN), 2),
            label=datetime.fromtimestamp(start + index * period.bar_seconds, UTC).strftime(period.label_format),
            has_axis_label=_has_axis_label(index, period),
            counts=bar_counts,
            segments=_stack_segments(bar_counts, pixels_per_write),
        )
        for index, bar_counts in enumerate(counts_by_bar)
    ]
    return Chart(
        bars=bars,
        bar_width=round(slot_width * _BAR_SHARE, 2),
        grid_lines=[GridLine(_BOTTOM - value * pixels_per_write, value) for value in (0, grid_step, 2 * grid_step)],
        totals={result: sum(bar.counts[result] for bar in bars) for result in WriteResult},
    )


def _has_axis_label(index: int, period: Period) -> bool:
    """Space the labels evenly, counting back from the last bar but one, so that none is cut off at the edge."""
    bars_per_label = period.bar_count // _LABEL_COUNT
    last_labelled = period.bar_count - 2
    return (last_labelled - index) % bars_per_label == 0


def _stack_segments(counts: Counter[WriteResult], pixels_per_write: float) -> list[BarSegment]:
    segments = []
    top = float(_BOTTOM)
    for result in WriteResult:
        if counts[result]:
            height = counts[result] * pixels_per_write
            top -= height
            # One pixel is left as a gap, but even the smallest segment stays visible.
            segments.append(BarSegment(result, y=round(top, 1), height=round(max(height - 1, 1), 1)))
    return segments


def _round_up(value: float) -> int:
    """Round up to a number that looks right on an axis, such as 15, 20 or 300."""
    power_of_ten = 10 ** math.floor(math.log10(max(value, 1)))
    candidates = (int(factor * power_of_ten) for factor in _ROUND_FACTORS)
    return next(candidate for candidate in candidates if candidate >= value)
