"""How `check` reads the verdict that a gate sends."""

import json

import pytest
from aiohttp import web

from compatgate_rules import check
from tests.support.schemas import BROKEN, FIRST

VERDICT = check(BROKEN, [FIRST], subject="orders").to_dict()


@pytest.fixture
def check_with_answer(cli, own_upstream):
    def run(answer, options="", later_answer=None):
        answers = [answer]

        async def answer_as_gate(request, proceed):
            return web.json_response(answers.pop() if answers else later_answer or answer)

        own_upstream.fault = answer_as_gate
        return cli(f"check new --registry {own_upstream.url} --subject orders {options}", new=BROKEN)

    return run


def test_a_gates_verdict_is_printed_like_a_local_one(cli, check_with_answer):
    local = cli("check new --against old --subject orders --format markdown", new=BROKEN, old=FIRST)

    verdict = json.loads(cli("check new --against old --subject orders --format json").stdout)
    on_repaired = check(verdict["repair"]["schema"], [FIRST], subject="orders").to_dict()

    remote = check_with_answer(verdict, "--format markdown", later_answer=on_repaired | {"is_compatible": True})

    assert (remote.exit_code, remote.stdout) == (1, local.stdout)


def test_fix_says_why_a_gate_that_offers_no_repair_leaves_the_file_alone(check_with_answer):
    result = check_with_answer(VERDICT, "--fix")

    assert (result.exit_code, "the gate is older than 0.2" in result.stderr) == (1, True)


def test_json_keeps_the_keys_that_only_a_newer_gate_knows(check_with_answer):
    answer = VERDICT | {
        "cost": 3,
        "changes": [VERDICT["changes"][0] | {"since": "2.0.0"}],
        "findings": [VERDICT["findings"][0] | {"repair": {"scale": 2}}],
    }

    assert check_with_answer(answer, "--format json").stdout == json.dumps(answer, indent=2) + "\n"


@pytest.mark.parametrize("answer", [[], {"findings": []}, VERDICT | {"findings": ["fine"]}])
def test_an_answer_that_is_no_verdict_is_no_pass(check_with_answer, answer):
    result = check_with_answer(answer)

    assert (result.exit_code, "not its API" in result.stderr) == (2, True)
