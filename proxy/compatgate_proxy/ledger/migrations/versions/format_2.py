"""The format of release 0.2.0."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text, false, text

revision = "2"
down_revision = "1"

_TEXT_COLUMNS = (
    ("approvals", "content"),
    ("approvals", "pull_request"),
    ("approvals", "sign_offs"),
    ("approvals", "consumers"),
    ("approvals", "fingerprint"),
    ("decisions", "policy_revision"),
    ("sessions", "person"),
    ("tokens", "teams"),
)


def upgrade() -> None:
    _index_for_reports()
    # With the default, a replica of 0.1.0 can still add rows during a rolling upgrade.
    op.add_column("versions", Column("found_after_restore", Boolean, nullable=False, server_default=false()))
    for table, column in _TEXT_COLUMNS:
        op.add_column(table, Column(column, Text))
    _keep_every_ruling()
    op.create_table(
        "policy_revisions",
        Column("id", Text, primary_key=True),
        Column("files", Text, nullable=False),
        Column("first_seen", Double, nullable=False),
    )
    op.create_table(
        "sign_ins",
        Column("hash", Text, primary_key=True),
        Column("request", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table("notified", Column("key", Text, primary_key=True), Column("until", Double, nullable=False))
    op.create_index("notified_by_time", "notified", ["until"])
    _keep_reports_of_records()


def _keep_reports_of_records() -> None:
    op.create_table(
        "replays",
        Column("id", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True),
        Column("approval_id", Text, nullable=False),
        Column("reported_by", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("result", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("replays_by_approval", "replays", ["approval_id", "id"])
    op.create_table(
        "monitored_topics",
        Column("subject", Text, primary_key=True),
        Column("episodes", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_index("monitored_topics_by_time", "monitored_topics", ["at"])
    op.create_table(
        "topic_summaries",
        Column("subject", Text, primary_key=True),
        Column("monitor", Text, primary_key=True),
        Column("sequence", BigInteger, nullable=False),
        Column("reported_by", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("summary", Text, nullable=False),
    )
    op.create_index("topic_summaries_by_time", "topic_summaries", ["at"])


def _keep_every_ruling() -> None:
    op.create_table(
        "rulings",
        Column("id", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True),
        Column("approval_id", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("decided_by", Text, nullable=False),
        Column("teams", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("rulings_by_approval", "rulings", ["approval_id", "id"])
    # Format 1 has only the last ruling. A denial never left the status `denied`, so any other one was an approval.
    op.execute(
        """
        INSERT INTO rulings (approval_id, status, decided_by, teams, reason, at)
        SELECT id, CASE WHEN status = 'denied' THEN 'denied' ELSE 'approved' END, decided_by, '[]',
               COALESCE(reason, ''), COALESCE(decided_at, created_at)
        FROM approvals WHERE decided_by IS NOT NULL ORDER BY decided_at, id
        """
    )


def _index_for_reports() -> None:
    op.drop_index("decisions_by_subject", "decisions")
    op.drop_index("decisions_by_time", "decisions")
    op.drop_index("decisions_by_outcome", "decisions")
    op.create_index("decisions_by_subject", "decisions", ["subject", "id", "kind", "decision"])
    op.create_index("decisions_by_kind", "decisions", ["kind", "id", "decision"])
    op.create_index("decisions_by_decision", "decisions", ["decision", "id"])
    filtered_columns = ["at", "kind", "decision", "outcome", "approval_id"]
    op.create_index("decisions_by_time", "decisions", ["last_at", "id", "subject", *filtered_columns])
    op.create_index("attempts_by_subject", "decisions", ["subject", "last_at", "id", *filtered_columns])
    op.create_index("decisions_by_outcome", "decisions", ["outcome", "kind", "decision", "last_at", "approval_id"])
    is_refusal = text("(decision || '') IN ('hold', 'reject', 'unjudged')")
    for column in ("subject", "rule"):
        op.create_index(
            f"refusals_by_{column}",
            "decisions",
            [column, "last_at", "decision", "outcome", "kind"],
            sqlite_where=is_refusal,
            postgresql_where=is_refusal,
        )
    op.create_index("versions_by_subject", "versions", ["subject", "state", "number"])
    op.create_index("approvals_by_time", "approvals", ["created_at", "id"])
