import json
import random

import pytest

from compatgate_rules import Schema, formats
from compatgate_rules.records.delivery import InvalidShareWatch, Promises, arrival_time, cadence_fault, event_time

NOON = 1_767_268_800  # 2026-01-01T12:00:00Z


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ({"cadence": "1h", "allowedLateness": "PT15M"}, (3600, 900)),
        ({"cadence": "realtime"}, (60, None)),
        ({"cadence": "often", "allowed_lateness": 15}, (None, None)),
        ("hourly", (None, None)),
    ],
)
def test_promises_are_read_in_seconds(contract, expected):
    schema = Schema(json.dumps({"type": "record", "name": "R", "fields": [], "x-contract": contract}))

    assert Promises.of(formats.stored_root(schema)) == expected


def test_a_cadence_is_missed_only_once_it_has_passed():
    assert cadence_fault(3600, 3600) is None
    assert "2.5 hours, but the promised cadence is 60 minutes" in cadence_fault(9000, 3600).message


@pytest.mark.parametrize(
    ("timestamp", "absent_at", "expected"),
    [(95, 90, 95), (5, 90, 100), (500, 90, 100), (5, None, 5), (500, None, 100), (-0.001, None, 100)],
)
def test_a_timestamp_counts_as_the_arrival_only_if_it_can_be(timestamp, absent_at, expected):
    assert arrival_time(timestamp, absent_at, 100) == expected


@pytest.mark.parametrize(
    "value",
    [
        *(NOON * units for units in (1, 1.0, 10**3, 10**6, 10**9)),
        str(NOON * 1000),
        "2026-01-01T12:00:00Z",
        "2026-01-01t12:00:00.000000000z",
        "2026-01-01T13:00:00+01:00",
        "2026-01-01 12:00:00",
    ],
)
def test_an_event_time_is_read_in_any_usual_form(value):
    assert event_time({"meta.data": {"at": value}}, "meta.data.at", NOON + 86_400 * 400) == NOON


def test_a_date_lasts_to_its_end():
    assert event_time({"at": "2026-01-01"}, "at", NOON) == NOON + 12 * 3600


@pytest.mark.parametrize("value", [None, True, "soon", "", "NaN", "inf", 0, 42, -NOON, 10**400, [NOON], {"at": NOON}])
def test_what_is_no_time_is_not_measured(value):
    assert event_time({"at": value}, "at", NOON) is None
    assert event_time([value], "at", NOON) is None


def minutes_with_a_rise(shares, records=400):
    watch, chance, risen = InvalidShareWatch(), random.Random(3), []
    for minute, share in enumerate(shares):
        watch.observe(NOON + 60 * minute, records, sum(chance.random() < share for _ in range(records)))
        if watch.fault(NOON + 60 * minute):
            risen.append(minute)
    return risen


@pytest.mark.parametrize("share", [0, 0.0001, 0.01, 0.3, 1])
def test_a_steady_share_of_invalid_records_is_a_rise_only_at_the_start(share):
    assert set(minutes_with_a_rise([share] * 120)) <= set(range(5))


@pytest.mark.parametrize(("before", "after"), [(0, 0.02), (0.01, 0.05), (0.7, 1)])
def test_a_rise_is_reported_within_minutes_and_ends_with_its_cause(before, after):
    risen = [minute for minute in minutes_with_a_rise([before] * 60 + [after] * 10 + [before] * 30) if minute >= 5]

    assert 60 <= risen[0] <= 63
    assert 69 <= risen[-1] <= 74


def test_one_invalid_record_is_a_rise_only_on_a_quiet_topic():
    quiet, busy = InvalidShareWatch(), InvalidShareWatch()
    quiet.observe(NOON, 3, 1)
    busy.observe(NOON, 30_000, 1)

    assert (bool(quiet.fault(NOON)), busy.fault(NOON), quiet.fault(NOON + 300)) == (True, None, None)
