"""Recognises the approvals that release 0.1.0 stored.

That release hashed the wording of its messages into an approval's binding. The functions here compute the binding that
it would have stored for today's situation. The sentences in this module are that release's, and must not be reworded.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from compatgate_proxy.ledger.approval_types import Approval
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.history.snapshot import RegistrySnapshot
from compatgate_proxy.service.writes.delete_terms import DeleteTerms
from compatgate_proxy.workers.jobs import ConsumerFinding
from compatgate_rules import Finding
from compatgate_rules.evidence import Consumer
from compatgate_rules.migration.holds import ConsumerHold, ViewHold
from compatgate_rules.text.wording import show

_DELETE_REASON = (
    "Later versions would no longer be checked against it, while its records may still be read (actions.delete)."
)
_PINNED_FIX = (
    "[version-pinned] Fix: Ask the consumer's owner to narrow the pin and leave the view; "
    "`compatgate migrate retire` says when all have."
)
_INCOMPLETE_READS = {"unknown": "are unknown", "no-field": "name no field", "inferred": "are only inferred"}
_LATER_WARNINGS = ("rename-suspected", "consumer-field-widened")
"""The release did not warn of these changes, although its verdict listed them for the approver."""


class RegistrationSituation(NamedTuple):
    """What an approval of a registration must cover today."""

    latest_content: tuple[int, str] | None
    version: str | None
    findings: Sequence[Finding]
    consumer_findings: Sequence[ConsumerFinding]


class _FindingKey(NamedTuple):
    """A finding apart from its wording."""

    rule: str
    path: str
    action: str
    against: int | None
    direction: str | None

    @classmethod
    def of(cls, finding: Finding) -> "_FindingKey":
        return cls(finding.rule, finding.path, finding.action, finding.against, finding.direction)

    @property
    def names_consumers(self) -> bool:
        return self.rule.startswith("consumer-") and self.rule != "consumer-observed"


class _StoredFinding(NamedTuple):
    key: _FindingKey
    message: str


def registration_digest(situation: RegistrationSituation, approval: Approval) -> str | None:
    """Compute the old binding from today's versions, with the order and the wording of the approval's own findings.

    Return None unless those findings are today's apart from their wording, and name the same consumers.
    """
    stored = _stored_findings(approval)
    stored_keys = Counter(finding.key for finding in stored)
    # The release neither numbered nor compared a schema whose format it could not read. Such an approval was given
    # for the schema whatever it changes, so it fits unless something else holds the schema today.
    was_unread = any(key.rule == "unsupported-type" for key in stored_keys)

    def could_be_stored(finding: Finding) -> bool:
        is_later_warning = (was_unread or finding.rule in _LATER_WARNINGS) and finding.action == "warn"
        return not is_later_warning or _FindingKey.of(finding) in stored_keys

    if stored_keys != Counter(map(_FindingKey.of, filter(could_be_stored, situation.findings))):
        return None
    if not _name_same_consumers(
        stored, [found for found in situation.consumer_findings if could_be_stored(found.finding)]
    ):
        return None
    covered = [(*key, message if key.names_consumers else False) for key, message in stored]
    return digest_of(situation.latest_content, None if was_unread else situation.version, covered)


def delete_digest(snapshot: RegistrySnapshot, stored_numbers: Sequence[int], terms: DeleteTerms) -> str:
    """Compute the old binding, by wording today's terms as the release did."""
    sentences = []
    if terms.holds:
        sentences += [_listing([_hold_sentence(hold) for hold in terms.holds], " ", 5), _PINNED_FIX]
    if terms.cites_delete_action:
        sentences.append(_DELETE_REASON)
    if terms.abandoned_consumers:
        names = _listing([_name(consumer) for consumer in terms.abandoned_consumers], ", ", 6)
        sentences.append(f"It ends the subject's deprecation windows, and its consumers are {names}.")
    return digest_of((snapshot.version_digests, stored_numbers, " ".join(sentences)))


def _stored_findings(approval: Approval) -> list[_StoredFinding]:
    """Read the findings that the old binding covered, in their stored order."""
    findings = []
    for stored in approval.verdict["findings"] if approval.verdict else []:
        key = _FindingKey(stored["rule"], stored["path"], stored["action"], stored["against"], stored["direction"])
        if key.rule not in ("consumer-observed", "deprecation-overdue") or key.action != "warn":
            findings.append(_StoredFinding(key, stored["message"]))
    return findings


def _name_same_consumers(stored: Sequence[_StoredFinding], consumer_findings: Sequence[ConsumerFinding]) -> bool:
    """Pair each of today's findings about consumers with a stored one that says the same, and leave none over."""
    unpaired: defaultdict[_FindingKey, list[str]] = defaultdict(list)
    for key, message in stored:
        if key.names_consumers:
            unpaired[key].append(message)
    for consumer_finding in consumer_findings:
        messages = unpaired[_FindingKey.of(consumer_finding.finding)]
        words = _old_words(consumer_finding)
        match = next((message for message in messages if words and words in f" {message}"), None)
        if match is None:
            return False
        messages.remove(match)
    return not any(unpaired.values())


def _old_words(consumer_finding: ConsumerFinding) -> str | None:
    """Word the consumers of a finding, and its cause, as the release did. Return None if that is not possible."""
    consumer, cause = consumer_finding.consumers[0], consumer_finding.cause
    name = _name(consumer)
    paths = _listing([show(path) for path in cause], ", ", 6)
    match consumer_finding.finding.rule:
        case "consumer-field-affected" if consumer_finding.change:
            readers = [_name(reader) for reader in sorted(consumer_finding.consumers, key=lambda reader: reader.id)]
            verb = "reads" if len(readers) == 1 else "read"
            return f" ({consumer_finding.change}), and {_listing(readers, ' and ', 10)} {verb} it."
        case "consumer-field-affected":
            return f" this one lacks {paths}, which {name} reads."
        case "consumer-pin-exceeded" | "consumer-pin-behind" | "consumer-pin-ahead" if consumer.pin:
            return f", but {name} is pinned to {consumer.pin.text}."
        case "consumer-reads-unknown":
            return f" the reads of {name} {_INCOMPLETE_READS[cause[0]]} (source: {consumer.source})."
        case "consumer-path-unknown":
            return f" {name} reads {paths}, which"
        case "consumer-view-gap" if gap := _old_gap(cause):
            return f" {name} reads through the view {show(consumer.via)}, but {gap}"
    return None


def _old_gap(cause: tuple[str, ...]) -> str | None:
    match cause:
        case ("no-view",):
            return "the policy has no such view"
        case ("ended", end_date):
            return f"it ended on {end_date}."
        case ("empty-range", versions):
            return f"its range {versions} holds no live version"
        case ("missing", version, *paths):
            return f"version {version} has no {_listing([show(path) for path in paths], ', ', 6)}."
    return None


def _hold_sentence(hold: ConsumerHold | ViewHold) -> str:
    versions = _listing(hold.versions, ", ", 3)
    if isinstance(hold, ViewHold):
        return f"The view {hold.view} follows its fields through {versions}; retire the view first."
    need = f"reads {hold.version_range} through {hold.view}" if hold.view else f"is pinned to {hold.version_range}"
    return f"{_name(hold.consumer)} {need}, which takes in {versions}."


def _name(consumer: Consumer) -> str:
    return f"{consumer.id} (owner: {consumer.owner})" if consumer.owner else consumer.id


def _listing(items: Sequence[str], separator: str, limit: int) -> str:
    rest = [f"{len(items) - limit} more"] if len(items) > limit else []
    return separator.join([*items[:limit], *rest])
