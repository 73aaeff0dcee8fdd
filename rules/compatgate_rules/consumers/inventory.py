"""Merges the declared, imported and observed consumers of a subject into one list."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

from compatgate_rules import catalog
from compatgate_rules.check_input import CheckInput
from compatgate_rules.evidence import Confidence, Consumer, Origin
from compatgate_rules.policy.settings import TEAM_POLICY_SOURCE
from compatgate_rules.policy.violations import Violation
from compatgate_rules.text.wording import listing, show
from compatgate_rules.versions import Pin

UNOBSERVED_READERS_NOTE = "Clients cache schemas, so a reader that was not observed may still exist."
_FOUND_IN_CODE = (Confidence.PARSED, Confidence.INFERRED)


@dataclass(frozen=True, slots=True, kw_only=True)
class ConsumerListing:
    """A consumer as the admin API lists it."""

    id: str
    owner: str | None
    pin: str | None
    reads: tuple[str, ...] | None
    via: str | None
    confidence: Confidence
    origin: Origin
    source: str
    seen: str | None

    @classmethod
    def of(cls, consumer: Consumer) -> Self:
        return cls(
            id=consumer.id,
            owner=consumer.owner,
            pin=consumer.pin.text if consumer.pin else None,
            reads=consumer.reads,
            via=consumer.via,
            confidence=consumer.confidence,
            origin=consumer.origin,
            source=consumer.source,
            seen=consumer.seen,
        )


def consumers_of(check_input: CheckInput) -> list[Consumer]:
    """List the subject's consumers from the policy and from the ledger, one for each id."""
    return merge_consumers([*check_input.settings.consumers, *check_input.evidence.consumers])


def merge_consumers(entries: Iterable[Consumer]) -> list[Consumer]:
    """Merge the entries that share an id. The result is sorted by id, with the observed consumers last."""
    entries_by_id = group_by_id(sorted(_without_team_overrides(entries), key=_authority))
    merged = map(_merge, entries_by_id.values())
    return sorted(merged, key=lambda consumer: (consumer.origin is Origin.OBSERVED, consumer.id))


def group_by_id(entries: Iterable[Consumer]) -> dict[str, list[Consumer]]:
    entries_by_id: dict[str, list[Consumer]] = {}
    for entry in entries:
        entries_by_id.setdefault(entry.id, []).append(entry)
    return entries_by_id


def distinct_pins_and_views(entries: Sequence[Consumer]) -> list[Consumer]:
    """List one entry for each pin and view that a consumer uses. A declared pin overrides imported ones.

    Merging would intersect the pins. That gives the versions which all of a consumer's code can read, and hides
    the versions which some of it still needs.
    """
    entries = _without_team_overrides(entries)
    pinned_in_policy = {entry.id for entry in entries if entry.pin and entry.origin is Origin.DECLARED}
    distinct: dict[tuple[str, Pin | None, str | None], Consumer] = {}
    for entry in entries:
        is_overridden = entry.origin is not Origin.DECLARED and entry.id in pinned_in_policy
        pin = None if is_overridden else entry.pin
        if pin or entry.via:
            distinct[entry.id, pin, entry.via] = entry._replace(pin=pin)
    return sorted(distinct.values(), key=lambda entry: entry.id)


def source_gaps(check_input: CheckInput) -> Iterator[Violation]:
    """Report the sources of consumers that the policy requires, and that are missing or too old."""
    imported_on = {source.name: source.imported for source in check_input.evidence.sources}
    today = check_input.evidence.today
    for name, max_age_days in check_input.settings.require.sources.items():
        if name not in imported_on:
            message = f"The policy requires the source {show(name)}, and no import of it covers this subject."
            yield Violation(catalog.SOURCE_MISSING, message)
        elif max_age_days is not None and (today is None or (today - imported_on[name]).days > max_age_days):
            message = (
                f"The source {show(name)} was imported on {imported_on[name]}, "
                f"and the policy lets it be at most {max_age_days} days old."
            )
            yield Violation(catalog.SOURCE_STALE, message)


