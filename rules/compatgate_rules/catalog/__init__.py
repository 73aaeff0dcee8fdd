"""Every rule, as data. An id is permanent, because policies name it.

A change and a conflict have different ids wherever the edit can be compatible. A policy that lets one kind of edit
through therefore never lets a break through with it.
"""

# Code names a rule as `catalog.TYPE_WIDENED`, whichever module defines it. The order is that of the reference.
from compatgate_rules.catalog.changes import *  # noqa: F403, I001
from compatgate_rules.catalog.conflicts import *  # noqa: F403
from compatgate_rules.catalog.schemas import *  # noqa: F403
from compatgate_rules.catalog.obligations import *  # noqa: F403
from compatgate_rules.catalog.records import *  # noqa: F403
from compatgate_rules.catalog.rule import Rule as Rule

RULES: dict[str, Rule] = {rule.id: rule for rule in list(globals().values()) if isinstance(rule, Rule)}
