"""The gate beside bare aiohttp, in one run. `python -m benchmarks.proxy [speed|stall|scan|scale]...`. Linux only."""

import asyncio
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import uvloop

from benchmarks import bare
from benchmarks.load import Connection, p99, request, throughput
from tests.support.gate import Gate, run
from tests.support.peers import embedded_registry
from tests.support.schemas import optional, order

ROUNDS, SECONDS = 30, 0.4
STALL_SECONDS = 25
SUBJECTS, VERSIONS = 10_000, 10


class Result(NamedTuple):
    work: str
    gate: str
    baseline: str
    ratio: str
    target: str
    is_met: bool


def registration(subject: str, schema: object) -> bytes:
    return request("POST", f"/subjects/{subject}/versions", json.dumps({"schema": json.dumps(schema)}).encode())


@contextmanager
def bare_server(*upstream: str) -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, "-m", bare.__name__, *upstream], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def speed(folder: Path) -> Iterator[Result]:
    with (
        bare_server() as handler,
        bare_server(handler) as forwarder,
        Gate(folder, "--upstream", handler, "--sweep-seconds", 0) as gate,
    ):
        for work, data, baseline, name, share in (
            ("`GET /schemas/ids/N`, cached", request("GET", "/schemas/ids/1"), handler, "handler", 0.7),
            ("A forwarded read", request("GET", "/subjects/orders/versions/1"), forwarder, "forwarder", 0.8),
            (
                "Re-registering a known schema",
                registration("orders", json.loads(bare.SCHEMA)),
                forwarder,
                "forwarder",
                0.6,
            ),
        ):
            # In turns, so that a change in the machine's load hits both sides.
            rounds = [
                [uvloop.run(throughput(url, data, SECONDS)) for url in (gate.url, baseline)] for _ in range(ROUNDS)
            ]
            ours, theirs = (statistics.mean(side) for side in zip(*rounds, strict=True))
            ratio = ours / theirs
            yield Result(
                work, f"{ours:,.0f}/s", f"{theirs:,.0f}/s, bare {name}", f"{ratio:.0%}", f"{share:.0%}", ratio >= share
            )


def stall(folder: Path) -> Iterator[Result]:
    """Reads by id and forwarded ones, in turns, while one wide version after another is registered."""
    wide = [optional(f"column_{index}") for index in range(5000)]
    versions = [registration(f"wide{index // 10}", order(*wide, doc=str(index))) for index in range(600)]
    with Gate(folder) as gate:
        id = gate.register("orders", order()).json["id"]
        reads = [request("GET", f"/schemas/ids/{id}"), request("GET", "/subjects/orders/versions/latest")]

        async def while_checking() -> float:
            measuring = asyncio.ensure_future(p99(gate.url, reads, STALL_SECONDS))
            async with Connection(gate.url) as connection:
                for data in itertools.takewhile(lambda _: not measuring.done(), versions):
                    await connection.send(data)
            if not measuring.done():
                raise RuntimeError("the checks ended before the measurement did")
            return await measuring

        idle, busy = uvloop.run(p99(gate.url, reads, STALL_SECONDS)), uvloop.run(while_checking())
    words = (f"{busy * 1000:.1f} ms", f"{idle * 1000:.1f} ms, idle", f"{busy / idle:.1f}x", "3x, or 20 ms")
    yield Result("p99 of reads during 5,000-field registrations", *words, busy <= max(3 * idle, 0.02))


async def send_all(url: str, requests: Iterable[bytes], connections: int) -> None:
    async def client(queue: Iterator[bytes]) -> None:
        async with Connection(url) as connection:
            for data in queue:
                await connection.send(data)

    queue = iter(requests)
    await asyncio.gather(*(client(queue) for _ in range(connections)))


def version(subject: int, number: int) -> bytes:
    return registration(f"s{subject}", order(*(optional(f"f{subject}_{index}") for index in range(10 + number))))


def scale(folder: Path) -> Iterator[Result]:
    """All but each subject's last version predate the gate, so it reads, numbers and judges every one."""
    (folder / "data").mkdir()
    with embedded_registry(folder / "data/registry.db") as store:
        for number in range(VERSIONS - 1):
            uvloop.run(send_all(store.url, (version(each, number) for each in range(SUBJECTS)), 4))
    with Gate(folder) as gate:
        totals = [(0.0, 0.0)]
        for tenth in range(10):
            subjects = range(tenth * SUBJECTS // 10, (tenth + 1) * SUBJECTS // 10)
            uvloop.run(send_all(gate.url, (version(each, VERSIONS - 1) for each in subjects), 2))
            totals.append(tuple(gate.metric(f"compatgate_check_duration_seconds_{part}") for part in ("sum", "count")))
        reads = (request("GET", f"/schemas/ids/{id + 1}") for id in range(SUBJECTS * VERSIONS))
        uvloop.run(send_all(gate.url, reads, 16))
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in (gate.process.pid, *gate.workers()))
        megabytes = sum(int(re.findall(r"VmHWM:\s*(\d+)", each)[0]) for each in statuses) / 1000
    first, *_, last = ((b[0] - a[0]) / (b[1] - a[1]) for a, b in itertools.pairwise(totals))
    work = f"{SUBJECTS:,} subjects of {VERSIONS} versions"
    yield Result(f"{work}: peak memory, with workers", f"{megabytes:.0f} MB", "", "", "400 MB", megabytes < 400)
    words = (f"{last * 1000:.1f} ms", f"{first * 1000:.1f} ms, first tenth", f"{last / first:.2f}x", "flat (1.5x)")
    yield Result(f"{work}: a check in the last tenth", *words, last <= 1.5 * first)


def scan(folder: Path) -> Iterator[Result]:
    """Beside the time that it takes only to read each version."""
    subjects, policy = SUBJECTS // 10, "defaults: {compatibility: FULL_TRANSITIVE}"
    (folder / "data").mkdir()
    with embedded_registry(folder / "data/registry.db") as store:
        for number in range(VERSIONS):
            uvloop.run(send_all(store.url, (version(each, number) for each in range(subjects)), 4))
    with Gate(folder, policy=policy) as gate:
        paths = (f"/subjects/s{each}/versions/{number + 1}" for each in range(subjects) for number in range(VERSIONS))
        started = time.perf_counter()
        uvloop.run(send_all(gate.url, (request("GET", each) for each in paths), 16))
        read = time.perf_counter()
        result = run("scan", "--registry", gate.url, "--policy", gate.policy_file, "--format", "json")
        reading, scanning = read - started, time.perf_counter() - read
    is_whole = json.loads(result.stdout)["summary"]["versions"] == subjects * VERSIONS
    words = (f"{scanning:.0f} s", f"{reading:.1f} s, reading alone", f"{scanning / reading:.1f}x", "60 s")
    yield Result(f"`scan` of {subjects:,} subjects of {VERSIONS} versions", *words, is_whole and scanning < 60)


def main() -> int:
    print("| Work | Gate | Baseline | Ratio | Target |\n| --- | --- | --- | --- | --- |")
    missed = 0
    for part in (speed, stall, scan, scale):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as folder:
                for result in part(Path(folder)):
                    print(f"| {' | '.join(result[:-1])}{'' if result.is_met else ' **missed**'} |", flush=True)
                    missed += not result.is_met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
