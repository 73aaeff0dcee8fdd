"""`annotate: metadata`."""

import json

from aiohttp import web

from tests.support.gate import fresh
from tests.support.schemas import FIRST, PATCHED, fee, optional, order


def properties(gate, subject, version):
    return gate.get(f"/subjects/{subject}/versions/{version}")["metadata"]["properties"]


def test_each_version_is_stamped_and_keeps_its_own_metadata(gate):
    subject = gate.load(fresh("stamped"), FIRST, metadata={"properties": {"team": "orders", "compatgate.bump": "x"}})
    gate.load(subject, PATCHED)

    stamps = [{"version": "1.0.0", "bump": "none"}, {"version": "1.0.1", "bump": "patch"}]
    assert [properties(gate, subject, number) for number in (1, 2)] == [
        {"team": "orders", "compatgate.decision": "allow", **{f"compatgate.{k}": v for k, v in each.items()}}
        for each in stamps
    ]


def test_bare_schema_finds_its_version_and_makes_none(gate):
    subject = fresh("stamped")
    ids = [gate.register(subject, each).json["id"] for each in (FIRST, PATCHED)]

    for number, schema in enumerate((FIRST, PATCHED), 1):
        for text in (json.dumps(schema), json.dumps(schema, indent=2, sort_keys=True)):
            assert gate.send("POST", f"/subjects/{subject}", {"schema": text}).json["version"] == number
            assert gate.send("POST", f"/subjects/{subject}/versions", {"schema": text}).json["id"] == ids[number - 1]

    assert gate.versions(subject) == [1, 2]
    assert gate.send("POST", f"/subjects/{subject}", {"schema": json.dumps(order())}).error == (404, 40403)


def test_producer_with_metadata_of_its_own(gate):
    subject, own = fresh("stamped"), {"properties": {"team": "orders"}}
    gate.load(subject, FIRST, PATCHED, FIRST, PATCHED, metadata=own)
    assert gate.versions(subject) == [1, 2]

    assert gate.register(subject, PATCHED, metadata={"properties": {"team": "billing"}}).verdict[3] == "1.0.2"


def test_stale_stamp_is_not_inherited_once_stamping_is_off(proxy, upstream):
    stamped = {"properties": {"compatgate.version": "1.0.0", "team": "orders"}}
    subject = upstream.direct.load(fresh(), FIRST, metadata=stamped)

    proxy.load(subject, order(fee(), optional("note")), FIRST)

    assert properties(proxy, subject, "latest") == {"team": "orders"}
    assert proxy.versions(subject) == [1, 2]


def test_log_says_when_the_registry_drops_metadata(proxy, upstream):
    subject = fresh("stamped")

    async def without_metadata(seen, proceed) -> web.Response:
        body = seen.body and json.dumps({**json.loads(seen.body), "metadata": None}).encode()
        return await proceed(body=body)

    with upstream.misbehaving(without_metadata):
        proxy.load(subject, FIRST)

    assert len(proxy.log("the registry dropped the metadata", subject=subject)) == 1
