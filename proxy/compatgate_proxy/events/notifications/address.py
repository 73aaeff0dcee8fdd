"""One address of a team. This is the only module that uses Apprise, an optional dependency, or that holds a URL."""

import asyncio
import json
import logging
import re
import threading
import warnings
from concurrent.futures import Future
from functools import cache
from importlib.util import find_spec
from typing import Any

from compatgate_proxy.errors import StartError
from compatgate_proxy.events.notifications.message import Message

FALLBACK = "(fallback)"
"""The name that stands for a team in the addresses of all those teams that have none."""

_HTTP_STATUS = re.compile(r"\berror=(\d{3})\b")
_sending = threading.local()


class TeamAddress:
    """Where a team's messages go. Nothing that it shows or returns has any part of its URL."""

    def __init__(self, team: str, service: Any, number: int) -> None:
        self._service = service
        self.team = team
        self.name = f"{service.service_name} {number}"
        """The service, and which of the team's addresses of that service this is."""
        self.key = json.dumps([team, self.name])
        """What the ledger knows it by. An address that is corrected keeps its key, and so gets what has waited."""

    async def send(self, message: Message) -> str | None:
        """Send an inert message, and return the reason why that failed, or None.

        Apprise blocks, so each call has a thread. With a pool, slow addresses could take all of its threads, and
        would hold up the end of the process.
        """
        result: Future[str | None] = Future()
        result.set_running_or_notify_cancel()
        threading.Thread(target=lambda: result.set_result(self._send(message)), name="notify", daemon=True).start()
        return await asyncio.wrap_future(result)

    async def send_test(self) -> str | None:
        whose = "teams that have no address" if self.team == FALLBACK else self.team
        message = Message("A test from Compatgate", [f"Notifications for {whose} arrive here. There is nothing to do."])
        return await self.send(message.made_inert())

    def _send(self, message: Message) -> str | None:
        from apprise import NotifyFormat

        _sending.status = None
        try:
            # Apprise would turn text into Markdown by escaping it, and the link would then no longer work.
            as_markdown = self._service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.MARKDOWN
            body_format = NotifyFormat.MARKDOWN if as_markdown else NotifyFormat.TEXT
            body = message.body(as_markdown=as_markdown)
            if self._service.notify(body=body, title=message.title, body_format=body_format):
                return None
        except Exception as error:
            return type(error).__name__  # The error's text may quote the URL.
        return f"HTTP {_sending.status}" if _sending.status else "it cannot be reached, or it refused the message"


def team_of(address_key: str) -> str:
    return str(json.loads(address_key)[0])


def require_apprise() -> None:
    if find_spec("apprise") is None:
        raise StartError("--notifications needs the extra `notify`: install compatgate[notify]")


def service_for(url: str) -> Any | None:
    """Return Apprise's object for a URL, or None if it cannot use the URL. Nothing is sent."""
    from apprise import Apprise

    try:
        return Apprise.instantiate(url, asset=_set_up_apprise())
    except Exception:  # Apprise guards the making of a service, but not the parsing of its URL.
        return None


@cache
def _set_up_apprise() -> Any:
    """Keep the libraries, which quote URLs, out of the log. Return the name under which messages are sent."""
    from apprise import AppriseAsset

    for name in ("apprise", "urllib3"):
        logger = logging.getLogger(name)
        logger.propagate = False
        logger.addHandler(_StatusCatcher())
    warnings.filterwarnings("ignore", module="urllib3")
    return AppriseAsset(app_id="Compatgate", app_desc="Compatgate", app_url="", image_url_mask="", image_url_logo="")


class _StatusCatcher(logging.Handler):
    """Drops a log line, but keeps the HTTP status in it, which Apprise reports in no other way."""

    def emit(self, record: logging.LogRecord) -> None:
        if status := _HTTP_STATUS.search(record.getMessage()):
            _sending.status = status[1]
