"""Finds the subjects that a change of configuration or mode would leave less protected.

The gate checks a format that it reads at the union of the registry's level and the policy's floor, and ignores the
registry's other settings. Any other format has only the registry's check, so every setting that loosens it counts.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from compatgate_proxy.concurrent import map_concurrently
from compatgate_proxy.registry.configuration import UNCHECKED_MODES, Configuration, configuration_of, mode_of
from compatgate_proxy.registry.reader import RegistryReader, properties_of
from compatgate_proxy.service.services import Services
from compatgate_proxy.service.writes.inheritance import inherits_from, is_subject
from compatgate_rules import subjects
from compatgate_rules.formats import is_supported
from compatgate_rules.levels import Action, Level

_SUBJECTS_PER_BATCH = 200
_HIDDEN_TYPE = "hidden"
"""Stands for the schema type of an alias's own versions, which no read shows."""


class LevelDrop(NamedTuple):
    """The level at which a subject is checked, before and after a change that lowers it."""

    before: Level
    after: Level
    registry_level: Level
    """The registry's own level for the subject before the change."""


class Weakening(NamedTuple):
    """What one subject would lose."""

    subject: str
    drop: LevelDrop | None = None
    switches: tuple[str, ...] = ()
    """The settings other than the level that would loosen the registry's check, by their names in the registry."""
    is_unread: bool = False
    """Whether the gate cannot read the subject's versions, so that only the registry checks them."""


async def weakened_by_configuration(
    services: Services, reader: RegistryReader, scope: str | None, after: Configuration
) -> list[Weakening]:
    """Find the subjects that would lose something if `after` became the scope's configuration."""
    before = await configuration_of(reader, scope)
    switches = _loosened_switches(before, after)
    if after.level.includes(before.level) and not switches:
        return []

    async def weakening_of(subject: str) -> Weakening | None:
        configuration = before if subject == scope else await configuration_of(reader, subject)
        if configuration.level != before.level:
            return None  # It has its level from another scope.
        schema_type = await _latest_type(reader, subject, configuration)
        if schema_type is None:
            return None
        is_unread = not is_supported(schema_type)
        floor = Level() if is_unread else services.policy.for_subject(subject).lasting_floor
        drop = _level_drop(before.level, after.level, floor)
        if not drop and not (is_unread and switches):
            return None
        if subject != scope and not await inherits_from(reader, subject, before.level, scope):
            return None
        return Weakening(subject, drop, switches if is_unread else (), is_unread)

    return await _search(services, reader, scope, weakening_of)


async def weakened_by_mode(
    services: Services, reader: RegistryReader, scope: str | None, mode: str | None
) -> list[Weakening]:
    """Find the subjects that nothing would check if the scope had this mode.

    A subject's own mode does not exempt it from a wider scope's, because `recursive=true` deletes it.
    """
    if mode not in UNCHECKED_MODES:
        return []

    async def weakening_of(subject: str) -> Weakening | None:
        schema_type = await _latest_type(reader, subject, await configuration_of(reader, subject))
        if schema_type is None or is_supported(schema_type) or await mode_of(reader, subject) in UNCHECKED_MODES:
            return None
        return Weakening(subject, switches=(f"{mode} mode",), is_unread=True)

    return await _search(services, reader, scope, weakening_of)


def _level_drop(before: Level, after: Level, floor: Level) -> LevelDrop | None:
    drop = LevelDrop(before.union(floor), after.union(floor), registry_level=before)
    return None if drop.after.includes(drop.before) else drop


def _loosened_switches(before: Configuration, after: Configuration) -> tuple[str, ...]:
    is_loosened = {
        # The registry compares a schema only with the versions in its group, so a new group has nothing to meet.
        "compatibilityGroup": after.group is not None and _grouping(after) != _grouping(before),
        "compatibilityPolicy": _policy_of(after) not in ("STRICT", _policy_of(before)),
        "validateFields": before.validates_fields and not after.validates_fields,
    }
    return tuple(name for name, loosened in is_loosened.items() if loosened)


def _policy_of(configuration: Configuration) -> str:
    return (configuration.compatibility_policy or "STRICT").upper()


def _grouping(configuration: Configuration) -> tuple[object, ...]:
    """Return the metadata property that groups versions, with the values that the configuration gives it."""
    sources = (configuration.default_metadata, configuration.override_metadata)
    return configuration.group, *(properties_of(metadata).get(configuration.group or "") for metadata in sources)


async def _search(
    services: Services,
    reader: RegistryReader,
    scope: str | None,
    weakening_of: Callable[[str], Awaitable[Weakening | None]],
) -> list[Weakening]:
    """Collect the weakened subjects of a scope: all of them, or enough to know the strictest action."""
    if scope and is_subject(scope):
        members = [scope]
    else:
        members = [subject for subject in await reader.subjects() if _is_within(subject, scope)]
    members.sort(key=partial(_strictness, services), reverse=True)
    for start in range(0, len(members), _SUBJECTS_PER_BATCH):
        batch = await map_concurrently(members[start : start + _SUBJECTS_PER_BATCH], weakening_of)
        if weakenings := [weakening for weakening in batch if weakening]:
            return weakenings
    return []


def _is_within(subject: str, scope: str | None) -> bool:
    if scope is None or scope == subjects.GLOBAL_SCOPE:
        return True
    return subjects.context_of(subject) == subjects.context_of(scope)


def _strictness(services: Services, subject: str) -> tuple[bool, Action]:
    settings = services.policy.for_subject(subject)
    return settings.enforced, settings.actions["weaken"]


async def _latest_type(reader: RegistryReader, subject: str, configuration: Configuration) -> str | None:
    """Return the schema type of the subject's latest version, or None if it has no versions."""
    if configuration.alias:
        return _HIDDEN_TYPE
    latest = await reader.version(subject, "latest")
    # For a subject without versions, the registry may answer with one of the same name in another context.
    if latest is None or not (latest.is_of(subject) or await reader.numbers(subject)):
        return None
    latest.require_subject(subject)
    return latest.type