def _without_team_overrides(entries: Iterable[Consumer]) -> list[Consumer]:
    """Count a team's entry for an imported consumer as one more import of its reads, which overrides nothing."""
    entries = list(entries)
    imported_ids = {entry.id for entry in entries if entry.origin is Origin.IMPORTED}
    return [
        entry._replace(
            origin=Origin.IMPORTED,
            owner=None,
            pin=None,  # A pin can also excuse a change.
            confidence=Confidence.TABLE_ONLY if entry.reads is None else Confidence.PARSED,
        )
        if entry.origin is Origin.DECLARED and entry.source == TEAM_POLICY_SOURCE and entry.id in imported_ids
        else entry
        for entry in entries
    ]


def _authority(entry: Consumer) -> tuple[int, str, str]:
    """Rank declared entries before imported ones, and those before observed ones."""
    return list(Origin).index(entry.origin), entry.source, entry.via or ""


def _merge(entries: Sequence[Consumer]) -> Consumer:
    """Merge one consumer's entries, of which the first is the most authoritative."""
    known_reads = [entry.reads for entry in entries if entry.reads is not None]
    paths = {path for reads in known_reads for path in reads}
    why_no_view = _why_no_view(entries)
    return entries[0]._replace(
        owner=next((entry.owner for entry in entries if entry.owner), None),
        disputed_owners=_disputed_owners(entries),
        pin=_merged_pin(entries),
        reads=tuple(sorted(paths)) if known_reads else None,
        via=None if why_no_view else entries[0].via,
        why_no_view=why_no_view,
        confidence=_merged_confidence(entries) if known_reads else Confidence.TABLE_ONLY,
        source=", ".join(dict.fromkeys(entry.source for entry in entries)),
        seen=max((entry.seen for entry in entries if entry.seen), default=None),
    )


def _disputed_owners(entries: Sequence[Consumer]) -> tuple[str, ...]:
    origin = next((entry.origin for entry in entries if entry.owner), None)
    owners = {entry.owner for entry in entries if entry.owner and entry.origin is origin}
    return tuple(sorted(owners)) if len(owners) > 1 else ()


def describe_dispute(consumer: Consumer) -> str:
    """Say why no team acts for a consumer that has `disputed_owners`."""
    return f"its imports disagree about its owner ({listing(consumer.disputed_owners, ', ')})"


def _merged_pin(entries: Sequence[Consumer]) -> Pin | None:
    """Intersect the pins of the most authoritative origin that has any."""
    origin = next((entry.origin for entry in entries if entry.pin), None)
    pins = dict.fromkeys(entry.pin for entry in entries if entry.pin and entry.origin is origin)
    return reduce(Pin.within, pins) if pins else None


def _why_no_view(entries: Sequence[Consumer]) -> str | None:
    """Say why a view that an entry names does not count. Code that also reads the table is not covered by a view."""
    first = entries[0]
    binding = [entry for entry in entries if entry.origin is first.origin or entry.confidence in _FOUND_IN_CODE]
    named = next((entry for entry in (*binding, *entries) if entry.via), None)
    other = next((entry for entry in binding if named and entry.via != named.via), None)
    if named is None or other is None:
        return None
    preamble = f"The view {show(named.via)} does not count, because"
    if other.origin is Origin.DECLARED:
        return f"{preamble} the policy lists this consumer without it. Give it that `via` there."
    instead = f"the view {show(other.via)}" if other.via else "the table itself"
    return (
        f"{preamble} the source {show(other.source)} shows that this consumer reads {instead}. "
        f"Move it to {show(named.via)}, and import that source again with --view."
    )


def _merged_confidence(entries: Sequence[Consumer]) -> Confidence:
    # If one import cannot tell which fields a consumer reads, only explicit reads make up for it. Parsed reads from
    # another import do not, because they may belong to a different script that has the same name.
    if any(entry.confidence is Confidence.EXPLICIT for entry in entries):
        return Confidence.EXPLICIT
    if all(entry.confidence is Confidence.PARSED for entry in entries if entry.origin is Origin.IMPORTED):
        return Confidence.PARSED
    return Confidence.INFERRED
