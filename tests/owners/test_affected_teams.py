"""A delete, a setting or a conflict asks the teams whose consumers it reaches, as a rename does."""

import pytest

from tests.owners.teams import hold, sign_offs
from tests.support.consumers import put, reader
from tests.support.gate import fresh
from tests.support.schemas import FIRST, PATCHED, fee, optional, order


@pytest.mark.parametrize(
    ("history", "asked"),
    [
        ([order(), order(optional("fee"))], ["shop", "finance"]),
        ([FIRST, PATCHED], ["shop"]),
    ],
)
def test_delete_of_the_latest_version_asks_those_whose_fields_it_changes(gate, history, asked):
    subject = gate.load(fresh("shop.read"), *history)

    assert list(sign_offs(gate, gate.send("DELETE", f"/subjects/{subject}/versions/2"))) == asked
    assert list(sign_offs(gate, gate.send("DELETE", f"/subjects/{subject}/versions/1"))) == ["shop"]


def test_delete_of_a_field_asks_a_consumer_whose_reads_are_unknown(gate, teams):
    subject = gate.load(fresh("shop"), FIRST, PATCHED)
    put(gate, fresh(), subject, reader("report", "table_only", owner="finance"))
    path = f"/subjects/{subject}/versions/latest"
    held = gate.send("DELETE", path)

    teams.shop.rule("approve", held)
    assert gate.send("DELETE", path).status == 409
    teams.finance.rule("approve", held)
    assert gate.send("DELETE", path).status == 200


@pytest.mark.parametrize("is_alias", [True, False])
def test_alias_or_weaker_level_asks_the_subjects_consumers(gate, teams, is_alias):
    subject = gate.load(fresh("shop.read"), FIRST)
    setting = {"alias": gate.load(fresh("shop"), FIRST)} if is_alias else {"compatibility": "NONE"}
    held = gate.send("PUT", f"/config/{subject}", setting)

    assert list(sign_offs(gate, held)) == ["shop", "finance", "growth"]
    assert "This may affect 2 of 2 known consumers" in teams.finance.page(held)
    for team in (teams.shop, teams.finance, teams.growth):
        assert gate.send("PUT", f"/config/{subject}", setting).status == 409
        team.rule("approve", held)
    assert gate.send("PUT", f"/config/{subject}", setting).status == 200


@pytest.mark.parametrize("is_shared", [False, True])
def test_held_conflict_asks_those_who_read_its_field(gate, is_shared):
    def with_symbols(*symbols):
        kind = {"type": "enum", "name": "Fee", "symbols": symbols}
        if is_shared:
            return order({"name": "tax", "type": kind}, {"name": "fee", "type": "Fee"})
        return order({"name": "fee", "type": kind})

    subject = gate.load(fresh("shop.full.read"), with_symbols("FLAT"))

    held = gate.register(subject, with_symbols("FLAT", "TIERED") | {"x-semver": "2.0.0"})

    assert held.verdict[:2] == (409, "hold"), held.body
    assert list(sign_offs(gate, held)) == ["shop", "finance"]


def test_held_conflict_in_a_field_that_nobody_reads_asks_only_the_owner(gate):
    _, held = hold(gate, "shop.full.read", order(fee(), {"name": "tax", "type": "long"}, declares="2.0.0"))

    assert list(sign_offs(gate, held)) == ["shop"]
