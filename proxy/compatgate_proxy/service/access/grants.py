"""Which groups of the identity provider give which role, and for which teams."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compatgate_proxy.errors import StartError
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_rules.text.wording import show

_TEAM_IN_GROUP = "{team}"
_EVERY_TEAM = "*"
_ROLES_OF_PEOPLE = [role for role in Role if role.includes(Role.VIEWER)]
_RULE = re.compile(rf"(?P<group>\S.*?)\s*=\s*(?P<role>{'|'.join(_ROLES_OF_PEOPLE)})(\s*:\s*(?P<team>[^=]+))?")


class Grant(NamedTuple):
    role: Role
    team: str | None
    """None stands for every team."""


class GrantRule(NamedTuple):
    """One `--oidc-grant`."""

    group: re.Pattern[str]
    role: Role
    team: str

    def grant_to(self, group: str) -> Grant | None:
        match = self.group.fullmatch(group)
        if match is None:
            return None
        # Only the rule can mean every team. A `*` in the name of a group is a team of that name.
        if self.team == _EVERY_TEAM:
            return Grant(self.role, None)
        return Grant(self.role, self.team.replace(_TEAM_IN_GROUP, match[1]) if match.groups() else self.team)


@dataclass(frozen=True, slots=True, kw_only=True)
class SignedInPerson(TokenHolder):
    """Someone whom the identity provider vouches for. `role` is the highest that they have for any team."""

    grants: frozenset[Grant]

    def teams_for(self, role: Role) -> frozenset[str] | None:
        teams = {grant.team for grant in self.grants if grant.role.includes(role)}
        return None if None in teams else frozenset(filter(None, teams))


def parse_rule(text: str) -> GrantRule:
    match = _RULE.fullmatch(text.strip())
    if match is None:
        raise _mistake(text, f"expected GROUP=ROLE:TEAM, where ROLE is one of {', '.join(_ROLES_OF_PEOPLE)}")
    group, role, team = match["group"], Role(match["role"]), match["team"]
    if team is None and role is not Role.VIEWER:
        raise _mistake(text, f"name the team, as in {role}:payments, or write {role}:* for every team")
    team = team or _EVERY_TEAM
    if group.count(_TEAM_IN_GROUP) > 1 or (_TEAM_IN_GROUP in team and _TEAM_IN_GROUP not in group):
        raise _mistake(text, f"the group must have {_TEAM_IN_GROUP} exactly once")
    return GrantRule(re.compile("(.+)".join(map(re.escape, group.split(_TEAM_IN_GROUP)))), role, team)


def person_with_grants(
    name: str, principals: Sequence[str], groups: Iterable[str], rules: Sequence[GrantRule]
) -> SignedInPerson | None:
    """Return None for someone to whom no rule grants anything."""
    grants = frozenset(grant for group in groups for rule in rules if (grant := rule.grant_to(group)))
    if not grants:
        return None
    role = max((grant.role for grant in grants), key=list(Role).index)
    teams = sorted({grant.team for grant in grants if grant.team})
    return SignedInPerson(name, role, tuple(principals), tuple(teams), grants=grants)


def _mistake(text: str, cause: str) -> StartError:
    return StartError(f"--oidc-grant {show(text, 200)}: {cause}")
