"""One rejection says all that the second attempt needs, in words that fit the format and the author."""

import json
import re
from datetime import date

import pytest

from compatgate_rules import Policy, Schema, check
from tests.rules.avro_build import decimal, enum, field, record
from tests.rules.json_builders import closed, obj

TODAY = date(2027, 1, 10)
STRING = {"type": "string"}


def judged(old, new, level="BACKWARD", policy="{}"):
    return check(new, [old], compatibility=level, today=TODAY, policy=Policy.from_yaml(policy))


def declared_in(verdict):
    return json.loads("{" + re.search(r'"x-semver": "[\d.]+"', verdict.message)[0] + "}")


def test_rename_under_backward_names_the_alias_and_the_version_at_once():
    old = record(field("qty", "int"))

    verdict = judged(old, record(field("quantity", "int")))

    assert '"aliases": ["qty"]' in verdict.message
    assert "--rename qty=quantity" in verdict.message
    assert judged(old, record(field("quantity", "int", aliases=["qty"]), **declared_in(verdict))).decision == "allow"


def test_rename_under_full_advises_both_fields_with_a_date_that_is_accepted():
    old = record(field("qty", "int"))

    verdict = judged(old, record(field("quantity", "int")), "FULL")

    mark = json.loads("{" + re.search(r'"x-deprecated": \{.*?\}', verdict.message)[0] + "}")
    followed = record(field("qty", "int", **mark), field("quantity", ["null", "int"], default=None))
    assert ("alias" in verdict.message, "x-semver" in verdict.message) == (False, False)
    assert judged(old, followed, "FULL").decision == "allow"


def test_rename_with_a_default_is_pointed_out_beside_the_missing_version():
    verdict = judged(record(field("qty", "int", default=0)), record(field("quantity", "int", default=0)))

    assert re.findall(r"\[([a-z-]+)\]\n", verdict.message) == ["version-undeclared", "rename-suspected"]


def test_version_is_asked_for_beside_a_conflict_only_if_the_fixed_schema_needs_it():
    old = record(field("fee", decimal(9, 2)), field("fax", "string"))

    only_the_conflict = judged(old, record(field("fee", decimal(9, 4)), field("fax", "string")))
    with_a_removal = judged(old, record(field("fee", decimal(9, 4))))

    assert [finding.rule for finding in only_the_conflict.findings] == ["decimal-rescaled"]
    assert [finding.rule for finding in with_a_removal.findings] == ["decimal-rescaled", "version-undeclared"]
    assert "does not resolve the conflicts" in with_a_removal.findings[1].fix
    assert judged(old, record(field("fee", decimal(9, 2)), **declared_in(with_a_removal))).decision == "allow"


def test_declare_always_names_a_version_that_the_fixed_schema_can_have():
    old, policy = record(field("id", "string")), "defaults: {declare: always}"

    verdict = judged(old, record(field("id", "string"), field("n", "int")), policy=policy)

    fixed = record(field("id", "string"), field("n", "int", default=0), **declared_in(verdict))
    assert judged(old, fixed, policy=policy).decision == "allow"


def test_rule_that_comes_after_many_findings_is_still_explained():
    many = [field(f"f{number}", "int") for number in range(8)]

    verdict = judged(record(field("z", enum("A B"))), record(*many, field("z", enum("A"))))

    assert "Keep the symbols" in verdict.message
    assert all(added["name"] in verdict.message for added in many)


@pytest.mark.parametrize("level", ["BACKWARD", "FORWARD", "FULL"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (obj({"a": STRING}, "a"), obj({"b": STRING}, "b")),
        (obj({"a": STRING}, "a"), obj({"b": {"type": "integer"}}, "b")),
        (obj({"a": {"enum": ["x", "y"]}}), obj({"a": {"enum": ["x", "z"]}})),
        (obj({"a": STRING}, "a"), obj({"a": {"type": ["string", "null"]}, "b": STRING}, "b")),
    ],
)
def test_json_schema_gets_no_avro_advice(old, new, level):
    verdict = judged(old, new, level, "defaults: {require: {documentation: true}}")

    assert not verdict.admitted
    assert not re.search(r'Avro|alias|"doc"|symbol|[Gg]ive it a default', json.dumps(verdict.to_dict()))


