"""How many calls the gate makes to the registry, and what it does with short lists, failed reads and 429."""

import asyncio
import json
import time
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from aiohttp import web

from compatgate_proxy.registry import rate_limits
from tests.support.fleet import load_history, nth_schema, too_many_requests
from tests.support.gate import Gate, fresh
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, optional, order
from tests.support.upstream import error

VERSIONS = 30


def calls_for(proxy, upstream, subject, schema):
    """Register with a token that the gate has not seen, and return the calls that the registry got."""
    upstream.seen.clear()
    answer = proxy.as_user(f"Bearer {fresh()}").register(subject, schema)
    assert answer.status == 200, answer.body
    return [f"{request.method} {request.path}" for request in upstream.asked()]


def version_reads(upstream):
    """List the version numbers that were read one at a time."""
    last_segments = (request.path.rpartition("/versions/")[2] for request in upstream.seen)
    return [int(segment) for segment in last_segments if segment.isdigit()]


def test_budget_on_a_subject_that_the_gate_has_seen(proxy, upstream):
    subject = load_history(upstream.direct, fresh(), VERSIONS)
    proxy.load(subject, nth_schema(VERSIONS + 1))

    assert len(calls_for(proxy, upstream, subject, nth_schema(7))) == 1
    for number in (VERSIONS + 2, VERSIONS + 3):
        assert len(calls_for(proxy, upstream, subject, nth_schema(number))) <= 6


def test_history_is_loaded_in_bulk_and_only_of_that_subject(proxy, upstream):
    subject = load_history(upstream.direct, fresh("payments"), VERSIONS)
    upstream.direct.load(f"{subject}-other", BROKEN)

    calls = calls_for(proxy, upstream, subject, nth_schema(VERSIONS + 1))

    assert (sum("/schemas?" in call for call in calls), version_reads(upstream)) == (1, [])
    assert [number for number, _, _ in proxy.numbers(subject)] == list(range(1, VERSIONS + 2))


@pytest.mark.parametrize("listing", ["forbidden", "respelled"])
def test_versions_are_read_singly_if_the_bulk_list_is_of_no_use(proxy, upstream, listing):
    subject = upstream.direct.load(fresh("payments"), BROKEN, order(), order(optional("a")), order(optional("b")))

    async def unusable_list(request, proceed):
        if not request.path.startswith("/schemas?"):
            return await proceed()
        versions = json.loads((await proceed()).body)
        respelled = [version | {"schema": json.dumps(order())} for version in versions]
        return error(403, 40301, "No") if listing == "forbidden" else web.json_response(respelled)

    with upstream.misbehaving(unusable_list):
        answer = proxy.register(subject, order({**fee(), "default": ""}))

    assert (answer.status, sorted(version_reads(upstream))) == (409, [1, 2, 3])
    assert "scale" in answer.message


def test_one_page_of_html_does_not_end_the_bulk_reads(tmp_path, upstream):
    first, second = (load_history(upstream.direct, fresh(), 3) for _ in range(2))

    async def maintenance_page(request, proceed):
        return web.Response(text="<p>Back soon</p>") if request.path.startswith("/schemas?") else await proceed()

    with Gate(tmp_path, "--upstream", upstream.url, "--sweep-seconds", 0) as gate:
        with upstream.misbehaving(maintenance_page):
            calls_for(gate, upstream, first, nth_schema(4))

        assert any("/schemas?" in call for call in calls_for(gate, upstream, second, nth_schema(4)))


def test_versions_that_were_read_before_a_429_are_kept(rate_limited_proxy, upstream):
    subject, reads_left = load_history(upstream.direct, fresh(), VERSIONS), 0

    async def twelve_reads(request, proceed):
        nonlocal reads_left
        if request.path.startswith("/schemas?"):
            return error(403, 40301, "No")
        if request.path.rpartition("/versions/")[2].isdigit():
            reads_left -= 1
            if reads_left < 0:
                await asyncio.sleep(0.3)  # The refusal must not overtake the reads that are still on their way.
                return too_many_requests("60")
        return await proceed()

    with upstream.misbehaving(twelve_reads):
        answers = []
        for _ in range(3):
            reads_left = 12
            answers.append(rate_limited_proxy.as_user(f"Bearer {fresh()}").register(subject, nth_schema(VERSIONS + 1)))

    assert [answer.status for answer in answers] == [429, 429, 200]
    assert answers[0].headers["Retry-After"] == "60"


