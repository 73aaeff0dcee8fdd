"""Changes the registry's configuration and mode, and passes on the other writes that the operator allows.

All of these are recorded. A change that would let more schemas through follows `actions.weaken`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from compatgate_proxy.errors import Refusal, UnsafeAlias
from compatgate_proxy.ledger.approval_types import Binding
from compatgate_proxy.ledger.decisions import DecisionKind
from compatgate_proxy.registry.aliases import is_safe_alias
from compatgate_proxy.registry.configuration import SETTING_KEYS, mode_path
from compatgate_proxy.registry.reader import config_path
from compatgate_proxy.service.approvals.owners import named_consumers
from compatgate_proxy.service.caller import Caller, ForwardedWrite
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.services import Services
from compatgate_proxy.service.writes.forwarding import RegistryWrite, decide_and_forward
from compatgate_proxy.service.writes.inheritance import LEVEL_KEYS, configuration_after, is_subject, mode_after
from compatgate_proxy.service.writes.weakening import LevelDrop, Weakening, weakened_by_configuration, weakened_by_mode
from compatgate_rules import subjects
from compatgate_rules.consumers.effects import ConsumerEffect
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import listing, show

_ALIAS_KEYS = ("alias", "aliasForDeks")
CONFIG_KEYS = (*LEVEL_KEYS, *_ALIAS_KEYS, *SETTING_KEYS)
"""The keys of a configuration that the gate reads."""


class SettingChange(NamedTuple):
    """A request to put or delete a configuration or a mode. A delete has neither `raw` nor `document`."""

    scope: str | None
    """A subject, a context (`:.name:`), or None for the whole registry."""
    raw: bytes | None = None
    document: Mapping[str, Json] | None = None

    @property
    def ledger_subject(self) -> str:
        """The name under which the change is locked, recorded and looked up in the policy."""
        return self.scope or subjects.WILDCARD_SCOPE

    def describe(self, setting: str) -> str:
        content = "its removal" if self.document is None else show(self.document, 300)
        return f"this change to the {setting} of {_describe_scope(self.scope)}: {content}"


class UncheckedWrite(NamedTuple):
    """A write before any policy is applied to it. Unless it weakens a subject, the gate only records it."""

    target: str
    body: bytes | None
    description: str
    subject: str = subjects.WILDCARD_SCOPE
    kind: DecisionKind = DecisionKind.WRITE


async def change_config(services: Services, caller: Caller, change: SettingChange) -> ForwardedWrite:
    alias = alias_of(change)
    async with services.ledger.lock(change.ledger_subject):
        after = await configuration_after(caller.reader, change.scope, change.document)
        weakenings = await weakened_by_configuration(services, caller.reader, change.scope, after)
        unchecked = UncheckedWrite(
            config_path(change.scope),
            change.raw,
            change.describe("configuration"),
            change.ledger_subject,
            DecisionKind.CONFIG,
        )
        write = await _under_policy(services, _allowed(services, unchecked), change, weakenings, alias)
        return await decide_and_forward(services, caller, replace(write, arguments=change.document))


async def change_mode(services: Services, caller: Caller, change: SettingChange) -> ForwardedWrite:
    mode = await mode_after(caller.reader, change.scope, change.document)
    weakenings = await weakened_by_mode(services, caller.reader, change.scope, mode)
    target = mode_path(change.scope) + caller.query
    unchecked = UncheckedWrite(target, change.raw, change.describe("mode"), change.ledger_subject, DecisionKind.MODE)
    write = await _under_policy(services, _allowed(services, unchecked), change, weakenings)
    try:
        # The query is part of what an approver agrees to, because it holds `force` and `recursive`.
        return await decide_and_forward(services, caller, replace(write, arguments=(change.document, caller.query)))
    finally:
        if caller.is_forwarded:
            services.forget_schemas()  # Entering IMPORT mode purges soft-deleted versions.


async def delete_context(services: Services, caller: Caller, scope: str) -> ForwardedWrite:
    target = f"/contexts/{quote(subjects.context_of(scope), safe='')}"
    write = UncheckedWrite(target, None, f"the deletion of {_describe_scope(scope)}", scope)
    return await record_and_forward(services, caller, write)


async def record_and_forward(services: Services, caller: Caller, unchecked: UncheckedWrite) -> ForwardedWrite:
    return await decide_and_forward(services, caller, _allowed(services, unchecked))


def _allowed(services: Services, unchecked: UncheckedWrite) -> RegistryWrite:
    settings = services.policy.for_subject(unchecked.subject)
    return RegistryWrite(
        subject=unchecked.subject,
        kind=unchecked.kind,
        target=unchecked.target,
        body=unchecked.body,
        description=unchecked.description,
        enforced=settings.enforced,
        owner=settings.owner,
    )


async def _under_policy(
    services: Services,
    write: RegistryWrite,
    change: SettingChange,
    weakenings: Sequence[Weakening],
    alias: str | None = None,
) -> RegistryWrite:
    """Give the write the strictest `actions.weaken` of the subjects that it weakens."""
    weakened = [weakening.subject for weakening in weakenings]
    if alias:
        weakened += [write.subject, subjects.qualify(alias, subjects.context_of(change.scope or ""))]
    if not weakened:
        return write
    weakened_settings = [services.policy.for_subject(name) for name in weakened]
    # Where some of the subjects are enforced and others only observed, the enforced ones decide.
    deciding = [candidate for candidate in weakened_settings if candidate.enforced] or weakened_settings
    drops = {(str(drop.before), str(drop.after)) for weakening in weakenings if (drop := weakening.drop)}
    switches = {(switch,) for weakening in weakenings for switch in weakening.switches}
    return replace(
        write,
        explanation=_explain_weakening(change, alias, weakenings),
        action=max(candidate.actions["weaken"] for candidate in deciding),
        enforced=deciding[0].enforced,
        other_subjects=weakened if is_subject(change.scope) else (),
        consumers=await _effects(services, write.subject, alias) if is_subject(change.scope) else (),
        binding=Binding(digest=digest_of(sorted({*drops, *switches}))),
    )


async def _effects(services: Services, subject: str, alias: str | None) -> tuple[ConsumerEffect, ...]:
    """A setting applies to every later version, so it concerns each consumer whatever that reads."""
    effect = "is no longer checked" if alias else "is less protected"
    async with services.ledger.read() as tx:
        consumers = await named_consumers(services, tx, subject)
    return tuple(ConsumerEffect.on(consumer, effect, needs_sign_off=True) for consumer in consumers)


def alias_of(change: SettingChange) -> str | None:
    """Return the alias that the change sets. No approval can allow one that would change a request's route."""
    document = change.document or {}
    for key in _ALIAS_KEYS:
        alias = document.get(key)
        if not isinstance(alias, str | None):
            raise Refusal(422, 42208, f'"{key}" must be a subject\'s name, not {show(alias)}.')
        if alias and not is_safe_alias(alias):
            raise UnsafeAlias(
                f"a registry could take the alias {show(alias, 200)} for another subject or route. "
                "An alias must be a subject's name without any of / \\ ; % ? # { }."
            )
    return document.get("alias")


