"""How fast the rules judge, for Avro beside the `avro` package's checker. Exits with 1 if a target is missed.

Times are CPU seconds of this process. Each is the best of a few runs or, for growth, the median of paired runs.
"""

import gc
import itertools
import json
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import avro.schema
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType

from benchmarks.results import Result, print_header, print_row
from compatgate_rules import Policy, Schema, Verdict, check
from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.judge import judge
from compatgate_rules.levels import Level
from compatgate_rules.policy import settings_for
from tests.rules.json_builders import STRING, resource_union

Work = Callable[[], object]

LEVEL = "FULL_TRANSITIVE"
VENICE = Path(__file__).resolve().parents[2] / "shared/corpus/histories/venice.jsonl"
PLAIN_POLICY = Policy.from_yaml("defaults: {declare: never}")
POLICY_WITH_PATTERNS = Policy.from_yaml("""
defaults:
  declare: never
  fields:
    - {match: "*.left.*.right.amount", actions: {incompatible: approve}}
    - {match: "left.right.*", actions: {incompatible: warn}}
    - {match: "*.amount", actions: {major: approve}}
""")
_COLUMN_TYPES = (
    "string",
    "long",
    "double",
    "boolean",
    {"type": "long", "logicalType": "timestamp-millis"},
    {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2},
    {"type": "array", "items": "string"},
    "int",
)

_DIGITS = '{params: [{key: "precision", value: "12"}, {key: "scale", value: "2"}]}'
_PROTOBUF_COLUMN_TYPES = (
    *((f"optional {name}", "") for name in ("string", "int64", "double", "bool")),
    ("google.protobuf.Timestamp", ""),
    ("confluent.type.Decimal", f" [(confluent.field_meta) = {_DIGITS}]"),
    ("repeated string", ""),
    ("optional int32", ""),
)
_PROTOBUF_HEADER = """syntax = "proto3";
import "confluent/meta.proto";
import "confluent/type/decimal.proto";
import "google/protobuf/timestamp.proto";
"""


class Speedups(NamedTuple):
    """How many times faster than the `avro` package the rules must be."""

    cached_history: int
    raw_text: int


def wide_history(fields: int, versions: int, *, reworded: bool = False) -> list[str]:
    """Build `versions` stored versions and a new one. Each has `fields` optional fields, drops one and adds one.

    `reworded` edits every field's documentation in every version, so that no two versions can share a parsed field.
    """

    def column(index: int, version: int) -> dict[str, object]:
        column_type = _COLUMN_TYPES[index % len(_COLUMN_TYPES)]
        doc = f"Column {index}, take {version}." if reworded else f"Column {index}."
        return {"name": f"column_{index}", "type": ["null", column_type], "default": None, "doc": doc}

    def schema(version: int) -> str:
        columns = [column(version + index, version) for index in range(fields)]
        return json.dumps({"type": "record", "name": "Wide", "fields": columns})

    return [schema(version) for version in range(versions + 1)]


def wide_protobuf_history(fields: int, versions: int, *, reworded: bool = False) -> list[str]:
    """Build the same history as `wide_history`, in Protobuf."""

    def column(index: int, version: int) -> str:
        column_type, options = _PROTOBUF_COLUMN_TYPES[index % len(_PROTOBUF_COLUMN_TYPES)]
        comment = f"Column {index}, take {version}." if reworded else f"Column {index}."
        return f"  // {comment}\n  {column_type} column_{index} = {index + 1}{options};\n"

    def schema(version: int) -> str:
        columns = "".join(column(version + index, version) for index in range(fields))
        reserved = f"  reserved 1 to {version};\n" if version else ""
        return f"{_PROTOBUF_HEADER}message Wide {{\n{reserved}{columns}}}\n"

    return [schema(version) for version in range(versions + 1)]


def diamonds(depth: int, leaf_type: str) -> str:
    """Build a schema in which each record holds the next one twice, so that 2^depth paths lead to the leaf."""
    schema: dict[str, object] = {"type": "record", "name": "Level0", "fields": [{"name": "amount", "type": leaf_type}]}
    for level in range(1, depth + 1):
        left = {"name": "left", "type": ["null", schema]}
        right = {"name": "right", "type": ["null", f"Level{level - 1}"]}
        schema = {"type": "record", "name": f"Level{level}", "fields": [left, right]}
    return json.dumps(schema)


def cpu_seconds(work: Work) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def best_seconds(work: Work, runs: int) -> float:
    return min(cpu_seconds(work) for _ in range(runs))


