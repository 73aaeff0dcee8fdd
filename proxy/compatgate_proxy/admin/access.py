"""Who may use the admin API."""

import hmac
import os
from pathlib import Path

from aiohttp import web

from compatgate_proxy import log
from compatgate_proxy.config import Config
from compatgate_proxy.errors import Refusal, StartError
from compatgate_proxy.ledger import Ledger, tokens
from compatgate_proxy.ledger.tokens import Holder, Role

TOKEN_FILE = "admin-token"
FROM_ENVIRONMENT = "COMPATGATE_ADMIN_TOKEN"
"""The name under which that token's holder is on record."""


class Access:
    def __init__(self, config: Config, ledger: Ledger) -> None:
        self._ledger = ledger
        self._data_dir = config.data_dir
        self._hash = tokens.hash_of(config.admin_token.get_secret_value().strip()) if config.admin_token else None

    async def ensure_a_token(self) -> None:
        if self._hash:
            return
        path = self._data_dir / TOKEN_FILE
        async with self._ledger.lock(":tokens:"), self._ledger.write() as tx:
            if not await tokens.holders(tx) and (token := await tokens.create(tx, "admin", Role.ADMIN)):
                _write_secret(path, token)  # before the commit: a token that nobody has would lock everyone out
                log.info("made the first admin token", file=str(path))

    async def holder(self, request: web.Request, needed: Role) -> Holder:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        holder = await self._find(token.strip()) if scheme.lower() == "bearer" else None
        if holder is None:
            message = "Send a valid admin token as `Authorization: Bearer TOKEN`."
            raise Refusal(401, 401, message, {"WWW-Authenticate": "Bearer"})
        if not holder.role.includes(needed):
            raise Refusal(403, 403, f"This needs the role {needed}, and the token {holder.name} has {holder.role}.")
        return holder

    async def _find(self, token: str) -> Holder | None:
        if self._hash and hmac.compare_digest(tokens.hash_of(token), self._hash):
            return Holder(FROM_ENVIRONMENT, Role.ADMIN)
        async with self._ledger.read() as tx:
            return next(iter(await tokens.holders(tx, token)), None)


def _write_secret(path: Path, secret: str) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{secret}\n")
    except OSError as error:
        raise StartError(f"cannot write {path}: {error.strerror}; set {FROM_ENVIRONMENT} instead") from None
