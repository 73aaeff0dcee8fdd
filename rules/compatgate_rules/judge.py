"""The one judgement that the proxy, the command line and dry runs all make."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compatgate_rules import catalog
from compatgate_rules.actions import Ruling, rule_on
from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.catalog import Rule
from compatgate_rules.compare.changes import Changes
from compatgate_rules.compare.graph import Note, Pair, sight
from compatgate_rules.compare.inclusion import Inclusion
from compatgate_rules.conflicts import Conflict, Conflicts
from compatgate_rules.describe import listing
from compatgate_rules.errors import LimitError, SchemaError
from compatgate_rules.formats import is_supported
from compatgate_rules.globs import PathMatcher
from compatgate_rules.levels import Action, Bump
from compatgate_rules.model import Type
from compatgate_rules.numbering import number
from compatgate_rules.objection import Objection, upheld
from compatgate_rules.obligations.review import Review, review
from compatgate_rules.obligations.step import Step, disturbs
from compatgate_rules.prover import Prover
from compatgate_rules.schema import JSON, Translation
from compatgate_rules.verdict import DECISIONS, Change, Finding, Verdict
from compatgate_rules.versions import SemVer, bumped, highest

EXAMPLES = 10
"""How many findings, the worst first, get an example."""


def judge(case: Case, translations: Translations) -> Verdict:
    """Raises `SchemaError` if the new schema is invalid. The history must be `numbered`."""
    return Judgement(case, translations).verdict()


def replay(case: Case, translations: Translations, *, transitive: bool = False) -> Iterator[tuple[Stored, Verdict]]:
    """Number each stored version that has no number yet, and say what the verdict on it would have been.

    Unless `transitive`, each is compared only with the one before and no consumer counts, which keeps a long history
    linear.
    """
    settings, level = case.settings, case.level
    if not transitive:
        settings, level = replace(settings, floor=settings.floor.latest_only(), consumers=()), level.latest_only()
        case = replace(case, evidence=replace(case.evidence, consumers=()))
    top = highest(case.highest, *(version.semver for version in case.history))
    seen: list[Stored] = []
    for version in case.history:
        if version.semver is None:
            then = replace(case, schema=version.schema, history=seen, settings=settings, level=level, highest=top)
            judgement = Judgement(then, translations, is_stored=True)
            try:
                verdict = judgement.verdict()
            except LimitError:  # it is stored, so it needs a number: that of a change that nobody can decide
                judgement.new = None
                verdict = judgement.verdict()
            top = verdict.version or top
            version = version._replace(semver=verdict.version, deprecations=judgement.review.deprecations)
            yield version, verdict
        seen.append(version)


def numbered(case: Case, translations: Translations) -> Case:
    """The case with its whole history numbered."""
    fresh = {version.number: version for version, _ in replay(case, translations)}
    history = [fresh.get(version.number, version) for version in case.history]
    return replace(case, history=history, highest=highest(case.highest, *(each.semver for each in history)))


class Judgement:
    """After `verdict`, it also holds what that rests on: the `risks` among the changes, and the `review`."""

    def __init__(self, case: Case, translations: Translations, *, is_stored: bool = False) -> None:
        self.risks: list[Change] = []
        self.review = Review()
        self.case = case
        self.settings = case.settings
        self.translations = translations
        self.is_stored = is_stored
        self.level = case.level.union(case.settings.floor)
        self.matcher = PathMatcher(case.settings.field_patterns)
        self.inclusion = Inclusion(Prover(), declared=case.settings.declared_objects)
        self.new: Translation | None = None
        if is_stored:
            self.new = self.readable(Stored(case.schema, 0))
        elif is_supported(case.schema.type):
            self.new = translations.of(case.schema, case.settings.meanings, strict=True)

    def read(self, version: Stored) -> Translation | SchemaError | None:
        if not is_supported(version.schema.type):
            return None
        return self.translations.of_stored(version.schema, self.settings.meanings)

    def readable(self, version: Stored) -> Translation | None:
        translation = self.read(version)
        return translation if isinstance(translation, Translation) else None

    def root_of(self, version: Stored) -> Type | None:
        return self.translations.root_of(version.schema, self.settings.meanings)

    def verdict(self) -> Verdict:
        case = self.case
        graph = self.difference()
        changes = self.rule_on_changes(graph)
        conflicts: list[Conflict] = []
        if case.history:
            restates = any(each.sighting.note.rule is catalog.MEANING_STATED for each in changes)
            changes = self.with_earlier_meanings(changes) if restates else changes
            conflicts = Conflicts(case, self.new, self.read, self.inclusion).find(self.level, restates=restates)
        breaks = [each.finding for each in conflicts if each.breaks]
        bump = max((self.settings.bump(each.sighting.note.rule) for each in changes), default=Bump.NONE)
        if any(not each.inherited for each in breaks) or (not case.history and case.highest):
            bump = Bump.MAJOR
        is_judged = is_supported(case.schema.type)
        objections = list(self.warnings(is_judged))
        version = None
        if is_judged:
            version, objection = number(case, self.new, bump, self.readable, self.reasons(changes, breaks, bump))
            # Naming a version beside a refusal would suggest that declaring it gets the break through.
            if objection and not any(each.action == str(Action.REJECT) for each in breaks):
                if any(each.action == str(Action.APPROVE) for each in breaks):
                    objection = objection._replace(fix=f"{objection.fix} The conflict will still need an approval.")
                objections.append(objection)
        if is_judged or changes:
            self.review = self.review_obligations(graph, changes, bump, version)
            changes = [self.review.eased(each) for each in changes]
        objections += self.review.objections
        findings = [*self.change_findings(changes, breaks), *upheld(objections, self.settings).values()]
        ordered = self.ordered(conflicts, [each for each in findings if each.action != str(Action.ALLOW)])
        action = Action.of(ordered[0].action) if ordered else Action.ALLOW
        return Verdict(
            subject=case.subject,
            decision=DECISIONS[action] if is_judged or any(not each.inherited for each in breaks) else "unjudged",
            enforced=self.settings.enforced,
            compatibility=str(self.level),
            compatible=False if breaks else is_judged or None,
            bump=str(bump),
            previous=case.history[-1].semver if case.history else None,
            version=None if version is None else str(version),
            changes=tuple(
                sorted(map(self.change, changes), key=lambda c: (-Bump.of(c.bump), c.path, c.rule, c.message))
            ),
            findings=ordered,
        )

    def review_obligations(self, graph: Pair, changes: list[Ruling], bump: Bump, version: SemVer | None) -> Review:
        case = self.case
        old, new = self.root_of(case.history[-1]) if case.history else None, self.new.root if self.new else None
        notes = ((each, each.sighting.note) for each in changes)
        self.risks = [
            self.change(e) for e, note in notes if disturbs(note) or self.settings.bump(note.rule) is Bump.MAJOR
        ]
        if version is None and case.highest:  # a type that gets no number is still beyond any pin
            version = bumped(SemVer.parse(case.highest), Bump.MAJOR)
        is_risky = bump is Bump.MAJOR or bool(self.risks)
        return review(case, Step(old, new, graph, version, is_risky, self.root_of), is_stored=self.is_stored)

    def difference(self) -> Pair:
        if not self.case.history:
            return Pair()
        latest = self.case.history[-1]
        if latest.schema.type != self.case.schema.type:
            words = f"{latest.schema.type} becomes {self.case.schema.type}"
            return Pair(notes=[Note(catalog.SCHEMA_TYPE_CHANGED, words)])
        if (old := self.read(latest)) is None:
            return Pair()
        if not isinstance(old, Translation) or self.new is None:
            return Pair(notes=[Note(catalog.UNDECIDED, f"version {latest.number} cannot be compared with this one")])
        graph = self.walk().between(old.root, self.new.root)
        if next(sight(graph, PathMatcher(())), None) is None:
            return Pair(notes=[Note(catalog.METADATA_CHANGED, "only the spelling or metadata of the schema changed")])
        return graph

    def walk(self) -> Changes:
        return Changes(self.inclusion if self.case.schema.type == JSON else None, self.settings.version_property)

    def rule_on_changes(self, graph: Pair) -> list[Ruling]:
        sightings = sight(graph, self.matcher)
        return rule_on(sightings, self.settings, self.matcher, lambda each: str(self.settings.bump(each.note.rule)))

    def with_earlier_meanings(self, changes: list[Ruling]) -> list[Ruling]:
        """A meaning that the latest version lacks is not new if an older live one stated another."""
        paths = {each.path for each in changes if each.sighting.note.rule is catalog.MEANING_STATED}
        baseline = max(self.case.baseline, self.settings.baseline)
        changed: dict[str, Ruling] = {}
        for version in self.case.history[:-1]:
            old = self.readable(version) if version.number >= baseline else None
            if old and self.new and version.schema.type == self.case.schema.type:
                for each in self.rule_on_changes(self.walk().between(old.root, self.new.root)):
                    if each.path in paths and each.sighting.note.rule is catalog.MEANING_CHANGED:
                        changed[each.path] = each
        kept = (e for e in changes if e.path not in changed or e.sighting.note.rule is not catalog.MEANING_STATED)
        return [*kept, *changed.values()]

    def change(self, ruling: Ruling) -> Change:
        note = ruling.sighting.note
        bump = str(self.settings.bump(note.rule))
        message = f"{note.text}{ruling.also}. {note.rule.summary}"
        return Change(rule=note.rule.id, path=ruling.sighting.path, bump=bump, message=message)

    def change_findings(self, changes: Sequence[Ruling], breaks: Sequence[Finding]) -> Iterator[Finding]:
        said = {(each.rule, each.path): Action.of(each.action) for each in breaks}
        for ruling in changes:
            rule = ruling.sighting.note.rule
            if ruling.action > said.get((rule.id, ruling.path), Action.ALLOW):
                change = self.change(ruling)
                policy = f" The policy's action for this {change.bump} change is {ruling.action}."
                yield Finding(
                    rule=rule.id,
                    path=ruling.path,
                    action=str(ruling.action),
                    against=self.case.history[-1].number,
                    message=change.message + policy * (ruling.action > Action.WARN),
                    fix=rule.fix if change.bump == "major" or rule.action else "Undo it, or ask the platform team.",
                )

    def warnings(self, is_judged: bool) -> Iterator[Objection]:
        if not is_judged:
            yield _notice(catalog.UNSUPPORTED_TYPE, f"This is a {self.case.schema.type} schema.", kind="unsupported")
        for slip in self.new.slips if self.new else ():
            yield _notice(slip.rule, slip.message + "." * (not slip.message.endswith("?")), slip.path)
        if self.case.history and self.case.subject.endswith("-key"):
            yield _notice(catalog.KEY_SUBJECT_CHANGED, "This is a new version of a key schema.")

    def reasons(self, changes: Sequence[Ruling], breaks: Sequence[Finding], bump: Bump) -> str:
        found = [
            f"{each.sighting.path or 'the schema'}: {each.sighting.note.text}, {each.sighting.note.rule.id}"
            for each in changes
            if self.settings.bump(each.sighting.note.rule) is bump
        ] or [f"{each.path or 'the schema'}: {each.rule}" for each in breaks if not each.inherited]
        return f" ({listing(sorted(set(found)), '; ', 3)})" if found else ""

    def ordered(self, conflicts: Sequence[Conflict], others: Sequence[Finding]) -> tuple[Finding, ...]:
        def rank(finding: Finding) -> tuple[object, ...]:
            worst = (-Action.of(finding.action), finding.inherited, finding.direction is None)
            return *worst, finding.path, finding.rule, finding.direction or "", finding.message

        shown = 0 if self.is_stored else EXAMPLES
        conflicts = sorted(conflicts, key=lambda each: rank(each.finding))
        proven = [each.with_example() if index < shown else each.finding for index, each in enumerate(conflicts)]
        return tuple(sorted([*proven, *others], key=rank))


def _notice(rule: Rule, opening: str, path: str = "", kind: str | None = None) -> Objection:
    return Objection(rule, f"{opening} {rule.summary}", path, kind=kind)
