"""The format of release 0.2.0."""

from alembic import op
from sqlalchemy import Boolean, Column, Text, false, text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _index_for_reports()
    # With the default, a replica of 0.1.0 can still add rows during a rolling upgrade.
    op.add_column("versions", Column("found_after_restore", Boolean, nullable=False, server_default=false()))
    op.add_column("approvals", Column("content", Text))
    op.add_column("approvals", Column("pull_request", Text))


def _index_for_reports() -> None:
    op.drop_index("decisions_by_subject", "decisions")
    op.drop_index("decisions_by_time", "decisions")
    op.create_index("decisions_by_subject", "decisions", ["subject", "id", "kind", "decision"])
    op.create_index("decisions_by_kind", "decisions", ["kind", "id", "decision"])
    op.create_index("decisions_by_decision", "decisions", ["decision", "id"])
    op.create_index("decisions_by_time", "decisions", ["last_at", "decision"])
    is_refusal = text("(decision || '') IN ('hold', 'reject')")
    for column in ("subject", "rule"):
        op.create_index(
            f"refusals_by_{column}",
            "decisions",
            [column, "last_at", "decision"],
            sqlite_where=is_refusal,
            postgresql_where=is_refusal,
        )
    op.create_index("versions_by_subject", "versions", ["subject", "state", "number"])
    op.create_index("approvals_by_time", "approvals", ["created_at", "id"])
