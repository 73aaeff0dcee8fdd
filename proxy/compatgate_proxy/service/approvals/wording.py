"""The words about sign-offs that the gate and the commands share."""

from collections.abc import Iterable

from compatgate_rules.text.wording import listing

_MAX_TEAMS_NAMED = 20


def name_teams(teams: Iterable[str | None]) -> str:
    return listing((team or "an approver without teams" for team in teams), ", ", _MAX_TEAMS_NAMED)


def whom_to_ask(awaited: Iterable[str | None]) -> str:
    """Name those who must still approve, in words that follow "ask"."""
    teams = list(awaited)
    if not any(teams):
        return "an approver without teams" if teams else "an approver"
    return name_teams(teams) + (" each" if len(teams) > 1 else "")


def on_one_line(reason: str | None) -> str:
    """Join the lines of a reason, which a message or a table would otherwise show with escapes."""
    return " ".join((reason or "").split())
