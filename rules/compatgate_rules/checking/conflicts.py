"""Is it compatible? This checks that the new schema and the stored versions can read each other, as the level asks."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from compatgate_rules import catalog
from compatgate_rules.check_input import StoredVersion
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.compare.graph import Difference, TypePair
from compatgate_rules.compare.locate import LocatedDifference, locate_differences
from compatgate_rules.formats.base import ParsedSchema
from compatgate_rules.levels import Direction, Reach
from compatgate_rules.model.types import Type
from compatgate_rules.policy.actions import DifferenceAction, decide_actions
from compatgate_rules.text.wording import capitalised, listing
from compatgate_rules.verdict import Finding

_Side = TypeVar("_Side")

_EXPECTATIONS_NAMED = 4
_RULES_THAT_NO_RECORD_SHOWS = (catalog.MEANING_CHANGED, catalog.SCHEMA_TYPE_CHANGED)


class Conflict(NamedTuple):
    """One thing that a reader cannot read, or reads with a warning."""

    finding: Finding
    located: LocatedDifference
    direction: Direction
    version: StoredVersion
    """The stored version on the other side."""

    @property
    def is_break(self) -> bool:
        """Whether it makes the schema incompatible. If not, it is only a warning."""
        return self.located.difference.rule.is_break


def find_conflicts(context: CheckContext, *, states_new_meaning: bool) -> list[Conflict]:
    """List the conflicts at the effective level. One that several versions have is reported against the newest.

    A newly stated meaning is checked against every live version, even at a level that is not transitive.
    """
    latest, level = context.latest, context.input.effective_level
    if latest is None:
        return []
    conflicts: dict[Hashable, list[Conflict]] = {}
    for direction in level.directions(Reach.LATEST):
        is_transitive = direction in level.directions(Reach.ALL)
        check = _DirectionCheck(context, latest, direction, identifies_meanings_by_value=not is_transitive)
        earlier = context.input.earlier_versions if is_transitive or states_new_meaning else []
        for version in (latest, *reversed(earlier)):
            for conflict in check.conflicts_with(version):
                finding = conflict.finding
                is_changed_meaning = finding.rule == catalog.MEANING_CHANGED.id and not finding.inherited
                if is_transitive or version is latest or is_changed_meaning:
                    key = (finding.rule, finding.root, finding.path, direction, finding.action, finding.inherited)
                    conflicts.setdefault(key, []).append(conflict)
    return [_as_one(alike) for alike in conflicts.values()]


def _as_one(alike: Sequence[Conflict]) -> Conflict:
    """Report the first of the conflicts of one rule at one path, and name what else the reader expects there."""
    first = alike[0]
    expectations = (conflict.located.difference.expected for conflict in alike if conflict.version is first.version)
    _, *others = dict.fromkeys(expectations)
    if not others:
        return first
    message = f"{first.finding.message} The reader also expects {listing(others, '; ', _EXPECTATIONS_NAMED)}."
    return first._replace(finding=replace(first.finding, message=message))


def with_example(context: CheckContext, conflict: Conflict) -> Finding:
    """Return the conflict's finding with a record that shows it, if one can be made."""
    old = context.root_of(conflict.version)
    can_be_shown = conflict.located.difference.rule not in _RULES_THAT_NO_RECORD_SHOWS
    if not (can_be_shown and context.comparer and context.new and old):
        return conflict.finding
    reader, writer = _reader_and_writer(conflict.direction, newer=context.new.root, older=old)
    return replace(conflict.finding, example=context.comparer.find_example(reader, writer, conflict.located))


