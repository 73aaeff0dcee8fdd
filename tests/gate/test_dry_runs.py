"""`/compatibility/…` and `/compatgate/v1/…/check` say what a registration would come to, and change nothing."""

import json

import pytest
from aiohttp import web

from tests.support.gate import fresh, run
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, order


def ask(gate, subject, schema, suffix="/latest"):
    path = f"/compatibility/subjects/{subject}/versions{suffix}?verbose=true"
    return gate.send("POST", path, {"schema": json.dumps(schema)})


@pytest.mark.parametrize("suffix", ["", "/latest", "/-1"])
@pytest.mark.parametrize(
    ("history", "new", "expected"),
    [
        pytest.param([], FIRST, True, id="new-subject"),
        pytest.param([FIRST], PATCHED, True, id="patch"),
        pytest.param([FIRST], BROKEN, False, id="break"),
        pytest.param([PATCHED], FIRST, False, id="undeclared-major"),
        pytest.param([FIRST, order(declares="2.0.0")], FIRST, True, id="known-older-version"),
    ],
)
def test_compatibility_agrees_with_registration(gate, history, new, expected, suffix):
    subject = gate.load(fresh(), *history)

    answer = ask(gate, subject, new, suffix).json

    assert (answer["is_compatible"], bool(answer["messages"])) == (expected, not expected)
    assert len(gate.decisions(subject)) == len(history)
    assert (gate.register(subject, new).status == 200) is expected


def test_numbered_version_is_compared_alone(gate):
    subject = gate.load(fresh(), FIRST, order(declares="2.0.0"))
    returns = order(fee(4) | {"default": "\0"})

    assert [ask(gate, subject, returns, f"/{number}").json["is_compatible"] for number in (1, 2)] == [False, True]
    assert ask(gate, subject, returns, "/3").error == (404, 40402)


def test_numbered_version_of_an_unknown_subject_is_a_missing_version(gate):
    assert ask(gate, fresh(), FIRST, "/1").error == (404, 40402)


def test_invalid_schema_is_422(gate):
    assert ask(gate, fresh(), {"type": "record"}).error == (422, 42201)


async def registry_says_no(request, proceed):
    if "/compatibility/" in request.path:
        return web.json_response({"is_compatible": False, "messages": ["its own reason"]})
    return await proceed()


def test_the_registry_must_agree_too(proxy, upstream):
    subject = proxy.load(fresh(), FIRST)

    with upstream.misbehaving(registry_says_no):
        answer = ask(proxy, subject, PATCHED).json

    assert answer["is_compatible"] is False
    assert "its own reason" in answer["messages"]


def test_observe_mode_relays_an_external_registrys_answer(proxy):
    subject = proxy.load(fresh("watched"), FIRST)

    assert ask(proxy, subject, BROKEN).json["is_compatible"] is True


def test_check_route_and_command_give_one_verdict(gate, tmp_path):
    subject = gate.load(fresh("payments"), FIRST, PATCHED)
    for name, schema in {"1": FIRST, "2": PATCHED, "new": BROKEN}.items():
        (tmp_path / f"{name}.avsc").write_text(json.dumps(schema))

    served = gate.send("POST", f"/compatgate/v1/subjects/{subject}/check", {"schema": json.dumps(BROKEN)}).json
    files = ("new.avsc", "--against", "1.avsc", "--against", "2.avsc")
    printed = run("check", *files, "--subject", subject, "--policy", gate.policy_file, "--format", "json", cwd=tmp_path)

    assert json.loads(printed.stdout) == served
    assert (served["decision"], served["previous"], served["version"]) == ("reject", "1.0.1", "2.0.0")


def test_check_of_a_stored_schema_gives_its_number(gate):
    subject = gate.load(fresh(), FIRST, PATCHED)

    verdict = gate.send("POST", f"/compatgate/v1/subjects/{subject}/check", {"schema": json.dumps(FIRST)}).json

    assert (verdict["decision"], verdict["bump"], verdict["version"]) == ("allow", "none", "1.0.0")
