"""`mode: alert` admits what would be held or rejected, and an admitted break becomes the baseline."""

import json
from datetime import date

import pytest

from compatgate_rules import Policy, PolicyError, Schema, SchemaError, check
from compatgate_rules.policy.lint import lint_policy
from tests.rules.connect_tables import CREATED, EXTENDED, RESCALED, column, envelope, json_row, numeric
from tests.support.schemas import FIRST, PATCHED, fee, optional, order

PROTOBUF = Schema('syntax = "proto3";', "PROTOBUF")
THRIFT = Schema("struct Row {}", "THRIFT")
JSON_ROW = Schema(json.dumps(json_row(id="integer")), "JSON")


def judged(*versions, mode="alert", keys="owner: dba", level="BACKWARD_TRANSITIVE"):
    policy = Policy.from_yaml(f"subjects: [{{match: s, mode: {mode}, {keys}}}]")
    return check(versions[-1], versions[:-1], policy=policy, subject="s", compatibility=level, today=date(2027, 1, 1))


def actions(verdict):
    return {finding.rule: finding.action for finding in verdict.findings}


@pytest.mark.parametrize(
    ("versions", "keys", "rule", "compatible"),
    [
        pytest.param([CREATED, RESCALED], "owner: dba", "decimal-rescaled", False, id="conflict"),
        pytest.param([json_row(n="integer"), json_row(n="string")], "owner: dba", "type-mismatch", False, id="json"),
        pytest.param([CREATED, RESCALED], "rules: {decimal-rescaled: reject}", "decimal-rescaled", False, id="rule"),
        pytest.param(
            [RESCALED, EXTENDED],
            "fields: [{match: '*.note', actions: {patch: reject}}]",
            "optional-field-added",
            True,
            id="field",
        ),
        pytest.param([EXTENDED, RESCALED], "actions: {major: approve}", "optional-field-removed", True, id="held"),
        pytest.param(
            [EXTENDED, RESCALED], "consumers: [{id: a, reads: after.note}]", "consumer-field-affected", True, id="read"
        ),
        pytest.param([EXTENDED, RESCALED], "consumers: [{id: a, pin: 1.x}]", "consumer-pin-exceeded", True, id="pin"),
        pytest.param([EXTENDED, RESCALED], "require: {deprecation: true}", "deprecation-required", True, id="notice"),
        pytest.param([PATCHED, FIRST], "owner: dba", "version-undeclared", True, id="undeclared"),
        pytest.param([CREATED], "require: {documentation: true}", "documentation-missing", True, id="requirement"),
    ],
)
def test_what_would_stop_a_version_is_a_warning(versions, keys, rule, compatible):
    enforced, alerted = judged(*versions, mode="enforce", keys=keys), judged(*versions, keys=keys)

    assert actions(enforced)[rule] in ("approve", "reject")
    assert (alerted.decision, alerted.enforced, actions(alerted)[rule]) == ("warn", True, "warn")
    assert (alerted.compatible, alerted.version) == (compatible, enforced.version)


def test_warning_names_the_consumer_and_its_owner():
    verdict = judged(CREATED, RESCALED, keys="consumers: [{id: margin, owner: finance, reads: after.fee}]")

    assert "margin (owner: finance) reads it" in verdict.message


@pytest.mark.parametrize(
    ("versions", "keys"),
    [
        pytest.param([THRIFT], "actions: {unsupported: reject}", id="unreadable"),
        pytest.param([PROTOBUF], "actions: {unsupported: reject}", id="formerly-unreadable"),
        pytest.param([CREATED, THRIFT], "owner: dba", id="becomes-unreadable"),
        pytest.param([CREATED, JSON_ROW], "owner: dba", id="another-converter"),
    ],
)
def test_schema_type_is_guarded_as_under_enforce(versions, keys):
    verdict = judged(*versions, keys=keys)

    assert (verdict.admitted, verdict.findings[0]) == (False, judged(*versions, mode="enforce", keys=keys).findings[0])


def test_stored_change_of_the_schema_type_blocks_nothing():
    assert judged(JSON_ROW, RESCALED, EXTENDED).decision == "warn"


def test_invalid_schema_is_still_invalid():
    with pytest.raises(SchemaError, match="Missing"):
        judged(CREATED, envelope(column("note", "Missing")))


@pytest.mark.parametrize("level", ["BACKWARD_TRANSITIVE", "FULL_TRANSITIVE"])
def test_admitted_break_is_the_baseline(level):
    verdict = judged(CREATED, RESCALED, EXTENDED, level=level)

    assert (verdict.decision, verdict.compatible, verdict.version) == ("allow", True, "2.0.1")
    assert judged(CREATED, RESCALED, EXTENDED, level=level, mode="enforce").decision == "reject"


def test_break_against_an_older_version_alone_is_the_baseline_too():
    history = [envelope(column("n", "int")), envelope(), envelope(column("n"))]

    assert judged(*history).compatible is False
    assert judged(*history, envelope(column("n"), column("note"))).findings == ()


def test_versions_from_the_baseline_on_are_still_checked():
    verdict = judged(CREATED, EXTENDED, RESCALED, envelope(numeric("fee", 4), column("note", "int")))

    assert (verdict.compatible, {finding.against for finding in verdict.findings if finding.direction}) == (False, {2})


@pytest.mark.parametrize(
    ("history", "keys"),
    [
        pytest.param([order(optional("n", "int")), order()], "consumers: [{id: a, reads: n}]", id="compatible"),
        pytest.param(
            [order(optional("n", "int"), fee()), order(fee(4))], "rules: {decimal-rescaled: allow}", id="allowed"
        ),
    ],
)
def test_only_a_reported_break_moves_the_baseline(history, keys):
    verdict = judged(*history, order(optional("n")), keys=keys)

    assert (verdict.compatible, verdict.findings[0].against) == (False, 1)


def test_misspelled_mode_suggests_alert():
    with pytest.raises(PolicyError, match='did you mean "alert"'):
        Policy.from_yaml("defaults: {mode: alerts}")


def lint(text):
    return [(warning.line, warning.message) for warning in lint_policy(Policy.from_yaml(text), date(2027, 1, 1))]


def test_lint_warns_once_of_the_sections_that_have_no_owner_to_alert():
    policy = """subjects:
      - {match: "shop.*", owner: dba}
      - {match: "shop.public.*", mode: alert}
      - {match: ":.eu:crm.*", mode: alert, owner: crm}
      - {match: "hr.*", mode: alert}
      - {match: "erp.*", mode: alert}
      - {match: "web.*", mode: enforce}
    """

    assert lint(policy) == [(5, '`mode: alert` has no `owner` to alert for "hr.*" and "erp.*"')]
    assert lint("defaults: {mode: alert}") == [(1, '`mode: alert` has no `owner` to alert for "*"')]


@pytest.mark.parametrize("pattern", ["*", "s", "s?", ":.:s", ":.eu:*", ":*:s", ":.e?:s*"])
def test_lint_finds_the_owner_of_any_pattern(pattern):
    assert lint(f"subjects: [{{match: '{pattern}', mode: alert, owner: dba}}]") == []


@pytest.mark.parametrize(("mode", "effect"), [("alert", "is alerted to"), ("enforce", "stops")])
def test_lint_says_what_a_consumer_without_reads_does_in_the_mode(mode, effect):
    policy = f"subjects: [{{match: '*', mode: {mode}, owner: dba}}, {{match: s, consumers: [{{id: a}}]}}]"

    assert lint(policy) == [(1, f'"a" has neither reads nor a pin, so it {effect} every major change')]
