"""Real SQL engines behind one interface: run a script, insert rows given as JSON, read rows back as JSON."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import asyncpg
import duckdb

from tests.support.require import missing
from tests.support.schemas import ROOT

Row = dict[str, Any]
FLINK_VERSION = "2.2.0"
_FLINK_PARTS = ("table-api-java", "table-runtime", "table-planner-loader", "clients", "connector-files", "json")


class Engine(Protocol):
    """Tables are named as the engine reads them, so that no test relies on the quoting under test."""

    dialect: str

    def run(self, script: str) -> None: ...
    def insert(self, table: str, rows: list[Row]) -> None: ...
    def rows(self, table: str) -> list[Row]: ...


class DuckDB:
    dialect = "duckdb"

    def __init__(self) -> None:
        self._connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
        self.run("SET TimeZone = 'UTC'; CREATE SCHEMA sales")

    def run(self, script: str) -> None:
        self._connection.execute(script)

    def insert(self, table: str, rows: list[Row]) -> None:
        types = [each[:2] for each in self._connection.execute(f"DESCRIBE {table}").fetchall()]
        values = ", ".join("from_json(?, '{}')".format(json.dumps(kind).replace("'", "''")) for _, kind in types)
        for row in rows:
            self._connection.execute(
                f"INSERT INTO {table} VALUES ({values})", [json.dumps(row.get(name)) for name, _ in types]
            )

    def rows(self, table: str) -> list[Row]:
        return [
            json.loads(row) for (row,) in self._connection.execute(f"SELECT to_json(_r) FROM {table} _r").fetchall()
        ]


class PostgreSQL:
    dialect = "postgres"

    def __init__(self, url: str) -> None:
        self._url = url
        self.run("CREATE SCHEMA sales")

    def run(self, script: str) -> None:
        self._call("execute", f"{script}\n;SELECT 1")

    def insert(self, table: str, rows: list[Row]) -> None:
        self._call(
            "execute",
            f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, $1)",
            json.dumps(rows),
        )

    def rows(self, table: str) -> list[Row]:
        return [json.loads(row) for (row,) in self._call("fetch", f"SELECT to_jsonb(_r) FROM {table} _r")]

    def _call(self, method: str, *arguments: str) -> Any:
        async def call() -> Any:
            connection = await asyncpg.connect(self._url, server_settings={"timezone": "UTC"})
            try:
                return await getattr(connection, method)(*arguments)
            finally:
                await connection.close()

        return asyncio.run(call())


class ClickHouse:
    dialect = "clickhouse"

    def __init__(self, session: Any) -> None:
        self._session = session
        self.run("CREATE DATABASE sales;")
        self.run("SET date_time_input_format = 'best_effort', output_format_json_quote_64bit_integers = 0;")
        self.run("SET input_format_skip_unknown_fields = 0;")

    def run(self, script: str) -> None:
        for statement in _statements(script):
            self._session.query(statement)

    def insert(self, table: str, rows: list[Row]) -> None:
        data = " ".join(json.dumps(row, ensure_ascii=False) for row in rows)  # it misreads escapes in a tuple's keys
        self._session.query(f"INSERT INTO {table} FORMAT JSONEachRow {data}")

    def rows(self, table: str) -> list[Row]:
        lines = self._session.query(f"SELECT * FROM {table}", "JSONEachRow").bytes().splitlines()
        return [json.loads(line) for line in lines]


class Flink:
    """Each table is a folder of JSON files, which is what a topic is to Flink: rows that it only describes."""

    dialect = "flink"

    def __init__(self, process: subprocess.Popen[bytes], folder: Path) -> None:
        self._process, self._folder = process, folder
        self.run("CREATE DATABASE sales;")

    def run(self, script: str) -> None:
        for statement in _statements(script):
            self._ask(statement)

    def insert(self, table: str, rows: list[Row]) -> None:
        folder = self._folder / table.encode().hex()
        folder.mkdir(exist_ok=True)
        (folder / f"{len(list(folder.iterdir()))}.json").write_text("\n".join(map(json.dumps, rows)))
        options = "'connector' = 'filesystem', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'"
        self._ask(f"ALTER TABLE {table} SET ({options}, 'path' = '{folder.as_uri()}')")

    def rows(self, table: str) -> list[Row]:
        return self._ask(f"SELECT * FROM {table}")

    def _ask(self, statement: str) -> list[Row]:
        self._process.stdin.write(json.dumps(statement).encode() + b"\n")
        self._process.stdin.flush()
        line = self._process.stdout.readline()
        assert line, (self._folder / "log").read_text()
        answer = json.loads(line)
        assert "error" not in answer, f"{statement}\n{answer['error'][:3000]}"
        return answer["rows"]


@contextmanager
def clickhouse_engine(folder: Path) -> Iterator[ClickHouse]:
    try:
        from chdb.session import Session
    except ImportError as error:
        missing(f"ClickHouse needs chdb: {error}")
    with Session(str(folder)) as session:
        yield ClickHouse(session)


@contextmanager
def flink_engine(folder: Path) -> Iterator[Flink]:
    java = ["java", "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Djava.io.tmpdir={folder}"]
    command = [*java, "-cp", f"{_flink_jars()}{os.sep}*", Path(__file__).with_name("FlinkSql.java")]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            yield Flink(process, folder)
        finally:
            process.kill()


def _flink_jars() -> Path:
    home = ROOT / ".cache" / f"flink-{FLINK_VERSION}"
    if not shutil.which("javac") or not (home.exists() or shutil.which("mvn")):
        missing("Flink needs a Java 17 JDK and Maven")
    if not home.exists():
        home.parent.mkdir(exist_ok=True)
        parts = "".join(
            f"<dependency><groupId>org.apache.flink</groupId><artifactId>flink-{name}</artifactId>"
            f"<version>{FLINK_VERSION}</version></dependency>"
            for name in _FLINK_PARTS
        )
        own = (
            "<modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>sql</artifactId><version>1</version>"
        )
        with tempfile.TemporaryDirectory(dir=home.parent) as folder:
            Path(folder, "pom.xml").write_text(f"<project>{own}<dependencies>{parts}</dependencies></project>")
            command = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
            fetch = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
            if fetch.returncode:
                missing(f"Maven could not fetch Flink {FLINK_VERSION}:\n{fetch.stdout[-2000:]}")
            Path(folder, "jars").rename(home)
    return home


def _statements(script: str) -> list[str]:
    """For an engine that takes one at a time. Each keeps the comments before it, which the engine must get past."""
    return re.findall(r"(?:.*\n)*?^(?!--| .* -- ).*;$", script, re.MULTILINE)
