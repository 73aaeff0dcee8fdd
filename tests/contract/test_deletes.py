"""Soft and hard deletes."""

import json

from tests.contract.api import Api, body, record
from tests.support.peers import Feature

A, B, C = record("a"), record("a", "b"), record("a", "b", "c")


def test_a_deleted_version_or_subject_is_gone_from_reads(api: Api, subject: str) -> None:
    for schema in (A, B, C):
        api.register(subject, schema)

    assert api.delete(f"/subjects/{subject}/versions/latest") == 3
    assert api.version(subject)["version"] == 2
    assert api.refusal("GET", f"/subjects/{subject}/versions/3") == (404, 40402)
    assert api.delete(f"/subjects/{subject}") == [1, 2]
    assert api.refusal("GET", f"/subjects/{subject}/versions") == (404, 40401)
    assert subject not in api.get("/subjects")


def test_a_soft_deleted_version_can_still_be_asked_for(api: Api, subject: str) -> None:
    api.needs(Feature.SOFT_DELETE)
    api.register(subject, A)
    schema = record("a", "b", doc=subject)
    schema_id = api.register(subject, schema)
    api.delete(f"/subjects/{subject}/versions/2")

    assert api.versions(subject, "?deleted=true") == [1, 2]
    assert api.versions(subject, "?deletedOnly=true") == [2]
    assert api.version(subject, "2?deleted=true")["id"] == schema_id
    assert api.refusal("POST", f"/subjects/{subject}", body(schema)) == (404, 40403)
    assert api.look_up(f"{subject}?deleted=true", schema)["version"] == 2
    assert json.loads(api.get(f"/schemas/ids/{schema_id}")["schema"]) == schema
    assert api.get(f"/schemas/ids/{schema_id}/versions") == []
    assert api.get(f"/schemas/ids/{schema_id}/versions?deleted=true") == [{"subject": subject, "version": 2}]


def test_a_subject_is_listed_as_deleted_once_all_its_versions_are(api: Api, subject: str) -> None:
    api.needs(Feature.SOFT_DELETE, Feature.LISTING)
    gone, kept = f"{subject}-gone", f"{subject}-kept"
    for name in (gone, kept):
        api.register(name, A)
        api.delete(f"/subjects/{name}/versions/1")
    api.register(kept, B)

    assert api.get(f"/subjects?subjectPrefix={subject}") == [kept]
    assert api.get(f"/subjects?subjectPrefix={subject}&deleted=true") == [gone, kept]
    assert api.get(f"/subjects?subjectPrefix={subject}&deletedOnly=true") == [gone]


def test_deleted_content_returns_under_its_id_and_a_new_number(api: Api, subject: str) -> None:
    api.needs(Feature.SOFT_DELETE)
    schema_id = api.register(subject, A)
    api.delete(f"/subjects/{subject}")

    assert api.register(subject, A) == schema_id
    assert api.versions(subject, "?deleted=true") == [2]


def test_a_version_is_deleted_softly_then_for_good(api: Api, subject: str) -> None:
    api.needs(Feature.SOFT_DELETE)
    api.register(subject, A)
    schema_id = api.register(subject, record("a", doc=subject))
    route = f"/subjects/{subject}/versions/2"

    assert api.refusal("DELETE", f"{route}?permanent=true") == (404, 40407)
    assert api.delete(route) == 2
    assert api.refusal("DELETE", route) == (404, 40406)
    assert api.delete(f"{route}?permanent=true") == 2
    assert api.refusal("DELETE", route) == (404, 40402)
    assert api.refusal("GET", f"/schemas/ids/{schema_id}") == (404, 40403)
    assert api.register(subject, record("b", doc=subject)) > schema_id
    assert api.versions(subject) == [1, 2]


def test_a_subject_is_deleted_softly_then_for_good(api: Api, subject: str) -> None:
    api.needs(Feature.SOFT_DELETE, Feature.CONFIG_SCOPES)
    schema_id = api.register(subject, A)
    api.register(f"{subject}-other", A)
    api.put(f"/config/{subject}", compatibility="FULL")
    route = f"/subjects/{subject}"

    assert api.refusal("DELETE", f"{route}?permanent=true") == (404, 40405)
    assert api.delete(route) == [1]
    assert api.refusal("DELETE", route) == (404, 40404)
    assert api.delete(f"{route}?permanent=true") == [1]
    assert api.refusal("DELETE", route) == (404, 40401)
    assert api.refusal("GET", f"/config/{subject}") == (404, 40408)
    assert json.loads(api.get(f"/schemas/ids/{schema_id}")["schema"]) == A
