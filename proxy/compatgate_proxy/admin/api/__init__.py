"""`/api/v1`. One declaration gives an operation its route, its checks and its part of the OpenAPI document.

Importing a module declares its operations, so every such module is imported here.
"""

from compatgate_proxy.admin.api import (
    approvals,
    audit,
    consumers,
    decisions,
    deprecations,
    migrations,
    openapi,
    records,
    subjects,
    tokens,
)

__all__ = [
    "approvals",
    "audit",
    "consumers",
    "decisions",
    "deprecations",
    "migrations",
    "openapi",
    "records",
    "subjects",
    "tokens",
]
