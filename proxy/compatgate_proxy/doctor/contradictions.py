"""Finds where a registry's own settings would undo the policy. The gate never changes those settings itself."""

from collections.abc import Iterator, Sequence

from compatgate_proxy.concurrent import map_concurrently
from compatgate_proxy.registry.aliases import is_safe_alias
from compatgate_proxy.registry.configuration import UNCHECKED_MODES, Configuration, configuration_of, mode_of
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_rules import Policy
from compatgate_rules.catalog import RULES
from compatgate_rules.formats import FORMATS, is_supported
from compatgate_rules.levels import LEVELS, Action, Level
from compatgate_rules.policy import Settings, settings_for
from compatgate_rules.text.wording import listing

_NONE = LEVELS["NONE"]
_ADVICE = "Put the level in the policy, and set the registry's to NONE"


async def find_contradictions(
    reader: RegistryReader, policy: Policy, subjects: Sequence[str], *, observe: bool
) -> list[str]:
    """Describe each contradiction once, with the subjects that it is about."""

    async def contradictions_of(subject: str) -> list[str]:
        configuration = await configuration_of(reader, subject)
        if configuration.alias and not is_safe_alias(configuration.alias):
            return ["The gate refuses writes and lookups through an alias that could change their route"]
        level = configuration.level
        latest = None if configuration.alias else await reader.version(subject, "latest")
        if not latest:
            return []
        settings = settings_for(policy, subject)
        is_enforced = settings.enforced and not observe
        if level == _NONE:
            return list(_gaps_under_none(settings, latest.type, is_enforced))
        if not is_supported(latest.type):
            mode = await mode_of(reader, subject)
            return list(_gaps_in_registry_check(settings, configuration, mode, latest.type))
        return list(_clashes_with_level(settings, level, latest.type)) if is_enforced else []

    subjects_by_message: dict[str, list[str]] = {}
    for subject, messages in zip(subjects, await map_concurrently(subjects, contradictions_of), strict=True):
        for message in messages:
            subjects_by_message.setdefault(message, []).append(subject)
    contradictions = [f"{message}: {listing(names, ', ', 5)}" for message, names in sorted(subjects_by_message.items())]
    answer = (await reader.send("GET", "/mode?defaultToGlobal=true")).json()
    if isinstance(answer, dict) and answer.get("mode") not in (None, "READWRITE"):
        contradictions.append(f"The registry's mode is {answer['mode']}, so it refuses what the gate admits")
    return contradictions


def _gaps_under_none(settings: Settings, schema_type: str, is_enforced: bool) -> Iterator[str]:
    """Say why the gate does not check a subject that the registry does not check either."""
    if not is_supported(schema_type):
        yield f"The registry is on NONE and the gate cannot read {schema_type}, so nothing checks"
    elif not is_enforced:
        yield "The registry is on NONE and the gate only observes, so nothing stops a break"
    elif settings.floor == _NONE:
        yield "Both the registry and the policy are on NONE, so nothing checks"


def _gaps_in_registry_check(
    settings: Settings, configuration: Configuration, mode: str | None, schema_type: str
) -> Iterator[str]:
    """Say where the registry's check, which is the only one for this schema type, falls short of the policy."""
    cause = f"The gate cannot read {schema_type}"
    if mode in UNCHECKED_MODES:
        yield f"{cause} and the registry's mode is {mode}, so nothing checks"
    if settings.alerts:
        yield f"{cause}, so `mode: alert` neither admits a break nor alerts anyone"
    if configuration.group is not None:
        yield f"{cause}, and compatibilityGroup lets a producer skip the registry's check"
    if not configuration.level.includes(settings.floor):
        yield f"{cause}, so the registry's {configuration.level} applies and not the policy's {settings.floor}"


def _clashes_with_level(settings: Settings, level: Level, schema_type: str) -> Iterator[str]:
    """Say what the policy admits but the registry's own check would refuse."""
    if settings.floor != _NONE and not settings.floor.includes(level):
        yield f"The policy says {settings.floor}, but the registry's {level} counts too"
    is_transitive = level != level.latest_only()
    forgives_old_breaks = bool(settings.baseline) or settings.actions["inherited"] < Action.REJECT
    if settings.alerts:
        yield f"`mode: alert` admits a break, but the registry's {level} would refuse it. {_ADVICE}"
    elif _can_admit_break(settings):
        yield f"The policy can let a break through, but the registry's {level} would refuse it. {_ADVICE}"
    elif is_transitive and forgives_old_breaks:
        yield f"The policy forgives an old break, but the registry's {level} would not. {_ADVICE}"
    if FORMATS[schema_type].has_open_objects and settings.declared_objects:
        yield f"The gate lets an open object gain a property, but the registry's {level} may not. {_ADVICE}"


def _can_admit_break(settings: Settings) -> bool:
    # The conflicts that also have a bump, such as a rescaled decimal, are mostly ones that a registry accepts.
    by_rule = [action for rule, action in settings.rules.items() if RULES[rule].is_break and not RULES[rule].bump]
    by_field = [overrides.actions.get("incompatible", Action.REJECT) for overrides in settings.fields]
    return min([settings.actions["incompatible"], *by_rule, *by_field]) < Action.REJECT
