"""Checks one consumer against a new version of a schema. Written by `compatgate migrate kit`.

    pytest --junitxml=results.xml
    compatgate migrate certify NEW --subject SUBJECT --junit results.xml

It runs as it is. To test more than the reads and the pin, call your own code in `consume`, or add tests.
Keep the names of the tests that are here: a missing one blocks.
"""

import json
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Any

import pytest

KIT = json.loads(Path(__file__).with_name("kit.json").read_text(encoding="utf-8"))
RECORDS = json.loads(Path(__file__).with_name("records.json").read_text(encoding="utf-8"))


def consume(record: Any) -> None:
    """Gets each sample record of the new version, as JSON data. Raise if the consumer cannot handle it."""
    for read in KIT["reads"]:
        for path in read["fields"]:
            values_at(record, path)


def values_at(value: Any, path: str) -> "list[Any]":
    if isinstance(value, list):
        return [found for each in value for found in values_at(each, path)]
    members = value.items() if isinstance(value, dict) else ()
    inner = (values_at(each, path[len(name) + 1 :]) for name, each in members if path.startswith(f"{name}."))
    return [each for name, each in members if name == path] + [found for each in inner for found in each]


def numbers(version: str) -> "list[int]":
    return [int(part) for part in version.split(".")]


@pytest.mark.parametrize("seal", [KIT["seal"]])
def test_pin(seal: str) -> None:
    assert KIT["obstacle"] is None, KIT["obstacle"]
    if KIT["pin"]:
        assert numbers(KIT["pin"]["least"]) <= numbers(KIT["reads_as"])
        assert KIT["pin"]["below"] is None or numbers(KIT["reads_as"]) < numbers(KIT["pin"]["below"])
    if KIT["until"]:
        today = datetime.now(timezone.utc).date()  # noqa: UP017 (a consumer's Python may be older than ours)
        assert today <= date.fromisoformat(KIT["until"]), f"the view ended on {KIT['until']}"


if KIT["reads"]:  # with none, pytest would report a skipped case, which blocks

    @pytest.mark.parametrize("read", KIT["reads"], ids=[each["id"] for each in KIT["reads"]])
    def test_read(read: Any) -> None:
        assert not read["missing"], f"version {KIT['version']} no longer serves {', '.join(read['missing'])}"
        for path in read["sampled"]:
            assert any(values_at(each["record"], path) for each in RECORDS), f"no record has {path}"


@pytest.mark.parametrize("sample", RECORDS, ids=[f"{KIT['seal']}-{each['name']}" for each in RECORDS])
def test_record(sample: Any) -> None:
    consume(sample["record"])
