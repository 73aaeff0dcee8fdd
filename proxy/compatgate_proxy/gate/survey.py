"""A subject as the registry shows it to one caller, now."""

from typing import NamedTuple

from compatgate_proxy.errors import Ambiguous
from compatgate_proxy.gate.services import Services
from compatgate_proxy.registry.history import Entry
from compatgate_proxy.registry.reader import Reader
from compatgate_rules.jsontext import show
from compatgate_rules.levels import Level


class Survey(NamedTuple):
    subject: str
    level: Level
    entries: list[Entry]

    @property
    def state(self) -> tuple[object, ...]:
        return str(self.level), *((each.version.number, each.version.digest) for each in self.entries)


async def resolve(reader: Reader, subject: str) -> tuple[str, Level]:
    """The subject that a write to this name would reach, and its level."""
    level, alias = await reader.configuration(subject)
    if alias is None:
        return subject, level
    level, further = await reader.configuration(alias)
    if further:
        # The registry follows one hop. We could not address the middle subject without taking the second.
        raise Ambiguous(f"{show(subject)} is an alias of {show(alias)}, which is itself an alias. Use the final name.")
    return alias, level


async def survey(services: Services, reader: Reader, subject: str, *, afresh: bool = False) -> Survey:
    subject, level = await resolve(reader, subject)
    return Survey(subject, level, await services.histories.of(reader, subject, afresh=afresh))
