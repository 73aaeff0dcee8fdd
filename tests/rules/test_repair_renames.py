"""A repair never assumes a rename, and never hides a field's stored values behind a default."""

import pytest

from tests.rules.avro_build import field, record
from tests.rules.json_builders import STRING, closed, obj
from tests.rules.repair_build import (
    assert_repaired,
    deprecated,
    kept,
    kept_both,
    made_optional,
    optional,
    repair_of,
)

AMOUNT, TOTAL, ZIP = field("amount", "int"), field("total", "int"), field("zip", "string")
CONFIRMED = {"amount": "total"}


def kept_in_doubt(path):
    return kept(path).removesuffix(".") + ", because a new field may be meant to replace it."


def address(*fields):
    return record(*fields, name="Address")


def aliased(path, old_name, name):
    return f'{path}: Gave "{name}" the alias "{old_name}", so that it reads the stored values.'


def test_an_unconfirmed_rename_gets_only_a_question():
    repair = repair_of(record(AMOUNT), record(TOTAL))

    assert (repair.schema, repair.steps) == (None, ())
    assert repair.reason == (
        'If "amount" was renamed to "total", add `--rename amount=total`; if not, add `--rename amount=`.'
    )


@pytest.mark.parametrize("total", [TOTAL, TOTAL | {"default": 0}], ids=["rejected", "admitted"])
def test_an_alias_is_enough_under_backward(total):
    repair = repair_of(record(AMOUNT), record(total), renames=CONFIRMED)

    assert_repaired(repair, record(total | {"aliases": ["amount"]}), aliased("amount", "amount", "total"))


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"level": "FULL"}, id="full"),
        pytest.param({"policy": "declare: never, consumers: [{id: ledger, reads: [amount]}]"}, id="consumer"),
        pytest.param({"policy": "declare: never, require: {deprecation: true}"}, id="deprecation-required"),
    ],
)
def test_both_names_are_kept_where_the_old_one_is_needed(options):
    repair = repair_of(record(AMOUNT), record(TOTAL), renames=CONFIRMED, **options)

    expected = record(deprecated(AMOUNT, "total"), optional("total", "int"))
    assert_repaired(repair, expected, kept_both("amount", "total"))


def test_both_names_are_kept_if_the_type_changed_too():
    repair = repair_of(record(AMOUNT), record(field("total", "string")), renames=CONFIRMED)

    expected = record(deprecated(AMOUNT, "total"), optional("total", "string"))
    assert_repaired(repair, expected, kept_both("amount", "total"))


@pytest.mark.parametrize(("old", "new"), [("mail", "email"), ("user.mail", "user.email")])
def test_json_schema_keeps_both_names(old, new):
    repair = repair_of(closed({old: STRING}, old), closed({new: STRING}, new), renames={old: new})

    assert_repaired(repair, closed({old: deprecated(STRING, new), new: STRING}, old), kept_both(old, new))


def test_a_nested_property_is_named_by_its_path():
    old, new = (obj({"user": obj({name: STRING}, name)}) for name in ("mail", "email"))

    repair = repair_of(old, new, renames={"user.mail": "user.email"})

    expected = obj({"user": obj({"mail": deprecated(STRING, "email"), "email": STRING}, "mail")})
    assert_repaired(repair, expected, kept_both("user.mail", "email"))


def test_a_denied_rename_is_a_removal_and_an_addition():
    repair = repair_of(record(AMOUNT), record(TOTAL), renames={"amount": ""})

    assert_repaired(repair, record(optional("total", "int")), made_optional("total"))


@pytest.mark.parametrize("path", ["home.zip", "work.zip"])
def test_any_path_names_a_field_of_a_shared_type(path):
    def order(member):
        return record(field("home", address(member)), field("work", "Address"))

    repair = repair_of(order(ZIP), order(field("code", "string")), renames={path: "code"})

    assert_repaired(repair, order(field("code", "string", aliases=["zip"])), aliased("home.zip", "zip", "code"))


def test_a_field_inside_a_renamed_field_is_named_by_its_old_path():
    old, new = record(field("home", address(ZIP))), record(field("site", address(field("code", "string"))))

    repair = repair_of(old, new, renames={"home": "site", "home.zip": "code"})

    expected = record(field("site", address(field("code", "string", aliases=["zip"])), aliases=["home"]))
    assert_repaired(repair, expected, aliased("home", "home", "site"), aliased("site.zip", "zip", "code"))


def test_the_default_of_a_record_gets_the_field_that_is_kept():
    old = record(field("home", address(ZIP), default={"zip": ""}))
    new = record(field("home", address(field("code", "string")), default={"code": ""}))

    repair = repair_of(old, new, renames={"home.zip": "code"}, level="FULL")

    expected = record(field("home", address(deprecated(ZIP, "code"), optional("code", "string")), default={"zip": ""}))
    assert_repaired(repair, expected, 'home: Went back to "default": {"zip": ""}.', kept_both("home.zip", "code"))


@pytest.mark.parametrize(
    ("renames", "reason"),
    [
        ({"amount": "totl"}, 'The schema has no field "totl" that "amount" could have been renamed to.'),
        ({"amont": "total"}, 'The latest version has no field "amont" that could have been renamed to "total".'),
        ({"amount": "total", "fee": "total"}, 'Both "amount" and "fee" cannot have been renamed to "total".'),
        (
            {"amount": "fee", "fee": "total"},
            '"amount" cannot be renamed to "fee", which is another field in stored records.',
        ),
    ],
)
def test_a_rename_that_cannot_be_true_is_refused(renames, reason):
    fee = field("fee", "int")

    repair = repair_of(record(AMOUNT, fee), record(fee, TOTAL), renames=renames)

    assert (repair.schema, repair.reason) == (None, reason)


def test_a_rename_for_another_schema_is_ignored():
    assert repair_of(record(ZIP), record(ZIP, doc="New."), renames=CONFIRMED) is None


def test_removed_fields_stay_if_it_is_unclear_which_became_which():
    fee, tax = field("fee", "int"), field("tax", "int")

    repair = repair_of(record(AMOUNT, fee), record(TOTAL, tax))

    expected = record(deprecated(AMOUNT), deprecated(fee), optional("total", "int"), optional("tax", "int"))
    assert_repaired(
        repair, expected, made_optional("total"), made_optional("tax"), kept_in_doubt("amount"), kept_in_doubt("fee")
    )


def test_a_field_that_moved_into_a_record_stays_where_its_values_are():
    repair = repair_of(record(ZIP), record(field("home", address(ZIP))))

    assert_repaired(
        repair, record(deprecated(ZIP), optional("home", address(ZIP))), made_optional("home"), kept_in_doubt("zip")
    )


def test_a_field_that_moved_out_of_a_record_stays_where_its_values_are():
    home = field("home", address(ZIP))

    repair = repair_of(record(home), record(ZIP))

    assert_repaired(
        repair, record(deprecated(home), optional("zip", "string")), made_optional("zip"), kept_in_doubt("home")
    )
