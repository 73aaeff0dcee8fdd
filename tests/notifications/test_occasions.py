"""Who is told what. An address gets its messages in order, so a later message shows that no earlier one is missing."""

import json

import pytest
from aiohttp import web

from compatgate_proxy.service.notifications.approvals import approval_notices
from tests.support.gate import Gate, day, days_ahead, eventually, fresh
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, optional, order
from tests.support.upstream import recording_upstream

pytestmark = pytest.mark.integration

CONSOLE = "https://gate.example"
POLICY = """
subjects:
  - match: "owned.*"
    owner: shop
    compatibility: FULL_TRANSITIVE
    declare: never
    consumers:
      - {id: finance.margin, owner: finance, reads: [fee]}
      - {id: search.index, owner: search, reads: [id]}
  - match: "owned.warn.*"
    actions: {incompatible: warn, inherited: warn}
    rules: {consumer-field-affected: warn}
  - match: "owned.held.*"
    actions: {incompatible: approve}
    rules: {consumer-field-affected: approve}
  - {match: "owned.alert.*", mode: alert}
  - {match: "owned.observe.*", mode: observe}
  - {match: "other.*", owner: a-team-without-address}
  - match: "crowded.*"
    owner: shop
    declare: never
    consumers: CROWD
  - {match: "crowded.held.*", actions: {incompatible: approve}, rules: {consumer-field-affected: approve}}
  - {match: "crowded.alert.*", mode: alert}
"""
CROWD = [f"reporting-team-{number:02}" for number in range(40)]
POLICY = POLICY.replace("CROWD", json.dumps([{"id": team, "owner": team, "reads": ["fee"]} for team in CROWD]))
TEAMS = ("shop", "finance", "search")


@pytest.fixture(scope="module")
def gate(tmp_path_factory, chat):
    folder = tmp_path_factory.mktemp("notifying")
    options = ("--notifications", chat.address_file(folder, *TEAMS), "--public-url", CONSOLE)
    with Gate(folder, *options, policy=POLICY) as running:
        yield running


def titles(messages):
    return [message.partition(":")[0] for message in messages]


def settle(gate, chat):
    """Wait until each team has all that was queued so far, by breaking a field that every team reads."""
    marker = gate.load(fresh("owned.warn"), FIRST, {**FIRST, "fields": [fee(4), {"name": "id", "type": "int"}]})
    for team in TEAMS:
        chat.wait_for(team, marker)


def test_a_held_change_is_announced_once_and_so_is_its_approval(gate, chat):
    subject = gate.load(fresh("owned.held"), FIRST)
    held, *_ = [gate.register(subject, BROKEN) for _ in range(3)]
    gate.approve(held, "the consumers are ready")
    gate.load(subject, BROKEN)
    settle(gate, chat)

    waiting, decided = chat.messages("shop", subject)
    assert titles([waiting, decided]) == ["A change waits for you", "Your request was approved"]
    assert "At fee (decimal-rescaled)" in waiting
    assert f"compatgate approvals approve {held.approval}" in waiting
    assert waiting.endswith(f"\n{CONSOLE}/approvals/{held.approval}")
    assert ": the consumers are ready\n\nSend the same request again" in decided
    to_consumer, admitted = chat.messages("finance", subject)
    assert "is held until it is approved. It affects your finance.margin." in to_consumer
    assert "It was approved without a ruling by your team." in admitted
    assert chat.messages("search", subject) == []


@pytest.mark.parametrize("occasion", ["held", "alert", "deprecated"])
def test_the_fallback_gets_one_message_that_names_all_its_teams(gate, chat, occasion):
    subject = gate.load(fresh(f"crowded.{occasion}"), FIRST)
    if occasion == "deprecated":
        gate.cli_json("deprecate", subject, "fee")
    else:
        gate.register(subject, BROKEN)
    chat.wait_for("shop", subject)
    marker = gate.load(fresh("other"), FIRST)
    gate.send("DELETE", f"/subjects/{marker}")
    chat.wait_for("fallback", marker)

    (message,) = chat.messages("fallback", subject)

    assert [team for team in CROWD if team not in message] == []
    assert "fee" in message


@pytest.mark.parametrize("first", ["finance", "shop"])
def test_the_owner_hears_that_a_denial_was_lifted_and_then_every_reason(gate, chat, first):
    subject = gate.load(fresh("owned.held"), FIRST)
    held, last = gate.register(subject, BROKEN), "shop" if first == "finance" else "finance"
    leads = {team: fresh(team) for team in (first, last)}
    tokens = {
        team: gate.cli("tokens", "create", lead, "--role", "approver", "--team", team).stdout.strip()
        for team, lead in leads.items()
    }
    for team, verb in ((first, "deny"), (first, "approve"), (last, "approve")):
        ruled = gate.cli("approvals", verb, held.approval, "--reason", f"{team} says {verb}", token=tokens[team])
        assert ruled.returncode == 0, ruled.stderr
    settle(gate, chat)

    _, denied, again, approved = chat.messages("shop", subject)

    assert ("is now rejected" in denied, "is no longer denied" in again) == (True, True)
    assert titles([again]) == ["A change waits for you" if last == "shop" else "Your request waits again"]
    assert all(f"Reason from {lead}: {team} says approve" in approved for team, lead in leads.items())
    assert len(chat.messages("finance", subject)) == 1


