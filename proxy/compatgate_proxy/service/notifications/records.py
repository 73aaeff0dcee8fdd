"""The notification about problems that a monitor has begun to report for a topic."""

from collections.abc import Mapping
from urllib.parse import quote

from compatgate_proxy import clock
from compatgate_proxy.events.notifications.message import Message
from compatgate_proxy.service.monitoring.episodes import PARTITION_STOPPED
from compatgate_proxy.service.notifications.notice import DAY_SECONDS, Notice, addressed_to, link_to, name
from compatgate_rules import catalog
from compatgate_rules.text.jsontext import Json

_MAX_PROBLEMS = 4
_TITLES = {
    PARTITION_STOPPED: "A partition is stopped",
    catalog.CADENCE_MISSED.id: "Records have stopped arriving",
    catalog.RECORDS_LATE.id: "Records arrive late",
    catalog.INVALID_RECORDS_ROSE.id: "Invalid records have risen",
    catalog.MAGNITUDE_SHIFTED.id: "A field may have changed its unit",
}


def record_notice(occasion: Mapping[str, Json], public_url: str | None) -> Notice:
    topic, owner, problems = occasion["topic"], occasion["owner"], occasion["problems"]
    amount = "a new problem" if len(problems) == 1 else f"{len(problems)} new problems"
    message = Message(
        f"{_TITLES.get(problems[0]['rule'], 'Records have a problem')}: {topic}",
        [
            f"{addressed_to(owner)} The monitor reports {amount} on the topic {name(topic)}.",
            *map(_in_words, problems[:_MAX_PROBLEMS]),
            "Check the topic's producers. You are not told again while a problem lasts.",
        ],
        link_to(public_url, f"/subjects/{quote(occasion['subject'], safe='')}#records"),
    )
    return Notice(owner, message, ("records", occasion), clock.now() + DAY_SECONDS, message)


def _in_words(problem: Mapping[str, str]) -> str:
    place = f"At {name(problem['path'])}" if problem["path"] else "On the topic"
    return f"{place} ({problem['rule']}): {problem['message']}"
