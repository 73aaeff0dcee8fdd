"""`magnitude-shifted` on seeded series. COMPATGATE_TEST_MAGNITUDE_SEEDS=100 with `-s` measures its error rates."""

import math
import os
import random

import pytest

from compatgate_rules import Policy, Schema
from compatgate_rules.records.checker import RecordChecker
from compatgate_rules.records.magnitude import MagnitudeWatch, RecordPlace
from compatgate_rules.records.writer_schemas import WriterSchema
from tests.records.commands import doubles_schema, framed_doubles

SEEDS = int(os.environ.get("COMPATGATE_TEST_MAGNITUDE_SEEDS", "1"))
LARGE_TOPICS = [pytest.param(*size, marks=pytest.mark.integration) for size in [(3000, 1), (3000, 4), (30_000, 4)]]

# Each takes a source of randomness, the record's number, and the share of the topic that lies before the record.
AMOUNTS = {
    "steady": lambda rng, n, t: rng.gauss(2500, 300),
    "uniform": lambda rng, n, t: rng.randint(100, 10_000),
    "lognormal": lambda rng, n, t: rng.lognormvariate(7, 1),
    "pareto": lambda rng, n, t: 100 * rng.paretovariate(1.1),
    "signed": lambda rng, n, t: rng.gauss(0, 500),
    "mostly zero": lambda rng, n, t: rng.lognormvariate(7, 0.5) * (rng.random() < 0.4),
    "price list": lambda rng, n, t: rng.choice([199, 499, 999, 1999]),
    "slow growth": lambda rng, n, t: rng.lognormvariate(7, 0.5) * (1 + t),
    "epoch seconds": lambda rng, n, t: 1.7e9 + n,
    "constant": lambda rng, n, t: 999,
}
OTHERS = {
    "very heavy tail": lambda rng, n, t: rng.lognormvariate(5, 3),
    "cauchy": lambda rng, n, t: math.tan(math.pi * rng.random()),
    "season": lambda rng, n, t: rng.lognormvariate(7, 0.5) * (1 + 0.8 * math.sin(t * 25)),
    "deep season": lambda rng, n, t: rng.lognormvariate(7, 0.3) * 10 ** (0.6 * math.sin(t * 19)),
    "deep noisy season": lambda rng, n, t: rng.lognormvariate(7, 1) * 10 ** (0.5 * math.sin(t * 13)),
    "linear growth": lambda rng, n, t: rng.lognormvariate(7, 0.3) * (1 + 100 * t),
    "exponential growth": lambda rng, n, t: rng.lognormvariate(7, 0.5) * 1000**t,
    "noisy growth": lambda rng, n, t: rng.lognormvariate(7, 1) * 30**t,
    "tripled": lambda rng, n, t: rng.lognormvariate(7, 0.5) * (3 if t > 0.5 else 1),
    "short spike": lambda rng, n, t: rng.gauss(2500, 300) * (100 if n % 1000 in range(200, 205) else 1),
    "counter": lambda rng, n, t: n,
    "restarting counter": lambda rng, n, t: n % 170 if t < 0.5 else t - 0.5,
    "sequence in a new range": lambda rng, n, t: n + (10**6 if t < 0.5 else 10**7),
    "random ids": lambda rng, n, t: rng.getrandbits(63),
    "codes in runs": lambda rng, n, t: [3, 31, 404, 42][int(t * 4)],
    "zeros at first": lambda rng, n, t: rng.gauss(2500, 300) * (t > 0.5),
    "not finite": lambda rng, n, t: rng.choice([math.nan, math.inf, 5e-324, 7]),
    "mixture": lambda rng, n, t: rng.gauss(25, 3) * rng.choice([1, 100]),
    "changing mixture": lambda rng, n, t: rng.gauss(25, 3) * (100 if rng.random() < (0.25, 0.75)[t > 0.5] else 1),
    "alternating": lambda rng, n, t: rng.gauss(25, 3) * 100 ** (n % 2),
    "one scale for each partition": lambda rng, n, t: rng.gauss(25, 3) * 10 ** (n % 4),
}