def test_refused_property_is_named_in_the_sentence():
    [finding] = judged(closed({"a": STRING, "fax": STRING}), closed({"a": STRING})).findings

    assert 'expects no property "fax"' in finding.message


def test_missing_version_mentions_the_metadata_which_is_accepted():
    old, new = record(field("a", "int"), field("b", "string")), record(field("a", "int"))

    assert "metadata.properties" in judged(old, new).message
    assert judged(old, Schema(json.dumps(new), metadata={"x-semver": "2.0.0"})).version == "2.0.0"


def test_connector_gets_advice_that_its_operator_can_follow():
    old, new = (record(field("fee", decimal(9, scale)), **{"connect.name": "shop.orders.Value"}) for scale in (2, 4))

    rejected, alerted = judged(old, new), judged(old, new, policy="defaults: {mode: alert}")

    assert "`mode: alert`" in rejected.message
    assert "Tell the consumers" in alerted.message
    assert "restart the connector" in judged(old, new, policy="defaults: {actions: {incompatible: approve}}").message
    assert not re.search("Keep the scale|--fix", rejected.message + alerted.message)


@pytest.mark.parametrize(
    ("policy", "is_suggested"),
    [
        ("{}", True),
        ("defaults: {actions: {major: approve}}", False),
        ("subjects: [{match: '*', consumers: [{id: billing, reads: [b]}]}]", False),
    ],
)
def test_fix_is_suggested_only_where_it_can_help(policy, is_suggested):
    verdict = judged(record(field("a", "int"), field("b", "string")), record(field("a", "int")), policy=policy)

    assert (verdict.decision, "check --fix" in verdict.message) == ("reject", is_suggested)


@pytest.mark.parametrize(
    "policy",
    ["defaults: {require: {deprecation: true}}", "subjects: [{match: '*', consumers: [{id: billing, reads: [qty]}]}]"],
)
def test_no_alias_is_advised_while_the_old_name_must_stay(policy):
    verdict = judged(record(field("qty", "int")), record(field("quantity", "int")), policy=policy)

    assert ("aliases" in verdict.message, 'keep "qty" beside it' in verdict.message) == (False, True)


def test_every_tightened_constraint_of_a_field_is_named():
    verdict = judged(
        obj({"a": STRING | {"maxLength": 200}}), obj({"a": STRING | {"maxLength": 100, "format": "email"}})
    )

    assert ("email" in verdict.message, "100" in verdict.message) == (True, True)


@pytest.mark.parametrize("mode", ["enforce", "alert"])
def test_connector_is_never_told_to_keep_or_deprecate_a_column(mode):
    old, new = (record(*fields, **{"connect.name": "shop.orders.Value"}) for fields in ([field("fee", "int")], []))
    section = f"mode: {mode}, require: {{deprecation: true}}, consumers: [{{id: billing, reads: [fee]}}]"

    verdict = judged(old, new, policy=f"subjects: [{{match: '*', {section}}}]")

    assert {"consumer-field-affected", "deprecation-required"} <= {finding.rule for finding in verdict.findings}
    assert not re.search("Keep|x-deprecated|actions.major", verdict.message)


def test_advised_date_is_still_accepted_without_a_warning_two_weeks_later():
    old, today = record(field("fee", decimal(9, 2))), date(2026, 12, 31)  # Its notice ends on the last day of a month.
    mark = re.search(
        r'"x-deprecated": (\{.*?\})', check(record(field("fee", decimal(9, 4))), [old], today=today).message
    )

    marked = record(field("fee", decimal(9, 2), **{"x-deprecated": json.loads(mark[1])}))

    assert check(marked, [old], today=date(2027, 1, 14)).decision == "allow"
