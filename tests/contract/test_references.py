"""Schemas that use types from other subjects."""

from tests.contract.api import Api, body, holder, record, reference
from tests.support.peers import Feature

ITEM, WIDER_ITEM = record("a", name="Item"), record("a", "b", name="Item")


def test_nested_references_read_back(api: Api, subject: str) -> None:
    item, line = f"{subject}-item", f"{subject}-line"
    api.register(item, record("a", name=f"Item{subject}"))
    inner = [reference(f"Item{subject}", item)]
    line_id = api.register(line, holder(f"Item{subject}", name=f"Line{subject}"), references=inner)
    outer = [reference(f"Line{subject}", line)]
    order_id = api.register(subject, holder(f"Line{subject}"), references=outer)

    assert api.get(f"/schemas/ids/{order_id}")["references"] == outer
    assert api.version(line)["references"] == inner
    assert api.look_up(subject, holder(f"Line{subject}"), references=outer)["id"] == order_id
    assert api.get(f"/subjects/{item}/versions/1/referencedby") == [line_id]


def test_minus_one_is_pinned_and_the_pin_is_identity(api: Api, subject: str) -> None:
    api.needs(Feature.REFERENCE_INTEGRITY)
    item = f"{subject}-item"
    api.register(item, ITEM)
    first = api.register(subject, holder("Item"), references=[reference("Item", item, -1)])
    api.register(item, WIDER_ITEM)

    assert api.version(subject)["references"] == [reference("Item", item, 1)]
    assert api.register(subject, holder("Item"), references=[reference("Item", item, 2)]) != first


def test_a_missing_or_deleted_target_is_invalid(api: Api, subject: str) -> None:
    api.needs(Feature.REFERENCE_INTEGRITY, Feature.SOFT_DELETE)
    item = f"{subject}-item"
    request = body(holder("Item"), references=[reference("Item", item)])

    assert api.refusal("POST", f"/subjects/{subject}/versions", request) == (422, 42201)
    api.register(item, ITEM)
    api.delete(f"/subjects/{item}")
    assert api.refusal("POST", f"/subjects/{subject}/versions", request) == (422, 42201)


def test_a_target_outlives_its_live_referrers(api: Api, subject: str) -> None:
    api.needs(Feature.REFERENCE_INTEGRITY)
    item = f"{subject}-item"
    api.register(item, ITEM)
    api.register(subject, holder("Item"), references=[reference("Item", item)])

    assert api.refusal("DELETE", f"/subjects/{item}/versions/1") == (422, 42206)
    assert api.refusal("DELETE", f"/subjects/{item}") == (422, 42206)
    api.delete(f"/subjects/{subject}")
    assert api.get(f"/subjects/{item}/versions/1/referencedby") == []
    assert api.delete(f"/subjects/{item}") == [1]


def test_normalize_ignores_the_order_of_references(api: Api, subject: str) -> None:
    api.needs(Feature.REFERENCE_INTEGRITY, Feature.CANONICAL_TEXT)
    references = [reference(name, f"{subject}-{name}") for name in ("Buyer", "Item")]
    for target in references:
        api.register(target["subject"], record("a", name=target["name"]))
    ordered, reversed_ = (body(holder("Buyer", "Item"), references=order) for order in (references, references[::-1]))
    schema_id = api.call("POST", f"/subjects/{subject}/versions?normalize=true", ordered)["id"]

    assert api.refusal("POST", f"/subjects/{subject}", reversed_) == (404, 40403)
    assert api.call("POST", f"/subjects/{subject}?normalize=true", reversed_)["id"] == schema_id
    api.put(f"/config/{subject}", normalize=True)
    assert api.call("POST", f"/subjects/{subject}/versions?normalize=false", reversed_)["id"] == schema_id
