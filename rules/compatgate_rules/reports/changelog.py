"""What changed from each stored version to the next, or between any two."""

from collections.abc import Sequence
from dataclasses import replace

from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.catalog import RULES
from compatgate_rules.evidence import NO_EVIDENCE
from compatgate_rules.jsontext import Json
from compatgate_rules.judge import replay
from compatgate_rules.levels import Bump, Level
from compatgate_rules.reports.outline import outline
from compatgate_rules.verdict import Change, Verdict
from compatgate_rules.versions import SemVer, line_of


def changelog(translations: Translations, case: Case) -> list[dict[str, Json]]:
    """Newest first. The history must be numbered."""
    verdicts = _compared(translations, case, case.history)
    entries = [
        {
            "version": version.semver,
            "registry_version": version.number,
            "bump": str(_step(before, version)),
            "changes": [_brief(each) for each in verdict.changes],
        }
        for before, version, verdict in zip([None, *case.history], case.history, verdicts, strict=False)
    ]
    return entries[::-1]


def difference(translations: Translations, case: Case, old: Stored, new: Stored) -> list[dict[str, Json]]:
    """A row for each field of either version, and for the schema itself if that changed."""
    changes: dict[str, list[Json]] = {}
    for each in _compared(translations, case, [old, new])[1].changes:
        changes.setdefault(each.path, []).append(_brief(each))
    roots = (translations.root_of(each.schema, case.settings.meanings) for each in (old, new))
    before, after = ({each["path"]: each for each in outline(root)} if root else {} for root in roots)
    paths = dict.fromkeys([*[""] * ("" in changes), *after, *before, *changes])
    return [
        {"path": path, "old": before.get(path), "new": after.get(path), "changes": changes.get(path, [])}
        for path in paths
    ]


def _brief(change: Change) -> dict[str, Json]:
    """A long list reads better without each rule's own explanation."""
    return change.to_dict() | {"message": change.message.removesuffix(f". {RULES[change.rule].summary}")}


def _compared(translations: Translations, case: Case, versions: Sequence[Stored]) -> list[Verdict]:
    settings = replace(case.settings, floor=Level())
    history = [Stored(each.schema, index) for index, each in enumerate(versions, 1)]
    bare = replace(case, history=history, settings=settings, level=Level(), highest=None, evidence=NO_EVIDENCE)
    return [verdict for _, verdict in replay(bare, translations)]


def _step(before: Stored | None, version: Stored) -> Bump:
    """As the numbers show it, since a producer may declare more than the changes ask for."""
    if not (before and before.semver and version.semver):
        return Bump.NONE
    old, new = SemVer.parse(before.semver), SemVer.parse(version.semver)
    if line_of(new) > line_of(old):
        return Bump.MAJOR
    return Bump.MINOR if new.minor > old.minor else Bump.PATCH
