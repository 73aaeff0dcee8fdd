"""The ledger's database, SQLite or PostgreSQL: opening it, migrating it, and its transactions."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, event, func, inspect, make_url, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from compatgate_proxy.errors import StartError
from compatgate_proxy.ledger.failures import Failures, LedgerDown
from compatgate_proxy.ledger.locks import WAIT_SECONDS, Locks, lock_key

Transaction: TypeAlias = AsyncConnection

_MIGRATIONS = Path(__file__).with_name("migrations")
_FORMAT_TABLE = "ledger_format"
_PATIENCE_SECONDS = 5
_USAGE = "--database must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
# So that the server frees the locks of a replica whose machine has gone, within about half a minute.
_KEEPALIVES = {"idle": 10, "interval": 5, "count": 3}


class Ledger:
    def __init__(self, url: str, sinks: Sequence[str] = ()) -> None:
        """`sinks` are those for which events go into the outbox."""
        self._url = _parse(url)
        self._sinks = tuple(sinks)
        self.is_shared = self._url.get_backend_name() == "postgresql"
        self.is_open = False
        self._failures = Failures()
        self._writer = asyncio.Lock()
        if self.is_shared:
            # A lock is held for a whole registration, so locks must not use up the connections for transactions.
            locking = _postgres(self._url, pool_timeout=WAIT_SECONDS, isolation_level="AUTOCOMMIT")
            self._engines = [_postgres(self._url, pool_timeout=_PATIENCE_SECONDS), locking]
        else:
            self._engines = [_sqlite(self._url)]
        self._locks = Locks(self._engines[1] if self.is_shared else None, self._failures)

    def __str__(self) -> str:
        return f"{self._url.host}/{self._url.database}" if self.is_shared else str(self._url.database)

    async def open(self) -> None:
        """Migrate to today's format. Raises `StartError` for a ledger that we must not touch."""
        with self._failures.translated():
            async with self._engines[0].connect() as connection:
                await connection.execution_options(writes=True)
                async with connection.begin():
                    if self.is_shared:  # replicas that start together take turns
                        await connection.execute(select(func.pg_advisory_xact_lock(lock_key(":migrations:"))))
                    await connection.run_sync(self._migrate)
                if not self.is_shared:
                    await _use_write_ahead_log(connection)
        self.is_open = True

    async def stored_format(self) -> str | None:
        """Changes nothing. None for an empty database."""
        with self._failures.translated():
            async with self._engines[0].connect() as connection:
                return await connection.run_sync(self._format)

    async def close(self) -> None:
        for engine in self._engines:
            with suppress(LedgerDown), self._failures.translated():
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await engine.dispose()

    def read(self) -> AbstractAsyncContextManager[Transaction]:
        return self._transaction(writes=False)

    def write(self) -> AbstractAsyncContextManager[Transaction]:
        """Durable when the block ends. Keep other I/O out of it."""
        return self._transaction(writes=True)

    def lock(self, name: str) -> AbstractAsyncContextManager[bool]:
        """Makes the writers of one subject take turns. Safety rests on `versions.advance`, since a lock can be lost."""
        return self._locks.hold(name, wait=True)

    def lock_if_free(self, name: str) -> AbstractAsyncContextManager[bool]:
        return self._locks.hold(name, wait=False)

    @asynccontextmanager
    async def _transaction(self, *, writes: bool) -> AsyncIterator[Transaction]:
        if not self.is_open:
            raise LedgerDown("it has not been reached since the start")
        self._failures.refuse_while_hanging()
        with self._failures.translated():
            async with asyncio.timeout(2 * _PATIENCE_SECONDS), AsyncExitStack() as stack:
                if writes and not self.is_shared:  # queueing here is fairer than SQLite's own retries
                    await stack.enter_async_context(self._writer)
                connection = await stack.enter_async_context(self._engines[0].connect())
                await connection.execution_options(writes=writes, sinks=self._sinks)
                async with connection.begin():
                    yield connection

    def _migrate(self, connection: Connection) -> None:
        self._format(connection)
        config = AlembicConfig(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")

    def _format(self, connection: Connection) -> str | None:
        known = {each.revision for each in ScriptDirectory(str(_MIGRATIONS)).walk_revisions()}
        tables, found = set(inspect(connection).get_table_names()), None
        if _FORMAT_TABLE in tables:
            found = connection.execute(text(f"SELECT version_num FROM {_FORMAT_TABLE}")).scalar()
            if found not in known:
                raise StartError(f"the ledger {self} has format {found}, from a newer release; it was left untouched")
        elif tables:
            raise StartError(f"the database {self} holds another program's tables; give the ledger one of its own")
        return found


def sinks_of(tx: Transaction) -> Sequence[str]:
    assert tx.sync_connection
    return tuple(tx.sync_connection.get_execution_options()["sinks"])


def upsert(tx: Transaction) -> type[postgresql.Insert] | type[sqlite.Insert]:
    """An insert that can say what happens on a conflict."""
    return postgresql.Insert if tx.dialect.name == "postgresql" else sqlite.Insert


def _postgres(url: URL, **options: Any) -> AsyncEngine:
    # The driver reads a libpq URL itself, `sslmode` and all; SQLAlchemy would pass such options on unread.
    arguments = {
        "dsn": url.render_as_string(hide_password=False),
        "timeout": _PATIENCE_SECONDS,
        "command_timeout": _PATIENCE_SECONDS,
        "server_settings": {"application_name": "compatgate"},
    }
    pool = {"pool_size": 4, "max_overflow": 4, "pool_pre_ping": True}
    engine = create_async_engine(
        "postgresql+asyncpg://", connect_args=arguments, hide_parameters=True, **pool, **options
    )

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # As statements, since a pooler refuses start-up parameters that it does not know.
        settings = "".join(f"SET tcp_keepalives_{name} = {value};" for name, value in _KEEPALIVES.items())
        connection.run_async(lambda driver: driver.execute(settings))

    return engine


async def _use_write_ahead_log(connection: AsyncConnection) -> None:
    """SQLite does not wait for another process here, as it does everywhere else."""
    for left in reversed(range(_PATIENCE_SECONDS * 20)):
        try:
            await connection.run_sync(lambda sync: sync.connection.cursor().execute("PRAGMA journal_mode=WAL"))
            return
        except sqlite3.OperationalError as error:
            if not left or "locked" not in str(error):
                raise
            await asyncio.sleep(0.05)


def _sqlite(url: URL) -> AsyncEngine:
    engine = create_async_engine(url, connect_args={"timeout": _PATIENCE_SECONDS}, hide_parameters=True)

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None  # we say BEGIN ourselves, so that DDL is transactional too
        connection.cursor().execute("PRAGMA synchronous=FULL")

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


def _parse(written: str) -> URL:
    try:
        url = make_url(written)
    except (ArgumentError, ValueError):
        raise StartError(_USAGE) from None
    backend = url.get_backend_name()
    if backend == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite+aiosqlite")
    if backend not in ("postgresql", "postgres"):
        raise StartError(_USAGE)
    if find_spec("asyncpg") is None:
        raise StartError("a PostgreSQL ledger needs the extra `postgres`: install compatgate[postgres]")
    return url.set(drivername="postgresql")
