"""The ledger's tables as they are today. The migrations say how they came to be; a test holds the two equal."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, MetaData, Table, Text, UniqueConstraint

metadata = MetaData()
_Id = BigInteger().with_variant(Integer(), "sqlite")

# Times are seconds since the epoch. JSON is text, since PostgreSQL's JSON types refuse \u0000.
subjects = Table(
    "subjects",
    metadata,
    Column("name", Text, primary_key=True),
    Column("predating", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
)

versions = Table(
    "versions",
    metadata,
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
    Index("versions_by_state", "state"),
)

decisions = Table(
    "decisions",
    metadata,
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
    Index("decisions_by_subject", "subject", "id"),
    Index("decisions_by_fold", "fold"),
    Index("decisions_by_time", "last_at"),
    Index("decisions_by_outcome", "outcome"),
    sqlite_autoincrement=True,
)

approvals = Table(
    "approvals",
    metadata,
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
    Index("approvals_by_subject", "subject", "status"),
    Index("approvals_by_status", "status", "created_at"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("principals", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("seal", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("sink", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("attempts", BigInteger, nullable=False),
    Column("next_at", Double, nullable=False),
    Index("outbox_by_subject", "sink", "subject", "id"),
    sqlite_autoincrement=True,
)

sources = Table(
    "sources",
    metadata,
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("imported_at", Double, nullable=False),
    Column("imported_by", Text, nullable=False),
)

coverage = Table(
    "coverage",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("source", Text, primary_key=True),
)

consumers = Table(
    "consumers",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("source", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("owner", Text),
    Column("reads", Text),
    Column("confidence", Text, nullable=False),
    Column("pin", Text),
    Column("via", Text),
    Index("consumers_by_subject", "subject"),
    Index("consumers_by_source", "source"),
)

fetches = Table(
    "fetches",
    metadata,
    Column("schema_id", BigInteger, primary_key=True, autoincrement=False),
    Column("context", Text, primary_key=True),
    Column("reader", Text, primary_key=True),
    Column("last_at", Double, nullable=False),
    Index("fetches_by_time", "last_at"),
)

topic_groups = Table(
    "topic_groups",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("name", Text, primary_key=True),
)

certifications = Table(
    "certifications",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("consumer", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("terms", Text, nullable=False),
    Column("passed", Boolean, nullable=False),
    Column("at", Double, nullable=False),
    Index("certifications_by_subject", "subject"),
)

facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
