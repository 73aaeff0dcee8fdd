"""Decides whether a view can keep serving a consumer once a new version is registered."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from compatgate_rules.check_input import CheckInput, StoredVersion
from compatgate_rules.consumers.reads import ReadResolver, ResolvedReads
from compatgate_rules.deferred import deferred
from compatgate_rules.evidence import Consumer, Origin
from compatgate_rules.model.types import Type
from compatgate_rules.text.globs import path_prefixes
from compatgate_rules.text.wording import listing, show, suggestion
from compatgate_rules.versions import Pin, SemVer

if TYPE_CHECKING:
    from compatgate_rules.policy.file import ViewSection
    from compatgate_rules.sql import across_versions, layout, message_choice
    from compatgate_rules.sql.projection import Projection
else:  # Only a policy with views needs the SQL planner.
    across_versions = deferred("compatgate_rules.sql.across_versions")
    layout = deferred("compatgate_rules.sql.layout")
    message_choice = deferred("compatgate_rules.sql.message_choice")

_MAX_BLOCKED_PATHS_NAMED = 2


class ViewCoverage(NamedTuple):
    """How well a view serves one consumer that reads through it."""

    view: ViewSection | None
    """The view, or None if the policy has none of that name."""
    gap: str | None = None
    """A clause, without final punctuation, that says why the view does not serve the consumer. None if it does."""
    cause: tuple[str, ...] = ()
    """The kind of the gap, followed by the values that it is about."""
    base: StoredVersion | None = None
    """The version whose fields the consumer reads."""
    projection: Projection | None = None
    """The plan that serves the fields of `base` from the new version."""
    caveats: tuple[tuple[str, str], ...] = ()
    """The paths that the consumer reads and that may get values which `base` could not have, each with the reason."""


class _ViewPlan(NamedTuple):
    """How a view serves one stored version from the new one."""

    projection: Projection
    resolver: ReadResolver
    """The resolver of reads against the stored version."""


class _TableRoots(NamedTuple):
    """The message that a view's table holds, in each readable version since the first that the view serves."""

    by_number: Mapping[int, Type]
    new: Type

    def of(self, versions: Iterable[StoredVersion]) -> list[Type]:
        return [self.by_number[version.number] for version in versions if version.number in self.by_number]


def versions_within(pin: Pin | None, versions: Sequence[StoredVersion]) -> list[StoredVersion]:
    """Select the numbered versions that a pin allows. Without a pin, that is all of them."""
    return [
        version for version in versions if version.semver and (pin is None or pin.admits(SemVer.parse(version.semver)))
    ]


