"""CloudEvents by HTTP POST, signed as Standard Webhooks describes."""

import asyncio
import binascii
import hmac
import json
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence

import aiohttp

from compatgate_proxy.errors import StartError
from compatgate_proxy.ledger.outbox import WEBHOOK, Event

_SECONDS = 10
_AT_ONCE = 8


class WebhookSink:
    name = WEBHOOK
    longest_pause = 60.0

    def __init__(self, url: str, secret: str | None) -> None:
        if not url.startswith(("http://", "https://")):
            raise StartError("--webhook-url must start with http:// or https://")
        if not secret:
            raise StartError("--webhook-url needs COMPATGATE_WEBHOOK_SECRET, with which each call is signed")
        try:
            self._key = b64decode(secret[6:], validate=True) if secret.startswith("whsec_") else secret.encode()
        except binascii.Error:
            raise StartError("COMPATGATE_WEBHOOK_SECRET starts with whsec_, but base64 does not follow") from None
        self._url = url
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_SECONDS))

    async def send(self, events: Sequence[Event]) -> list[str | None]:
        return await asyncio.gather(*map(self._post, events))

    async def close(self) -> None:
        await self._session.close()

    async def _post(self, event: Event) -> str | None:
        async with self._slots:
            id, now = json.loads(event.body)["id"], int(time.time())
            signature = hmac.digest(self._key, f"{id}.{now}.{event.body}".encode(), "sha256")
            headers = {
                "Content-Type": "application/cloudevents+json",
                "webhook-id": id,
                "webhook-timestamp": str(now),
                "webhook-signature": f"v1,{b64encode(signature).decode()}",
            }
            try:
                async with self._session.post(
                    self._url, data=event.body, headers=headers, allow_redirects=False
                ) as reply:
                    return None if reply.status < 300 else f"HTTP {reply.status}"
            except (aiohttp.ClientError, OSError) as error:
                return type(error).__name__  # its text would quote the URL, which is often a secret
