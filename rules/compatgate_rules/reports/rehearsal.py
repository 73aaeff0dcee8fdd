"""What the gate would have made of a history that it never saw."""

from dataclasses import replace

from compatgate_rules import catalog
from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.errors import SchemaError
from compatgate_rules.evidence import NO_EVIDENCE
from compatgate_rules.formats import is_supported
from compatgate_rules.jsontext import Json
from compatgate_rules.judge import replay
from compatgate_rules.levels import LEVELS, Level
from compatgate_rules.verdict import Finding, Verdict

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
        "versions": [_version(e.number, _if_valid(translations, case, e, verdicts[e.number])) for e in case.history],
        "breaks": [breaks[key] for key in sorted(breaks)],
    }


def _replayed(translations: Translations, case: Case) -> dict[int, Verdict]:
    return {version.number: verdict for version, verdict in replay(case, translations, transitive=True)}


def _if_valid(translations: Translations, case: Case, version: Stored, verdict: Verdict) -> Verdict:
    """A replay reads leniently, as for any stored version. A registration would not have."""
    try:
        if is_supported(version.schema.type):
            translations.of(version.schema, case.settings.meanings, strict=True)
    except SchemaError as error:
        rule = catalog.SCHEMA_INVALID
        finding = Finding(rule=rule.id, path=error.path, action="reject", message=error.reason, fix=rule.fix)
        return replace(verdict, decision="reject", findings=(finding, *verdict.findings))
    return verdict


def _version(number: int, verdict: Verdict) -> dict[str, Json]:
    return {
        "registry_version": number,
        **{key: getattr(verdict, key) for key in ("version", "bump", "decision")},
        "refused": not verdict.admitted,
        "findings": [each.to_dict() for each in verdict.findings],
    }
