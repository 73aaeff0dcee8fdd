"""The notifications about an approval: it waits for a team, or it has been decided."""

from collections.abc import Iterator, Mapping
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


def approval_notices(approval: Mapping[str, Json], public_url: str | None) -> Iterator[Notice]:
    """Say who is told what, given an approval's JSON as it was when it was opened or ruled on."""
    link = link_to(public_url, f"/approvals/{approval['id']}")
    until = datetime.fromisoformat(approval["expires_at"]).timestamp() + DAY_SECONDS
    if approval["status"] != "pending":
        # The gate knows a requester only as a client of the registry, so the team that owns the subject is told.
        fact = ("decided", approval["id"], approval["status"], approval["decided_at"])
        yield Notice(approval["owner"], _decided(approval, link), fact, until)
        return
    # An approval from release 0.1.0 has no sign-offs, and waits for its subject's owner.
    for sign_off in approval.get("sign_offs") or [{"team": approval["owner"], "consumers": [], "status": "awaited"}]:
        if sign_off["status"] == "awaited":
            yield Notice(sign_off["team"], _waiting(approval, sign_off, link), ("waiting", approval["id"]), until)


def _waiting(approval: Mapping[str, Json], sign_off: Mapping[str, Json], link: str | None) -> Message:
    whose = "your " if sign_off["team"] else ""
    affects = f" It affects {whose}{names(sign_off['consumers'])}." if sign_off["consumers"] else ""
    findings = [found for found in (approval["verdict"] or {}).get("findings", ()) if found["action"] == "approve"]
    return Message(
        f"A change waits for you: {approval['subject']}",
        [
            f"{addressed_to(sign_off['team'])} {_request(approval)} is held until it is approved.{affects}",
            *(findings_in_words(findings) or [f"Why: {approval['message']}"]),
            f"Approve or deny it by {approval['expires_at'][:10]}, in the console or with: "
            f"compatgate approvals approve {approval['id']} --reason TEXT (or deny).",
        ],
        link,
    )


def _decided(approval: Mapping[str, Json], link: str | None) -> Message:
    status = approval["status"]
    rulings = approval.get("rulings") or [approval]
    deciders = dict.fromkeys(ruling["decided_by"] for ruling in rulings if ruling["status"] == status)
    if status == "approved":
        advice = f"Send the same request again by {approval['expires_at'][:10]}, and it will pass."
    else:
        advice = "The same request is now rejected. Change it, or talk to whoever denied it."
    return Message(
        f"Your request was {status}: {approval['subject']}",
        [
            f"{addressed_to(approval['owner'])} {_request(approval)} was {status} by {names(deciders)}.",
            f"Reason: {rulings[-1]['reason']}",
            f"{advice} For the details, run: compatgate approvals show {approval['id']}",
        ],
        link,
    )


def _request(approval: Mapping[str, Json]) -> str:
    requester = f" by {names(approval['requested_by'])}" if approval["requested_by"] else ""
    return f"The request{requester} for {_REQUESTS.get(approval['kind'], 'a change to')} {name(approval['subject'])}"
