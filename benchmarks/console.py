"""The console's pages and the admin API's lists in a large installation. Exits with 1 if a target is missed.

Usage: python -m benchmarks.console [sqlite|postgresql]...
"""

import itertools
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import uvloop

from benchmarks.load import p99, request, send_all
from benchmarks.proxy import registration
from benchmarks.results import Result, print_header, print_row
from tests.support.gate import Gate, day
from tests.support.large import filling_statements, large_policy, subject_name
from tests.support.peers import embedded_registry
from tests.support.postgres import postgres_server
from tests.support.schemas import fee, optional, order

DECISIONS = 1_000_000
SUBJECTS = 10_000
SECTIONS = 5000
DEPRECATING_SUBJECTS = 100
LOADS = 3
READ_SECONDS = 8

FILTERS = [
    "&".join(filter(None, combination))
    for combination in itertools.product(
        ("", f"subject={subject_name(0)}", f"subject={subject_name(7)}"),
        ("", "kind=register", "kind=delete", "kind=mode"),
        ("", "decision=allow", "decision=hold", "decision=warn"),
    )
]
PAGES = {
    "Overview, for each period": [f"/?period={period}" for period in ("day", "month", "year")],
    "Subjects, and searches by name and owner": [
        f"/subjects?{query}" for query in ("", "q=owner-4", "q=none", "page=99")
    ],
    "One subject, its diff and its lists": [
        *(f"/subjects/due0{page}" for page in ("", "/diff")),
        *(f"/api/v1/subjects/due0/{route}" for route in ("history", "versions", "consumers", "migration")),
        "/check?subject=due0",
    ],
    "Decisions, with every combination of filters": [
        "/decisions/1",
        *(f"{route}{query}" for route in ("/decisions?", "/api/v1/decisions?limit=1000&") for query in FILTERS),
    ],
    "Decisions, by date, by part of a name and by what happened": [
        *(f"/decisions?{query}" for query in ("q=none", "q=team0.", "result=held", "result=bypassed&q=team")),
        *(
            f"{route}{period}"
            for route in ("/decisions?", "/api/v1/decisions?limit=1000&")
            for period in (f"since={day(-400)}", f"until={day(-350)}", f"since={day(-200)}&until={day(-199)}")
        ),
    ],
    "Approvals, by status and subject": [
        "/approvals",
        "/approvals?status=all",
        *(
            f"/api/v1/approvals?limit=1000{status}{subject}"
            for status in ("", "&status=pending", "&status=spent", "&status=expired", "&status=denied")
            for subject in ("", f"&subject={subject_name(7)}")
        ),
    ],
    "Deprecations of 100 subjects": ["/api/v1/deprecations"],
    "Sources, tokens and `/metrics`": ["/api/v1/sources", "/api/v1/tokens", "/metrics"],
}


def fill(folder: Path, database: str, execute: Callable[[str], object]) -> None:
    (folder / "data").mkdir()
    with embedded_registry(folder / "data/registry.db") as registry:
        registrations = (registration(subject_name(index), order(fee())) for index in range(SUBJECTS))
        uvloop.run(send_all(registry.url, registrations, connections=4))
    deprecated = optional("old") | {"x-deprecated": {"remove_after": day(100)}}
    with Gate(folder, "--database", database) as gate:
        for index in range(DEPRECATING_SUBJECTS):
            gate.load(f"due{index}", order(fee(), optional("old")), order(fee(), deprecated))
    for statement in filling_statements(DECISIONS, SUBJECTS):
        execute(statement)


def seconds_to_load(gate: Gate, path: str) -> float:
    start = time.perf_counter()
    answer = gate.admin.send("GET", path)
    if answer.status != 200:
        raise RuntimeError(f"{path}: {answer.status} {answer.body[-300:]!r}")
    return time.perf_counter() - start


def time_pages(gate: Gate) -> Iterator[Result]:
    for work, paths in PAGES.items():
        slowest = max(statistics.median(seconds_to_load(gate, path) for _ in range(LOADS)) for path in paths)
        yield Result(work, measured=f"{slowest * 1000:.0f} ms", baseline="", target="1 s", is_met=slowest < 1)


def time_producers(gate: Gate) -> Iterator[Result]:
    """Measure what a producer notices of reports, and of a reload of the policy."""
    paths = itertools.cycle([path for paths in PAGES.values() for path in paths[:3]])
    policies = (f"{large_policy(SECTIONS)}# {edit}" for edit in itertools.count())
    idle = p99_during(gate, lambda: time.sleep(0.1))
    for work, busy in {
        "p99 of reads while pages load without pause": p99_during(gate, lambda: seconds_to_load(gate, next(paths))),
        "p99 of reads while the policy reloads": p99_during(gate, lambda: gate.change_policy(next(policies))),
    }.items():
        baseline = f"{idle * 1000:.1f} ms, idle"
        yield Result(work, measured=f"{busy * 1000:.1f} ms", baseline=baseline, target="100 ms", is_met=busy < 0.1)


def p99_during(gate: Gate, work: Callable[[], object]) -> float:
    with ThreadPoolExecutor(1) as thread:
        measurement = thread.submit(uvloop.run, p99(gate.url, [request("GET", "/schemas/ids/1")], READ_SECONDS))
        while not measurement.done():
            work()
        return measurement.result()


def measure(ledger: str) -> Iterator[Result]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if ledger == "sqlite":
            database = f"sqlite:///{folder}/ledger.db"
            with closing(sqlite3.connect(folder / "ledger.db", isolation_level=None)) as connection:
                fill(folder, database, connection.execute)
        else:
            server = stack.enter_context(postgres_server())
            database = server.new_database()
            fill(folder, database, lambda statement: server.sql(statement, database))
            server.sql("VACUUM ANALYZE", database)  # Autovacuum would have done this during the year.
        gate = stack.enter_context(
            Gate(folder, "--database", database, "--sweep-seconds", 0, policy=large_policy(SECTIONS))
        )
        yield from time_pages(gate)
        yield from time_producers(gate)


def main(ledgers: list[str]) -> int:
    if not set(ledgers) <= {"sqlite", "postgresql"}:
        sys.exit(__doc__)
    print_header(["Ledger", "Work", "Measured", "Baseline", "Target"])
    all_met = True
    for ledger in ledgers or ("sqlite", "postgresql"):
        for result in measure(ledger):
            target = result.target if result.is_met else f"{result.target} **missed**"
            print_row([ledger, result.work, result.measured, result.baseline, target])
            all_met &= result.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