def test_each_awaited_team_is_asked_and_no_other(gate):
    held = gate.register(gate.load(fresh("owned.held"), FIRST), BROKEN)
    approval = gate.admin.get(f"/api/v1/approvals/{held.approval}")
    approval["sign_offs"] = [
        {"team": "shop", "is_owner": True, "consumers": [], "status": "approved", "decided_by": "orders-lead"},
        {"team": "finance", "is_owner": False, "consumers": ["margin"], "status": "awaited", "decided_by": None},
    ]

    (notice,) = approval_notices(approval, None)

    assert (notice.team, notice.message.link) == ("finance", None)
    assert notice.message.paragraphs[0].endswith("It affects your margin.")


@pytest.mark.parametrize(("prefix", "addressee"), [("other", "For a-team-without-address"), ("s", "has no owner")])
def test_the_fallback_hears_of_a_denied_delete(gate, chat, prefix, addressee):
    subject = gate.load(fresh(prefix), FIRST)
    held = gate.send("DELETE", f"/subjects/{subject}")
    gate.admin.send("POST", f"/api/v1/approvals/{held.approval}/deny", {"reason": "still in use"})

    messages = chat.wait_for("fallback", subject, 2)

    assert titles(messages) == ["A change waits for you", "Your request was denied"]
    assert all(addressee in message and "a delete in" in message for message in messages)


def test_an_admitted_break_reaches_the_owner_and_those_who_read_the_field(gate, chat):
    causes = {"warn": "with a warning", "alert": "in alert mode", "observe": "in observe mode"}
    later = order(fee(4), optional("note"))
    subjects = {mode: gate.load(fresh(f"owned.{mode}"), FIRST, BROKEN, BROKEN, later) for mode in causes}
    harmless = gate.load(fresh("owned.warn"), FIRST, PATCHED)
    rejected = gate.load(fresh("owned.strict"), FIRST)
    assert gate.register(rejected, BROKEN).status == 409
    settle(gate, chat)

    for mode, subject in subjects.items():
        (to_owner,), (to_reader,) = chat.messages("shop", subject), chat.messages("finance", subject)
        assert titles([to_owner, to_reader]) == ["A break was admitted", "A break affects what you read"]
        assert f"Version 2 of {subject}" in to_reader
        assert causes[mode] in to_reader
        assert "It affects your finance.margin, through fee." in to_reader
        assert to_reader.endswith(f"{CONSOLE}/decisions/{gate.decisions(subject)[1]['id']}")
        assert chat.messages("search", subject) == []
    assert chat.messages("shop", harmless) == chat.messages("shop", rejected) == []
    # The key `alert` is what makes the webhook get a decision.
    assert ["alert" in gate.decisions(subject)[1] for subject in subjects.values()] == [False, True, False]


def test_a_break_counts_only_if_the_registry_has_it_even_if_it_went_around_the_gate(tmp_path, chat):
    async def refuse_new_versions(request, forward):
        if request.method == "POST" and request.path.endswith("/versions"):
            return web.json_response({"error_code": 409, "message": "no"}, status=409)
        return await forward()

    with recording_upstream(tmp_path) as upstream:
        options = ("--upstream", upstream.url, "--notifications", chat.address_file(tmp_path, *TEAMS))
        with Gate(tmp_path / "gate", *options, "--sweep-seconds", 0.3, policy=POLICY) as gate:
            refused, bypassed = gate.load(fresh("owned.warn"), FIRST), gate.load(fresh("owned.strict"), FIRST)
            with upstream.misbehaving(refuse_new_versions):
                assert gate.register(refused, BROKEN).status == 409
            upstream.direct.set_level(bypassed, "NONE")
            upstream.direct.load(bypassed, BROKEN)

            (message,) = chat.wait_for("finance", bypassed)

            assert "without passing the gate" in message
            assert "http" not in message
            assert chat.wait_for("shop", bypassed)
            assert chat.messages("finance", refused) == []


def test_a_deprecation_is_announced_once_when_it_begins_and_once_before_it_ends(tmp_path, chat):
    options = ("--notifications", chat.address_file(tmp_path, *TEAMS))
    marked = order(fee() | {"x-deprecated": {"remove_after": day(200), "replaced_by": "note"}}, optional("note"))
    with Gate(tmp_path, *options, policy=POLICY) as gate:
        in_schema, by_command = gate.load(fresh("owned.a"), FIRST, marked), gate.load(fresh("owned.b"), FIRST)
        gate.cli_json("deprecate", by_command, "fee", "--remove-after", day(300))
        (begun,) = chat.wait_for("finance", in_schema)
        assert f"fee is deprecated, and may be removed after {day(200)}. It is replaced by note." in begun
        assert titles(chat.wait_for("finance", by_command)) == ["A deprecation has begun"]
        assert "It is read by finance.margin." in chat.wait_for("shop", by_command)[0]

    with Gate(tmp_path, *options, policy=POLICY, command=days_ahead(190)) as gate:
        chat.wait_for("finance", in_schema, 2)
        gate.cli_json("deprecate", gate.load(fresh("owned.c"), FIRST), "id")
        eventually(lambda: chat.messages("search", "owned.c"))
        settle(gate, chat)

    assert titles(chat.messages("finance", in_schema)) == ["A deprecation has begun", "A deprecation is about to end"]
    assert len(chat.messages("finance", by_command)) == 1
    assert chat.messages("search", in_schema) == []
