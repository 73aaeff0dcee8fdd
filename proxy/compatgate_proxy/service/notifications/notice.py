"""What one team is to be told, and the wording that all notifications share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from compatgate_proxy.events.notifications.courier import Courier
from compatgate_proxy.events.notifications.message import Message
from compatgate_proxy.ledger import Transaction, notifications
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import clip, listing

DAY_SECONDS = 86_400
_MAX_NAME_LENGTH = 100
_MAX_FINDINGS = 3


class Notice(NamedTuple):
    team: str | None
    """None stands for a subject or a consumer that has no owner."""
    message: Message
    fact: object
    """What the message is about, as a JSON value. A team is told of one fact once."""
    until: float
    """The time from which the same fact would be news again."""


async def tell(tx: Transaction, courier: Courier, notices: Iterable[Notice]) -> None:
    for notice in notices:
        if await is_news(tx, courier, notice.team, notice.fact, notice.until):
            await courier.queue(tx, notice.team, notice.message)


async def is_news(tx: Transaction, courier: Courier, team: str | None, fact: object, until: float) -> bool:
    """Tell whether the team is yet to be told, and note that it now is. One without an address may get one later."""
    return courier.can_reach(team) and await notifications.remember(tx, (team, fact), until)


def name(text: str) -> str:
    """Shorten a name, so that it cannot push the rest of its sentence out of a message."""
    return clip(text, _MAX_NAME_LENGTH)


def names(texts: Iterable[str]) -> str:
    return listing((clip(text, _MAX_NAME_LENGTH // 2) for text in texts), ", ", 3)


def addressed_to(team: str | None) -> str:
    """Name the team, because teams may share a channel, and the fallback gets the messages of many."""
    return f"For {name(team)}:" if team else "For whoever looks after what has no owner:"


def findings_in_words(findings: Sequence[Json]) -> list[str]:
    """Give a paragraph to each of the first findings. One that is made against several versions counts once."""
    distinct = {(finding["path"], finding["rule"]): finding["message"] for finding in reversed(findings)}
    in_order = dict.fromkeys((finding["path"], finding["rule"]) for finding in findings)
    return [
        f"{f'At {name(path)}' if path else 'In the schema'} ({rule}): {distinct[path, rule]}"
        for path, rule in list(in_order)[:_MAX_FINDINGS]
    ]


def link_to(public_url: str | None, path: str) -> str | None:
    return f"{public_url}{path}" if public_url else None
