"""The difference between any two stored versions, field by field."""

import difflib
import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.history import replay
from compatgate_rules.evidence import NO_EVIDENCE
from compatgate_rules.formats import is_supported
from compatgate_rules.levels import LEVELS, Bump, Level
from compatgate_rules.model.describe import describe_values
from compatgate_rules.model.paths import USES_LISTED, join, objects_of
from compatgate_rules.model.types import Object, Type, physical
from compatgate_rules.reports.outline import FieldOutline, outline, outline_field
from compatgate_rules.reports.readable import readable_text
from compatgate_rules.verdict import Change, Finding, Verdict, is_break

_MAX_TEXT_LINES = 2000


class FieldVersions(NamedTuple):
    """One field in two versions. `old` or `new` is None where that version lacks the field."""

    branch: str
    """The union branches that lead to the field, or an empty text if it is in none."""
    old: FieldOutline | None
    new: FieldOutline | None


@dataclass(frozen=True, slots=True, kw_only=True)
class PathDiff:
    """The fields at one path, of which a union may have several. The schema as a whole has the empty path."""

    path: str
    fields: tuple[FieldVersions, ...]
    changes: tuple[Change, ...] = ()
    breaks: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class VersionDiff:
    changed: Sequence[PathDiff] = ()
    """The breaks come first, and then the other changes from the largest bump to the smallest."""
    unchanged: Sequence[FieldVersions] = ()
    level: Level = LEVELS["BACKWARD"]
    """The level under which the breaks were found."""
    not_compared_because: str | None = None
    text_diff: Sequence[str] = ()
    """The lines of a unified diff of the two texts, if their fields were not compared."""


class _FieldInBranch(NamedTuple):
    branch: str
    outline: FieldOutline


def diff_versions(
    schema_cache: SchemaCache, check_input: CheckInput, old: StoredVersion, new: StoredVersion
) -> VersionDiff:
    """Compare every field of either version, or only the texts if one of them cannot be read."""
    old_root, new_root = (schema_cache.root_of(version.schema, check_input.settings.meanings) for version in (old, new))
    if old_root is None or new_root is None:
        reason = _why_unreadable(old if old_root is None else new)
        return VersionDiff(not_compared_because=reason, text_diff=_text_diff(old, new))
    level = check_input.effective_level.latest_only()
    if level == Level():  # Nothing is checked on NONE, but people still want to know what broke.
        level = LEVELS["BACKWARD"]
    verdict = _judge(schema_cache, check_input, old, new, level)
    changes: defaultdict[str, list[Change]] = defaultdict(list)
    for change in verdict.changes:
        changes[change.path].append(change)
    breaks: defaultdict[str, dict[str, Finding]] = defaultdict(dict)
    for finding in filter(is_break, verdict.findings):
        breaks[finding.path].setdefault(finding.rule, finding)  # Under FULL, one edit is a break in each direction.

    old_fields, new_fields = _fields_by_path(old_root), _fields_by_path(new_root)
    changed, unchanged = [], []
    for path in dict.fromkeys(["", *new_fields, *old_fields, *changes, *breaks]):
        fields = _pair(old_fields.get(path, []), new_fields.get(path, []))
        differing = [field for field in fields if field.old != field.new]
        if not differing and (changes[path] or breaks[path]):
            differing = fields  # The outline does not show what changed, so it may be in any branch.
        unchanged += [field for field in fields if field not in differing]
        if differing or changes[path] or breaks[path]:
            found = tuple(breaks[path].values())
            changed.append(PathDiff(path=path, fields=tuple(differing), changes=tuple(changes[path]), breaks=found))
    return VersionDiff(changed=sorted(changed, key=_severity, reverse=True), unchanged=unchanged, level=level)


def _severity(diff: PathDiff) -> tuple[bool, Bump]:
    return bool(diff.breaks), max((Bump.of(change.bump) for change in diff.changes), default=Bump.NONE)


