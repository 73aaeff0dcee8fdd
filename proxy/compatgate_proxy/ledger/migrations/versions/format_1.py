"""The first format."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text, UniqueConstraint

revision = "1"
down_revision = None

_Id = BigInteger().with_variant(Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "subjects",
        Column("name", Text, primary_key=True),
        Column("predating", BigInteger, nullable=False),
        Column("revision", BigInteger, nullable=False),
    )
    op.create_table(
        "versions",
        Column("id", _Id, primary_key=True),
        Column("subject", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("origin", Text, nullable=False),
        Column("number", BigInteger, nullable=False),
        Column("digest", Text, nullable=False),
        Column("schema_id", BigInteger),
        Column("semver", Text),
        Column("bump", Text, nullable=False),
        Column("is_baseline", Boolean, nullable=False),
        Column("deprecations", Text),
        Column("request", Text),
        Column("decision_id", BigInteger),
        Column("approval_id", Text),
        Column("created_at", Double, nullable=False),
        Column("unsettled_until", Double, nullable=False),
        UniqueConstraint("subject", "semver", name="versions_once"),
    )
    op.create_index("versions_by_state", "versions", ["state"])
    op.create_table(
        "decisions",
        Column("id", _Id, primary_key=True),
        Column("at", Double, nullable=False),
        Column("last_at", Double, nullable=False),
        Column("repeats", BigInteger, nullable=False),
        Column("fold", Text),
        Column("subject", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("decision", Text, nullable=False),
        Column("enforced", Boolean, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("principal", Text),
        Column("owner", Text),
        Column("approval_id", Text),
        Column("registry_version", BigInteger),
        Column("schema_id", BigInteger),
        Column("message", Text, nullable=False),
        Column("verdict", Text),
        Column("rule", Text),
        sqlite_autoincrement=True,
    )
    op.create_index("decisions_by_subject", "decisions", ["subject", "id"])
    op.create_index("decisions_by_fold", "decisions", ["fold"])
    op.create_index("decisions_by_time", "decisions", ["last_at"])
    op.create_index("decisions_by_outcome", "decisions", ["outcome"])
    op.create_table(
        "approvals",
        Column("id", Text, primary_key=True),
        Column("subject", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("request", Text, nullable=False),
        Column("binding", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("requested_by", Text, nullable=False),
        Column("owner", Text),
        Column("against", BigInteger),
        Column("message", Text, nullable=False),
        Column("verdict", Text),
        Column("created_at", Double, nullable=False),
        Column("expires_at", Double, nullable=False),
        Column("decided_by", Text),
        Column("decided_at", Double),
        Column("reason", Text),
    )
    op.create_index("approvals_by_subject", "approvals", ["subject", "status"])
    op.create_index("approvals_by_status", "approvals", ["status", "created_at"])
    op.create_table(
        "tokens",
        Column("name", Text, primary_key=True),
        Column("hash", Text, nullable=False, unique=True),
        Column("role", Text, nullable=False),
        Column("principals", Text, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "sessions",
        Column("hash", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("seal", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table(
        "outbox",
        Column("id", _Id, primary_key=True),
        Column("sink", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("body", Text, nullable=False),
        Column("attempts", BigInteger, nullable=False),
        Column("next_at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("outbox_by_subject", "outbox", ["sink", "subject", "id"])
    op.create_table(
        "sources",
        Column("name", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("imported_at", Double, nullable=False),
        Column("imported_by", Text, nullable=False),
    )
    op.create_table(
        "coverage",
        Column("subject", Text, primary_key=True),
        Column("source", Text, primary_key=True),
    )
    op.create_table(
        "consumers",
        Column("id", _Id, primary_key=True),
        Column("source", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("owner", Text),
        Column("reads", Text),
        Column("confidence", Text, nullable=False),
        Column("pin", Text),
        Column("via", Text),
    )
    op.create_index("consumers_by_subject", "consumers", ["subject"])
    op.create_index("consumers_by_source", "consumers", ["source"])
    op.create_table(
        "fetches",
        Column("schema_id", BigInteger, primary_key=True, autoincrement=False),
        Column("context", Text, primary_key=True),
        Column("reader", Text, primary_key=True),
        Column("last_at", Double, nullable=False),
    )
    op.create_index("fetches_by_time", "fetches", ["last_at"])
    op.create_table(
        "topic_groups",
        Column("topic", Text, primary_key=True),
        Column("name", Text, primary_key=True),
    )
    op.create_table(
        "certifications",
        Column("id", _Id, primary_key=True),
        Column("subject", Text, nullable=False),
        Column("consumer", Text, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("terms", Text, nullable=False),
        Column("passed", Boolean, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_index("certifications_by_subject", "certifications", ["subject"])
    op.create_table(
        "facts",
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
