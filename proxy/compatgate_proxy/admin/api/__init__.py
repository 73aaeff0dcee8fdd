"""`/api/v1`. Each operation is declared once, and that makes its route, its checks and its part of OpenAPI."""

from compatgate_proxy.admin.api import (
    approvals,
    consumers,
    decisions,
    deprecations,
    migrations,
    openapi,
    subjects,
    tokens,
)
from compatgate_proxy.admin.api.operations import OPERATIONS

__all__ = [
    "OPERATIONS",
    "approvals",
    "consumers",
    "decisions",
    "deprecations",
    "migrations",
    "openapi",
    "subjects",
    "tokens",
]
