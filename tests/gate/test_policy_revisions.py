"""Each decision names the policy that made it, and the ledger keeps every policy."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.gate import Gate, eventually, fresh
from tests.support.schemas import BROKEN, FIRST, PATCHED
from tests.support.upstream import error

LENIENT = "defaults: {owner: shop} # Zoë's\n"
STRICT = "defaults: {owner: platform, actions: {patch: reject}}\n"


def policy_of(gate, decision):
    return gate.admin.get(f"/api/v1/policy-revisions/{decision['policy_revision']}")["files"]["policy.yaml"]


def stored_policies(gate):
    listed = gate.admin.get("/api/v1/policy-revisions")["items"]
    return [policy_of(gate, {"policy_revision": revision["id"]}) for revision in listed]


def test_every_kind_of_decision_names_a_stored_revision(gate):
    subject = gate.load(fresh("free"), FIRST, PATCHED)
    gate.register(subject, BROKEN)
    gate.register(subject, {"type": "nonsense"})
    gate.set_level(subject, "FULL")
    gate.cli("deprecate", subject, "note")
    gate.send("DELETE", f"/subjects/{subject}")

    decisions = gate.decisions(subject)

    assert [each["kind"] for each in decisions] == [*["register"] * 4, "config", "deprecate", "delete"]
    assert {policy_of(gate, each) for each in decisions} == {gate.policy_file.read_text()}
    assert gate.admin.send("GET", "/api/v1/policy-revisions/0123").error == (404, 404)


@pytest.mark.integration
def test_repeats_share_a_decision_only_under_one_revision(tmp_path, database, own_upstream):
    async def refuse(seen, answer):
        is_refused = seen.method == "POST" and seen.path.startswith("/subjects/refused/versions")
        return error(422, 42205, "The subject is read-only.") if is_refused else await answer()

    options = ("--database", database, "--upstream", own_upstream.url, "--sweep-seconds", 0)
    with Gate(tmp_path, *options, policy=LENIENT) as gate, own_upstream.misbehaving(refuse):
        gate.load("orders", FIRST)
        for policy in (STRICT, LENIENT, None):
            for _ in range(2):
                assert (gate.register("orders", BROKEN).status, gate.register("refused", FIRST).status) == (409, 422)
            if policy:
                gate.change_policy(policy)

        for decisions in (gate.decisions("orders")[1:], gate.decisions("refused")):
            assert [(policy_of(gate, each), each["count"]) for each in decisions] == [(LENIENT, 4), (STRICT, 2)]
        assert stored_policies(gate) == [LENIENT, STRICT]


@pytest.mark.integration
@pytest.mark.parametrize("kind", ["register", "delete"])
def test_a_reload_during_a_request_changes_neither_its_verdict_nor_its_revision(tmp_path, own_upstream, kind):
    has_arrived, is_reloaded = threading.Event(), threading.Event()
    strict = "defaults: {owner: platform, actions: {patch: reject, delete: reject}}\n"

    async def pause(seen, answer):
        if "orders" in seen.path:
            has_arrived.set()
            await asyncio.to_thread(is_reloaded.wait, 30)
        return await answer()

    def send():
        return gate.register("orders", PATCHED) if kind == "register" else gate.send("DELETE", "/subjects/orders")

    with Gate(tmp_path, "--upstream", own_upstream.url, "--sweep-seconds", 0, policy=strict) as gate:
        gate.load("orders", FIRST)
        with own_upstream.misbehaving(pause), ThreadPoolExecutor() as threads:
            during = threads.submit(send)
            assert has_arrived.wait(30)
            gate.change_policy(LENIENT)
            is_reloaded.set()
            assert during.result().verdict[1] == "reject"
        assert send().verdict[1] != "reject"

        found = [(each["owner"], policy_of(gate, each)) for each in gate.decisions("orders")[1:]]
        assert found == [("platform", strict), ("shop", LENIENT)]


@pytest.mark.integration
def test_revisions_that_decided_nothing_are_stored_once_the_ledger_is_back(tmp_path):
    last = "defaults: {owner: finance}\n"
    with Gate(tmp_path, policy=LENIENT) as gate:
        eventually(lambda: stored_policies(gate))
        with closing(sqlite3.connect(tmp_path / "data/ledger.db")) as ledger:
            ledger.execute("BEGIN IMMEDIATE")
            gate.change_policy(STRICT)
            gate.change_policy(last)

        eventually(lambda: stored_policies(gate) == [LENIENT, STRICT, last])
