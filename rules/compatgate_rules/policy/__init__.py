"""The platform team's policy: its file, and what it says about one subject."""

from compatgate_rules.policy.load import Policy, fingerprint, settings_for
from compatgate_rules.policy.settings import Settings

__all__ = ["Policy", "Settings", "enforces_anything", "fingerprint", "settings_for"]


def enforces_anything(policy: Policy) -> bool:
    """False only if every subject, whatever its name, is in observe mode."""
    enforces = policy._file.defaults.mode != "observe"
    for section in policy._file.subjects:
        enforces = section.mode == "enforce" or (enforces and (section.mode, section.match) != ("observe", "*"))
    return enforces
