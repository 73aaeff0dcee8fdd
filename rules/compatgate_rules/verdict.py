"""The answer to a check: a decision, a version, and every change and finding behind them."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from compatgate_rules.catalog import NORMALIZATION_ALTERS, RENAME_SUSPECTED, RULES
from compatgate_rules.levels import Action
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import clip, counted, listing, printable, show

Decision = Literal["allow", "warn", "hold", "reject", "unjudged"]

DECISIONS: dict[Action, Decision] = {
    Action.ALLOW: "allow",
    Action.WARN: "warn",
    Action.APPROVE: "hold",
    Action.REJECT: "reject",
}
HEADLINES = {
    Action.ALLOW: "admits",
    Action.WARN: "admits, with warnings,",
    Action.APPROVE: "holds for approval",
    Action.REJECT: "rejects",
}
"""The verb of a message's first sentence, as in "Compatgate rejects this schema"."""

_FINDINGS_IN_A_MESSAGE = 5
_PATHS_IN_A_LINE = 30
_WARNINGS_THAT_EXPLAIN = (NORMALIZATION_ALTERS.id, RENAME_SUSPECTED.id)
"""A refusal makes no sense without these: the schema is not judged as it was sent, or the fix is another one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One difference from the latest version."""

    rule: str
    path: str
    bump: str
    message: str

    def to_dict(self) -> dict[str, Json]:
        return {"rule": self.rule, "path": self.path, "bump": self.bump, "message": self.message}


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    """A whole record of the writer, and either what the reader makes of it or the reader's error."""

    written: Json
    read: Json = None
    error: str | None = None
    summary: str
    """The same in a few words, about the one value that matters."""

    def to_dict(self) -> dict[str, Json]:
        if self.error is None:
            return {"written": self.written, "read": self.read}
        return {"written": self.written, "error": self.error}


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A conflict, or anything else for which the policy's action is stricter than `allow`."""

    rule: str
    path: str
    action: str
    message: str
    fix: str
    against: int | None = None
    """The registry's number of the version that it was found against."""
    direction: str | None = None
    """`backward` or `forward`. Only a conflict has one."""
    inherited: bool = False
    """Whether the latest version has the same fault."""
    example: Example | None = None
    version_property: str | None = None
    """The key under which the policy asks for the version. Only a finding about the declaration has it."""
    root: str | None = None
    """The message or enum at which the path starts. Only a change or a conflict in a Protobuf schema has it."""

    def to_dict(self) -> dict[str, Json]:
        document: dict[str, Json] = {
            "rule": self.rule,
            "path": self.path,
            "action": self.action,
            "against": self.against,
            "direction": self.direction,
            "inherited": self.inherited,
            "message": self.message,
            "fix": self.fix,
        }
        if self.example:
            document |= {"example": self.example.to_dict(), "example_summary": self.example.summary}
        if self.version_property:
            document["version_property"] = self.version_property
        if self.root:
            document["root"] = self.root
        return document


def is_conflict(finding: Finding) -> bool:
    """Tell whether a finding comes from the compatibility check. It may be a break or only a warning."""
    return finding.direction is not None


def is_break(finding: Finding) -> bool:
    """Tell whether a finding makes the schema incompatible."""
    return is_conflict(finding) and RULES[finding.rule].is_break


@dataclass(frozen=True, slots=True, kw_only=True)
class RepairStep:
    """One edit that a repair makes."""

    path: str
    message: str
    instruction: str = ""
    """What the producer's code must now do, if anything."""

    def to_dict(self) -> dict[str, Json]:
        return {"path": self.path, "message": self.message, "instruction": self.instruction}


