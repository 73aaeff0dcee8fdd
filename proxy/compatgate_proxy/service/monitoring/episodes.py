"""Tells a new problem of a topic from one that goes on, so that its owner is notified once.

An episode ends when monitors have reported without its problem for a quarter of an hour. Time without reports does
not count, so a restart, a rebalance or an outage neither ends an episode nor begins one.
"""

from compatgate_proxy.ledger.topic_reports import StoredEpisodes
from compatgate_proxy.monitor_reports import STALE_SECONDS, TopicSummary, TopicWarning

PARTITION_STOPPED = "partition-stopped"
_QUIET_SECONDS = 15 * 60
_MAX_EPISODES = 200


def advance(episodes: StoredEpisodes, summary: TopicSummary, now: float) -> tuple[StoredEpisodes, list[TopicWarning]]:
    """Return the topic's episodes after this summary, and the problems with which one begins."""
    problems = _problems_by_key(summary)
    watched_seconds = 0 if summary.paused else min(max(now - episodes.at, 0), STALE_SECONDS)
    quiet_seconds = {
        key: 0 if key in problems else seconds + watched_seconds
        for key, seconds in episodes.quiet_seconds.items()
        if key in problems or seconds + watched_seconds < _QUIET_SECONDS
    }
    begun = []
    for key, problem in problems.items():
        if key not in quiet_seconds and len(quiet_seconds) < _MAX_EPISODES:
            quiet_seconds[key] = 0
            begun.append(problem)
    return StoredEpisodes(quiet_seconds, now), begun


def _problems_by_key(summary: TopicSummary) -> dict[str, TopicWarning]:
    """All the partitions that stop for one reason are one problem."""
    problems: dict[str, TopicWarning] = {}
    for stopped in summary.stopped:
        offset = "" if stopped.offset is None else f" at offset {stopped.offset}"
        message = f"The monitor has stopped partition {stopped.partition}{offset}. {stopped.message}"
        problem = TopicWarning(rule=PARTITION_STOPPED, message=message)
        problems.setdefault(f"{PARTITION_STOPPED} {stopped.reason}", problem)
    return problems | {f"{warning.rule} {warning.path}": warning for warning in summary.warnings}
