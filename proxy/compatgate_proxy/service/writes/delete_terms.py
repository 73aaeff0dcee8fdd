"""What the policy does about a delete, and why."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from compatgate_rules.catalog import VERSION_PINNED
from compatgate_rules.consumers.effects import NO_EFFECT, ConsumerEffect
from compatgate_rules.consumers.inventory import merge_consumers
from compatgate_rules.evidence import Consumer, Origin
from compatgate_rules.levels import Action
from compatgate_rules.migration.holds import ConsumerHold, ViewHold, consumer_holds, view_holds
from compatgate_rules.policy import Settings
from compatgate_rules.text.wording import listing

_MAX_HOLDS_NAMED = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class DeleteTerms:
    """The action for a delete, with the reasons that the client and an approver are given."""

    action: Action
    holds: tuple[ConsumerHold | ViewHold, ...]
    """The pins and views that still need a version. It is empty where the policy allows `version-pinned`."""
    cites_delete_action: bool
    """Whether `actions.delete` is among the reasons. It is not where the holds alone call for something stricter."""
    abandoned_consumers: tuple[Consumer, ...]
    """The named consumers of a subject that loses all its versions, if `actions.delete` is cited."""
    consumers: tuple[ConsumerEffect, ...] = ()
    """What the delete does to each consumer."""

    @property
    def explanation(self) -> str:
        sentences = []
        if self.holds:
            sentences.append(listing((hold.message for hold in self.holds), " ", _MAX_HOLDS_NAMED))
            sentences.append(f"[{VERSION_PINNED.id}] Fix: {VERSION_PINNED.fix}")
        if self.cites_delete_action:
            sentences.append(
                "Later versions would no longer be checked against it, "
                "while its records may still be read (actions.delete)."
            )
        if self.abandoned_consumers:
            names = listing((consumer.name for consumer in self.abandoned_consumers), ", ")
            sentences.append(f"It ends the subject's deprecation windows, and its consumers are {names}.")
        return " ".join(sentences)

    def with_rollback(self, affected: Collection[str] | None) -> "DeleteTerms":
        """Also ask for the consumers whose fields differ in the version that becomes the latest. None means all."""
        consumers = (
            consumer._replace(effect="may lose what it reads in the latest version", needs_sign_off=True)
            if consumer.effect == NO_EFFECT and (affected is None or consumer.id in affected)
            else consumer
            for consumer in self.consumers
        )
        return replace(self, consumers=tuple(consumers))


def terms_for_delete(
    settings: Settings,
    consumers: Sequence[Consumer],
    deleting: Sequence[str],
    live: Sequence[str],
    *,
    empties_subject: bool,
) -> DeleteTerms:
    """Apply the policy to a delete. `deleting` and `live` are semantic versions, oldest first."""
    delete_action, hold_action = settings.actions["delete"], settings.action(VERSION_PINNED)
    holds: tuple[ConsumerHold | ViewHold, ...] = ()
    if hold_action > Action.ALLOW:
        holds = (*consumer_holds(consumers, settings, deleting), *view_holds(settings, deleting, live))
    action = max(delete_action, hold_action) if holds else delete_action
    cites_delete_action = action is delete_action
    abandoned: tuple[Consumer, ...] = ()
    if empties_subject and cites_delete_action:
        abandoned = tuple(consumer for consumer in merge_consumers(consumers) if consumer.origin is not Origin.OBSERVED)
    return DeleteTerms(
        action=action,
        holds=holds,
        cites_delete_action=cites_delete_action,
        abandoned_consumers=abandoned,
        consumers=tuple(_effects(settings, consumers, holds, empties_subject=empties_subject)),
    )


def _effects(
    settings: Settings,
    consumers: Sequence[Consumer],
    holds: Sequence[ConsumerHold | ViewHold],
    *,
    empties_subject: bool,
) -> Iterator[ConsumerEffect]:
    holders = {hold.consumer.id for hold in holds if isinstance(hold, ConsumerHold)}
    held_views = {hold.view for hold in holds if isinstance(hold, ViewHold)}
    for consumer in merge_consumers(consumers):
        view = settings.view(consumer.via) if consumer.via else None
        if consumer.origin is Origin.OBSERVED:
            yield ConsumerEffect.on(consumer, "unknown")
        elif empties_subject:
            yield ConsumerEffect.on(consumer, "loses the subject", needs_sign_off=True)
        elif consumer.id in holders or (view and view.name in held_views):
            yield ConsumerEffect.on(consumer, "loses a version that it needs", needs_sign_off=True)
        else:
            yield ConsumerEffect.on(consumer, NO_EFFECT)
