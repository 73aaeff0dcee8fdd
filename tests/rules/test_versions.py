"""How versions are numbered, and how a schema declares its version."""

import pytest

from compatgate_rules import Policy, Schema, check
from tests.support.schemas import FIRST, PATCHED, fee, optional, order


def declaring(schema, version):
    return schema | {"x-semver": version}


def outcome(*schemas, policy="version: 1"):
    verdict = check(schemas[-1], schemas[:-1], policy=Policy.from_yaml(policy))
    return verdict.version, [finding.rule for finding in verdict.findings]


@pytest.mark.parametrize(
    ("schemas", "expected"),
    [
        pytest.param([FIRST], ("1.0.0", []), id="first"),
        pytest.param([declaring(FIRST, "7.3.1")], ("7.3.1", []), id="first-declares-any"),
        pytest.param([declaring(FIRST, "7.3.1"), PATCHED], ("7.3.2", []), id="counts-on"),
        pytest.param([PATCHED, FIRST], ("2.0.0", ["version-undeclared"]), id="undeclared-major"),
        pytest.param([PATCHED, declaring(FIRST, "v2.0.0")], ("2.0.0", []), id="declared-major"),
        pytest.param([PATCHED, declaring(FIRST, "5.1.0")], ("5.1.0", []), id="more-than-needed"),
        pytest.param([PATCHED, declaring(FIRST, "1.9.0")], ("2.0.0", ["version-too-low"]), id="too-low"),
        pytest.param([FIRST, declaring(PATCHED, "0.9.0")], ("1.0.1", ["version-too-low"]), id="backwards"),
        pytest.param([declaring(FIRST, "2.0.0"), declaring(PATCHED, "2.0.0")], ("2.0.1", []), id="stale-is-none"),
        pytest.param(
            [declaring(PATCHED, "2.0.0"), declaring(FIRST, "2.0.0")],
            ("3.0.0", ["version-undeclared"]),
            id="stale-major",
        ),
        pytest.param(
            [
                declaring(order(), "2.0.0"),
                order(optional("a")),
                declaring(order(optional("a"), optional("b")), "2.0.0"),
            ],
            ("2.0.2", []),
            id="stale-across-a-gap",
        ),
        pytest.param([declaring(PATCHED, "0.3.1"), declaring(FIRST, "0.4.0")], ("0.4.0", []), id="zero-major"),
        pytest.param([declaring(PATCHED, "0.3.1"), FIRST], ("0.4.0", ["version-undeclared"]), id="zero-undeclared"),
        pytest.param([FIRST, declaring(FIRST, "1.1.0")], ("1.1.0", []), id="only-the-declaration"),
        pytest.param([FIRST, PATCHED, FIRST], ("1.0.0", []), id="already-stored"),
    ],
)
def test_numbering(schemas, expected):
    assert outcome(*schemas) == expected


@pytest.mark.parametrize("declared", ["2", "2.0", 2.0, "2.0.0-rc1", "two", "02.0.0", ["2.0.0"], ""])
def test_unreadable_declaration_is_refused(declared):
    assert outcome(FIRST, declaring(PATCHED, declared)) == ("1.0.1", ["version-invalid"])


def test_stale_declaration_is_explained():
    assert "counts as none" in check(declaring(FIRST, "2.0.0"), [declaring(PATCHED, "2.0.0")]).message


def test_declaring_is_never_offered_as_the_way_past_a_conflict():
    held = Policy.from_yaml("defaults: {actions: {incompatible: approve}}")

    assert "x-semver" not in check(order(fee(4)), [FIRST]).message
    assert "still need an approval" in check(order(fee(4)), [FIRST], policy=held).message


def test_two_declarations_must_agree():
    both = Schema('{"type": "record", "name": "A", "fields": [], "x-semver": "2.0.0"}', metadata={"x-semver": "3.0.0"})

    assert outcome(both)[1] == ["version-invalid"]


def test_declare_never_ignores_declarations():
    assert outcome(FIRST, declaring(PATCHED, "9.0.0"), policy="defaults: {declare: never}") == ("1.0.1", [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(PATCHED | {"connect.name": "Order"}, FIRST | {"connect.name": "Order"}, id="connect"),
        pytest.param(["null", PATCHED], ["null", FIRST], id="union"),
        pytest.param('"string"', '"bytes"', id="primitive"),
    ],
)
def test_schema_that_cannot_declare_is_numbered_with_a_warning(old, new):
    assert outcome(old, new) == ("2.0.0", ["version-assigned"])
    assert not check(new, [old], policy=Policy.from_yaml("defaults: {actions: {major: reject}}")).admitted


def test_verdict_has_the_contracts_keys():
    verdict = check(order(fee(4)), [FIRST], subject="orders-value").to_dict()

    [change], [finding] = verdict.pop("changes"), verdict.pop("findings")
    assert verdict == {
        "subject": "orders-value",
        "decision": "reject",
        "enforced": True,
        "compatibility": "BACKWARD",
        "compatible": False,
        "bump": "major",
        "previous": "1.0.0",
        "version": "2.0.0",
    }
    assert (change["rule"], change["path"], change["bump"]) == ("decimal-rescaled", "fee", "major")
    assert (finding["action"], finding["against"], finding["direction"]) == ("reject", 1, "backward")
    assert finding["example"] == {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "0.1234"}}


def test_message_explains_five_findings_and_names_the_paths_of_the_others():
    verdict = check(order(*({"name": f"f{n}", "type": "int"} for n in range(8))), [order()], compatibility="FULL")

    assert (verdict.message.count("[field-missing]"), len(verdict.findings)) == (5, 8)
    assert "There are 3 more findings, at f5, f6 and f7;" in verdict.message
