"""The notifications about a break that the registry has stored, for the teams that did not approve it."""

from collections.abc import Iterator, Mapping, Sequence

from compatgate_proxy import clock
from compatgate_proxy.events.notifications.message import Message
from compatgate_proxy.ledger.decisions import DecisionKind, DecisionRow
from compatgate_proxy.service.notifications.notice import (
    DAY_SECONDS,
    Notice,
    addressed_to,
    findings_in_words,
    link_to,
    name,
    names,
)
from compatgate_rules.text.jsontext import Json


def break_notices(decision: DecisionRow, admitted: Mapping[str, Json], public_url: str | None) -> Iterator[Notice]:
    """Tell the subject's owner, and the team of each consumer that the break affects. `admitted` is its JSON."""
    consumers = admitted["consumers"]
    version = f"Version {decision.registry_version}" if decision.registry_version else "A new version"
    what = f"{version} of {name(decision.subject)} is in the registry. It {_how(decision)}."
    link = link_to(public_url, f"/decisions/{decision.id}")
    for_several = Message(
        f"A break was admitted: {decision.subject}",
        [
            what,
            _effect_on(consumers, ""),
            *findings_in_words(admitted["findings"]),
            "Check that its consumers can read it. If they cannot, adapt them or roll the producer back.",
        ],
        link,
    )
    for team in dict.fromkeys([decision.owner, *(consumer["owner"] for consumer in consumers if consumer["owner"])]):
        if team == decision.owner:
            if decision.approval_id:  # The owner has been told of the approval.
                continue
            title, findings = "A break was admitted", admitted["findings"]
            affects = _effect_on(consumers, "")
            advice = "Check that its consumers can read it. If they cannot, roll the producer back."
        else:
            own = [consumer for consumer in consumers if consumer["owner"] == team]
            paths = {path for consumer in own for path in consumer["paths"]}
            title = "A break affects what you read" if paths else "A break may affect what you read"
            findings = sorted(admitted["findings"], key=lambda finding: finding["path"] not in paths)
            affects = _effect_on(own, "your ")
            owner = name(decision.owner or "the subject's producer")
            advice = f"Check that you can read it. If you cannot, adapt your consumer or ask {owner} to roll back."
        message = Message(
            f"{title}: {decision.subject}",
            [f"{addressed_to(team)} {what}", affects, *findings_in_words(findings), advice],
            link,
        )
        fact = ("break", decision.subject, decision.schema_id)
        yield Notice(team, message, fact, clock.now() + DAY_SECONDS, for_several)


def _how(decision: DecisionRow) -> str:
    if decision.kind == DecisionKind.BYPASS:
        return "was written there without passing the gate"
    if decision.approval_id:
        return "was approved without a ruling by your team"
    if not decision.enforced:
        return "was admitted because the subject is in observe mode"
    return "was admitted because the subject is in alert mode" if decision.alert else "was admitted with a warning"


def _effect_on(consumers: Sequence[Json], whose: str) -> str:
    if not consumers:
        return "No consumer that the gate knows is affected."
    ids = names(dict.fromkeys(consumer["id"] for consumer in consumers))
    if paths := sorted({path or "the whole record" for consumer in consumers for path in consumer["paths"]}):
        return f"It affects {whose}{ids}, through {names(paths)}."
    return f"It may affect {whose}{ids}, whose pin it exceeds or whose reads are not fully known."