def paired_seconds(small: Work, large: Work, repeats: int) -> tuple[float, float]:
    """Time `small` and `large` in turns, and return the round with the median ratio.

    `small` is repeated within a round, so that one quiet moment of the machine cannot favour it.
    """
    rounds = []
    for _ in range(7):
        small_seconds = statistics.mean(cpu_seconds(small) for _ in range(repeats))
        rounds.append((small_seconds, cpu_seconds(large)))
    rounds.sort(key=lambda times: times[1] / times[0])
    return rounds[len(rounds) // 2]


def peak_bytes(work: Work) -> int:
    gc.collect()
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def run_avro_checker(texts: Sequence[str]) -> tuple[float, bool]:
    """Return the `avro` package's time on schemas parsed beforehand, and whether it finds them compatible."""
    *history, new = map(avro.schema.parse, texts)
    start = time.process_time()
    results = [
        ReaderWriterCompatibilityChecker().get_compatibility(reader, writer).compatibility
        for old in history
        for reader, writer in ((new, old), (old, new))
    ]
    seconds = time.process_time() - start
    return seconds, all(result is SchemaCompatibilityType.compatible for result in results)


def type_of(texts: Sequence[str]) -> str:
    return "PROTOBUF" if texts[0].startswith(_PROTOBUF_HEADER) else "AVRO"


def check_from_text(texts: Sequence[str], policy: Policy = PLAIN_POLICY) -> Callable[[], Verdict]:
    """Prepare the library's call, which also parses and numbers the history."""
    return partial(check, texts[-1], texts[:-1], policy=policy, compatibility=LEVEL, type=type_of(texts))


def check_with_cached_history(texts: Sequence[str]) -> Callable[[], Verdict]:
    """Prepare the gate's call, whose history is already numbered and parsed."""
    schema_type = type_of(texts)
    history = [
        StoredVersion(Schema(text, schema_type), number, f"1.0.{number}") for number, text in enumerate(texts[:-1], 1)
    ]
    settings = settings_for(PLAIN_POLICY, "bench")
    schema_cache = SchemaCache()
    padding = itertools.count()

    def run() -> Verdict:
        check_input = CheckInput(
            subject="bench",
            schema=Schema(
                texts[-1] + " " * next(padding), schema_type
            ),  # Every run brings a text that is not in the cache.
            history=history,
            settings=settings,
            level=Level.of(LEVEL),
            highest=history[-1].semver,
        )
        return judge(check_input, schema_cache)

    run()  # This fills the cache.
    return run


def compare_with_avro(name: str, texts: Sequence[str], targets: Speedups | None = None) -> Iterator[Result]:
    avro_seconds, avro_accepts = run_avro_checker(texts)
    if targets:
        rules_accept = check_with_cached_history(texts)().compatible and check_from_text(texts)().compatible
        if not (avro_accepts and rules_accept):
            raise SystemExit(f"{name}: both checkers must find this history compatible.")
    # No parsed schema may outlive its measurement. The parser would reuse its fields, and the raw text would seem fast.
    cached_seconds = best_seconds(check_with_cached_history(texts), runs=5)
    raw_seconds = best_seconds(check_from_text(texts), runs=3)
    targets = targets or Speedups(cached_history=0, raw_text=0)
    yield speedup_result(f"{name}, history already parsed", cached_seconds, avro_seconds, targets.cached_history)
    yield speedup_result(f"{name}, from raw text", raw_seconds, avro_seconds, targets.raw_text)


def protobuf_beside_avro(name: str, *, reworded: bool) -> Iterator[Result]:
    avro_texts, texts = wide_history(500, 100, reworded=reworded), wide_protobuf_history(500, 100, reworded=reworded)
    if not check_from_text(texts)().compatible:
        raise SystemExit(f"{name}: the rules must find this history compatible.")
    for work, prepare in (("history already parsed", check_with_cached_history), ("from raw text", check_from_text)):
        times = paired_seconds(prepare(avro_texts), prepare(texts), repeats=1)
        yield growth_result(f"{name}, {work}", times, milliseconds, limit=2)


def protobuf() -> Iterator[Result]:
    yield from protobuf_beside_avro("Avro to Protobuf, 500 fields, 100 versions", reworded=False)
    yield from protobuf_beside_avro("The same, every field reworded in each version", reworded=True)
    small = wide_protobuf_history(500, 10)
    yield from growth("Protobuf, 500 to 5,000 fields", small, wide_protobuf_history(5000, 10))
    yield from growth("Protobuf, 10 to 100 versions", small, wide_protobuf_history(500, 100))


def speedup_result(work: str, seconds: float, avro_seconds: float, target: int) -> Result:
    speedup = avro_seconds / seconds
    return Result(
        work,
        measured=milliseconds(seconds),
        baseline=f"`avro` {milliseconds(avro_seconds)}",
        ratio=f"{speedup:.1f} times faster",
        target=f"at least {target}" if target else "",
        is_met=speedup >= target,
    )


def growth(name: str, small: Sequence[str], large: Sequence[str]) -> Iterator[Result]:
    """Measure how the cost grows from one history to another that is ten times as large."""
    times = paired_seconds(check_from_text(small), check_from_text(large), repeats=10)
    yield growth_result(f"{name}: time from raw text", times, milliseconds)
    times = paired_seconds(check_with_cached_history(small), check_with_cached_history(large), repeats=10)
    yield growth_result(f"{name}: time, history already parsed", times, milliseconds)
    peaks = peak_bytes(check_from_text(small)), peak_bytes(check_from_text(large))
    yield growth_result(f"{name}: peak memory", peaks, mebibytes)


def growth_result(work: str, costs: tuple[float, float], show: Callable[[float], str], limit: int = 15) -> Result:
    small, large = costs
    return Result(
        work,
        measured=show(large),
        baseline=show(small),
        ratio=f"{large / small:.1f} times",
        target=f"at most {limit}",
        is_met=large / small <= limit,
    )


def shared_types(name: str, policy: Policy) -> Result:
    shallow = check_from_text([diamonds(20, "long"), diamonds(20, "string")], policy)
    deep = check_from_text([diamonds(40, "long"), diamonds(40, "string")], policy)
    if shallow().compatible or deep().compatible:
        raise SystemExit("The rules missed the break under the shared types.")
    # Twice the depth gives a million times the paths. A cubic walk would cost 8 times as much.
    return growth_result(name, paired_seconds(shallow, deep, repeats=2), milliseconds, limit=8)


def recursive_union(name: str, *, typed: bool) -> Result:
    """Measure one new optional property in a JSON Schema union whose members refer back to it."""

    def adding_a_property(members: int) -> Callable[[], Verdict]:
        old, new = resource_union(members, typed=typed), resource_union(members, typed=typed)
        new["definitions"]["Resource0"]["properties"]["note"] = STRING
        return partial(check, json.dumps(new), [json.dumps(old)], compatibility="BACKWARD", type="JSON")

    small, large = adding_a_property(15), adding_a_property(150)
    if not (small().compatible and large().compatible):
        raise SystemExit(f"{name}: the rules must admit the new property.")
    return growth_result(name, paired_seconds(small, large, repeats=3), milliseconds)


def venice() -> Iterator[Result]:
    """Measure a long real history from the corpus."""
    if not VENICE.exists():
        yield Result("Venice `AdminOperation`", measured="skipped: the corpus is not beside the checkout", baseline="")
        return
    histories = map(json.loads, VENICE.read_text().splitlines())
    versions = next(history["versions"] for history in histories if history["subject"] == "AdminOperation")
    texts = [json.dumps(version["schema"]) for version in versions]
    yield from compare_with_avro(f"Venice `AdminOperation`, {len(texts)} versions", texts)


def results() -> Iterator[Result]:
    targets = Speedups(cached_history=200, raw_text=5)
    yield from compare_with_avro("500 fields, 100 versions", wide_history(500, 100), targets)
    reworded = wide_history(500, 100, reworded=True)
    yield from compare_with_avro("The same, every field reworded in each version", reworded)
    yield from venice()
    yield from growth("500 to 5,000 fields, 10 versions", wide_history(500, 10), wide_history(5000, 10))
    yield from growth("10 to 100 versions, 500 fields", wide_history(500, 10), wide_history(500, 100))
    yield shared_types("Shared types, 20 to 40 deep", PLAIN_POLICY)
    yield shared_types("Shared types, 20 to 40 deep, with field patterns", POLICY_WITH_PATTERNS)
    yield recursive_union("Recursive JSON union, 15 to 150 members", typed=True)
    yield recursive_union('The same, without `"type": "object"`', typed=False)
    yield from protobuf()


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def mebibytes(size: float) -> str:
    return f"{size / 2**20:.1f} MiB"


def main() -> int:
    print_header(["Case", "Compared with", "Measured", "Ratio", "Target"])
    all_met = True
    for result in results():
        target = result.target if result.is_met else f"{result.target}: MISSED"
        print_row([result.work, result.baseline, result.measured, result.ratio, target])
        all_met &= result.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
