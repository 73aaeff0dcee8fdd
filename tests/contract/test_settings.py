"""Configuration, modes, contexts and aliases."""

import json

import pytest

from tests.contract.api import Api, body, holder, record, reference
from tests.support.peers import Feature

A, B = record("a"), record("a", "b")


def test_a_level_is_set_before_the_subject_exists(api: Api, subject: str) -> None:
    assert api.put(f"/config/{subject}", compatibility="FULL")["compatibility"] == "FULL"
    api.register(subject, A)

    assert api.get(f"/config/{subject}")["compatibilityLevel"] == "FULL"


def test_an_unconfigured_subject_has_only_the_global_level(api: Api, subject: str) -> None:
    api.needs(Feature.CONFIG_SCOPES)
    api.register(subject, A)

    assert api.refusal("GET", f"/config/{subject}") == (404, 40408)
    assert api.get(f"/config/{subject}?defaultToGlobal=true") == api.get("/config")


def test_a_put_merges_and_a_delete_clears(api: Api, subject: str) -> None:
    api.needs(Feature.CONFIG_SCOPES)
    route = f"/config/{subject}"
    api.put(route, compatibility="FORWARD", compatibilityGroup="major")
    api.put(route, validateFields=True)

    assert api.get(route) == {"compatibilityLevel": "FORWARD", "compatibilityGroup": "major", "validateFields": True}
    assert api.delete(route)["compatibilityLevel"] == "FORWARD"
    assert api.refusal("GET", route) == (404, 40408)
    assert api.refusal("DELETE", route) == (404, 40401)


def test_a_subject_takes_the_settings_of_its_context(api: Api, subject: str) -> None:
    api.needs(Feature.CONTEXTS, Feature.CONFIG_SCOPES, Feature.MODES)
    api.put(f"/contexts/{subject}/config", compatibility="FULL_TRANSITIVE")
    api.put(f"/mode/:.{subject}:", mode="READONLY")

    assert api.get(f"/config/:.{subject}:orders?defaultToGlobal=true")["compatibilityLevel"] == "FULL_TRANSITIVE"
    assert api.get(f"/mode/:.{subject}:orders?defaultToGlobal=true") == {"mode": "READONLY"}
    api.put(f"/mode/:.{subject}:orders", mode="READWRITE")
    assert api.register(f":.{subject}:orders", A) == 1


@pytest.mark.parametrize("mode", ["READONLY", "READONLY_OVERRIDE"])
def test_read_only_refuses_changes_but_answers_a_repeat(api: Api, subject: str, mode: str) -> None:
    api.needs(Feature.MODES)
    schema_id = api.register(subject, A)
    assert api.refusal("GET", f"/mode/{subject}") == (404, 40409)
    assert api.refusal("PUT", f"/mode/{subject}", {"mode": "CLOSED"}) == (422, 42204)
    api.put(f"/mode/{subject}", mode=mode)

    assert api.register(subject, A) == schema_id
    assert api.refusal("POST", f"/subjects/{subject}/versions", body(B)) == (422, 42205)
    assert api.refusal("DELETE", f"/subjects/{subject}") == (422, 42205)
    assert api.refusal("PUT", f"/config/{subject}", {"compatibility": "NONE"}) == (422, 42205)
    assert api.delete(f"/mode/{subject}") == {"mode": mode}
    assert api.register(subject, B) != schema_id


def test_an_import_chooses_ids_and_versions(api: Api, subject: str) -> None:
    api.needs(Feature.MODES, Feature.CONTEXTS)
    orders = f":.{subject}:orders"
    route = f"/subjects/{orders}/versions"
    assert api.refusal("POST", route, body(A, id=70, version=5)) == (422, 42205)
    api.put(f"/mode/{orders}", mode="IMPORT")

    assert api.refusal("POST", route, body(A)) == (422, 42205)
    assert api.register(orders, A, id=70, version=5) == 70
    assert api.register(orders, A, id=70, version=5) == 70
    assert api.refusal("POST", route, body(B, id=70, version=6)) == (422, 42205)
    api.put(f"/mode/{orders}", mode="READWRITE")
    assert api.register(orders, B) == 71
    assert api.versions(orders) == [5, 6]


