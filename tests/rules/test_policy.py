"""The policy file: every key changes an outcome, and every mistake is named with its line."""

import pytest

from compatgate_rules import Policy, PolicyError, Schema, check
from tests.support.schemas import FIRST, PATCHED, fee, optional, order

LONG = order({"name": "n", "type": "long"})
DOUBLE = order({"name": "n", "type": "double"})
OPEN = {"type": "object", "properties": {"id": {"type": "string"}}}


def judged(policy, new, *against, subject="orders", compatibility="BACKWARD"):
    return check(new, against, policy=Policy.from_yaml(policy), subject=subject, compatibility=compatibility)


def record(name, *fields):
    return {"type": "record", "name": name, "fields": list(fields)}


@pytest.mark.parametrize(
    ("section", "old", "new", "attribute", "outcomes"),
    [
        ("mode: observe", FIRST, PATCHED, "enforced", (True, False)),
        ("compatibility: FORWARD", PATCHED, order(declares="2.0.0"), "decision", ("allow", "reject")),
        (
            "compatibility: FORWARD_TRANSITIVE",
            FIRST,
            PATCHED,
            "compatibility",
            ("BACKWARD", "BACKWARD+FORWARD_TRANSITIVE"),
        ),
        ("scale: api", FIRST, PATCHED, "version", ("1.0.1", "1.1.0")),
        ("declare: never", PATCHED, FIRST, "decision", ("reject", "allow")),
        ("declare: always", FIRST, PATCHED, "decision", ("allow", "reject")),
        ("version_property: version", PATCHED, FIRST | {"version": "3.0.0"}, "version", ("2.0.0", "3.0.0")),
        (
            "open_objects: strict",
            OPEN,
            OPEN | {"properties": {"n": {"type": "integer"}, **OPEN["properties"]}},
            "compatible",
            (True, False),
        ),
        ("meanings: [crs]", order(fee() | {"crs": "a"}), order(fee() | {"x-crs": "b"}), "compatible", (True, False)),
        ("actions: {patch: approve}", FIRST, PATCHED, "decision", ("allow", "hold")),
        ("actions: {minor: warn}", LONG, order({"name": "n", "type": ["null", "long"]}), "decision", ("allow", "warn")),
        ("actions: {major: reject}", PATCHED, FIRST | {"x-semver": "2.0.0"}, "decision", ("allow", "reject")),
        ("actions: {incompatible: approve}", FIRST, order(fee(4), declares="2.0.0"), "decision", ("reject", "hold")),
        ("rules: {lossy-promotion: warn}", LONG, DOUBLE | {"x-semver": "2.0.0"}, "decision", ("reject", "warn")),
        ("rules: {namespace-changed: allow}", FIRST, FIRST | {"namespace": "a"}, "decision", ("warn", "allow")),
        ("bumps: {namespace-changed: patch}", FIRST, FIRST | {"namespace": "a"}, "bump", ("minor", "patch")),
        ("fields: [{match: note, actions: {patch: reject}}]", FIRST, PATCHED, "decision", ("allow", "reject")),
        ("consumers: [{id: a, pin: 1.0.0}]", FIRST, PATCHED, "decision", ("allow", "reject")),
        (
            "consumers: [{id: a, reads: [note]}]",
            PATCHED,
            FIRST | {"x-semver": "2.0.0"},
            "decision",
            ("allow", "reject"),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and ":" in value else "",
)
def test_key_changes_an_outcome(section, old, new, attribute, outcomes):
    without_key, with_key = outcomes
    policy = f"subjects:\n  - match: 'ord*'\n    {section}"

    assert getattr(judged(policy, new, old, subject="other"), attribute) == without_key
    assert getattr(judged(policy, new, old), attribute) == with_key


@pytest.mark.parametrize(
    ("pattern", "subject", "matches"),
    [
        ("payments.*", "payments.eu.card-value", True),
        ("payments.*", "paymentsx", False),
        ("payments.*", ":.eu:payments.a", True),
        (":.eu:*", ":.eu:payments.a", True),
        (":.eu:*", "payments.a", False),
        (":.:orders", "orders", True),
        (":.:orders", ":.eu:orders", False),
        ("orders-v?", "orders-v2", True),
        ("a[1]", "a[1]", True),
        ("Orders", "orders", False),
    ],
)
def test_subject_patterns(pattern, subject, matches):
    verdict = judged(f"subjects: [{{match: '{pattern}', mode: observe}}]", FIRST, subject=subject)

    assert verdict.enforced is not matches


def test_every_matching_section_applies_later_over_earlier():
    policy = """
        defaults: {actions: {patch: reject}}
        subjects:
          - {match: "*", scale: api, actions: {minor: reject}}
          - {match: "orders", actions: {minor: warn}}
    """

    assert (judged(policy, PATCHED, FIRST).decision, judged(policy, FIRST | {"doc": "a"}, FIRST).decision) == (
        "warn",
        "reject",
    )


@pytest.mark.parametrize(
    ("subject_keys", "field_keys", "decision"),
    [
        ("actions: {patch: warn}", "", "warn"),
        ("actions: {patch: warn}, rules: {optional-field-added: approve}", "", "hold"),
        ("rules: {optional-field-added: approve}", "actions: {patch: allow}", "allow"),
        ("actions: {patch: warn}", "actions: {patch: allow}, rules: {optional-field-added: reject}", "reject"),
    ],
)
def test_order_of_precedence(subject_keys, field_keys, decision):
    policy = f"defaults: {{{subject_keys}, fields: [{{match: note, {field_keys}}}]}}"

    assert judged(policy, PATCHED, FIRST).decision == decision


def test_allowing_a_change_does_not_allow_the_conflict_that_it_causes():
    policy = "defaults: {declare: never, rules: {required-field-added: allow}}"

    assert [finding.rule for finding in judged(policy, order(fee()), order()).findings] == ["field-missing"]


def shared_twice(*fields):
    return order({"name": "debug", "type": record("Detail", *fields)}, {"name": "billing", "type": "Detail"})


def test_policy_sees_every_path_to_a_shared_type():
    policy = (
        "defaults: {declare: never, actions: {major: reject}, fields: [{match: 'debug.*', actions: {major: allow}}]}"
    )

    [finding] = judged(policy, shared_twice(), shared_twice(optional("a"))).findings

    assert (finding.path, finding.action) == ("billing.a", "reject")


def test_removing_a_parent_meets_the_rule_of_a_field_inside_it():
    policy = "defaults: {declare: never, fields: [{match: '*.card', actions: {major: reject}}]}"

    [finding] = judged(policy, order(), order(optional("payer", record("Payer", optional("card"))))).findings

    assert (finding.rule, finding.path) == ("optional-field-removed", "payer.card")


@pytest.mark.parametrize("name", ["note", "remark"])
def test_renamed_field_meets_the_rules_of_both_names(name):
    policy = f"defaults: {{declare: never, fields: [{{match: {name}, actions: {{major: reject}}}}]}}"

    assert judged(policy, order(fee(), optional("remark") | {"aliases": ["note"]}), PATCHED).decision == "reject"


@pytest.mark.parametrize(
    ("reads", "is_hurt"),
    [("payer", True), ("payer.card", True), ("payer.card.last4", True), ("payer.name", False), ("id", False)],
)
def test_a_read_is_hurt_by_the_removal_of_a_field_above_or_below_it(reads, is_hurt):
    policy = (
        f"subjects: [{{match: orders, declare: never, consumers: [{{id: margin, owner: finance, reads: [{reads}]}}]}}]"
    )
    old = order(optional("payer", record("Payer", optional("name"), optional("card"))))
    new = order(optional("payer", record("Payer", optional("name"))))

    verdict = judged(policy, new, old)

    assert ("margin (owner: finance) reads it" in verdict.message) is is_hurt


def test_switch_to_an_unreadable_type_meets_the_consumers():
    policy = "subjects: [{match: orders, consumers: [{id: a, pin: 1.x, reads: [fee]}]}]"

    verdict = judged(policy, Schema("struct Order {}", "THRIFT"), FIRST, compatibility="NONE")

    assert [finding.rule for finding in verdict.findings if finding.action == "reject"] == [
        "consumer-field-affected",
        "consumer-pin-exceeded",
    ]


@pytest.mark.parametrize(
    ("pin", "inside", "outside"),
    [
        ('">=1.4,<2.0"', "1.9.9", "2.0.0"),
        ('">= 1.4 < 2"', "1.3.9", "2.0.0"),
        ("1.x", "1.9.0", "2.0.0"),
        ("1.4.x", "1.4.9", "1.5.0"),
        ("^1.4", "1.5.0", "2.0.0"),
        ("^0.4", "0.4.3", "0.5.0"),
        ("~1.4", "1.4.2", "1.5.0"),
        ("1.4.0", "1.4.0", "1.4.1"),
        ("1.10", "1.10.3", "1.11.0"),
        ("<=1.4", "1.4.9", "1.5.0"),
    ],
)
def test_pins(pin, inside, outside):
    policy = f"subjects: [{{match: orders, consumers: [{{id: a, pin: {pin}}}]}}]"

    assert [judged(policy, order(declares=version)).admitted for version in (inside, outside)] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 1\ndefualts: {}", 'line 2: defualts: unknown key; did you mean "defaults"?'),
        ("defaults:\n  actions:\n    majr:\n", 'line 3: defaults.actions.majr: unknown key; did you mean "major"?'),
        ("subjects:\n  - match: a\n    compatibility: FUL", 'line 3: subjects[0].compatibility: "FUL" is not one of'),
        ("subjects:\n  - owner: a", "line 2: subjects[0].match: this key is required"),
        ("subjects:\n  match: a", "line 1: subjects: expected a list"),
        ("defaults:\n  rules: {lossy-promotions: warn}", 'unknown rule; did you mean "lossy-promotion"?'),
        (
            "defaults:\n  bumps: {field-missing: patch}",
            "line 2: defaults.bumps.field-missing: this rule is not a change",
        ),
        ("defaults:\n  fields: [{match: a, actions: {delete: allow}}]", "actions.delete: unknown key"),
        ("version:\xa01\ndefaults: {}", "line 1 has a no-break space"),
        ("defaults:\n  mode: observe\n  mode: enforce", "line 3: defaults.mode: this key appears twice"),
        ("subjects:\n  - match: a\n    consumers: [{id: b, pin: newest}]", "line 3: subjects[0].consumers[0].pin"),
        ("subjects:\n  - match: *-value", "quote a pattern that starts with *"),
        ("defaults:\n\tmode: observe", "line 2"),
        ("subjects:\n  - match: ^pay.*$", "regular expression"),
        ("version: 2", "only version 1"),
        ("# nothing", "empty"),
    ],
)
def test_mistake_is_named(text, message):
    with pytest.raises(PolicyError) as raised:
        Policy.from_yaml(text)

    assert message in str(raised.value)


def test_yaml_as_people_write_it():
    policy = (
        "\ufeffdefaults: &base\r\n  compatibility: full-transitive\r\n  actions:\r\n"
        "subjects:\r\n  - <<: *base\r\n    match: 2024\r\n    mode: Observe\r\n"
    )

    verdict = judged(policy, FIRST, subject="2024")

    assert (verdict.compatibility, verdict.enforced) == ("FULL_TRANSITIVE", False)
