"""The owner of a topic hears of a problem in its records once, however often and by whomever it is reported."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from compatgate_proxy.ledger.topic_reports import StoredEpisodes
from compatgate_proxy.monitor_reports import TopicSummary
from compatgate_proxy.service.monitoring.episodes import advance
from tests.support.gate import Gate
from tests.support.record_reports import LATE, STOPPED, post_report, topic_summary

POLICY = """
subjects:
  - {match: "orders*", owner: shop}
  - {match: "bank.Transfer", topic: transfers, owner: finance}
"""
SHIFT = {"rule": "magnitude-shifted", "path": "<!channel>", "message": "See https://example.com and *this*."}


@pytest.mark.integration
def test_each_problem_is_told_once_and_to_the_owner_in_the_policy(tmp_path, chat):
    options = ("--notifications", chat.address_file(tmp_path, "shop", "finance"), "--public-url", "https://gate.test")
    with Gate(tmp_path, *options, policy=POLICY) as gate:
        for monitor, warnings in (("a", [LATE]), ("a", [LATE]), ("b", [LATE]), ("c", []), ("c", [LATE])):
            post_report(gate.admin, topic_summary("orders", warnings=warnings), monitor=monitor)
        stopped = [STOPPED, STOPPED | {"partition": 1}]
        post_report(gate.admin, topic_summary("orders", warnings=[LATE, SHIFT], stopped=stopped))
        versions = [{"subject": "bank.Transfer", "version": 1, "count": 1}]
        post_report(gate.admin, topic_summary("transfers", warnings=[LATE], versions=versions))
        post_report(gate.admin, topic_summary("stray", warnings=[LATE]))

        chat.wait_for("shop", "A partition is stopped")
        assert "/subjects/bank.Transfer#records" in chat.wait_for("finance", "transfers")[0]
        assert chat.wait_for("fallback", "Records arrive late: stray")

    first, second = chat.messages("shop", "on the topic orders.")
    assert first.startswith("Records arrive late: orders\nFor shop: The monitor reports a new problem")
    assert first.endswith("https://gate.test/subjects/orders-value#records")
    assert "2 new problems" in second
    assert "stopped partition 0 at offset 7" in second
    assert [text for text in ("records-late", "<!channel>", "*this*") if text in second] == []


@pytest.mark.parametrize(
    ("interlude", "seconds_apart", "is_told_again"),
    [
        ([{}] * 29, 30, False),
        ([{}] * 30, 30, True),
        ([{}] * 80, 10, False),
        ([{"paused": "registry"}] * 100, 30, False),
        ([{}], 86_400, False),
    ],
    ids=["brief recovery", "recovery", "three monitors", "outage", "monitor down for a day"],
)
def test_an_episode_ends_only_after_a_quarter_of_an_hour_of_watching(interlude, seconds_apart, is_told_again):
    episodes, told = StoredEpisodes({}, 0), []

    for step, keys in enumerate([{"warnings": [LATE]}, *interlude, {"warnings": [LATE]}]):
        episodes, begun = advance(episodes, TopicSummary(**topic_summary("orders", **keys)), step * seconds_apart)
        told += begun

    assert len(told) == 1 + is_told_again


@pytest.mark.integration
def test_neither_replicas_nor_a_restart_repeat_a_message(tmp_path, chat, postgres):
    options = ("--notifications", chat.address_file(tmp_path, "shop"), "--database", postgres.new_database())
    options += ("--upstream", f"http://{chat.host}", "--sweep-seconds", 0)  # No report calls the registry.
    with Gate(tmp_path / "a", *options, policy=POLICY) as one, Gate(tmp_path / "b", *options, policy=POLICY) as other:

        def report(number):
            summaries = [topic_summary("orders.eu", warnings=[LATE]), topic_summary("a"), topic_summary("b")]
            summaries = summaries[number % 3 :] + summaries[: number % 3]  # Locking in this order would deadlock.
            return post_report((one, other)[number % 2].admin, *summaries, monitor=f"m{number}").json["stored"]

        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(report, range(16)))
        chat.wait_for("shop", "orders.eu")
        one.restart()
        post_report(one.admin, topic_summary("orders.eu", warnings=[LATE], stopped=[STOPPED]))
        chat.wait_for("shop", "A partition is stopped: orders.eu")

    assert len(chat.messages("shop", "orders.eu")) == 2
