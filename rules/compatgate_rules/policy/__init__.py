"""The platform team's policy: its file, and what it says about one subject."""

from compatgate_rules.policy.load import Policy, enforces_anything, policy_fingerprint, settings_for
from compatgate_rules.policy.record_settings import RecordCondition, RecordSettings
from compatgate_rules.policy.settings import Settings
from compatgate_rules.policy.topics import monitored_topics, record_settings_for

__all__ = [
    "Policy",
    "RecordCondition",
    "RecordSettings",
    "Settings",
    "enforces_anything",
    "monitored_topics",
    "policy_fingerprint",
    "record_settings_for",
    "settings_for",
]
