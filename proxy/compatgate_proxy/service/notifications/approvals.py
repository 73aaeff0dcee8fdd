"""The notifications about an approval: it waits for a team, or it has been decided."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from compatgate_proxy.events.notifications.message import Message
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

_REQUESTS = {"register": "a new version of", "delete": "a delete in"}
_MAX_REASONS = 4


def approval_notices(approval: Mapping[str, Json], public_url: str | None) -> Iterator[Notice]:
    """Say who is told what, given an approval's JSON as it was when it was opened or ruled on."""
    link = link_to(public_url, f"/approvals/{approval['id']}")
    until = datetime.fromisoformat(approval["expires_at"]).timestamp() + DAY_SECONDS
    if approval["status"] != "pending":
        # The gate knows a requester only as a client of the registry, so the team that owns the subject is told.
        fact = ("decided", approval["id"], approval["status"], approval["decided_at"])
        decided = _decided(approval, link)
        yield Notice(approval["owner"], decided, fact, until, decided)
        return
    owner, denials = approval["owner"], sum(ruling["status"] == "denied" for ruling in approval["rulings"])
    awaited = {
        sign_off["team"]: sign_off["consumers"] for sign_off in approval["sign_offs"] if sign_off["status"] == "awaited"
    }
    for_several = _waiting(approval, f"{_request(approval)} is held until it is approved.", link)
    # Only the owner hears of a denial, so only for the owner is it news that the request waits once more.
    owners_fact = ("waiting", approval["id"], denials)
    for team, consumers in awaited.items():
        is_owner = team == owner
        state = "is no longer denied, and is held again" if is_owner and denials else "is held"
        affects = f" It affects {'your ' if team else ''}{names(consumers)}." if consumers else ""
        opening = f"{addressed_to(team)} {_request(approval)} {state} until it is approved.{affects}"
        fact_for_team = owners_fact if is_owner else ("waiting", approval["id"], 0)
        yield Notice(team, _waiting(approval, opening, link), fact_for_team, until, for_several)
    if denials and owner not in awaited:
        yield Notice(owner, _waits_again(approval, awaited, link), owners_fact, until, for_several)


def _waiting(approval: Mapping[str, Json], opening: str, link: str | None) -> Message:
    findings = [found for found in (approval["verdict"] or {}).get("findings", ()) if found["action"] == "approve"]
    return Message(
        f"A change waits for you: {approval['subject']}",
        [
            opening,
            *(findings_in_words(findings) or [f"Why: {approval['message']}"]),
            f"Approve or deny it by {approval['expires_at'][:10]}, in the console or with: "
            f"compatgate approvals approve {approval['id']} --reason TEXT (or deny).",
        ],
        link,
    )


def _waits_again(approval: Mapping[str, Json], awaited: Iterable[str | None], link: str | None) -> Message:
    teams = names(team or "an approver for all teams" for team in awaited)
    return Message(
        f"Your request waits again: {approval['subject']}",
        [
            f"{addressed_to(approval['owner'])} {_request(approval)} is no longer denied. It waits for {teams}.",
            f"For the details, run: compatgate approvals show {approval['id']}",
        ],
        link,
    )


def _decided(approval: Mapping[str, Json], link: str | None) -> Message:
    status = approval["status"]
    # A ruling that was replaced since is no reason for the outcome.
    deciders = {sign_off["decided_by"] for sign_off in approval["sign_offs"] if sign_off["status"] == status}
    reasons = {
        ruling["decided_by"]: ruling["reason"]
        for ruling in approval["rulings"]
        if ruling["status"] == status and ruling["decided_by"] in deciders
    }
    if status == "approved":
        advice = f"Send the same request again by {approval['expires_at'][:10]}, and it will pass."
    else:
        advice = "The same request is now rejected. Change it, or talk to whoever denied it."
    details = f"all {len(reasons)} reasons" if len(reasons) > _MAX_REASONS else "the details"
    return Message(
        f"Your request was {status}: {approval['subject']}",
        [
            f"{addressed_to(approval['owner'])} {_request(approval)} was {status} by {names(reasons)}.",
            *(f"Reason from {name(decider)}: {reason}" for decider, reason in list(reasons.items())[:_MAX_REASONS]),
            f"{advice} For {details}, run: compatgate approvals show {approval['id']}",
        ],
        link,
    )


def _request(approval: Mapping[str, Json]) -> str:
    requester = f" by {names(approval['requested_by'])}" if approval["requested_by"] else ""
    return f"The request{requester} for {_REQUESTS.get(approval['kind'], 'a change to')} {name(approval['subject'])}"
