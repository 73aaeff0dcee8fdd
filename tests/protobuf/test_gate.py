"""Protobuf through a gate on the embedded registry."""

import pytest

from compatgate_rules import check
from tests.protobuf.gate_schemas import (
    FIRST,
    FIRST_DESCRIPTOR,
    PATCHED,
    PATCHED_DESCRIPTOR,
    RENUMBERED,
    SHRUNK,
    ask,
    descriptor,
    fields_in,
    load,
    look_up,
    parcel,
    register,
)
from tests.support.gate import Gate, fresh

POLICY = """
subjects:
  - {match: "always.*", declare: always}
  - {match: "held.*", actions: {incompatible: approve}}
  - {match: "watched.*", mode: observe}
  - {match: "floor.*", compatibility: BACKWARD}
  - {match: "stamped.*", annotate: metadata}
  - {match: "unsupported-allow.*", actions: {unsupported: allow}}
  - {match: "unsupported-warn.*", actions: {unsupported: warn}}
  - {match: "unsupported-approve.*", actions: {unsupported: approve}}
  - {match: "unsupported-reject.*", actions: {unsupported: reject}}
  - {match: "rule-reject.*", rules: {unsupported-type: reject}}
"""
IN_GRAMS = parcel("// Grams.", "int32 weight = 2;")
AT_THE_DEPOT = parcel("// Weighed at the depot.", "int32 weight = 2;")


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with Gate(tmp_path_factory.mktemp("protobuf"), "--sweep-seconds", 0, policy=POLICY) as running:
        yield running


def holding(gate, *texts, prefix="s", **keys):
    subject = fresh(prefix)
    load(gate, subject, *texts, **keys)
    return subject


def findings(gate, subject, text):
    verdict = ask(gate, f"/compatgate/v1/subjects/{subject}/check", text)
    return {finding["rule"]: finding for finding in verdict["findings"]}


@pytest.mark.parametrize("prefix", ["s", "stamped"])
@pytest.mark.parametrize("order", [1, -1], ids=["text-first", "descriptor-first"])
def test_text_and_descriptor_are_one_schema(gate, prefix, order):
    sent, other = [(IN_GRAMS, PATCHED), (FIRST_DESCRIPTOR, PATCHED_DESCRIPTOR)][::order]
    subject = fresh(prefix)

    ids = load(gate, subject, *sent)

    assert [look_up(gate, subject, text).json["id"] for text in other] == ids
    assert load(gate, subject, *other, *sent) == ids * 2
    assert gate.versions(subject) == [1, 2]


def test_a_descriptor_is_returned_as_text_except_to_its_sender(gate):
    subject, sent = fresh(), descriptor(("depot", 2, "sint64"))

    assert [register(gate, subject, sent).json["schema"] for _ in ("new", "known")] == [sent, sent]
    assert "  sint64 depot = 2;\n" in gate.get(f"/subjects/{subject}/versions/1")["schema"]


def test_comments_tell_texts_apart_only_if_both_have_some(gate):
    subject = fresh()
    holding(gate, FIRST)  # The same schema without comments has an id already.
    [first_id] = load(gate, subject, IN_GRAMS)

    edited = register(gate, subject, AT_THE_DEPOT)

    assert edited.verdict == (200, "allow", "patch", "1.0.1")
    assert edited.json["id"] != first_id
    assert load(gate, subject, IN_GRAMS.replace("  ", "\t"), FIRST) == [first_id, edited.json["id"]]
    assert gate.versions(subject) == [1, 2]


def test_every_route_that_returns_a_schema_can_serialize_it(gate):
    subject, metadata = fresh(), {"properties": {"team": "depot"}}
    new = register(gate, subject, PATCHED, "?format=serialized", metadata=metadata).json
    by_id, by_number = f"/schemas/ids/{new['id']}", f"/subjects/{subject}/versions/1"

    answers = [
        new,
        register(gate, subject, PATCHED, "?format=serialized").json,
        look_up(gate, subject, PATCHED, "?format=serialized").json,
        *(gate.get(f"{path}?format=serialized") for path in (by_id, by_number, f"/schemas/guids/{new['guid']}")),
        gate.get(f"/subjects/{subject}/metadata?key=team&value=depot&format=serialized"),
    ]
    bare = [gate.send("GET", f"{path}/schema?format=serialized").body for path in (by_id, by_number)]

    for serialized in (*(answer["schema"] for answer in answers), *bare):
        assert fields_in(serialized) == ["id", "weight", "note"]
    assert gate.get(by_id)["schema"] == gate.get(f"{by_id}?format=other")["schema"] == PATCHED


def test_normalizing_an_open_enum_with_a_negative_value_stops_no_producer(gate):
    enum = "enum State { OPEN = 0; LOST = -1; } State state = 2;"
    stored_by_confluent = parcel(enum.replace("OPEN = 0; LOST = -1;", "LOST = -1; OPEN = 0;"))

    answers = [register(gate, "negative", parcel(enum), "?normalize=true") for _ in ("new", "known")]
    verdict = check(parcel(enum, "string note = 3;"), [stored_by_confluent], type="PROTOBUF")

    assert ([answer.status for answer in answers], gate.versions("negative")) == ([200, 200], [1])
    assert (verdict.compatible, verdict.bump) == (True, "patch")


def test_serialized_leaves_other_formats_as_they_are(gate):
    subject = gate.load(fresh(), "string")

    assert gate.get(f"/subjects/{subject}/versions/1?format=serialized")["schema"] == '"string"'


