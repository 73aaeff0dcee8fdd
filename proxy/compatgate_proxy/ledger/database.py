"""The ledger's database, SQLite or PostgreSQL: opening and migrating it, transactions, and per-subject locks."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, event, func, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from compatgate_proxy import log
from compatgate_proxy.errors import StartError, Unavailable

Transaction: TypeAlias = AsyncConnection

_MIGRATIONS = Path(__file__).with_name("migrations")
_FORMAT_TABLE = "ledger_format"
_PATIENCE_SECONDS = 5
_LOCK_SECONDS = 30


class LedgerDown(Unavailable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"its ledger is unavailable ({cause})")
        self.cause = cause


class Ledger:
    def __init__(self, url: str) -> None:
        self._url = _async_url(url)
        self.is_shared = self._url.get_backend_name() == "postgresql"
        self.is_open = False
        self._engine = self._make_engine()
        # Held for a whole registration, so they must not use up the connections that transactions need.
        self._lock_engine = (
            self._make_engine().execution_options(isolation_level="AUTOCOMMIT") if self.is_shared else None
        )
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._writer = asyncio.Lock()

    def __str__(self) -> str:
        return f"{self._url.host}/{self._url.database}" if self.is_shared else str(self._url.database)

    async def open(self) -> None:
        """Migrate to today's format. Raises `StartError` for a ledger that we must not touch."""
        with _failures():
            async with self._engine.connect() as connection:
                await connection.execution_options(writes=True)
                async with connection.begin():
                    if self.is_shared:  # replicas that start together take turns
                        await connection.execute(select(func.pg_advisory_xact_lock(_lock_key("migrate"))))
                    await connection.run_sync(self._migrate)
                if not self.is_shared:
                    await connection.run_sync(_use_write_ahead_log)
        self.is_open = True

    async def close(self) -> None:
        for engine in filter(None, (self._engine, self._lock_engine)):
            with suppress(LedgerDown), _failures():
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await engine.dispose()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Transaction]:
        async with self._transaction(writes=False) as transaction:
            yield transaction

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        """Durable when the block ends. Keep other I/O out of it."""
        async with self._transaction(writes=True) as transaction:
            yield transaction

    @asynccontextmanager
    async def lock(self, name: str) -> AsyncIterator[None]:
        """Makes writers of one subject take turns, across replicas. Safety rests on `versions.advance`, not on this."""
        local = self._locks.setdefault(name, asyncio.Lock())
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(_LOCK_SECONDS):
                    await stack.enter_async_context(local)
                    if self._lock_engine:
                        await stack.enter_async_context(_advisory_lock(self._lock_engine, name))
            except TimeoutError:
                raise Unavailable("other changes to this subject are still under way") from None
            yield

    @asynccontextmanager
    async def _transaction(self, *, writes: bool) -> AsyncIterator[Transaction]:
        if not self.is_open:
            raise LedgerDown("not opened yet")
        with _failures():
            async with asyncio.timeout(2 * _PATIENCE_SECONDS), AsyncExitStack() as stack:
                if writes and not self.is_shared:  # queueing here is fairer than SQLite's own retries
                    await stack.enter_async_context(self._writer)
                connection = await stack.enter_async_context(self._engine.connect())
                await connection.execution_options(writes=writes)
                async with connection.begin():
                    yield connection

    def _make_engine(self) -> AsyncEngine:
        options: dict[str, Any] = {"hide_parameters": True, "pool_timeout": _PATIENCE_SECONDS}
        if self.is_shared:
            # The driver reads a libpq URL itself, `sslmode` and all; SQLAlchemy would pass such options on unread.
            dsn = self._url.set(drivername="postgresql").render_as_string(hide_password=False)
            arguments = {"dsn": dsn, "timeout": _PATIENCE_SECONDS, "command_timeout": _PATIENCE_SECONDS}
            return create_async_engine("postgresql+asyncpg://", connect_args=arguments, pool_pre_ping=True, **options)
        engine = create_async_engine(self._url, connect_args={"timeout": _PATIENCE_SECONDS}, **options)

        @event.listens_for(engine.sync_engine, "connect")
        def configure(connection: Any, _: object) -> None:
            connection.isolation_level = None  # we say BEGIN ourselves, so that DDL is transactional too
            connection.cursor().execute("PRAGMA synchronous=FULL")

        @event.listens_for(engine.sync_engine, "begin")
        def begin(connection: Connection) -> None:
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
            )

        return engine

    def _migrate(self, connection: Connection) -> None:
        config = AlembicConfig(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        known = {each.revision for each in ScriptDirectory.from_config(config).walk_revisions()}
        tables = set(inspect(connection).get_table_names())
        if _FORMAT_TABLE in tables:
            found = connection.execute(text(f"SELECT version_num FROM {_FORMAT_TABLE}")).scalar()
            if found not in known:
                raise StartError(f"the ledger {self} has format {found}, from a newer release; it was left untouched")
        elif tables:
            raise StartError(f"the database {self} holds another program's tables; give the ledger one of its own")
        command.upgrade(config, "head")


def _use_write_ahead_log(connection: Connection) -> None:
    connection.connection.cursor().execute("PRAGMA journal_mode=WAL")


@asynccontextmanager
async def _advisory_lock(engine: AsyncEngine, name: str) -> AsyncIterator[None]:
    key = _lock_key(f"subject {name}")
    with _failures():
        connection = await engine.connect()
    is_clean = False
    try:
        with _failures():
            while not await connection.scalar(select(func.pg_try_advisory_lock(key))):  # noqa: ASYNC110 (another process)
                await asyncio.sleep(0.02)
        try:
            yield
        finally:
            with suppress(LedgerDown), _failures():
                is_clean = bool(await connection.scalar(select(func.pg_advisory_unlock(key))))
    finally:
        with suppress(LedgerDown), _failures():
            if not is_clean:  # it may still hold the lock, which only ends with it
                await connection.invalidate()
            await connection.close()


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        is_drivers = type(error).__module__.startswith("asyncpg")
        if not is_drivers and not isinstance(error, SQLAlchemyError | OSError | sqlite3.Error):
            raise
        cause = getattr(error, "orig", None) or error
        log.warning("ledger failed", error=f"{type(cause).__name__}: {cause}"[:500])
        # Producers are told the kind of failure, not the database's address.
        raise LedgerDown(str(cause) if isinstance(cause, sqlite3.Error) else type(cause).__name__) from None


def _lock_key(name: str) -> int:
    return int.from_bytes(sha256(f"compatgate {name}".encode()).digest()[:8], signed=True)


def _async_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise StartError("--database must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME") from None
    backend = url.get_backend_name()
    if backend == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite+aiosqlite")
    if backend not in ("postgresql", "postgres"):
        raise StartError("--database must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME")
    if find_spec("asyncpg") is None:
        raise StartError("a PostgreSQL ledger needs the extra `postgres`: install compatgate[postgres]")
    return url.set(drivername="postgresql+asyncpg")
