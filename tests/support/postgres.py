"""A real PostgreSQL on loopback, in a temporary folder."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import asyncpg

from tests.support.gate import eventually
from tests.support.require import missing


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, folder: Path) -> None:
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
        if not found:
            missing("PostgreSQL's server programs (initdb) are not installed")
        self._bin, self._folder, self.port = Path(found[-1]).resolve().parent, folder, free_port()
        self._as = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {"cwd": folder}  # it refuses root
        if "user" in self._as:
            shutil.chown(folder, "nobody")
        initdb = [self._bin / "initdb", "-D", "data", "-U", "gate", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **self._as)

    def start(self) -> None:
        command = [self._bin / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as)
        ready = [self._bin / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port), "-U", "gate"]
        eventually(lambda: subprocess.run(ready).returncode == 0, 60)

    def stop(self) -> None:
        self._process.send_signal(signal.SIGINT)
        self._process.wait(60)

    def sql(self, statement: str, url: str | None = None) -> list[tuple]:
        async def fetch():
            connection = await asyncpg.connect(url or self._url("postgres"))
            try:
                return [tuple(row) for row in await connection.fetch(statement)]
            finally:
                await connection.close()

        return asyncio.run(fetch())

    def new_database(self) -> str:
        name = f"ledger_{uuid.uuid4().hex}"
        self.sql(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name: str) -> str:
        return f"postgresql://gate:hidden-password@127.0.0.1:{self.port}/{name}?sslmode=disable"


@contextmanager
def postgres_server() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()
