"""A team's file cannot loosen the root policy by way of the registry's settings or of imported consumers."""

import pytest

from compatgate_rules import Policy, PolicyError
from compatgate_rules.consumers.inventory import distinct_pins_and_views, merge_consumers
from compatgate_rules.evidence import Confidence, Consumer, Origin
from compatgate_rules.policy import settings_for
from tests.support.gate import Gate
from tests.support.schemas import FIRST, order

ROOT = "subjects: [{match: orders, owner: orders, include: orders.yaml}]"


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


@pytest.mark.parametrize("owner", ["owner: shop, ", ""])
def test_a_teams_file_lists_another_teams_consumer_only_if_the_root_permits_it(owner):
    root = f"subjects: [{{match: orders, {owner}include: orders.yaml}}]"
    files = {"orders.yaml": "subjects:\n- match: orders\n  consumers:\n  - {id: margin, owner: finance}"}

    with pytest.raises(PolicyError, match=r"^orders.yaml: line 4: .*move the consumer to the root policy"):
        Policy.from_yaml(root, files)
    permitted = Policy.from_yaml(root.replace("include", "may_loosen: [consumers], include"), files)
    assert [consumer.owner for consumer in settings_for(permitted, "orders").consumers] == ["finance"]


def test_a_team_moves_the_baseline_only_by_a_conflict_that_the_root_stops_too(tmp_path):
    root = """
    defaults: {compatibility: BACKWARD_TRANSITIVE, rules: {lossy-promotion: warn}, declare: never}
    subjects:
      - {match: "*", include: team.yaml}
      - {match: held, rules: {lossy-promotion: approve}}
      - {match: free, include: team.yaml, may_loosen: [baseline]}
    """
    (tmp_path / "team.yaml").write_text("defaults: {rules: {lossy-promotion: approve}}")
    first = order({"name": "size", "type": "long"}, {"name": "note", "type": "string"})
    lossy = order({"name": "size", "type": "float"})
    retyped = order({"name": "size", "type": "float"}, {"name": "note", "type": "int", "default": 0})
    decisions = {}
    with Gate(tmp_path, policy=root) as gate:
        for subject in ("locked", "held", "free"):
            gate.approve(gate.register(gate.load(subject, first), lossy))
            decisions[subject] = gate.register(gate.load(subject, lossy), retyped).status

    assert decisions == {"locked": 409, "held": 200, "free": 200}