def _describe_scope(scope: str | None) -> str:
    if scope is None:
        return "the whole registry"
    return show(scope, 200) if is_subject(scope) else f"the context {show(scope)}"


def _explain_weakening(change: SettingChange, alias: str | None, weakenings: Sequence[Weakening]) -> str:
    sentences = []
    if alias:
        sentences.append("An alias sends this name's clients to another subject's history (actions.weaken).")
    drops = [(weakening.subject, weakening.drop) for weakening in weakenings if weakening.drop]
    if drops:
        levels = listing((f"{show(subject)} from {drop.before} to {drop.after}" for subject, drop in drops), ", ", 3)
        sentences.append(f"It would lower the compatibility level of {levels} (actions.weaken).")
    if switches := sorted({switch for weakening in weakenings for switch in weakening.switches}):
        sentences.append(
            f"It would loosen the registry's own check through {listing(switches, ', ')} (actions.weaken)."
        )
    if unread := [show(weakening.subject) for weakening in weakenings if weakening.is_unread]:
        names = listing(unread, ", ", 3)
        sentences.append(f"The gate cannot read the schemas of {names}, so only the registry checks them.")
    if drops and (hint := _hint_for_accidental_drop(change, *drops[0])):
        sentences.append(hint)
    return " ".join(sentences)


def _hint_for_accidental_drop(change: SettingChange, subject: str, drop: LevelDrop) -> str | None:
    """Explain the two common ways in which a client lowers a level without meaning to."""
    if change.document is not None and not change.document.keys() & LEVEL_KEYS:
        return f'A new configuration inherits no level: add "compatibility": "{drop.registry_level}" to keep it.'
    if change.document == {"compatibility": "BACKWARD"} and subject == change.scope:
        return (
            "KafkaJS sends this by itself after a first registration, which did succeed: pass "
            f"{{ compatibility: COMPATIBILITY.{drop.registry_level} }} as the options of registry.register()."
        )
    return None
