"""Calls the admin API of a running gate, for the commands and for the monitor."""

import secrets
import ssl
from collections.abc import Callable, Mapping, Sequence
from itertools import count

import aiohttp

from compatgate_proxy.monitor_reports import MAX_TOPICS_IN_REPORT, MonitorReport, TopicSummary
from compatgate_rules.text.jsontext import Json

_TIMEOUT = aiohttp.ClientTimeout(total=60)


class AdminApiError(Exception):
    """A call of the admin API has failed. The text is the whole message for the user."""


class AdminConnection:
    """Sends requests to `/api/v1`. It reads the token for each, so that a rotated one is used without a restart."""

    def __init__(self, url: str, read_token: Callable[[], str], tls: ssl.SSLContext) -> None:
        self._url = url.rstrip("/")
        self._read_token = read_token
        self._tls = tls

    async def send(self, method: str, path: str, body: Json = None, query: Mapping[str, str] | None = None) -> Json:
        """Send one request and return its answer, or raise `AdminApiError` with the gate's message."""
        url, headers = f"{self._url}/api/v1{path}", {"Authorization": f"Bearer {self._read_token()}"}
        try:
            async with (
                aiohttp.ClientSession(headers=headers, timeout=_TIMEOUT) as session,
                session.request(method, url, json=body, params=query, ssl=self._tls, allow_redirects=False) as response,
            ):
                answer = await response.json()
        except (aiohttp.ContentTypeError, ValueError):
            raise AdminApiError(f"{self._url} is not a gate's admin port; set --admin-url") from None
        except (aiohttp.ClientError, OSError) as error:
            reason = str(error) or "timed out"
            raise AdminApiError(f"cannot reach the gate's admin port at {self._url}: {reason}") from None
        if response.status >= 300:
            raise AdminApiError(str(answer.get("message", f"HTTP {response.status}")))
        return answer


class ReportSender:
    """Posts the summaries of one monitor process. A failed report needs no retry, because the next one replaces it."""

    def __init__(self, connection: AdminConnection) -> None:
        self._connection = connection
        self._monitor_id = secrets.token_hex(8)
        self._sequence = count(1)

    async def send(self, summaries: Sequence[TopicSummary]) -> None:
        """Post the summaries, or raise `AdminApiError`. A topic that the gate refuses does not hold back the others."""
        refusals: list[str] = []
        for start in range(0, len(summaries), MAX_TOPICS_IN_REPORT):
            topics = list(summaries[start : start + MAX_TOPICS_IN_REPORT])
            report = MonitorReport(monitor=self._monitor_id, sequence=next(self._sequence), topics=topics)
            receipt = await self._connection.send("POST", "/record-reports", report.model_dump())
            refusals += (f"{refused['topic']}: {refused['reason']}" for refused in receipt["refused"])
        if refusals:
            raise AdminApiError(f"the gate refused {len(refusals)} of {len(summaries)} topics, such as {refusals[0]}")