def test_import_mode_starts_from_nothing_unless_forced(api: Api, subject: str) -> None:
    api.needs(Feature.MODES, Feature.SOFT_DELETE)
    api.register(subject, A)

    assert api.refusal("PUT", f"/mode/{subject}", {"mode": "IMPORT"}) == (422, 42205)
    assert api.put(f"/mode/{subject}?force=true", mode="IMPORT") == {"mode": "IMPORT"}
    api.put(f"/mode/{subject}", mode="READWRITE")
    api.delete(f"/subjects/{subject}")
    api.put(f"/mode/{subject}", mode="IMPORT")
    assert api.refusal("GET", f"/subjects/{subject}/versions?deleted=true") == (404, 40401)


@pytest.mark.parametrize(
    "route",
    [
        "/subjects/:.{c}:orders",
        "/contexts/{c}/subjects/orders",
        "/contexts/.{c}/subjects/orders",
        "/contexts/:.{c}:/subjects/orders",
        "/contexts/other/subjects/:.{c}:orders",
        "/contexts/other/contexts/{c}/subjects/orders",
    ],
)
def test_spellings_of_a_context(api: Api, subject: str, route: str) -> None:
    api.needs(Feature.CONTEXTS)
    api.call("POST", f"{route.format(c=subject)}/versions", body(A))

    assert api.version(f":.{subject}:orders")["subject"] == f":.{subject}:orders"
    assert api.get(f"/contexts/{subject}/subjects") == [f":.{subject}:orders"]
    assert {".", f".{subject}"} <= set(api.get("/contexts"))


def test_each_context_has_its_own_ids(api: Api, subject: str) -> None:
    api.needs(Feature.CONTEXTS)

    assert (api.register(f":.{subject}a:orders", A), api.register(f":.{subject}b:orders", B)) == (1, 1)
    assert api.get(f"/contexts/{subject}a/schemas/ids/1/schema") == A
    assert json.loads(api.get(f"/schemas/ids/1?subject=:.{subject}b:orders")["schema"]) == B


def test_reads_fall_through_from_the_default_context(api: Api, subject: str) -> None:
    api.needs(Feature.CONTEXTS)
    qualified = f":.{subject}:{subject}"
    schema = record("a", name=subject)
    schema_id = api.register(qualified, schema)

    assert api.version(subject)["subject"] == qualified
    assert api.look_up(subject, schema)["subject"] == qualified
    assert api.get(f"/schemas/ids/{schema_id}/schema?subject={subject}") == schema
    assert api.refusal("GET", f"/subjects/{subject}/versions") == (404, 40401)
    assert api.get(f"/subjects?subjectPrefix={subject}") == []
    assert api.get(f"/subjects?subjectPrefix=:*:{subject}") == [qualified]


def test_references_resolve_in_the_context_of_their_parent(api: Api, subject: str) -> None:
    api.needs(Feature.CONTEXTS)
    api.register(f":.{subject}:item", record("a", name="Item"))

    schema_id = api.register(f":.{subject}:orders", holder("Item"), references=[reference("Item", "item")])

    assert api.get(f"/subjects/:.{subject}:item/versions/1/referencedby") == [schema_id]


def test_only_an_empty_context_can_be_deleted(api: Api, subject: str) -> None:
    api.needs(Feature.CONTEXTS)
    api.register(f":.{subject}:orders", A)
    api.delete(f"/subjects/:.{subject}:orders")

    assert api.refusal("DELETE", f"/contexts/.{subject}") == (422, 42211)
    api.delete(f"/subjects/:.{subject}:orders?permanent=true")
    assert api.send("DELETE", f"/contexts/.{subject}")[0] == 204
    assert f".{subject}" not in api.get("/contexts")


def test_an_alias_is_followed_one_hop(api: Api, subject: str) -> None:
    api.needs(Feature.ALIASES)
    near, far = f"{subject}-near", f"{subject}-far"
    api.put(f"/config/{near}", alias=subject)
    api.put(f"/config/{far}", alias=near)

    schema_id = api.register(near, A)

    assert api.version(subject)["id"] == schema_id
    assert api.version(near)["subject"] == subject
    assert api.get(f"/config/{near}")["alias"] == subject
    assert api.refusal("GET", f"/subjects/{far}/versions") == (404, 40401)