def _judge(
    schema_cache: SchemaCache, check_input: CheckInput, old: StoredVersion, new: StoredVersion, level: Level
) -> Verdict:
    """Judge `new` as if it came directly after `old`, and nothing came before."""
    two_versions = replace(
        check_input,
        history=[StoredVersion(old.schema, 1), StoredVersion(new.schema, 2)],
        settings=replace(check_input.settings, floor=Level(), baseline=0),
        level=level,
        highest=None,
        baseline=0,
        evidence=NO_EVIDENCE,
    )
    _, (_, verdict) = replay(two_versions, schema_cache)
    return verdict


def _fields_by_path(root: Type) -> dict[str, list[_FieldInBranch]]:
    """List the fields in the schema's order, each with its branch. The walk is that of `all_fields`."""
    fields: dict[str, list[_FieldInBranch]] = {field.path: [] for field in outline(root)}
    uses: Counter[Object] = Counter()
    queue: deque[tuple[str, tuple[str, ...], Type, tuple[Object, ...]]] = deque([("", (), root, ())])
    while queue:
        path, outer_branches, value_type, ancestors = queue.popleft()
        owners = [owner for owner in objects_of(value_type) if owner.fields]
        for position, owner in enumerate(owners, 1):
            if owner in ancestors or uses[owner] >= USES_LISTED:
                continue
            uses[owner] += 1
            branches = (*outer_branches, _branch_name(owner, position)) if len(owners) > 1 else outer_branches
            for field in owner.fields:
                field_path = join(path, field.name)
                fields.setdefault(field_path, []).append(
                    _FieldInBranch(" > ".join(branches), outline_field(field_path, field))
                )
                queue.append((field_path, branches, field.type, (*ancestors, owner)))
    return fields


def _branch_name(branch: Object, position: int) -> str:
    """Name a branch by its name, its title or the field that tags it. Failing those, count the union's objects."""
    if branch.name:
        return branch.name.short
    if branch.annotations.title:
        return branch.annotations.title
    for field in branch.fields:
        values = [physical(alternative).values for alternative in field.type.alternatives]
        if len(values) == 1 and values[0] and len(values[0]) == 1:
            return f"{field.name} = {describe_values(values[0])}"
    return f"object {position}"


def _pair(old: Sequence[_FieldInBranch], new: Sequence[_FieldInBranch]) -> list[FieldVersions]:
    """Pair the fields at one path. A branch's name may differ, because it was renamed or the union is new."""
    tests: tuple[Callable[[_FieldInBranch, _FieldInBranch], bool], ...] = (
        lambda before, after: before == after,
        lambda before, after: before.branch == after.branch,
        lambda before, after: before.outline == after.outline,
        lambda before, after: not before.branch or not after.branch,
    )
    pairs, removed, added = [], list(old), list(new)
    for is_pair in tests:
        for after in list(added):
            if before := next((before for before in removed if is_pair(before, after)), None):
                removed.remove(before)
                added.remove(after)
                pairs.append(FieldVersions(after.branch or before.branch, before.outline, after.outline))
    pairs += [FieldVersions(field.branch, field.outline, None) for field in removed]
    return pairs + [FieldVersions(field.branch, None, field.outline) for field in added]


def _why_unreadable(version: StoredVersion) -> str:
    if not is_supported(version.schema.type):
        return f"the gate does not read {version.schema.type} schemas"
    return f"version {version.number} is invalid or too large to read"


def _text_diff(old: StoredVersion, new: StoredVersion) -> list[str]:
    lines = difflib.unified_diff(list(_lines(old)), list(_lines(new)), lineterm="")
    shown = list(islice(lines, 2, 2 + _MAX_TEXT_LINES))  # The first two lines would name the files.
    return shown if next(lines, None) is None else [*shown, "The rest is left out."]


def _lines(version: StoredVersion) -> Iterator[str]:
    """Split the schema and those that it refers to into lines. Registries keep JSON on one line."""
    for text in (version.schema.text, *version.schema.references.values()):
        try:
            yield from json.dumps(json.loads(text), indent=2, ensure_ascii=False).splitlines()
        except (ValueError, RecursionError):
            yield from readable_text(version.schema.type, text).splitlines()
