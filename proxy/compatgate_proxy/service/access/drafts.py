"""Keeps a form that was sent after its session had ended, until its sender has signed in again."""

import json
import secrets
from collections.abc import Mapping

from compatgate_proxy.ledger import sign_ins
from compatgate_proxy.service.services import Services

_LIFETIME_SECONDS = 3600
_MAX_KEPT_CHARACTERS = 8 * 2**20
"""Anybody can send a form. This is half of the room for sign-ins, so drafts never keep anyone from signing in."""


async def keep_draft(services: Services, form: Mapping[str, str]) -> str | None:
    """Return the secret with which to find the form again, or None if there is no room for it."""
    secret, text = secrets.token_urlsafe(16), json.dumps(dict(form))
    async with services.ledger.read() as tx:
        if await sign_ins.kept_characters(tx) + len(text) > _MAX_KEPT_CHARACTERS:
            return None
    async with services.ledger.write() as tx:
        await sign_ins.keep(tx, f"draft {secret}", text, _LIFETIME_SECONDS)
    return secret


async def find_draft(services: Services, secret: str) -> dict[str, str] | None:
    async with services.ledger.read() as tx:
        text = await sign_ins.find(tx, f"draft {secret}")
    return json.loads(text) if text else None
