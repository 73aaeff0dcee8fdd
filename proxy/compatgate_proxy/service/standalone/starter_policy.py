"""Writes a first policy. It keeps a registry's levels, and stops neither connectors nor subjects that hold a break."""

import json
import re
from collections.abc import Sequence

from compatgate_rules import subjects
from compatgate_rules.formats import is_supported
from compatgate_rules.levels import Level
from compatgate_rules.reports.scan import SubjectScan

_MAX_BREAKS_NAMED = 8
_DEFAULTS = """\
# A Compatgate policy. `compatgate policy explain SUBJECT` shows what holds for a subject, and why.
version: 1

defaults:
  mode: enforce # or alert, to admit a break and tell its owner; or observe, to only record each decision
  compatibility: {level} # a floor under the registry's own level
  declare: major # a major change must name its version in x-semver
  actions: # allow, warn, approve (hold it for an approver) or reject
    major: allow
    incompatible: reject

# Every section that matches a subject applies, and a later one overrides an earlier one.
subjects:"""
_WHY_CONNECTORS_ALERT = """\
  # Kafka Connect wrote the schemas of the topics below. When a table is altered, the database has committed the change
  # already, so a rejection would only stop the connector. `mode: alert` admits it, and alerts the owner and the
  # affected consumers instead. Remove that line where the producer can take a change back. For the others:
  #   - Name an `owner` and the `consumers`, and widen the patterns so that they match future tables too.
  #   - Once the gate enforces this policy, set their level in the registry to NONE, or it refuses a break itself."""
_EXAMPLE_SECTION = """\
  # - match: "payments.*"
  #   owner: payments-team
  #   compatibility: FULL_TRANSITIVE
  #   actions: {major: approve, incompatible: approve}
  #   consumers:
  #     - {id: finance.daily-margin, owner: finance, pin: "1.x", reads: [amount]}"""


class UnknownLevelError(Exception):
    """A subject could not be read, so a policy might give it a weaker level than it has."""


def starter_policy(registry_level: Level, scans: Sequence[SubjectScan]) -> str:
    """Write the policy's text, with a section for each subject that the defaults do not suit."""
    has_contexts = any(subjects.has_context(scan.subject) for scan in scans)
    connect_topics = {_topic_of(scan.subject) for scan in scans if scan.generated_by_connect}
    sections: list[str] = []
    connect_sections: list[str] = []
    for scan in scans:
        if scan.error:
            raise UnknownLevelError(f"{scan.subject} could not be read, so its level is unknown: {scan.error}")
        # A key that is a bare number or string bears no mark of Connect, but the value of the same topic does.
        is_connect = bool(scan.type and is_supported(scan.type)) and _topic_of(scan.subject) in connect_topics
        if settings := _settings_needed_by(scan, registry_level, is_connect=is_connect):
            lines = connect_sections if is_connect else sections
            lines.append(f"  - match: {_quoted_pattern(scan.subject, has_contexts)}")
            lines += [f"    {setting}" for setting in settings]
    if connect_sections:
        sections += [_WHY_CONNECTORS_ALERT, *connect_sections]
    return "\n".join([_DEFAULTS.format(level=registry_level), *sections, _EXAMPLE_SECTION])


def _topic_of(subject: str) -> str:
    """Return a name that is the same for the key and the value of one topic, and for no other subject."""
    return re.sub("-key$", "-value", subject)


def _settings_needed_by(scan: SubjectScan, registry_level: Level, *, is_connect: bool) -> list[str]:
    settings = ["mode: alert"] if is_connect else []
    if is_connect and scan.registry_level == "NONE":
        settings.append("compatibility: BACKWARD # on NONE, no change would count as a break")
    elif scan.registry_level != str(registry_level):
        settings.append(f"compatibility: {scan.registry_level}")
    if scan.breaks:
        versions = sorted({stored_break.registry_version for stored_break in scan.breaks})
        named_versions = ", ".join(map(str, versions[:_MAX_BREAKS_NAMED]))
        settings.append(f"actions: {{inherited: warn}} # a break is stored at version {named_versions}")
    return settings


def _quoted_pattern(subject: str, has_contexts: bool) -> str:
    """Write the narrowest pattern that matches a subject, as a YAML string."""
    # A bare name would match in every context, and one that starts with ^ would be refused as a regular expression.
    if has_contexts or subject.startswith("^"):
        subject = subjects.with_explicit_context(subject)
    pattern = subject.replace("*", "?")  # Patterns cannot escape a star.
    return json.dumps(pattern, ensure_ascii=not pattern.isprintable())
