"""Reading a registry directly, as the commands do, without a running gate and its settings."""

from compatgate_proxy.config import Config
from compatgate_proxy.errors import Refusal, Unavailable
from compatgate_proxy.registry.history import HistoryCache
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.registry.variables import CREDENTIALS_VARIABLE
from compatgate_rules.check_input import StoredVersion

MAX_REFERENCES: int = Config.model_fields["max_references"].default
"""The limit that a gate has by default."""


async def read_history(reader: RegistryReader, subject: str) -> list[StoredVersion]:
    """Read the subject's live versions, oldest first. They have no semantic versions yet."""
    entries = await HistoryCache(MAX_REFERENCES).live_versions(reader, subject)
    return [StoredVersion(entry.schema, entry.version.number) for entry in entries]


def explain_refusal(refusal: Refusal) -> str:
    """Say why a read failed, for someone who runs a command and not for a client of the gate."""
    if isinstance(refusal, Unavailable):
        return refusal.reason
    if refusal.status == 401:
        return f"{refusal.message} Set {CREDENTIALS_VARIABLE}."
    return refusal.message
