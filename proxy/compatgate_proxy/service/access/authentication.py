"""Who holds an admin token or a session of the console."""

import hmac
import os
from pathlib import Path

from compatgate_proxy import log
from compatgate_proxy.config import Config
from compatgate_proxy.errors import StartError
from compatgate_proxy.ledger import Ledger, Transaction, sessions, tokens
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.access.single_sign_on import SingleSignOn

TOKEN_FILE = "admin-token"
TOKEN_VARIABLE = "COMPATGATE_ADMIN_TOKEN"
ENVIRONMENT_HOLDER = TokenHolder(TOKEN_VARIABLE, Role.ADMIN)
"""The holder of the token that the environment gives. The ledger records them under the variable's name."""


class Authenticator:
    """The check of tokens and sessions, against the tokens in the ledger and the one in the environment."""

    def __init__(self, config: Config, ledger: Ledger) -> None:
        self._ledger = ledger
        self._data_dir = config.data_dir
        self.single_sign_on = SingleSignOn.if_configured(config)
        self._environment_hash = None
        if config.admin_token:
            self._environment_hash = tokens.hash_of(config.admin_token.get_secret_value().strip())

    async def ensure_a_token(self) -> None:
        """Make the first admin token and write it to the data folder, unless there is a token already."""
        if self._environment_hash:
            return
        async with self._ledger.lock(":tokens:"), self._ledger.write() as tx:
            if await tokens.all_holders(tx):
                return
            if token := await tokens.create(tx, TokenHolder("admin", Role.ADMIN)):
                # The file is written before the commit, because a token that nobody has would lock everyone out.
                path = self._data_dir / TOKEN_FILE
                _write_secret(path, token)
                log.info("made the first admin token", file=str(path))

    async def holder_of_token(self, token: str) -> TokenHolder | None:
        if not token:
            return None
        token_hash = tokens.hash_of(token)
        if self._environment_hash and hmac.compare_digest(token_hash, self._environment_hash):
            return ENVIRONMENT_HOLDER
        async with self._ledger.read() as tx:
            return await tokens.find_holder(tx, token_hash)

    async def begin_session(self, token: str) -> str | None:
        """Sign in, and return the session's secret. Return None if the token is not valid, or may not read."""
        holder = await self.holder_of_token(token)
        if holder is None or not holder.role.includes(Role.VIEWER):
            return None
        async with self._ledger.write() as tx:
            return await sessions.begin(tx, holder.name, tokens.hash_of(token))

    async def end_session(self, secret: str) -> None:
        async with self._ledger.write() as tx:
            await sessions.end(tx, secret)

    async def holder_of_session(self, secret: str) -> TokenHolder | None:
        """Find who is signed in. A session ends with its token, even if another is made under the same name."""
        if not secret:
            return None
        async with self._ledger.read() as tx:
            session = await sessions.find(tx, secret)
            if session is None:
                return None
            if session.person is not None:
                return self.single_sign_on.person_in(session, secret) if self.single_sign_on else None
            token_hash = await self._current_hash(tx, session.name)
            if not token_hash or not session.was_opened_by(token_hash, secret):
                return None
            if session.name == ENVIRONMENT_HOLDER.name:
                return ENVIRONMENT_HOLDER
            return await tokens.find_holder(tx, token_hash)

    async def _current_hash(self, tx: Transaction, token_name: str) -> str | None:
        if token_name == ENVIRONMENT_HOLDER.name:
            return self._environment_hash
        return await tokens.find_hash(tx, token_name)


def _write_secret(path: Path, secret: str) -> None:
    """Write a file that only its owner can read, from the moment at which it exists."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{secret}\n")
    except OSError as error:
        raise StartError(f"cannot write {path}: {error.strerror}; set {TOKEN_VARIABLE} instead") from None
