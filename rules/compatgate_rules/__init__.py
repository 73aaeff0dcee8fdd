"""Compatgate's verdict as a library. The names below are public; the submodules are not."""

from compatgate_rules.api import check
from compatgate_rules.errors import CompatgateError, PolicyError, SchemaError
from compatgate_rules.policy import Policy
from compatgate_rules.schema import Schema
from compatgate_rules.verdict import Change, Example, Finding, Repair, RepairStep, Verdict

__all__ = [
    "Change",
    "CompatgateError",
    "Example",
    "Finding",
    "Policy",
    "PolicyError",
    "Repair",
    "RepairStep",
    "Schema",
    "SchemaError",
    "Verdict",
    "check",
]
