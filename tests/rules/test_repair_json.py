"""Each kind of edit that repairs a JSON Schema, also in the forms that pydantic and zod generate."""

import pytest

from tests.rules.json_builders import INTEGER, NULL, NUMBER, STRING, array, closed, event, obj
from tests.rules.repair_build import assert_repaired, deprecated, kept, made_optional, repair_of, succeeded

DATE, TIMESTAMP = STRING | {"format": "date"}, STRING | {"format": "date-time"}


def or_none(schema):
    """Write `Optional[T] = None` as pydantic does."""
    return {"anyOf": [schema, NULL], "default": None}


def use(name):
    return {"$ref": f"#/$defs/{name}"}


def defining(schema, **definitions):
    return schema | {"$defs": definitions}


@pytest.mark.parametrize(
    ("level", "old", "new", "expected", "steps"),
    [
        pytest.param(
            "BACKWARD",
            closed({"a": STRING}, "a"),
            closed({"a": STRING | {"minLength": 1}, "b": INTEGER}, "a", "b"),
            closed({"a": STRING, "b": INTEGER}, "a"),
            [made_optional("b"), 'a: Took out "minLength": 1.'],
            id="zod-new-property-and-constraint",
        ),
        pytest.param(
            "FULL",
            closed({"a": STRING}),
            closed({"a": STRING | {"description": "New."}, "b": INTEGER}),
            closed({"a": STRING | {"description": "New."}}),
            ["b: Took out the new field."],
            id="zod-closed-object-cannot-grow",
        ),
        pytest.param(
            "BACKWARD",
            obj({"a": {"type": ["string", "null"]}}),
            obj({"a": STRING}),
            obj({"a": {"type": ["string", "null"]}}),
            ["a: Kept null among the allowed types."],
            id="zod-nullable",
        ),
        pytest.param(
            "BACKWARD",
            obj({"a": STRING | {"maxLength": 5}, "b": INTEGER | {"minimum": 0}}),
            obj({"a": STRING | {"maxLength": 9}, "b": INTEGER | {"minimum": 1, "maximum": 9}}),
            obj({"a": STRING | {"maxLength": 9}, "b": INTEGER | {"minimum": 0}}),
            ['b: Went back to "minimum": 0.', 'b: Took out "maximum": 9.'],
            id="a-loosened-constraint-survives",
        ),
        pytest.param(
            "FORWARD",
            obj({"a": STRING | {"maxLength": 5}}, "a"),
            obj({"a": STRING}),
            obj({"a": STRING | {"maxLength": 5}}, "a"),
            ["a: Kept the field required.", 'a: Kept "maxLength": 5.'],
            id="removed-constraints",
        ),
        pytest.param(
            "FULL",
            obj({"a": STRING}, "a", title="Order"),
            {"type": "object", "title": "Order"},
            obj({"a": deprecated(STRING)}, "a", title="Order"),
            [kept("a")],
            id="the-only-property-is-removed",
        ),
        pytest.param(
            "BACKWARD",
            obj({"a": {"enum": [1, 2]}}),
            obj({"a": {"const": 1}}),
            obj({"a": {"enum": [1, 2]}}),
            ["a: Kept 2 among the allowed values."],
            id="enum-became-a-constant",
        ),
        pytest.param(
            "BACKWARD",
            obj({"due": DATE}, "due"),
            obj({"due": TIMESTAMP}, "due"),
            obj({"due": deprecated(DATE, "due_v2"), "due_v2": TIMESTAMP}, "due"),
            [succeeded("due", "due_v2")],
            id="other-format",
        ),
        pytest.param(
            "FULL",
            obj({"fee": INTEGER}),
            obj({"fee": NUMBER | {"default": 0.5}}),
            obj({"fee": deprecated(INTEGER, "fee_v2"), "fee_v2": NUMBER}),
            [succeeded("fee", "fee_v2")],
            id="a-successor-has-no-default",
        ),
        pytest.param(
            "BACKWARD",
            {"oneOf": [event("paid"), event("sent")]},
            {"oneOf": [event("paid"), event("lost")]},
            {"oneOf": [event("paid"), event("sent"), event("lost")]},
            ['Kept the object whose "kind" is "sent" among the allowed types.'],
            id="removed-event",
        ),
        pytest.param(
            "FULL",
            obj({"a": STRING}, "a"),
            obj({"a": or_none(STRING) | {"title": "A"}}),
            obj({"a": STRING | {"title": "A"}}, "a"),
            ["a: Kept the field required.", "a: Took null out of the allowed types."],
            id="pydantic-became-optional",
        ),
        pytest.param(
            "BACKWARD",
            obj({"a": or_none(STRING)}),
            obj({"a": STRING}, "a"),
            obj({"a": {"anyOf": [STRING, NULL]}}),
            [made_optional("a"), "a: Kept null among the allowed types."],
            id="pydantic-became-required",
        ),
        pytest.param(
            "BACKWARD",
            obj({"a": or_none(INTEGER)}),
            obj({"a": or_none(STRING)}),
            obj({"a": deprecated(or_none(INTEGER), "a_v2"), "a_v2": or_none(STRING)}),
            [succeeded("a", "a_v2")],
            id="pydantic-optional-of-another-type",
        ),
        pytest.param(
            "BACKWARD",
            defining(obj({"a": or_none(use("Stage"))}), Stage={"enum": ["x", "y"]}),
            defining(obj({"a": or_none(use("Stage"))}), Stage={"enum": ["y", "z"]}),
            defining(obj({"a": or_none(use("Stage"))}), Stage={"enum": ["x", "y", "z"]}),
            ['a: Kept "x" among the allowed values.'],
            id="pydantic-enum",
        ),
        pytest.param(
            "FULL",
            defining(obj({"a": use("Line"), "b": INTEGER}, "a"), Line=array(use("Sku")), Sku=STRING),
            obj({"b": INTEGER}),
            defining(obj({"a": deprecated(use("Line")), "b": INTEGER}, "a"), Line=array(use("Sku")), Sku=STRING),
            [kept("a")],
            id="pydantic-definitions-come-back",
        ),
        pytest.param(
            "BACKWARD",
            defining(obj({"a": use("Old")}), Old=obj({"z": STRING})),
            defining(obj({"a": use("New")}), New=obj({"z": STRING, "n": INTEGER}, "n")),
            defining(obj({"a": use("New")}), New=obj({"z": STRING, "n": INTEGER})),
            [made_optional("a.n")],
            id="pydantic-renamed-model",
        ),
        pytest.param(
            "BACKWARD",
            defining(array(use("Sku")), Sku=STRING),
            defining(array(use("Sku")), Sku=INTEGER | {"title": "Sku"}),
            defining(array(use("Sku")), Sku=STRING | {"title": "Sku"}),
            ["Went back to the type string."],
            id="items-with-a-retyped-definition",
        ),
    ],
)
def test_the_edit_is_exact(level, old, new, expected, steps):
    assert_repaired(repair_of(old, new, level=level), expected, *steps)


def test_a_chain_of_references_that_is_too_long_to_edit_gets_a_reason():
    def chain(last):
        links = {f"d{index}": array(use(f"d{index + 1}")) for index in range(600)}
        return defining(use("d0"), **links, d600=last)

    assert repair_of(chain(INTEGER), chain(STRING)).reason == "The schema is nested too deeply to be edited."
