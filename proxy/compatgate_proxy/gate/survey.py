"""A subject as the registry shows it to one caller, now."""

from typing import NamedTuple

from compatgate_proxy.gate.services import Services
from compatgate_proxy.registry.history import Entry, resolve_alias
from compatgate_proxy.registry.reader import Reader
from compatgate_rules.levels import Level


class Survey(NamedTuple):
    subject: str
    level: Level
    entries: list[Entry]

    @property
    def state(self) -> tuple[object, ...]:
        return str(self.level), *((each.version.number, each.version.digest) for each in self.entries)


async def survey(services: Services, reader: Reader, subject: str, *, afresh: bool = False) -> Survey:
    subject, level = await resolve_alias(reader, subject)
    return Survey(subject, level, await services.histories.of(reader, subject, afresh=afresh))