class ViewChecker:
    """Checks a subject's views against a new version. Many consumers share a view, so its plans are cached."""

    def __init__(
        self,
        check_input: CheckInput,
        new: Type | None,
        version: SemVer | None,
        root_of: Callable[[StoredVersion], Type | None],
    ) -> None:
        self._settings = check_input.settings
        self._history = check_input.history
        self._today = check_input.evidence.today
        self._new = new
        self._version = version
        self._root_of = root_of
        self._served_cache: dict[tuple[str, Pin | None], list[StoredVersion]] = {}
        self._roots_cache: dict[str, _TableRoots] = {}
        self._plan_cache: dict[tuple[str, int], _ViewPlan | None] = {}
        self._reshaped_cache: dict[tuple[str, int], dict[str, str]] = {}

    def coverage_of(self, consumer: Consumer) -> ViewCoverage | None:
        """Check the view through which a consumer reads. Return None if it uses no view."""
        if consumer.via is None:
            return None
        view = self._settings.view(consumer.via)
        if view is None:
            hint = suggestion(consumer.via, self._settings.views).rstrip("?")
            return ViewCoverage(None, f"the policy has no such view{hint}", ("no-view",))
        if self._today is None:
            return ViewCoverage(view, "no date was given, so the view may have ended", ("no-date",))
        if self._today > view.until:
            return ViewCoverage(view, f"it ended on {view.until}", ("ended", str(view.until)))
        readable = self._served(view, consumer.pin)
        if not readable:
            within_pin = f" within the consumer's pin {consumer.pin.text}" if consumer.pin else ""
            gap = f"the view's range {view.versions} holds no live version{within_pin}"
            return ViewCoverage(view, gap, ("empty-range", view.versions))
        try:
            return self._check_reads(consumer, view, base=readable[-1])
        except message_choice.MessageChoiceError as error:
            return ViewCoverage(view, str(error), ("message", view.message or ""))

    def _check_reads(self, consumer: Consumer, view: ViewSection, base: StoredVersion) -> ViewCoverage:
        newest = self._served(view)[-1]
        newest_plan, base_plan = self._plan(view, newest), self._plan(view, base)
        if newest_plan is None or base_plan is None:
            return ViewCoverage(view, "one of the versions cannot be read", ("unreadable",))
        reads = base_plan.resolver.resolve(consumer)
        blocked = (
            # If any column of its newest version is blocked, the view cannot be created at all.
            newest_plan.projection.blocked
            or _possibly_read(base_plan.projection.blocked, reads)
            or _possibly_read(self._reshaped(view, base), reads)
        )
        gap = None
        cause: tuple[str, ...] = ()
        if blocked:
            reasons = (f"{path or 'the schema'}: {reason}" for path, reason in blocked.items())
            gap = f"it cannot serve {listing(reasons, '; ', _MAX_BLOCKED_PATHS_NAMED)}".rstrip("?")
            cause = ("blocked", *sorted(blocked))
        elif reads.unknown_paths and consumer.origin is Origin.DECLARED:
            # An imported read may be a column that only the table has, but a declared read must be a field.
            gap = f"version {base.semver} has no {listing(map(show, reads.unknown_paths), ', ', conjunction='or')}"
            cause = ("missing", str(base.semver), *reads.unknown_paths)
        caveats = tuple((path, note) for path, note in base_plan.projection.notes if reads.includes(path))
        return ViewCoverage(view, gap, cause, base, base_plan.projection, caveats)

    def _served(self, view: ViewSection, pin: Pin | None = None) -> list[StoredVersion]:
        """List the live versions in the view's range, or only those of them that a pin allows."""
        key = (view.versions, pin)
        if key not in self._served_cache:
            if pin is None:
                self._served_cache[key] = versions_within(Pin.of(view.versions), self._history)
            else:
                self._served_cache[key] = versions_within(pin, self._served(view))
        return self._served_cache[key]

    def _plan(self, view: ViewSection, base: StoredVersion) -> _ViewPlan | None:
        key = (view.name, base.number)
        if key not in self._plan_cache:
            self._plan_cache[key] = self._make_plan(view, base)
        return self._plan_cache[key]

    def _make_plan(self, view: ViewSection, base: StoredVersion) -> _ViewPlan | None:
        if self._root_of(base) is None or self._new is None:
            return None
        roots = self._roots(view)
        base_root = roots.by_number.get(base.number)
        if base_root is None:
            raise message_choice.MessageChoiceError(f"version {base.semver} has no message {show(view.message)}")
        served_roots = roots.of(self._served(view)) if view.mappings else []
        later_roots = roots.of(version for version in self._history if version.number > base.number)
        projection = across_versions.project_along([base_root, *later_roots, roots.new], served_roots, view.mappings)
        return _ViewPlan(projection, ReadResolver(base_root))

    def _reshaped(self, view: ViewSection, base: StoredVersion) -> dict[str, str]:
        """Find the paths of `base` that the view serves in another shape, each with the reason.

        A view takes each column from the newest version in its range that has that name, which may be the new one.
        """
        key = (view.name, base.number)
        if key not in self._reshaped_cache:
            newest, roots = self._served(view)[-1], self._roots(view)
            versions = [
                (str(version.semver), root)
                for version in self._history
                if base.number <= version.number <= newest.number and (root := roots.by_number.get(version.number))
            ]
            if self._version and Pin.of(view.versions).admits(self._version):
                versions.append((str(self._version), roots.new))
            self._reshaped_cache[key] = dict(_reshaped_paths(versions))
        return self._reshaped_cache[key]

    def _roots(self, view: ViewSection) -> _TableRoots:
        if view.name not in self._roots_cache:
            assert self._new
            first = self._served(view)[0].number
            since_first = (version for version in self._history if version.number >= first)
            stored = {version.number: root for version in since_first if (root := self._root_of(version))}
            *earlier, new = message_choice.narrow_to_message([*stored.values(), self._new], view.message)
            by_number = dict(zip(reversed(stored), reversed(earlier), strict=False))
            self._roots_cache[view.name] = _TableRoots(by_number, new)
        return self._roots_cache[view.name]


def _possibly_read(reasons_by_path: Mapping[str, str], reads: ResolvedReads) -> dict[str, str]:
    return {path: reason for path, reason in reasons_by_path.items() if reads.may_include(path)}


def _reshaped_paths(versions: Sequence[tuple[str, Type]]) -> Iterator[tuple[str, str]]:
    """Yield the first version's paths that mean something else in the last version that has their column."""
    numbers, roots = zip(*versions, strict=True)
    unmatched_columns = set(_column_names(roots[0]))
    for index in reversed(range(1, len(roots))):
        columns = unmatched_columns.intersection(_column_names(roots[index]))
        if not columns:
            continue
        unmatched_columns -= columns
        projection = across_versions.project_along(roots[: index + 1], (), ())
        moved = [path for path, sources in projection.sources.items() if sources != (path,)]
        for path in (*projection.blocked, *moved):
            if not columns.isdisjoint(path_prefixes(path)):
                yield path, f"the view has it as version {numbers[index]} does, not as {numbers[0]}"


def _column_names(root: Type) -> Iterable[str]:
    record = layout.record_of(root)
    return record.by_name if record else ()