class _DirectionCheck:
    """Checks the new schema against stored versions in one direction."""

    def __init__(
        self, context: CheckContext, latest: StoredVersion, direction: Direction, *, identifies_meanings_by_value: bool
    ) -> None:
        self._context = context
        self._latest = latest
        self._direction = direction
        self._checker = None
        if context.comparer:
            self._checker = context.comparer.compatibility_checker(reader_is_new=direction is Direction.BACKWARD)
            self._checker.identifies_meanings_by_value = identifies_meanings_by_value

    def conflicts_with(self, version: StoredVersion) -> Iterator[Conflict]:
        context, latest = self._context, self._latest
        graph = self._compare(context.input.schema.type, context.new, version)
        if not graph.differences and not graph.links:
            return
        conflicts = self._decide_actions(graph)
        if conflicts and version is not latest:
            # A conflict is inherited if the latest version has it with this older version too.
            conflicts = self._decide_actions(
                graph, self._compare(latest.schema.type, context.readable(latest), version)
            )
        for conflict in conflicts:
            yield Conflict(_finding(conflict, self._direction, version), conflict.located, self._direction, version)

    def _compare(self, newer_type: str, newer: ParsedSchema | None, version: StoredVersion) -> TypePair:
        """Compare a stored version with a newer schema, which is the new one or the latest version."""
        if newer_type != version.schema.type:
            expected, written = _reader_and_writer(self._direction, newer=newer_type, older=version.schema.type)
            conflict = Difference(catalog.SCHEMA_TYPE_CHANGED, written, expected, identity=newer_type.encode())
            return TypePair(differences=[conflict])
        if self._checker is None or newer_type != self._context.input.schema.type:
            return TypePair()
        older = self._context.parse(version)
        if not isinstance(older, ParsedSchema):
            unreadable = f"a schema that cannot be read ({older})"
            expected, written = _reader_and_writer(self._direction, newer="its own schema", older=unreadable)
            return TypePair(differences=[Difference(catalog.UNDECIDED, written, expected)])
        if newer is None:
            return TypePair()
        reader, writer = _reader_and_writer(self._direction, newer=newer.root, older=older.root)
        return self._checker.check(reader, writer, partial(self._roots_after, version))

    def _roots_after(self, version: StoredVersion) -> list[Type]:
        """List the later live versions. If the latest is the other side itself, listing it too changes nothing."""
        later = (other for other in self._context.input.history if other.number > version.number)
        return list(filter(None, map(self._context.root_of, later)))

    def _decide_actions(self, graph: TypePair, prior: TypePair | None = None) -> list[DifferenceAction]:
        patterns = self._context.field_patterns
        return decide_actions(locate_differences(graph, patterns, prior), self._context.settings, patterns, _action_key)


def _reader_and_writer(direction: Direction, *, newer: _Side, older: _Side) -> tuple[_Side, _Side]:
    return (newer, older) if direction is Direction.BACKWARD else (older, newer)


def _action_key(conflict: LocatedDifference) -> str | None:
    """Return the key under the policy's `actions` that applies. A mere warning has none."""
    if not conflict.difference.rule.is_break:
        return None
    return "inherited" if conflict.inherited else "incompatible"


def _finding(conflict: DifferenceAction, direction: Direction, version: StoredVersion) -> Finding:
    rule, difference, is_inherited = conflict.rule, conflict.located.difference, conflict.located.inherited
    stored = f"version {version.number} ({version.semver})" if version.semver else f"version {version.number}"
    reader, writer = _reader_and_writer(direction, newer="the new schema", older=stored)
    message = (
        f"{capitalised(writer)} writes {difference.text}, "
        f"but {reader} expects {difference.expected}{conflict.other_paths_note}."
    )
    if difference.consequence:
        message += f" {difference.consequence}"
    fix = rule.forward_fix if direction is Direction.FORWARD and rule.forward_fix else rule.fix
    if is_inherited:
        message += " The latest version has this conflict too."
        fix = "This break is already stored: ask the platform team to set actions.inherited or a baseline."
    return Finding(
        rule=rule.id,
        path=conflict.path,
        action=str(conflict.action),
        against=version.number,
        direction=direction.value,
        inherited=is_inherited,
        message=message,
        fix=fix,
        root=conflict.located.root,
    )