def test_cached_history_is_not_shown_to_a_caller_whom_the_registry_refuses(proxy, upstream):
    subject = proxy.load(fresh(), FIRST, PATCHED)

    async def may_only_look_up(request, proceed):
        return await proceed() if request.method == "POST" else error(403, 40301, "No")

    with upstream.misbehaving(may_only_look_up):
        answer = proxy.as_user("Bearer stranger").register(subject, BROKEN)

    assert answer.error == (403, 40301)
    assert "fee" not in answer.message


def test_level_and_alias_that_were_set_behind_the_gates_back_count_at_once(proxy, upstream):
    subject, target = proxy.load(fresh(), FIRST), proxy.load(fresh(), FIRST, PATCHED)

    upstream.direct.set_level(subject, "FORWARD")
    assert proxy.register(subject, order()).status == 409

    upstream.direct.send("PUT", f"/config/{subject}", {"alias": target})
    assert proxy.register(subject, order(fee(), optional("note", "long"))).status == 409
    assert proxy.register(subject, order(fee(), optional("note"), optional("more"))).status == 200
    assert upstream.direct.versions(target) == [1, 2, 3]


@pytest.mark.parametrize("refused_call", ["lookup", "registration"])
def test_429_is_retried_no_sooner_than_retry_after_says(rate_limited_proxy, upstream, refused_call):
    subject, times = rate_limited_proxy.load(fresh(), FIRST), []
    limited_before = rate_limited_proxy.metric("compatgate_upstream_rate_limited_total")

    async def refuses_once(request, proceed):
        if request.method != "POST" or request.is_registration != (refused_call == "registration"):
            return await proceed()
        times.append(time.monotonic())
        return too_many_requests("1") if len(times) == 1 else await proceed()

    with upstream.misbehaving(refuses_once):
        assert rate_limited_proxy.register(subject, PATCHED).status == 200

    assert times[1] - times[0] >= 1
    assert rate_limited_proxy.metric("compatgate_upstream_rate_limited_total") == limited_before + 1
    assert [decision["outcome"] for decision in rate_limited_proxy.decisions(subject)] == ["committed", "committed"]


@pytest.mark.parametrize(("quiet_seconds", "interval"), [(0, 1), (50, 0.5), (100, 0)])
async def test_reports_speed_up_again_while_the_gate_is_idle(monkeypatch, quiet_seconds, interval):
    now, pace = 1000.0, rate_limits.BackgroundPace()

    async def sleep(seconds):
        nonlocal now
        now += max(0, seconds)

    monkeypatch.setattr(rate_limits, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(rate_limits, "asyncio", SimpleNamespace(sleep=sleep))
    pace.give_way()
    await sleep(quiet_seconds)

    await pace.wait_for_turn()
    first_call_at = now
    await pace.wait_for_turn()

    assert now - first_call_at == pytest.approx(interval)


def capped(cap, *, can_page):
    """Make a fault that cuts every list short, and that has no list of schemas, as Apicurio 3 does."""

    async def capped_lists(request, proceed):
        url = urlsplit(request.path)
        if url.path == "/schemas":
            return error(403, 40301, "No")
        if request.method != "GET" or not url.path.endswith(("/versions", "/subjects")):
            return await proceed()
        answer = await proceed(url.path)
        if answer.status != 200:
            return answer
        offset = int(parse_qs(url.query).get("offset", [0])[0]) if can_page else 0
        return web.json_response(json.loads(answer.body)[offset : offset + cap])

    return capped_lists


def test_versions_beyond_a_capped_list_are_judged(proxy, upstream):
    subject = load_history(upstream.direct, fresh(), 5)
    upstream.direct.load(subject, FIRST)
    upstream.direct.send("DELETE", f"/subjects/{subject}/versions/5")

    with upstream.misbehaving(capped(3, can_page=False)):
        refused, admitted = (proxy.register(subject, order({**fee(scale), "default": ""})) for scale in (4, 2))

    assert (refused.status, admitted.status) == (409, 200)
    assert [number for number, _, _ in proxy.numbers(subject)] == [1, 2, 3, 4, 6, 7]


def test_scan_reads_every_page_of_the_subjects(proxy, upstream):
    prefix = fresh("paged")
    subjects = [upstream.direct.load(f"{prefix}.{index}", FIRST) for index in range(7)]

    with upstream.misbehaving(capped(3, can_page=True)):
        report = proxy.cli_json("scan", "--registry", upstream.url, "--subject", f"{prefix}.*")

    assert [scanned["subject"] for scanned in report["subjects"]] == subjects
