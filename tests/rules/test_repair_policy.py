"""How the policy, the date and the consumers bear on a repair."""

import pytest

from tests.rules.avro_build import decimal, field, holding, record
from tests.rules.json_builders import STRING, obj
from tests.rules.repair_build import END, assert_repaired, deprecated, made_optional, optional, repair_of

ID, FAX, NOTE = field("id", "long"), field("fax", "int"), field("note", "string")


@pytest.mark.parametrize(
    ("stored", "options", "mark", "until"),
    [
        pytest.param(FAX, {}, {"remove_after": END}, f" until {END}", id="default-notice"),
        pytest.param(
            FAX,
            {"policy": "declare: never, notice_days: 10"},
            {"remove_after": "2027-01-31"},
            " until 2027-01-31",
            id="short-notice",
        ),
        pytest.param(
            deprecated(FAX, end="2027-01-15"), {}, {"remove_after": "2027-01-15"}, " until 2027-01-15", id="promised"
        ),
        pytest.param(deprecated(FAX, end="2026-01-15"), {}, {"remove_after": "2026-01-15"}, "", id="date-has-passed"),
        pytest.param(FAX, {"today": None}, True, "", id="no-today"),
        pytest.param(
            FAX | {"x-deprecated": "Use mail."},
            {},
            {"reason": "Use mail.", "remove_after": END},
            f" until {END}",
            id="mark-in-words",
        ),
    ],
)
def test_a_kept_field_gets_an_end_that_the_policy_accepts(stored, options, mark, until):
    repair = repair_of(record(ID, stored), record(ID), level="FULL", **options)

    step = f"fax: Kept the removed field, and deprecated it{until}."
    assert_repaired(repair, record(ID, FAX | {"x-deprecated": mark}), step)
    assert repair.steps[0].instruction == f"Keep writing it{until}."


@pytest.mark.parametrize(
    ("stored", "written", "end"),
    [(FAX, "2027-01-02", END), (FAX, "soon", END), (deprecated(FAX, end="2028-01-01"), "2027-06-01", "2028-01-01")],
)
def test_an_end_that_comes_too_soon_is_postponed(stored, written, end):
    repair = repair_of(record(stored), record(deprecated(FAX, end=written)))

    step = f"fax: Extended the deprecation until {end}, which gives enough notice."
    assert_repaired(repair, record(deprecated(FAX, end=end)), step)


def test_the_version_is_that_of_the_repaired_change():
    repair = repair_of(holding(decimal(9, 2)), holding(decimal(9, 4)), policy="declare: always")

    assert repair.version == "1.0.1"
    assert repair.schema.startswith('{"type": "record", "name": "Order", "x-semver": "1.0.1", "fields": [')
    assert repair.steps[-1].message == 'Declared "x-semver": "1.0.1", because this is a patch change.'


def test_the_version_goes_under_the_policys_own_key():
    old, new = obj({"a": STRING}, release="1.0.0"), obj({"a": STRING, "b": STRING}, release="1.0.0")

    repair = repair_of(old, new, policy="declare: always, version_property: release")

    step = 'Declared "release": "1.0.1", because this is a patch change.'
    assert_repaired(repair, new | {"release": "1.0.1"}, step)


def test_an_admitted_schema_needs_no_repair():
    assert repair_of(record(ID), record(ID, optional("note", "string"))) is None


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        (
            "actions: {major: approve}",
            "needs an approval for required-field-removed at fax, and a repair never avoids one. "
            "Ask for it with `compatgate check --request-approval`.",
        ),
        (
            "consumers: [{id: ledger, reads: [fax]}]",
            "is rejected for consumer-field-affected at fax, which only people can resolve.",
        ),
    ],
    ids=["hold", "consumer"],
)
def test_what_people_must_decide_is_not_worked_around(policy, reason):
    policy = f"declare: never, {policy}"

    alone = repair_of(record(ID, FAX), record(ID), policy=policy)
    with_a_break = repair_of(record(ID, FAX), record(ID, NOTE), policy=policy)

    assert (alone.schema, alone.steps, alone.reason) == (None, (), f"The change {reason}")
    assert with_a_break.schema is None
    assert with_a_break.reason == f"Even with the edits that are listed, the change {reason}"
    assert [f"{step.path}: {step.message}" for step in with_a_break.steps] == [made_optional("note")]


def test_missing_documentation_is_not_invented():
    repair = repair_of(record(doc="An order."), record(NOTE, doc="An order."), policy="require: {documentation: true}")

    assert repair.schema is None
    assert repair.reason.endswith("at note, which only people can resolve.")
