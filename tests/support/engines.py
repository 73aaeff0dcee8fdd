"""Real SQL engines behind one interface: run a script, insert rows given as JSON, read rows back as JSON."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import duckdb
import psycopg

from tests.support.downloads import maven_classpath
from tests.support.java import JAVA
from tests.support.require import import_or_missing, missing

Row = dict[str, Any]
FLINK_VERSION = "2.2.0"
_FLINK_MODULES = ("table-api-java", "table-runtime", "table-planner-loader", "clients", "connector-files", "json")


class Engine(Protocol):
    """A SQL engine. Tests pass table names already quoted for it, so that they do not rely on the product's quoting."""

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
        column_types = {name: column_type for name, column_type, *_ in self._query(f"DESCRIBE {table}")}
        type_literals = [json.dumps(column_type).replace("'", "''") for column_type in column_types.values()]
        placeholders = ", ".join(f"from_json(?, '{literal}')" for literal in type_literals)
        for row in rows:
            values = [json.dumps(row.get(name)) for name in column_types]
            self._connection.execute(f"INSERT INTO {table} VALUES ({placeholders})", values)

    def rows(self, table: str) -> list[Row]:
        return [json.loads(row) for (row,) in self._query(f"SELECT to_json(_r) FROM {table} _r")]

    def _query(self, statement: str) -> list[tuple]:
        return self._connection.execute(statement).fetchall()


class PostgreSQL:
    dialect = "postgres"

    def __init__(self, url: str) -> None:
        self._url = url
        self.run("CREATE SCHEMA sales")

    def run(self, script: str) -> None:
        self._execute(f"{script}\n;SELECT 1")

    def insert(self, table: str, rows: list[Row]) -> None:
        self._execute(
            f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, $1)", json.dumps(rows)
        )

    def rows(self, table: str) -> list[Row]:
        return [json.loads(row) for (row,) in self._execute(f"SELECT to_jsonb(_r)::text FROM {table} _r")]

    def _execute(self, statement: str, *arguments: str) -> list[tuple]:
        with psycopg.connect(self._url, options="-c timezone=UTC", cursor_factory=psycopg.RawCursor) as connection:
            cursor = connection.execute(statement, arguments or None)
            return cursor.fetchall() if cursor.description else []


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
        # ClickHouse misreads \u escapes in the keys of a tuple.
        data = " ".join(json.dumps(row, ensure_ascii=False) for row in rows)
        self._session.query(f"INSERT INTO {table} FORMAT JSONEachRow {data}")

    def rows(self, table: str) -> list[Row]:
        lines = self._session.query(f"SELECT * FROM {table}", "JSONEachRow").bytes().splitlines()
        return [json.loads(line) for line in lines]


class Flink:
    """Flink SQL, with a folder of JSON files behind each table.

    The files stand in for a topic: in both cases, Flink describes the rows and does not store them.
    """

    dialect = "flink"

    def __init__(self, process: subprocess.Popen[bytes], folder: Path) -> None:
        self._process = process
        self._folder = folder
        self.run("CREATE DATABASE sales;")

    def run(self, script: str) -> None:
        for statement in _statements(script):
            self._execute(statement)

    def insert(self, table: str, rows: list[Row]) -> None:
        folder = self._folder / table.encode().hex()
        folder.mkdir(exist_ok=True)
        (folder / f"{len(list(folder.iterdir()))}.json").write_text("\n".join(map(json.dumps, rows)))
        options = "'connector' = 'filesystem', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'"
        self._execute(f"ALTER TABLE {table} SET ({options}, 'path' = '{folder.as_uri()}')")

    def rows(self, table: str) -> list[Row]:
        return self._execute(f"SELECT * FROM {table}")

    def _execute(self, statement: str) -> list[Row]:
        self._process.stdin.write(json.dumps(statement).encode() + b"\n")
        self._process.stdin.flush()
        line = self._process.stdout.readline()
        assert line, (self._folder / "log").read_text()
        answer = json.loads(line)
        assert "error" not in answer, f"{statement}\n{answer['error'][:3000]}"
        return answer["rows"]


@contextmanager
def clickhouse_engine(folder: Path) -> Iterator[ClickHouse]:
    with import_or_missing("chdb.session").Session(str(folder)) as session:
        yield ClickHouse(session)


@contextmanager
def flink_engine(folder: Path) -> Iterator[Flink]:
    if not shutil.which("javac"):
        missing("Flink needs a Java 17 JDK.")
    artifacts = [f"org.apache.flink:flink-{module}:{FLINK_VERSION}" for module in _FLINK_MODULES]
    classpath = maven_classpath(f"flink-{FLINK_VERSION}", *artifacts)
    java = [*JAVA, "-Xmx768m", f"-Djava.io.tmpdir={folder}"]
    command = [*java, "-cp", classpath, Path(__file__).with_name("FlinkSql.java")]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            yield Flink(process, folder)
        finally:
            process.kill()


def _statements(script: str) -> list[str]:
    """Split a script for an engine that runs one statement at a time.

    Each statement keeps the comments before it, so that the engine is shown to accept them.
    """
    return re.findall(r"(?:.*\n)*?^(?!--| .* -- ).*;$", script, re.MULTILINE)
