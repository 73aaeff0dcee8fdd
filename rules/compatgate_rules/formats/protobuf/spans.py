"""Spans of field or enum numbers, as `reserved` and `extensions` state them. One may hold millions of numbers."""

from collections.abc import Iterable, Iterator


def merged_spans(spans: Iterable[range]) -> list[range]:
    """Sort the spans, and join those that touch. A fingerprint depends on the result."""
    merged: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged


def without_spans(spans: Iterable[range], others: Iterable[range]) -> Iterator[range]:
    """Yield the parts of `spans` that none of `others` covers."""
    waiting = sorted(others, key=lambda span: span.start, reverse=True)
    for span in sorted(spans, key=lambda span: span.start):
        start = span.start
        while waiting and waiting[-1].start < span.stop:
            if waiting[-1].start > start:
                yield range(start, waiting[-1].start)
            start = max(start, waiting[-1].stop)
            if waiting[-1].stop > span.stop:
                break
            waiting.pop()
        if start < span.stop:
            yield range(start, span.stop)


def span_text(span: range, largest: int | None = None) -> str:
    """Write `5` or `5 to 9`, and `5 to max` if the span ends at `largest`."""
    last = span.stop - 1
    return str(last) if last == span.start else f"{span.start} to {'max' if last == largest else last}"
