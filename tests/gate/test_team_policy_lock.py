"""A team's file cannot loosen the root policy by way of the registry's settings or of imported consumers."""

from compatgate_rules import Policy
from compatgate_rules.consumers.inventory import distinct_pins_and_views, merge_consumers
from compatgate_rules.evidence import Confidence, Consumer, Origin
from compatgate_rules.policy import settings_for
from tests.support.gate import Gate
from tests.support.schemas import FIRST

ROOT = "subjects: [{match: orders, include: orders.yaml}]"


def test_a_teams_floor_does_not_excuse_lowering_the_registrys_level(tmp_path):
    (tmp_path / "orders.yaml").write_text("defaults: {compatibility: FULL_TRANSITIVE}")
    with Gate(tmp_path, policy=ROOT) as gate:
        gate.load("orders", FIRST)

        assert gate.set_level("orders", "NONE").approval
        assert b"orders.yaml, line 1" in gate.admin.send("GET", "/subjects/orders").body


def test_a_teams_entry_only_adds_reads_to_an_imported_consumer():
    team = "subjects: [{match: '*', consumers: [{id: margin, owner: orders, pin: '2.x', reads: [id], via: v1}]}]"
    declared = settings_for(Policy.from_yaml(ROOT, {"orders.yaml": team}), "orders").consumers
    entries = [*declared, Consumer("margin", "finance", origin=Origin.IMPORTED, source="warehouse")]

    [merged] = merge_consumers(entries)

    assert (merged.owner, merged.pin, merged.via) == ("finance", None, None)
    assert (merged.reads, merged.confidence) == (("id",), Confidence.INFERRED)
    assert not any(entry.pin for entry in distinct_pins_and_views(entries))
    assert merge_consumers(declared) == list(declared)
