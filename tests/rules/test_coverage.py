"""When a view covers a consumer."""

import json
from datetime import date

import pytest

from compatgate_rules import Policy, check
from tests.support.schemas import fee, optional, order

OLD = order(optional("customer"), optional("note", "int"), declares="1.5.0")
NEW = order(optional("buyer") | {"aliases": ["customer"]}, optional("note", "int"), declares="2.0.0")
VIEW = {"name": "orders_v1", "versions": "1.x", "owner": "finance", "until": "2027-03-31"}
READER = {"id": "margin", "pin": "^1.4", "reads": ["customer"], "via": "orders_v1"}
UNCOVERED = ["consumer-field-affected", "consumer-pin-exceeded", "consumer-view-gap"]


def judged(*versions, consumer=None, view=None, today=date(2027, 3, 31), **section):
    terms = {"consumers": [READER | (consumer or {})], "views": [VIEW | (view or {})], **section}
    policy = Policy.from_yaml(json.dumps({"subjects": [{"match": "*", **terms}]}))
    *history, new = versions or (OLD, NEW)
    return check(new, history, policy=policy, today=today)


def rules(verdict):
    return sorted(each.rule for each in verdict.findings)


@pytest.mark.parametrize(
    "terms",
    [
        pytest.param({}, id="on-its-last-day"),
        pytest.param({"consumer": {"via": "sales.orders_v1"}}, id="named-with-its-schema"),
        pytest.param({"consumer": {"pin": None, "reads": None}}, id="nothing-else-known"),
    ],
)
def test_covered(terms):
    assert rules(judged(**terms)) == []


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"today": date(2027, 4, 1)}, "it ended on 2027-03-31"),
        ({"consumer": {"via": "orders_v2"}}, 'no such view; did you mean "orders_v1"'),
        ({"view": {"versions": "1.4.x"}}, "holds no live version within its pin"),
        ({"consumer": {"reads": ["customer", "zzz"]}}, 'version 1.5.0 has no "zzz"'),
        ({"view": {"mappings": [{"field": "note", "from": "nope"}]}}, "note: its mapping reads"),
    ],
)
def test_not_covered(terms, cause):
    verdict = judged(**terms)

    assert [each for each in rules(verdict) if each != "consumer-path-unknown"] == UNCOVERED
    assert cause in verdict.message


def test_a_view_never_excuses_an_incompatibility():
    old, new = (
        order(optional("customer"), fee(4), declares="1.5.0"),
        order(optional("customer"), fee(2), declares="2.0.0"),
    )

    assert rules(judged(old, new)) == ["decimal-rescaled"]


def test_later_versions_must_keep_the_view_working():
    patched, dropped = NEW | {"doc": "a patch"}, order(optional("note", "int"), declares="3.0.0")

    assert rules(judged(OLD, NEW, patched)) == []
    assert rules(judged(OLD, NEW, patched, today=date(2027, 4, 1))) == ["consumer-pin-behind"]
    assert "consumer-view-gap" in rules(judged(OLD, NEW, dropped, consumer={"pin": None, "reads": ["id"]}))


def test_only_affected_consumers_must_certify():
    untouched = {"pin": None, "via": None, "reads": ["note"]}

    assert rules(judged(require={"certification": True})) == ["certification-missing"]
    assert rules(judged(consumer=untouched, require={"certification": True})) == []
    assert rules(judged(OLD, OLD | {"doc": "a patch"}, require={"certification": True})) == []


def test_a_mapping_that_only_renames_does_not_hide_a_changed_unit():
    old = order(optional("customer", "long") | {"unit": "cents"}, declares="1.5.0")
    new = order(optional("total", "long") | {"unit": "dollars"}, declares="2.0.0")

    for mapping, is_covered in (
        ({"from": "total"}, False),
        ({"from": "total", "cast": "BIGINT"}, False),
        ({"expression": "total * 100"}, True),
    ):
        assert judged(old, new, view={"mappings": [{"field": "customer", **mapping}]}).admitted is is_covered


def test_a_view_that_gives_other_values_warns():
    old, new = (
        order(optional("customer", kind), declares=each) for kind, each in (("int", "1.5.0"), ("double", "2.0.0"))
    )

    assert rules(judged(old, new)) == ["consumer-view-differs"]


def test_a_member_that_only_an_earlier_version_in_the_range_has_is_not_served():
    def version(declares, *names):
        return order(
            optional("cu", {"type": "record", "name": "C", "fields": list(map(optional, names))}), declares=declares
        )

    versions = version("1.0.0", "id", "email"), version("2.0.0", "id"), version("3.0.0", "id", "email")

    verdict = judged(
        *versions, consumer={"pin": "1.x", "reads": ["cu.email"]}, view={"versions": "<3"}, actions={"patch": "allow"}
    )

    assert "consumer-pin-behind" in rules(verdict)