@dataclass(frozen=True, slots=True, kw_only=True)
class Repair:
    """An edited schema that the policy admits, or the reason why there is none."""

    schema: str | None = None
    """The edited text, in the layout of the original."""
    version: str | None = None
    """The semantic version that the edited schema gets."""
    steps: tuple[RepairStep, ...] = ()
    """The edits. Without a `schema`, they are needed but are not enough."""
    reason: str | None = None

    def to_dict(self) -> dict[str, Json]:
        steps = [step.to_dict() for step in self.steps]
        return {"schema": self.schema, "version": self.version, "steps": steps, "reason": self.reason}


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    subject: str
    decision: Decision
    enforced: bool
    compatibility: str
    """The effective level."""
    compatible: bool | None
    """None for a schema type that cannot be read."""
    bump: str
    previous: str | None
    """The semantic version of the latest stored version."""
    version: str | None
    changes: tuple[Change, ...] = ()
    findings: tuple[Finding, ...] = ()
    """The findings, the worst first."""
    repair: Repair | None = None
    """It is there only if it was asked for, and the schema needs one."""
    may_be_repaired: bool = False
    """Whether a repair is worth asking for. No search has been made, so there may turn out to be none."""

    @property
    def admitted(self) -> bool:
        """Whether the policy would let the schema through without an approval, if it were enforced."""
        return action_of(self) < Action.APPROVE

    @property
    def message(self) -> str:
        """What a producer is told. It must be complete, because clients show nothing else."""
        return message_for(self, action_of(self))

    def to_dict(self) -> dict[str, Json]:
        return {
            "subject": self.subject,
            "decision": self.decision,
            "enforced": self.enforced,
            "compatibility": self.compatibility,
            "compatible": self.compatible,
            "bump": self.bump,
            "previous": self.previous,
            "version": self.version,
            "changes": [change.to_dict() for change in self.changes],
            "findings": [finding.to_dict() for finding in self.findings],
            **({"repair": self.repair.to_dict()} if self.repair else {}),
        }


def action_of(verdict: Verdict) -> Action:
    """Return what the policy does. The decision does not tell: an `unjudged` schema may be held or rejected too."""
    return Action.of(verdict.findings[0].action) if verdict.findings else Action.ALLOW


def message_for(verdict: Verdict, outcome: Action) -> str:
    """Word a verdict under the headline of `outcome`, which a denied approval makes stricter than its own."""
    subject = f" for {show(verdict.subject, 200)}" if verdict.subject else ""
    latest = f", latest version {verdict.previous}" if verdict.previous else ""
    lines = [f"Compatgate {HEADLINES[outcome]} this schema{subject} ({verdict.compatibility}{latest})."]
    told, untold = _split(_findings_to_tell(verdict))
    for index, finding in enumerate(told):
        path = f"{clip(finding.path, 200)}: " if finding.path else ""
        lines.append(f"- {path}{finding.message} [{finding.rule}]")
        if finding.example:
            lines.append(f"  Example: {finding.example.summary}")
        repeats_fix = index > 0 and finding.fix == told[index - 1].fix
        lines.append(f"  Fix: {'The same as above.' if repeats_fix else finding.fix}")
    if untold:
        lines.append(_sentence_about(untold))
    if outcome is Action.REJECT and verdict.may_be_repaired:
        lines.append("`compatgate check --fix` can make these edits in the schema's file.")
    return "\n".join(map(printable, lines))


def _split(findings: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Choose the findings to tell in full. Each rule gets one before any gets a second, so no fix is missed."""
    seen: Counter[str] = Counter()
    ranks = []
    for index, finding in enumerate(findings):
        ranks.append((seen[finding.rule], index))
        seen[finding.rule] += 1
    told = {index for _, index in sorted(ranks)[:_FINDINGS_IN_A_MESSAGE]}
    return [findings[index] for index in sorted(told)], [
        finding for index, finding in enumerate(findings) if index not in told
    ]


def _sentence_about(untold: list[Finding]) -> str:
    more = counted(len(untold), "is 1 more finding", f"are {len(untold)} more findings")
    paths = dict.fromkeys(clip(finding.path, 60) or "the top level" for finding in untold)
    return f"There {more}, at {listing(paths, ', ', _PATHS_IN_A_LINE)}; `compatgate check` lists them all."


def _findings_to_tell(verdict: Verdict) -> list[Finding]:
    """List the findings that stop the schema, or else its warnings."""
    least = Action.WARN if verdict.admitted else Action.APPROVE
    findings: dict[tuple[str, str, str], Finding] = {}
    for finding in verdict.findings:
        if Action.of(finding.action) >= least or finding.rule in _WARNINGS_THAT_EXPLAIN:
            # Under FULL, one edit is a conflict in each direction. Saying it twice would crowd out the next one.
            wording = "" if is_conflict(finding) else finding.message
            findings.setdefault((finding.rule, finding.path, wording), finding)
    return list(findings.values())