def test_an_invalid_schema_is_refused_unless_its_subject_is_observed(gate):
    text, watched = parcel("Address address = 2;"), fresh("watched")

    refused, observed = register(gate, fresh(), text), register(gate, watched, text)
    serialized = gate.send("GET", f"/subjects/{watched}/versions/1?format=serialized")

    assert observed.status == 200
    for answer in (refused, serialized):
        assert answer.error == (422, 42201)
        assert "Address" in answer.message


@pytest.mark.parametrize("broken", [RENUMBERED, descriptor(("weight", 4, "int32"))], ids=["text", "descriptor"])
def test_a_break_is_rejected_as_the_compatibility_route_predicts(gate, broken):
    subject = holding(gate, FIRST)

    for route in ("versions", "versions/1", "versions/latest"):
        path = f"/compatibility/subjects/{subject}/{route}"
        assert [ask(gate, path, text)["is_compatible"] for text in (PATCHED, broken)] == [True, False]
    answer = register(gate, subject, broken)

    assert answer.verdict[:2] == (409, "reject")
    assert "weight" in answer.message
    assert "version-assigned" not in answer.message


def test_a_break_in_an_import_is_rejected(gate):
    imported = holding(gate, FIRST, prefix="watched")
    load(gate, imported, RENUMBERED)
    text = 'syntax = "proto3"; import "parcel.proto"; message Van { shop.Parcel load = 1; }'
    first, second = ([{"name": "parcel.proto", "subject": imported, "version": number}] for number in (1, 2))

    answer = register(gate, holding(gate, text, references=first), text, references=second)

    assert answer.verdict[:2] == (409, "reject")
    assert "load.weight" in answer.message


@pytest.mark.parametrize(
    ("stored", "bump"), [(FIRST_DESCRIPTOR, "none"), (AT_THE_DEPOT, "patch")], ids=["lost", "edited"]
)
def test_a_file_with_imports_is_already_stored_if_only_its_comments_were_lost(gate, stored, bump):
    imported = holding(gate, stored, metadata={"properties": {"own-id": fresh()}})
    text = 'syntax = "proto3"; import "parcel.proto"; message Van { shop.Parcel load = 1; }'
    subject = holding(gate, text, references=[{"name": "parcel.proto", "subject": imported, "version": 1}])

    verdict = ask(gate, f"/compatgate/v1/subjects/{subject}/check", text, files={"parcel.proto": IN_GRAMS})

    assert verdict["bump"] == bump


def test_an_approval_of_a_text_admits_its_descriptor(gate):
    subject = holding(gate, FIRST, prefix="held")
    gate.approve(register(gate, subject, parcel("// Moved.", "int32 weight = 4;")))

    assert register(gate, subject, descriptor(("weight", 5, "int32"))).verdict[:2] == (409, "hold")
    assert register(gate, subject, descriptor(("weight", 4, "int32"))).verdict == (200, "allow", "major", "2.0.0")


def test_a_subject_that_never_declared_is_numbered_with_a_warning(gate):
    subject = holding(gate, FIRST)

    assert '{key: "x-semver", value: "2.0.0"}' in findings(gate, subject, SHRUNK)["version-assigned"]["fix"]
    assert register(gate, subject, SHRUNK).verdict == (200, "warn", "major", "2.0.0")


@pytest.mark.parametrize(
    ("prefix", "first", "keys"),
    [
        pytest.param("s", parcel("int32 weight = 2;", declares="1.0.0"), {}, id="declared-in-the-schema"),
        pytest.param("s", FIRST, {"metadata": {"properties": {"x-semver": "1.0.0"}}}, id="declared-in-metadata"),
        pytest.param("always", FIRST, {}, id="declare-always"),
    ],
)
def test_otherwise_a_major_change_is_rejected_with_the_option_to_write(gate, prefix, first, keys):
    subject = holding(gate, first, prefix=prefix, **keys)

    message = register(gate, subject, SHRUNK).message
    option = message[message.index("option (") : message.index("};") + 2]

    assert "version-undeclared" in message
    assert register(gate, subject, f"{SHRUNK}{option}").verdict == (200, "allow", "major", "2.0.0")


def test_a_declaration_counts_after_versions_without_one(gate):
    subject = holding(gate, parcel("int32 weight = 2;", declares="1.0.0"), PATCHED)

    assert "version-undeclared" in register(gate, subject, parcel("reserved 2, 3;")).message


def test_a_first_declaration_that_is_too_low_is_rejected(gate):
    assert "version-too-low" in register(gate, holding(gate, FIRST), parcel("reserved 2;", declares="1.1.0")).message


@pytest.mark.parametrize("action", ["allow", "warn"])
def test_a_mild_actions_unsupported_adds_nothing(gate, action):
    assert register(gate, fresh(f"unsupported-{action}"), FIRST).verdict == (200, "allow", "none", "1.0.0")


@pytest.mark.parametrize(
    ("prefix", "decision"),
    [("unsupported-approve", "hold"), ("unsupported-reject", "reject"), ("rule-reject", "reject")],
)
def test_a_policy_that_stopped_protobuf_still_does(gate, prefix, decision):
    answer = register(gate, fresh(prefix), FIRST)

    assert answer.verdict[:2] == (409, decision)
    assert "actions: {unsupported: warn}" in answer.message
    assert gate.register(fresh(prefix), "string").verdict[:2] == (200, "allow")


def test_the_policys_level_takes_over_from_the_registrys(gate):
    subject = holding(gate, FIRST, prefix="floor")

    assert gate.set_level(subject, "NONE").status == 200
    assert register(gate, subject, RENUMBERED, "?force=true").verdict[:2] == (409, "reject")
    assert gate.set_level(holding(gate, FIRST), "NONE").verdict[:2] == (409, "hold")
