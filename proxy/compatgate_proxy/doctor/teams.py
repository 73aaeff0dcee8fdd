"""Compares the teams that the policy, the imports, the tokens and the addresses name. A misspelt one is silent."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from compatgate_proxy.events.notifications.address import FALLBACK
from compatgate_proxy.events.notifications.address_book import AddressBook
from compatgate_proxy.ledger import Ledger, consumers, tokens
from compatgate_proxy.ledger.tokens import TokenHolder
from compatgate_rules import Policy
from compatgate_rules.policy.load import named_teams
from compatgate_rules.text.wording import show, suggestion

_FORMAT_WITHOUT_TEAMS = "1"


@dataclass
class TeamNames:
    """The teams that each part names, as far as the other checks could read it."""

    imported: set[str] = field(default_factory=set)
    holders: list[TokenHolder] = field(default_factory=list)
    addresses: AddressBook | None = None

    async def read_ledger(self, ledger: Ledger, stored_format: str) -> None:
        async with ledger.maintenance(writes=False) as tx:
            self.imported = await consumers.named_teams(tx)
            if stored_format != _FORMAT_WITHOUT_TEAMS:
                self.holders = await tokens.all_holders(tx)

    def mismatches(self, policy: Policy) -> Iterator[str]:
        owners = sorted(named_teams(policy) | self.imported)
        uses = [(f"the token {show(holder.name)}", team) for holder in self.holders for team in holder.teams]
        if self.addresses:
            for team in owners:
                if not self.addresses.of_team(team):
                    yield f"{show(team)} has no notification address, and there is no `fallback`"
            uses += [("an address", address.team) for address in self.addresses if address.team != FALLBACK]
        for what, team in dict.fromkeys(uses):
            if team not in owners:
                hint = suggestion(team, owners) or ""
                yield f"{what} is for {show(team)}, which neither the policy nor an import names as an owner{hint}"
