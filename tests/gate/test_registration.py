"""Registrations through the gate: verdicts, numbers, the ledger, the log and the metrics."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.gate import Gate, fresh
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, optional, order
from tests.support.upstream import UNREAD, error

PROTO = 'syntax = "proto3"; message Order { string id = 1; }'


def test_each_version_gets_its_number(gate):
    subject = fresh()
    loosened = order(fee(), optional("note") | {"type": ["null", "string", "long"]})

    assert gate.register(subject, FIRST).verdict == (200, "allow", "none", "1.0.0")
    assert gate.register(subject, PATCHED).verdict == (200, "allow", "patch", "1.0.1")
    assert gate.register(subject, loosened).verdict == (200, "allow", "minor", "1.1.0")
    assert gate.register(subject, order(fee(), declares="2.0.0")).verdict == (200, "allow", "major", "2.0.0")
    assert [version for _, version, _ in gate.numbers(subject)] == ["1.0.0", "1.0.1", "1.1.0", "2.0.0"]


def test_rejection_says_what_to_do_and_stores_nothing(gate):
    subject = gate.load(fresh(), FIRST)

    answer = gate.register(subject, BROKEN)

    assert answer.error == (409, 409)
    assert answer.verdict == (409, "reject", "major", "2.0.0")
    for part in ("fee", "decimal(9, 2)", "decimal(9, 4)", "version 1", "decimal-rescaled", "Fix:", '"0.1234"'):
        assert part in answer.message
    assert "x-semver" not in answer.message
    assert gate.versions(subject) == [1]


def test_declaring_a_major_does_not_excuse_a_break(gate):
    subject = gate.load(fresh(), FIRST)

    assert gate.register(subject, order(fee(4), declares="2.0.0")).status == 409


def test_undeclared_major_names_the_version_and_metadata_can_declare_it(gate):
    subject = gate.load(fresh(), PATCHED)

    assert '"x-semver": "2.0.0"' in gate.register(subject, FIRST).message
    declared = gate.register(subject, FIRST, metadata={"properties": {"x-semver": "2.0.0"}})
    assert declared.verdict == (200, "allow", "major", "2.0.0")
    assert gate.register(subject, order(fee(), optional("later"))).verdict == (200, "allow", "patch", "2.0.1")


def test_policy_is_a_floor_under_the_registrys_level(gate):
    subject = fresh("payments")
    gate.set_level(subject, "NONE")
    gate.load(subject, FIRST)

    assert "FULL_TRANSITIVE" in gate.register(subject, BROKEN).message


def test_known_schema_gets_its_id_without_a_verdict(gate):
    subject = fresh()
    first = gate.register(subject, FIRST).json["id"]
    gate.load(subject, order(declares="2.0.0"))

    again = gate.send("POST", f"/subjects/{subject}/versions", {"schema": json.dumps(FIRST, indent=2)})

    assert (again.status, again.json["id"]) == (200, first)
    assert len(gate.decisions(subject)) == 2
    assert gate.versions(subject) == [1, 2]


def test_known_schema_with_inherited_metadata_on_a_registry_whose_lookup_does_not_inherit(proxy, upstream):
    subject = upstream.direct.load(fresh(), FIRST, PATCHED, metadata={"properties": {"owner": "shop"}})

    async def as_before_7_6_5(request, proceed):
        is_bare_lookup = request.path == f"/subjects/{subject}" and b"metadata" not in request.body
        return error(404, 40403, "Schema not found") if is_bare_lookup else await proceed()

    with upstream.misbehaving(as_before_7_6_5):
        assert [proxy.register(subject, schema).json["version"] for schema in (FIRST, PATCHED)] == [1, 2]
    assert (upstream.writes(), proxy.decisions(subject)) == ([], [])


def test_version_minus_one_is_known_only_if_it_is_the_latest(gate):
    subject = gate.load(fresh(), FIRST, PATCHED)

    assert gate.register(subject, PATCHED, version=-1).verdict == (200, None, None, None)
    assert gate.register(subject, FIRST, version=-1).verdict == (409, "reject", "major", "2.0.0")


def test_decision_is_in_the_ledger_the_log_and_the_metrics(gate):
    subject = gate.load(fresh("payments"), FIRST)
    gate.register(subject, BROKEN)

    admitted, rejected = gate.decisions(subject)
    assert (admitted["decision"], admitted["outcome"], admitted["registry_version"]) == ("allow", "committed", 1)
    assert (rejected["decision"], rejected["outcome"], rejected["owner"]) == ("reject", "stopped", "payments-team")
    assert rejected["findings"][0]["example"]["read"]["fee"] == "0.1234"
    assert [(line["decision"], line["rules"]) for line in gate.log("decision", subject=subject)] == [
        ("allow", []),
        ("reject", ["decimal-rescaled"]),
    ]
    labels = {"subject": subject, "decision": "reject", "bump": "major", "enforced": "true"}
    assert gate.metric("compatgate_registrations_total", **labels) == 1
    assert gate.metric("compatgate_rejections_total", subject=subject, owner="payments-team") == 1
    assert gate.metric("compatgate_findings_total", rule="decimal-rescaled", action="reject") >= 1
    assert gate.metric("compatgate_check_duration_seconds_count") >= 2


def test_repeated_rejection_is_one_row_with_a_count(gate):
    subject = gate.load(fresh(), FIRST)
    checks = gate.metric("compatgate_check_duration_seconds_count")

    answers = [gate.register(subject, BROKEN) for _ in range(20)]

    assert {(answer.verdict, answer.body) for answer in answers} == {(answers[0].verdict, answers[0].body)}
    assert [(decision["decision"], decision["count"]) for decision in gate.decisions(subject)] == [
        ("allow", 1),
        ("reject", 20),
    ]
    assert gate.metric("compatgate_check_duration_seconds_count") - checks < 20


def test_concurrent_repeats_are_all_counted(gate):
    subject = gate.load(fresh(), FIRST)
    gate.register(subject, BROKEN)

    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(lambda _: gate.register(subject, BROKEN).status, range(100))) == {409}

    assert gate.decisions(subject)[-1]["count"] == 101


def test_cached_rejection_ends_when_the_level_changes(gate):
    subject = gate.load(fresh("free"), FIRST)
    declared = order(fee(4), declares="2.0.0")
    assert gate.register(subject, declared).status == 409

    gate.set_level(subject, "NONE")

    assert gate.register(subject, declared).status == 200


def test_fifty_producers_of_one_new_schema_all_succeed(gate):
    subject = gate.load(fresh(), FIRST)

    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(lambda _: gate.register(subject, PATCHED), range(50)))

    assert {(answer.status, answer.json["id"]) for answer in answers} == {(200, answers[0].json["id"])}
    assert gate.numbers(subject) == [(1, "1.0.0", "live"), (2, "1.0.1", "live")]


def test_schema_that_a_sibling_registers_just_after_the_first_lookup_is_known(proxy, upstream):
    subject, lookups = proxy.load(fresh(), FIRST), []

    async def sibling_wins(request, proceed):
        answer = await proceed()
        if request.path == f"/subjects/{subject}" and not lookups:
            lookups.append(request)
            await asyncio.to_thread(proxy.load, subject, PATCHED)
        return answer

    with upstream.misbehaving(sibling_wins):
        assert proxy.register(subject, PATCHED).verdict == (200, None, None, None)
    assert len(proxy.decisions(subject)) == 2


def test_numbers_are_never_given_again(gate):
    subject = gate.load(fresh("free"), FIRST, PATCHED)
    gate.send("DELETE", f"/subjects/{subject}/versions/latest")
    assert gate.register(subject, PATCHED).verdict == (200, "allow", "patch", "1.0.2")

    gate.send("DELETE", f"/subjects/{subject}")
    gate.send("DELETE", f"/subjects/{subject}?permanent=true")

    assert gate.register(subject, FIRST).verdict == (200, "allow", "major", "2.0.0")
    assert gate.numbers(subject)[-1] == (1, "2.0.0", "live")


def test_history_that_predates_the_gate_is_numbered_on_first_sight(proxy, upstream):
    invalid = order(fee(), {"name": "note", "type": "string", "default": None})
    subject = upstream.direct.load(fresh(), order(fee(), optional("old")), FIRST, invalid)

    assert proxy.register(subject, PATCHED).verdict == (200, "allow", "minor", "3.1.0")
    assert [version for _, version, _ in proxy.numbers(subject)] == ["1.0.0", "2.0.0", "3.0.0", "3.1.0"]
    assert [decision["kind"] for decision in proxy.decisions(subject)] == ["register"]


def test_long_history_is_numbered_whole(proxy, upstream):
    subject = upstream.direct.load(fresh(), *(order(doc=str(index)) for index in range(60)))

    assert proxy.register(subject, order(doc="last")).verdict[3] == "1.0.60"


def test_body_and_credentials_reach_the_registry_unchanged(proxy, upstream):
    subject, body = fresh(), b'{"extra": 1,  "schema": " \\"string\\" "}'
    headers = {"Authorization": "Bearer abc", "target-sr-cluster": "lsrc-1", "Confluent-Identity-Pool-Id": "pool-1"}

    assert proxy.send("POST", f"/subjects/{subject}/versions?normalize=true", body, headers).status == 200

    [sent] = [request for request in upstream.seen if request.is_registration]
    assert (sent.path, sent.body) == (f"/subjects/{subject}/versions?normalize=true", body)
    about_subject = [request for request in upstream.seen if subject in request.path]
    for request in about_subject:
        assert {name: request.headers.get(name) for name in headers} == headers


@pytest.mark.parametrize(("prefix", "status"), [("s", 200), ("locked", 409)])
def test_an_unknown_type_follows_actions_unsupported_and_is_recorded_as_unjudged(proxy, prefix, status):
    subject = fresh(prefix)

    answer = proxy.send("POST", f"/subjects/{subject}/versions", UNREAD)

    assert answer.verdict[:2] == (status, "unjudged")
    assert [decision["decision"] for decision in proxy.decisions(subject)] == ["unjudged"]


@pytest.mark.parametrize(("schema_type", "text"), [("PROTOBUF", PROTO), ("JSON", '{"type": "object"}')])
def test_another_schema_type_is_incompatible(gate, schema_type, text):
    subject = gate.load(fresh(), FIRST)

    answer = gate.send("POST", f"/subjects/{subject}/versions", {"schema": text, "schemaType": schema_type})

    assert answer.verdict[:2] == (409, "reject")
    assert "schema-type-changed" in answer.message


@pytest.mark.integration
def test_schemas_and_numbers_survive_a_restart(tmp_path):
    with Gate(tmp_path) as gate:
        schema_id = gate.register("orders", FIRST).json["id"]
        gate.load("orders", PATCHED)

        gate.restart()

        assert json.loads(gate.get(f"/schemas/ids/{schema_id}")["schema"]) == FIRST
        assert gate.register("orders", BROKEN).status == 409
        assert gate.register("orders", order(fee(), optional("note"), doc="An order")).verdict[3] == "1.0.2"
