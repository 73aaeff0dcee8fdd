"""Messages survive dead addresses and restarts, arrive once, and give no address away."""

import json

import pytest

from compatgate_proxy.ledger import Ledger, notifications, outbox
from tests.support.gate import Gate, eventually, fresh
from tests.support.schemas import FIRST

POLICY = "subjects: [{match: 'shop.*', owner: shop}, {match: 'finance.*', owner: finance}]"


def hold_a_delete(gate, team):
    subject = gate.load(fresh(team), FIRST)
    assert gate.send("DELETE", f"/subjects/{subject}").status == 409
    return subject


@pytest.mark.integration
def test_a_dead_or_slow_address_delays_no_other_and_gets_its_messages_once_corrected(tmp_path, chat):
    chat.dead.add("secret-dead")
    chat.stalled.add("secret-slow")
    file = tmp_path / "notifications.yaml"
    shop = [chat.address("secret-dead"), chat.address("secret-slow") + "?rto=60", chat.address("secret-shop")]
    file.write_text(json.dumps({"teams": {"shop": shop, "finance": chat.address("secret-finance")}}))
    with Gate(tmp_path, "--notifications", file, policy=POLICY) as gate:
        subjects = [hold_a_delete(gate, team) for team in ("shop", "shop", "finance", "unowned")]
        chat.wait_for("secret-shop", count=2)
        chat.wait_for("secret-finance")
        eventually(lambda: gate.metric("compatgate_notifications_waiting", team="shop") == 4)
        assert eventually(lambda: gate.log("notification not sent", team="shop", address="JSON 1", error="HTTP 404"))
        assert eventually(lambda: gate.metric("compatgate_notifications_total", result="unaddressed")) == 1
        assert chat.messages("secret-slow") == []
        stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("ledger.db*"))
        chat.release.set()
        chat.wait_for("secret-slow", count=2)

        valid = file.read_text()
        file.write_text(valid[:-5])
        eventually(lambda: gate.metric("compatgate_notification_file_invalid"))
        chat.wait_for("secret-finance", hold_a_delete(gate, "finance"))
        file.write_text(valid.replace("secret-dead", "secret-mended"))

        mended = chat.wait_for("secret-mended", count=2)
        assert [message.split("\n")[0] for message in mended] == [f"A change waits for you: {s}" for s in subjects[:2]]
        eventually(lambda: gate.metric("compatgate_notifications_waiting") == 0)
        assert gate.metric("compatgate_notification_file_invalid") == 0
        shown = stored + gate.admin.send("GET", "/metrics").body + gate.log_file.read_bytes()
        assert b"secret-" not in shown
        assert chat.host.encode() not in shown


@pytest.mark.integration
def test_replicas_send_once_what_waited_over_a_restart(tmp_path, chat, postgres, own_upstream):
    options = ("--notifications", chat.address_file(tmp_path, "shop"), "--upstream", own_upstream.url)
    options += ("--database", postgres.new_database())
    chat.dead.add("shop")
    with Gate(tmp_path / "a", *options, policy=POLICY) as first:
        subjects = [hold_a_delete(first, "shop") for _ in range(3)]
        eventually(lambda: first.metric("compatgate_notifications_total", result="failed"))
    with (
        Gate(tmp_path / "a", *options, policy=POLICY) as first,
        Gate(tmp_path / "b", *options, policy=POLICY) as second,
    ):
        chat.dead.remove("shop")
        for gate in (first, second):
            gate.send("DELETE", f"/subjects/{subjects[0]}")
            subjects.append(hold_a_delete(gate, "shop"))
        chat.wait_for("shop", subjects[-1])

    assert [message.split("\n")[0].rpartition(" ")[2] for message in chat.messages("shop")] == subjects


async def test_an_address_keeps_only_its_newest_messages_and_a_fact_is_news_once(tmp_path, monkeypatch):
    monkeypatch.setattr(notifications, "MAX_MESSAGES_PER_ADDRESS", 3)
    ledger = Ledger(f"sqlite:///{tmp_path}/ledger.db")
    await ledger.open()
    async with ledger.write() as tx:
        await notifications.add_message(tx, "quiet", "only")
        dropped = [await notifications.add_message(tx, "dead", str(number)) for number in range(5)]
        oldest = [row.body for row in await outbox.due_events(tx, notifications.MESSAGES, 10)]
        was_news = [await notifications.remember(tx, "fact", until) for until in (1, 2**40, 2**40)]
    await ledger.close()

    assert (dropped, oldest, was_news) == ([0, 0, 0, 1, 1], ["only", "2"], [True, True, False])
