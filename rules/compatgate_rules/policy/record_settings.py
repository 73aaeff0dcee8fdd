"""What the policy says about the records of one subject."""

from typing import NamedTuple

TOPIC_PLACEHOLDER = "{topic}"
MODES = ("warn", "quarantine", "coerce", "strict")
"""What an invalid record can cause, from the loosest to the strictest."""


class RecordCondition(NamedTuple):
    """A CEL expression over `message` that every record must make true."""

    name: str
    cel: str


class RecordSettings(NamedTuple):
    """The values under `records`. `policy/file.py` describes them, and these defaults are the built-in values."""

    monitor: bool = False
    mode: str = "warn"
    """One of `MODES`. Only a producer can convert a value, so the monitor takes `coerce` for `quarantine`."""
    quarantine_topic: str = f"{TOPIC_PLACEHOLDER}.quarantine"
    clean_topic: str | None = None
    conditions: tuple[RecordCondition, ...] = ()
    variants_field: str | None = None
    event_time: str | None = None

    def quarantine_topic_of(self, topic: str) -> str | None:
        """Name the topic that gets the invalid records of `topic`, if the mode copies them anywhere."""
        is_in_use = self.mode == "quarantine" or (self.mode == "coerce" and self.monitor)
        return self.quarantine_topic.replace(TOPIC_PLACEHOLDER, topic) if is_in_use else None

    def clean_topic_of(self, topic: str) -> str | None:
        """Name the topic to which the monitor copies the valid records of `topic`, if there is one."""
        return self.clean_topic.replace(TOPIC_PLACEHOLDER, topic) if self.clean_topic and self.monitor else None
