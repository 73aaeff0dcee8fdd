"""What the gate would have made of a history that it never saw."""

from dataclasses import replace

from compatgate_rules import catalog
from compatgate_rules.case import Case, Translations
from compatgate_rules.evidence import NO_EVIDENCE
from compatgate_rules.jsontext import Json
from compatgate_rules.judge import replay
from compatgate_rules.levels import LEVELS, Level
from compatgate_rules.verdict import Verdict

_SILENT = {
    each.id
    for each in (
        catalog.DECIMAL_RESCALED,
        catalog.TIME_UNIT_CHANGED,
        catalog.TIME_ZONE_CHANGED,
        catalog.LOGICAL_TYPE_CHANGED,
        catalog.MEANING_CHANGED,
        catalog.LOSSY_PROMOTION,
    )
}
"""A registry accepts these, and a reader can get wrong values without any error."""


def rehearse(translations: Translations, case: Case) -> dict[str, Json]:
    # Today's consumers and their evidence say nothing of the day on which a version was stored.
    require = case.settings.require._replace(sources={}, certification=False)
    case = replace(case, settings=replace(case.settings, consumers=(), require=require), evidence=NO_EVIDENCE)
    level = case.level.union(case.settings.floor)
    verdicts = _replayed(translations, case)
    # Where nothing is checked, people still want to know what broke.
    checked = verdicts if level != Level() else _replayed(translations, replace(case, level=LEVELS["BACKWARD"]))
    breaks = {
        (number, each.rule, each.path): {
            "registry_version": number,
            "silent": each.rule in _SILENT,
            **{key: getattr(each, key) for key in ("rule", "path", "against", "message")},
        }
        for number, verdict in checked.items()
        for each in reversed(verdict.findings)
        if each.direction and catalog.RULES[each.rule].conflict and not each.inherited
    }
    return {
        "compatibility": str(level),
        "versions": [_version(*each) for each in verdicts.items()],
        "breaks": [breaks[key] for key in sorted(breaks)],
    }


def _replayed(translations: Translations, case: Case) -> dict[int, Verdict]:
    return {version.number: verdict for version, verdict in replay(case, translations, transitive=True)}


def _version(number: int, verdict: Verdict) -> dict[str, Json]:
    return {
        "registry_version": number,
        **{key: getattr(verdict, key) for key in ("version", "bump", "decision")},
        "refused": not verdict.admitted,
        "findings": [each.to_dict() for each in verdict.findings],
    }
