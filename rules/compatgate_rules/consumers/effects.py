"""What a held change does to each consumer, as its approvers are shown it."""

from typing import NamedTuple, Self

from compatgate_rules.consumers.inventory import describe_dispute
from compatgate_rules.evidence import Consumer

NO_EFFECT = "none"
CERTIFIED = "certified"
COVERED = "covered by a view"


class ConsumerEffect(NamedTuple):
    """One consumer of a held change. Ledgers store the fields by name."""

    id: str
    owner: str | None
    source: str
    effect: str
    paths: tuple[str, ...]
    """The changed fields that it reads."""
    needs_sign_off: bool

    @classmethod
    def on(cls, consumer: Consumer, effect: str, paths: tuple[str, ...] = (), *, needs_sign_off: bool = False) -> Self:
        if needs_sign_off and consumer.disputed_owners:
            effect = f"{effect}; {describe_dispute(consumer)}"
        return cls(consumer.id, consumer.team, consumer.source, effect, paths, needs_sign_off)

    @property
    def is_unaffected(self) -> bool:
        return self.effect in (NO_EFFECT, CERTIFIED, COVERED)
