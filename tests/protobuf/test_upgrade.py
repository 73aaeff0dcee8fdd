"""Protobuf that release 0.1.0 stored unjudged. `record_0_1` wrote the data."""

import json
import time

import pytest

from tests.protobuf.gate_schemas import (
    FIRST,
    FIRST_DESCRIPTOR,
    PATCHED,
    PATCHED_DESCRIPTOR,
    ask,
    fields_in,
    load,
    look_up,
    parcel,
    register,
)
from tests.protobuf.record_0_1 import APPROVED, FOLDER, HISTORIES, POLICY
from tests.released.test_stored import copy_to_postgres, restore
from tests.support.gate import Gate, days_ahead, eventually
from tests.support.ledger import in_ledger
from tests.support.schemas import PATCHED as PATCHED_AVRO

pytestmark = pytest.mark.integration

THEN = json.loads((FOLDER / "answers.json").read_text())


def upgraded(folder, *options):
    restore(FOLDER / "registry.sql", folder / "data/registry.db")
    restore(FOLDER / "ledger.sql", folder / "data/ledger.db")
    clock = days_ahead((THEN["at"] + 300 - time.time()) / 86400)
    return Gate(folder, *options, policy=POLICY, command=clock)


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with upgraded(tmp_path_factory.mktemp("upgraded"), "--sweep-seconds", 0) as running:
        yield running


def semvers(gate, subject):
    return [version for _, version, _ in gate.numbers(subject)]


@pytest.mark.parametrize("query", ["", "?normalize=true"])
@pytest.mark.parametrize("subject", HISTORIES)
def test_a_restarted_producer_keeps_its_id(gate, subject, query):
    texts, ids, numbers = HISTORIES[subject], THEN["ids"][subject], gate.versions(subject)

    assert [look_up(gate, subject, text, query).json["id"] for text in texts] == ids
    assert load(gate, subject, *texts, query=query) == ids
    assert [gate.get(f"/schemas/ids/{schema_id}")["schema"] for schema_id in ids] == texts
    assert gate.versions(subject) == numbers


def test_a_stored_version_is_found_and_served_in_its_other_form(gate):
    assert look_up(gate, "descriptors", PATCHED).json["id"] == THEN["ids"]["descriptors"][1]
    assert look_up(gate, "texts", FIRST_DESCRIPTOR).json["id"] == THEN["ids"]["texts"][0]
    assert gate.get("/subjects/descriptors/versions/2?format=serialized")["schema"] == PATCHED_DESCRIPTOR
    assert fields_in(gate.get("/subjects/texts/versions/2?format=serialized")["schema"]) == ["id", "weight", "note"]


def test_stored_versions_are_numbered_as_a_dry_run_predicts(gate):
    text = parcel("int32 weight = 4;", "bool fragile = 5;")
    predicted = ask(gate, "/compatgate/v1/subjects/texts/check", text)

    answer = register(gate, "texts", text)

    assert (predicted["previous"], predicted["version"]) == ("2.0.0", "2.0.1")
    assert answer.verdict == (200, "allow", "patch", "2.0.1")
    assert semvers(gate, "texts") == ["1.0.0", "1.0.1", "2.0.0", "2.0.1"]
    assert {decision["kind"] for decision in gate.decisions("texts")} == {"register"}


def test_work_goes_on_after_an_unparsable_version(gate):
    assert register(gate, "unparsable", PATCHED).verdict == (200, "allow", "patch", "2.0.1")


def test_nothing_passes_unchecked_against_an_unreadable_latest_version(gate):
    answer = register(gate, "unresolved", FIRST)

    assert answer.verdict[:2] == (409, "reject")
    assert "undecided" in answer.message


def test_a_subject_that_has_left_protobuf_keeps_its_line_of_versions(gate):
    assert gate.register("left", PATCHED_AVRO).verdict == (200, "allow", "patch", "1.0.1")
    assert semvers(gate, "left") == [None, "1.0.0", "1.0.1"]


def test_an_approval_still_applies(gate):
    assert register(gate, "held.pending", FIRST).approval == THEN["pending"]
    assert register(gate, "held.major", APPROVED["held.major"]).verdict == (200, "allow", "major", "2.0.0")


def test_an_approval_does_not_cover_a_break_that_its_approver_was_not_shown(gate):
    answer = register(gate, "held.broken", APPROVED["held.broken"])

    assert answer.verdict[:2] == (409, "hold")
    assert gate.versions("held.broken") == [1]


def test_the_sweep_numbers_stored_versions(tmp_path, database):
    gate = upgraded(tmp_path, "--sweep-seconds", 1, *["--database", database] * database.startswith("postgres"))
    if database.startswith("postgres"):
        in_ledger(database, lambda connection: copy_to_postgres(tmp_path / "data/ledger.db", connection))

    with gate:
        eventually(lambda: all(semvers(gate, "descriptors") + semvers(gate, "unresolved")))

        assert semvers(gate, "descriptors") == ["1.0.0", "1.0.1"]
