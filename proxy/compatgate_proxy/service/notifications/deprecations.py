"""The notifications about a deprecation: it has begun, or it is about to end.

They follow from the windows that the ledger holds, so it makes no difference how a deprecation was announced.
"""

import time
from collections.abc import Sequence
from datetime import date
from urllib.parse import quote

from compatgate_proxy import clock, log
from compatgate_proxy.errors import Refusal
from compatgate_proxy.events.notifications.courier import Courier
from compatgate_proxy.events.notifications.message import Message
from compatgate_proxy.ledger import Transaction, notifications
from compatgate_proxy.service.notifications.notice import (
    DAY_SECONDS,
    addressed_to,
    is_news,
    link_to,
    name,
    names,
    queue_for_teams,
)
from compatgate_proxy.service.reports.deprecation_list import deprecations_of
from compatgate_proxy.service.reports.open_windows import open_windows
from compatgate_proxy.service.services import Services
from compatgate_rules.deprecation.due import DueDeprecation
from compatgate_rules.deprecation.windows import Window
from compatgate_rules.evidence import Presence

_LAST_DAYS = 14
"""A window is about to end once it has no more than this many days left."""
_UNDATED_DAYS = 365
_LOOK_SECONDS = 600
_RETRY_SECONDS = 30
_MAX_FIELDS = 4


class DeprecationWatch:
    def __init__(self, services: Services, courier: Courier) -> None:
        self._services = services.for_reports
        self._courier = courier
        self._next_look = 0.0

    def look_soon(self) -> None:
        self._next_look = 0

    async def look_if_due(self) -> None:
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _LOOK_SECONDS
        try:
            await self._look()
        except Refusal as refusal:
            log.warning("deprecations not announced", error=refusal.message)
            self._next_look = min(self._next_look, time.monotonic() + _RETRY_SECONDS)

    async def _look(self) -> None:
        today = clock.today()
        running: dict[str, list[Window]] = {}
        for subject, window in await open_windows(self._services):
            if window.presence is not Presence.WITHDRAWN and not window.is_over(today):
                running.setdefault(subject, []).append(window)
        failure = None
        for subject, windows in running.items():
            try:
                await self._announce(subject, windows, today)
            except Refusal as refusal:  # One subject that cannot be read must not hide the others.
                failure = refusal.copy()
        if failure:
            raise failure

    async def _announce(self, subject: str, windows: Sequence[Window], today: date) -> None:
        """Finding a field's readers takes the registry, so it is done once a day, and whenever a window changes."""
        services = self._services
        looked_at = ("deprecations", subject, windows, today)
        async with services.ledger.read() as tx:
            if await notifications.is_remembered(tx, looked_at):
                return
        running = [
            due for due in await deprecations_of(services, subject) if due.status != "overdue" and not due.withdrawn
        ]
        async with services.ledger.write() as tx:
            if await notifications.remember(tx, looked_at, clock.now() + DAY_SECONDS):
                for is_ending in (False, True):
                    await self._tell(tx, [due for due in running if _is_ending(due, today) == is_ending], is_ending)

    async def _tell(self, tx: Transaction, deprecations: Sequence[DueDeprecation], is_ending: bool) -> None:
        """Send each team one message, about those of a subject's deprecations that concern it and are news to it."""
        news: dict[str | None, list[DueDeprecation]] = {}
        for due in deprecations:
            fact = ("deprecation", due.subject, due.path, due.since, due.ends, is_ending)
            until = clock.now() + ((_UNDATED_DAYS if due.days_left is None else due.days_left) + 2) * DAY_SECONDS
            for team in dict.fromkeys([due.owner, *(reader.owner for reader in due.readers if reader.owner)]):
                if await is_news(tx, self._courier, team, fact, until):
                    news.setdefault(team, []).append(due)
        if news:
            public_url = self._services.config.public_url
            messages = {team: _message(team, of_team, is_ending, public_url) for team, of_team in news.items()}
            announced = [due for due in deprecations if any(due in of_team for of_team in news.values())]
            owner = announced[0].owner
            for_several = _message(owner, announced, is_ending, public_url)._replace(
                paragraphs=[
                    *(_describe(due, owner) for due in announced[:_MAX_FIELDS]),
                    "Readers must stop reading a field by its last day. For all fields, run: compatgate deprecations",
                ]
            )
            await queue_for_teams(tx, self._courier, messages, for_several)


def _is_ending(due: DueDeprecation, today: date) -> bool:
    return due.days_left is not None and due.days_left <= _LAST_DAYS and due.since != today


def _message(
    team: str | None, deprecations: Sequence[DueDeprecation], is_ending: bool, public_url: str | None
) -> Message:
    subject, owner = deprecations[0].subject, deprecations[0].owner
    if team == owner:
        whose, advice = "you own", "Remove a field only after its last day, and once its readers have moved."
    else:
        asked = name(owner or "the subject's producer")
        whose, advice = "you read", f"Stop reading a deprecated field by its last day, or ask {asked} for more time."
    if len(deprecations) > _MAX_FIELDS:
        advice += f" For all {len(deprecations)} fields, run: compatgate deprecations"
    return Message(
        f"A deprecation {'is about to end' if is_ending else 'has begun'}: {subject}",
        [
            f"{addressed_to(team)} This is about {name(subject)}, which {whose}.",
            *(_describe(due, team) for due in deprecations[:_MAX_FIELDS]),
            advice,
        ],
        link_to(public_url, f"/subjects/{quote(subject, safe='')}"),
    )


def _describe(due: DueDeprecation, team: str | None) -> str:
    end = f"may be removed after {due.ends}" if due.ends else "has no last day yet"
    sentences = [f"The {due.kind} {name(due.path)} is deprecated, and {end}."]
    if due.replaced_by:
        sentences.append(f"It is replaced by {name(due.replaced_by)}.")
    readers = [reader for reader in due.readers if team in (due.owner, reader.owner)]
    if certain := [reader.id for reader in readers if reader.certain]:
        sentences.append(f"It is read by {names(certain)}.")
    if possible := [reader.id for reader in readers if not reader.certain]:
        sentences.append(f"It may be read by {names(possible)}.")
    return " ".join(sentences)