def watched(series, records, *, seed=0, partition_of=lambda n: 0, version_of=lambda n: 1, factor_of=lambda n: 1):
    """Watch a topic with a field for each series. Its partitions are read in turn, as from a broker."""
    rng, names = random.Random(seed), list(series)
    paths = [name.replace(" ", "_") + ("" if name.endswith("_id") else "_value") for name in names]
    checker, watch = RecordChecker.for_topic(Policy(), "t"), MagnitudeWatch()
    for version in (1, 2):
        checker.learn(version, WriterSchema(Schema(doubles_schema(paths)), {"t-value": version}))
    order = sorted(range(records), key=partition_of)
    for start in range(0, records, 5000):
        numbers = order[start : start + 5000]
        rows = {n: [make(rng, n, n / records) * factor_of(n) for make in series.values()] for n in numbers}
        checked = checker.check(checker.split([framed_doubles(version_of(n), row) for n, row in rows.items()]))
        watch.observe(checked, [RecordPlace(partition_of(n), n, n) for n in numbers].__getitem__)
    shifts = watch.new_shifts()
    assert len({shift.path for shift in shifts}) == len(shifts)
    assert not watch.new_shifts()
    return {names[paths.index(shift.path)]: shift for shift in shifts}


def in_turn(partitions):
    return lambda n: n % partitions


@pytest.mark.parametrize(("power", "partitions"), [(-2, 1), (1, 3), (3, 12)])
def test_a_change_of_unit_is_found_in_a_small_topic(power, partitions):
    shifts = watched(AMOUNTS, 400, partition_of=in_turn(partitions), factor_of=lambda n: 10.0 ** (power * (n >= 200)))

    assert {name: shift.power for name, shift in shifts.items()} == dict.fromkeys(AMOUNTS, power)
    assert all(abs(shift.place.offset - 200) < 25 for shift in shifts.values())


def test_a_shift_names_the_first_record_of_its_version_and_no_value():
    amounts = {"amount": AMOUNTS["lognormal"], "order_id": AMOUNTS["steady"]}

    shifts = watched(amounts, 9000, version_of=lambda n: 1 + (n >= 8900), factor_of=lambda n: 0.01 if n >= 8900 else 1)

    assert [shift.fault.message for shift in shifts.values()] == [
        "The typical value became about 100 times smaller near offset 8900 of partition 0, in version 2."
    ]


def test_a_shift_between_versions_is_found_while_both_are_written():
    shifts = watched({"a": AMOUNTS["steady"]}, 200, version_of=lambda n: 1 + n % 2, factor_of=lambda n: 100 ** (n % 2))

    assert (shifts["a"].power, shifts["a"].version.number) == (2, 2)


def test_partitions_that_are_filled_in_turn_may_each_have_their_own_scale():
    assert not watched(AMOUNTS, 200, partition_of=lambda n: n // 100, factor_of=lambda n: 100 ** (n // 100))


@pytest.mark.parametrize(("records", "partitions"), [(300, 1), (300, 6), *LARGE_TOPICS])
def test_false_alarms_and_misses_are_rare(records, partitions):
    """With one seed, the limits allow none of either."""
    alarms, misses = [], []
    for seed in range(5000, 5000 + SEEDS):
        alarms += watched(AMOUNTS | OTHERS, records, seed=seed, partition_of=in_turn(partitions))
        power, start = (1, -1, 2, -2, 3, -3)[seed % 6], records * random.Random(seed).uniform(0.25, 0.75)
        factors = [10.0 ** (power * (n >= start)) for n in range(records)]
        shifts = watched(AMOUNTS, records, seed=seed, partition_of=in_turn(partitions), factor_of=factors.__getitem__)
        misses += [(name, power) for name in AMOUNTS if name not in shifts or shifts[name].power != power]
    quiet, shifted = SEEDS * len(AMOUNTS | OTHERS), SEEDS * len(AMOUNTS)
    print(f"\n{records} in {partitions}: {len(alarms)} false alarms in {quiet}, {len(misses)} misses in {shifted}")
    print(sorted(alarms), sorted(misses))

    assert len(alarms) <= 0.005 * quiet
    assert len(misses) <= 0.05 * shifted
