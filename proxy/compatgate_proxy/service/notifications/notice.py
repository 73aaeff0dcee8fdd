"""What one team is to be told, and the wording that all notifications share."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from compatgate_proxy.events.notifications.courier import Courier
from compatgate_proxy.events.notifications.message import Message
from compatgate_proxy.ledger import Transaction, notifications
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import clip, listing

DAY_SECONDS = 86_400
_MAX_NAME_LENGTH = 100
_MAX_FINDINGS = 3
_MAX_PARAGRAPHS = 6
_MAX_PARAGRAPHS_OF_TEAMS = 3
_CHARACTERS_OF_TEAMS_PER_PARAGRAPH = 320


class Notice(NamedTuple):
    team: str | None
    """None stands for a subject or a consumer that has no owner."""
    message: Message
    fact: object
    """What the message is about, as a JSON value. A team is told of one fact once."""
    until: float
    """The time from which the same fact would be news again."""
    for_several: Message
    """The occasion in words that fit any team, for a fallback that serves several of them."""


async def tell(tx: Transaction, courier: Courier, notices: Iterable[Notice]) -> None:
    """Queue the notices of one occasion that are news."""
    news = [notice for notice in notices if await is_news(tx, courier, notice.team, notice.fact, notice.until)]
    if news:
        await queue_for_teams(tx, courier, {notice.team: notice.message for notice in news}, news[0].for_several)


async def queue_for_teams(
    tx: Transaction, courier: Courier, messages: Mapping[str | None, Message], for_several: Message
) -> None:
    """Queue each team's message. If several teams have no address, the fallback gets `for_several` with their names."""
    unaddressed = [team for team in messages if not courier.has_own_address(team)]
    for team, message in messages.items():
        if len(unaddressed) == 1 or courier.has_own_address(team):
            await courier.queue(tx, team, message)
    if len(unaddressed) > 1:
        *details, advice = for_several.paragraphs
        paragraphs = [*_addressed_to_several(unaddressed), *details][: _MAX_PARAGRAPHS - 1]
        await courier.queue(tx, None, for_several._replace(paragraphs=[*paragraphs, advice]))


def _addressed_to_several(teams: Sequence[str | None]) -> list[str]:
    """Name the teams in as many paragraphs as they need, because a long paragraph would be cut."""
    rows: list[list[str]] = [[]]
    for team in teams:
        label = name(team) if team else "whoever looks after what has no owner"
        if (
            len(rows) < _MAX_PARAGRAPHS_OF_TEAMS
            and len(", ".join([*rows[-1], label])) > _CHARACTERS_OF_TEAMS_PER_PARAGRAPH
        ):
            rows.append([])
        rows[-1].append(label)
    paragraphs: list[str] = []
    for row in rows:
        fitting = sum(
            end <= _CHARACTERS_OF_TEAMS_PER_PARAGRAPH + 2 for end in accumulate(len(label) + 2 for label in row)
        )
        opening = "Also for" if paragraphs else f"For {len(teams)} teams that have no address:"
        paragraphs.append(f"{opening} {listing(row, ', ', fitting)}.")
    return paragraphs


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
