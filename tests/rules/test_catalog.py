"""The catalogue: permanent ids, no rule that nothing produces, and a mirror for each change."""

import re

import pytest

from compatgate_rules import Change, check
from compatgate_rules.catalog import RULES
from tests.protobuf.verdict_table import ROWS
from tests.rules.json_avro_edits import EDITS, Edit
from tests.support.schemas import fee, order

# Policies name these. Add to the list; never rename or remove.
IDS = """
    alias-added alias-ambiguous alias-removed alias-taken branch-added branch-removed branch-shadowed
    constraint-loosened
    constraint-tightened constraint-unmet consumer-field-affected consumer-pin-exceeded decimal-narrowed
    decimal-rescaled decimal-widened default-added default-changed default-removed default-unusable
    documentation-changed enum-fallback enum-value-added enum-value-removed field-deprecated field-id-changed
    field-made-optional field-made-required field-missing field-refused field-renamed key-changed
    key-subject-changed keyword-ignored keyword-malformed keyword-misspelt logical-type-changed logical-type-ignored
    logical-type-misplaced lossy-promotion meaning-changed meaning-stated metadata-changed name-mismatch
    namespace-changed null-allowed null-refused null-removed optional-field-added optional-field-removed
    order-changed range-exceeded rename-suspected required-field-added required-field-removed schema-type-changed
    time-unit-changed time-zone-changed type-changed type-mismatch type-narrowed type-renamed type-widened undecided
    unsupported-type value-refused version-assigned version-invalid version-too-low version-undeclared
    consumer-observed consumer-path-unknown consumer-pin-ahead consumer-pin-behind consumer-reads-unknown
    no-known-consumers
    normalization-alters deprecation-invalid deprecation-notice-short deprecation-overdue deprecation-required
    deprecation-shortened deprecation-undated documentation-missing owner-changed owner-missing promise-strengthened
    promise-unreadable promise-weakened removed-early source-missing source-stale unit-missing
    deprecation-extended certification-failed certification-missing consumer-view-gap version-pinned
    registry-refuses schema-invalid consumer-view-differs
    fault-inherited tag-removed data-rule-changed data-rule-removed logical-type-moved consumer-field-widened
    field-renumbered enum-renumbered number-reused oneof-conflict oneof-member-unknown default-replaces-zero
    number-not-reserved reservation-dropped presence-differs enum-value-unknown constraint-unverified
    message-missing messages-reordered message-renamed oneof-changed enum-value-renamed
    record-envelope-invalid record-schema-unknown record-schema-foreign record-undecodable record-value-invalid
    record-condition-failed record-unchecked record-unreadable-by-proposal magnitude-shifted cadence-missed
    records-late invalid-records-rose record-partly-checked record-field-unknown
"""


def _main_changes(edit: Edit) -> list[Change]:
    """Leave out changes of text, since Connect keeps a JSON type in `title` and `connect.parameters`."""
    changes = edit.verdict().changes
    return [change for change in changes if change.rule not in ("documentation-changed", "metadata-changed")] or [
        *changes
    ]


def test_ids_are_permanent() -> None:
    assert sorted(RULES) == sorted(IDS.split())


def test_every_change_rule_has_an_edit() -> None:
    of_protobuf = {rule for row in ROWS for rule in row.changes.split()}

    assert {edit.rule for edit in EDITS} | of_protobuf | {"undecided"} == {
        rule.id for rule in RULES.values() if rule.bump
    }


def test_a_change_from_an_unreadable_version_is_undecided() -> None:
    verdict = check("true", ["{"], type="JSON", compatibility="NONE")

    assert [change.rule for change in verdict.changes] == ["undecided"]


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.id)
def test_an_edit_gives_its_rule_and_undoing_it_the_mirror(edit: Edit) -> None:
    [done], [undone] = _main_changes(edit), _main_changes(edit.undone())

    assert done.rule == edit.rule
    assert RULES[done.rule].mirror == undone.rule or RULES[undone.rule].mirror == done.rule


def test_only_changes_have_mirrors_and_each_is_a_change() -> None:
    for rule in RULES.values():
        assert (rule.mirror is None) == (rule.bump is None) == (rule.api_bump is None)
        assert rule.mirror is None or RULES[rule.mirror].bump


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.id)
def test_a_change_is_told_once_in_a_whole_sentence(edit: Edit) -> None:
    [change] = _main_changes(edit)
    sentence = change.message.removesuffix(RULES[change.rule].consequence).strip()

    assert re.fullmatch(r"(The|This|Only|Undeclared) .* .*[^.]\.", sentence)
    assert ". " not in sentence


def test_a_removed_field_is_named_with_its_type() -> None:
    [change] = check(order(), [order(fee())]).changes

    assert change.message == 'The required field "fee", a decimal(9, 2), was removed.'
