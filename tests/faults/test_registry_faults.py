"""The registry is down, is slow, answers with HTML, lags, or falls silent after it has committed."""

import asyncio
import json

import pytest
from aiohttp import web

from tests.faults.checks import admitted, agree, is_retriable, loaded, still_serves
from tests.support.gate import Gate, eventually
from tests.support.schemas import FIRST, PATCHED, fee, optional, order
from tests.support.upstream import error, recording_upstream

pytestmark = pytest.mark.integration

TIMEOUT = 2
RIVAL = order(fee(), optional("note", "long"))
"""A schema that is compatible with the first version, but not with `PATCHED`."""


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    with recording_upstream(tmp_path_factory.mktemp("upstream")) as running:
        yield running


@pytest.fixture(scope="module")
def gate(tmp_path_factory, upstream):
    options = ("--upstream", upstream.url, "--upstream-timeout", TIMEOUT, "--sweep-seconds", 0)
    with Gate(tmp_path_factory.mktemp("gate"), *options) as running:
        yield running


def test_down(gate, upstream):
    subject = loaded(gate)
    still_serves(gate, subject)
    schema_id = gate.register(subject, FIRST).json["id"]

    upstream.stop()
    try:
        assert is_retriable(gate.register(subject, PATCHED))
        assert is_retriable(gate.send("GET", "/subjects"))
        assert json.loads(gate.get(f"/schemas/ids/{schema_id}")["schema"]) == FIRST
        eventually(lambda: gate.admin.get("/readyz")["status"] == "degraded")
        assert (gate.admin.send("GET", "/healthz").status, gate.metric("compatgate_upstream_up")) == (200, 0)
    finally:
        upstream.start()

    assert admitted(gate, subject, PATCHED).verdict[3] == "1.0.1"
    eventually(lambda: gate.admin.get("/readyz")["status"] == "ok")


def test_slow(gate, upstream):
    subject = loaded(gate)

    async def slow_to_write(request, proceed):
        if not request.is_registration:
            return await proceed()
        await asyncio.sleep(TIMEOUT + 0.5)
        return error(500, 50002, "Operation timed out")

    with upstream.misbehaving(slow_to_write):
        assert is_retriable(gate.register(subject, PATCHED))
        still_serves(gate, subject)

    assert admitted(gate, subject, RIVAL).verdict[3] == "1.0.1"
    assert [decision["outcome"] for decision in gate.decisions(subject)] == ["committed", "failed", "committed"]


@pytest.mark.parametrize("status", [200, 404, 502])
@pytest.mark.parametrize("part", ["/versions", "/config", "/subjects"])
def test_answers_html(gate, upstream, status, part):
    subject = loaded(gate)

    async def page(request, proceed):
        is_hit = part in request.path
        return (
            web.Response(status=status, text="<h1>Oops</h1>", content_type="text/html") if is_hit else await proceed()
        )

    with upstream.misbehaving(page):
        assert is_retriable(gate.register(subject, order(fee(4))))
        if part != "/subjects":
            assert gate.register(subject, FIRST).status == 200
        elif status == 502:
            assert is_retriable(gate.send("GET", "/subjects"))

    assert upstream.direct.versions(subject) == [1]
    assert gate.register(subject, PATCHED).status == 200


def lagging(subject):
    """Make a fault that acts as a follower which knows of nothing after version 1, but still forwards writes."""

    async def follower(request, proceed):
        path = request.path.partition("?")[0]
        if request.method == "GET" and path == f"/subjects/{subject}/versions":
            return web.json_response([1])
        if path == f"/subjects/{subject}/versions/latest":
            return await proceed(f"/subjects/{subject}/versions/1")
        answer = await proceed()
        is_too_new = path == f"/subjects/{subject}" and json.loads(answer.body).get("version", 1) > 1
        return error(404, 40403, "Schema not found") if is_too_new else answer

    return follower


@pytest.mark.parametrize("since", ["before-the-write", "after-the-write"])
def test_lagging_follower(gate, upstream, since):
    subject = loaded(gate)
    if since == "after-the-write":
        gate.load(subject, PATCHED)

    with upstream.misbehaving(lagging(subject)):
        ids = {gate.register(subject, PATCHED).json["id"] for _ in range(2)}
        assert is_retriable(gate.register(subject, RIVAL))
        still_serves(gate, subject)

    assert ids == {upstream.direct.get(f"/subjects/{subject}/versions/latest")["id"]}
    assert gate.register(subject, RIVAL).status == 409
    assert gate.numbers(subject) == [(1, "1.0.0", "live"), (2, "1.0.1", "live")]


def test_repeat_during_lag_sends_what_was_committed(gate, upstream):
    subject, forged = loaded(gate), {"properties": {"compatgate.version": "9.9.9", "team": "shop"}}

    with upstream.misbehaving(lagging(subject)):
        assert [gate.register(subject, PATCHED, metadata=forged).status for _ in range(2)] == [200, 200]

    assert upstream.direct.versions(subject) == [1, 2]


@pytest.mark.parametrize("ending", ["silence", "error"])
def test_fails_after_it_committed(gate, upstream, ending):
    subject = loaded(gate)

    async def commits_then_fails(request, proceed):
        if not request.is_registration:
            return await proceed()
        # As Confluent does, it stores its own spelling of the text.
        respelt = json.dumps(order(fee(), optional("note", {"type": "string"})))
        await proceed(body=json.dumps({"schema": respelt}).encode())
        await asyncio.sleep(TIMEOUT + 0.5 if ending == "silence" else 0)
        return error(500, 50002, "Operation timed out")

    with upstream.misbehaving(commits_then_fails):
        assert is_retriable(gate.register(subject, PATCHED))

    eventually(lambda: agree(gate, upstream, subject))
    assert [(decision["kind"], decision["outcome"], decision["version"]) for decision in gate.decisions(subject)][
        1:
    ] == [("register", "committed", "1.0.1")]


@pytest.mark.parametrize("first_answer", ["silence", "error", "error-then-refused-retry"])
def test_commit_that_lands_late_keeps_a_rival_out(gate, upstream, first_answer):
    subject, attempts = loaded(gate), []

    async def commits_late(request, proceed):
        async def later():
            await asyncio.sleep(TIMEOUT + 1)
            return await proceed()

        if not request.is_registration or b"long" in request.body:
            return await proceed()
        if attempts:
            return error(429, 429, "Too many requests")
        attempts.append(asyncio.ensure_future(later()))
        return await attempts[0] if first_answer == "silence" else error(500, 50002, "Operation timed out")

    with upstream.misbehaving(commits_late):
        assert is_retriable(gate.register(subject, PATCHED))
        if first_answer == "error-then-refused-retry":
            assert [gate.register(subject, PATCHED).status for _ in range(2)] == [429, 429]
        eventually(lambda: gate.register(subject, RIVAL).status == 409)

    assert upstream.direct.versions(subject) == [1, 2]
    assert agree(gate, upstream, subject)
    committed = [decision for decision in gate.decisions(subject) if decision["outcome"] == "committed"]
    assert [(decision["kind"], decision["registry_version"]) for decision in committed] == [
        ("register", 1),
        ("register", 2),
    ]
