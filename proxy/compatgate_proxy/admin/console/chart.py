"""Decisions over time, laid out as stacked bars: across in per cent, down in pixels."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, get_args

from compatgate_rules.verdict import Decision

WORDS: tuple[str, ...] = get_args(Decision)
_TOP, _BOTTOM, _LEFT = 8, 152, 4
_LABELS = 6


class Period(NamedTuple):
    name: str
    step: int
    """Seconds in one bar."""
    bars: int
    label: str

    def start(self, now: float) -> float:
        return (now // self.step + 1 - self.bars) * self.step


@dataclass(frozen=True, slots=True)
class Block:
    word: str
    count: int
    y: float
    height: float


class Column(NamedTuple):
    x: float
    label: str
    is_labelled: bool
    counts: Counter[str]
    blocks: list[Block]


class Chart(NamedTuple):
    columns: list[Column]
    width: float
    lines: list[tuple[float, int]]
    totals: dict[str, int]


def laid_out(counts: Mapping[tuple[int, str], int], period: Period, start: float) -> Chart:
    """`counts` is by bar and decision."""
    bars = [Counter({word: counts.get((index, word), 0) for word in WORDS}) for index in range(period.bars)]
    half = _round_up(max(each.total() for each in bars) / 2)
    scale, slot = (_BOTTOM - _TOP) / (2 * half), (100 - _LEFT) / period.bars
    columns = []
    for index, bar in enumerate(bars):
        blocks, y = [], float(_BOTTOM)
        for word in (each for each in WORDS if bar[each]):
            y -= bar[word] * scale
            blocks.append(Block(word, bar[word], round(y, 1), round(max(bar[word] * scale - 1, 1), 1)))
        label = datetime.fromtimestamp(start + index * period.step, UTC).strftime(period.label)
        is_labelled = (period.bars - index) % (period.bars // _LABELS) == 2
        columns.append(Column(round(_LEFT + slot * (index + 0.15), 2), label, is_labelled, bar, blocks))
    lines = [(_BOTTOM - count * scale, count) for count in (0, half, 2 * half)]
    return Chart(columns, round(slot * 0.7, 2), lines, {word: sum(bar[word] for bar in bars) for word in WORDS})


def _round_up(value: float) -> int:
    power = 10 ** math.floor(math.log10(max(value, 1)))
    return next(rounded for each in (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8, 10) if (rounded := int(each * power)) >= value)
