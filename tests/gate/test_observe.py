"""Observe mode records decisions and changes nothing for the client."""

import json

import pytest

from tests.support.gate import Gate, fresh
from tests.support.schemas import BROKEN, FIRST, PATCHED, optional, order


def test_break_is_forwarded_and_recorded(gate):
    subject = gate.load(fresh("watched"), FIRST)

    assert gate.register(subject, BROKEN).verdict == (200, "reject", "major", "2.0.0")

    decision = gate.decisions(subject)[-1]
    assert (decision["decision"], decision["enforced"], decision["outcome"]) == ("reject", False, "committed")
    assert gate.metric("compatgate_registrations_total", subject=subject, decision="reject", enforced="false") == 1


def test_invalid_schema_is_forwarded_as_unjudged_and_can_be_repaired(gate):
    subject = fresh("watched")

    assert gate.register(subject, order(optional("bad name"))).verdict[:2] == (200, "unjudged")
    assert gate.register(subject, order(optional("good_name"))).status == 200

    assert [(each["kind"], each["decision"]) for each in gate.decisions(subject)] == [
        ("register", "unjudged"),
        ("register", "reject"),
    ]
    assert "bad name" in gate.decisions(subject)[0]["message"]


@pytest.fixture(scope="module")
def observer(tmp_path_factory, fronted):
    options = ("--upstream", fronted[1].url, "--observe", "--max-body-bytes", 2000, "--sweep-seconds", 0)
    with Gate(tmp_path_factory.mktemp("observer"), *options, policy="defaults: {annotate: metadata}") as running:
        yield running


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/subjects/{s}/versions", json.dumps({"schema": json.dumps(PATCHED)}).encode()),
        ("POST", "/subjects/{s}/versions", json.dumps({"schema": json.dumps(order(doc="x" * 300_000))}).encode()),
        ("POST", "/subjects/{s}/versions", b'{"metadata": {"properties": {"a": "b"}}}'),
        ("POST", "/subjects/{s}/versions", b"{"),
        ("POST", "/subjects/{s};a=b/versions", b"{}"),
        ("POST", "/subjects/{s}/versions/1/tags", b"{}"),
        ("POST", "/exporters", b"{}"),
        ("PUT", "/config/{s}", b'{"compatibility": "NONE"}'),
        ("DELETE", "/subjects/{s}", b""),
    ],
    ids=["unstamped", "too-large", "blank", "not-json", "matrix", "tags", "unknown", "weaken", "delete"],
)
def test_observe_flag_refuses_and_rewrites_nothing(observer, upstream, method, path, body):
    path = path.format(s=observer.load(fresh(), FIRST))

    answer = observer.send(method, path, body or None)

    assert [(each.method, each.path, each.body) for each in upstream.seen if each.may_write][-1] == (method, path, body)
    assert answer.headers["Compatgate-Decision"] in ("allow", "hold", "unjudged")
