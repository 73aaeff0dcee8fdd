"""The ledger's tables in this release. A test checks that the migrations produce exactly these tables.

Times are seconds since the epoch. JSON is stored as text, because PostgreSQL's JSON types refuse the NUL character.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
    text,
)

metadata = MetaData()
# SQLite generates ids only for a primary key of the type INTEGER.
_Id = BigInteger().with_variant(Integer(), "sqlite")
IS_REFUSAL = text("(decision || '') IN ('hold', 'reject', 'unjudged')")
"""The condition of two partial indexes. A query can use them only if it has these very words, without parameters.

Adding the empty text keeps the database from the index by decision, with which it would read every refusal's row.
"""
_FILTERED_COLUMNS = ("at", "kind", "decision", "outcome", "approval_id")
_ONLY_REFUSALS: dict[str, Any] = {"sqlite_where": IS_REFUSAL, "postgresql_where": IS_REFUSAL}

subjects = Table(
    "subjects",
    metadata,
    Column("name", Text, primary_key=True),
    Column("predating", BigInteger, nullable=False),  # The versions up to this number are older than the gate.
    Column("revision", BigInteger, nullable=False),  # It grows with every write, to detect concurrent writers.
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
    Column("unsettled_until", Double, nullable=False),  # Until then, a registry that disagrees is assumed to lag.
    Column("found_after_restore", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("subject", "semver", name="versions_once"),
    Index("versions_by_state", "state"),
    Index("versions_by_subject", "subject", "state", "number"),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("at", Double, nullable=False),
    Column("last_at", Double, nullable=False),
    Column("repeats", BigInteger, nullable=False),
    Column("fold", Text),  # The deduplication key: a recent decision with the same key is counted in `repeats`.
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
    Column("policy_revision", Text),
    # The rows are wide, so every list and count of decisions is answered from an index alone.
    Index("decisions_by_subject", "subject", "id", "kind", "decision"),
    Index("decisions_by_kind", "kind", "id", "decision"),
    Index("decisions_by_decision", "decision", "id"),
    Index("refusals_by_subject", "subject", "last_at", "decision", "outcome", "kind", **_ONLY_REFUSALS),
    Index("refusals_by_rule", "rule", "last_at", "decision", "outcome", "kind", **_ONLY_REFUSALS),
    Index("decisions_by_fold", "fold"),
    Index("decisions_by_time", "last_at", "id", "subject", *_FILTERED_COLUMNS),
    Index("attempts_by_subject", "subject", "last_at", "id", *_FILTERED_COLUMNS),
    Index("decisions_by_outcome", "outcome", "kind", "decision", "last_at", "approval_id"),
    sqlite_autoincrement=True,
)

approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("request", Text, nullable=False),
    Column("binding", Text, nullable=False),  # A digest of the subject's state and of the findings.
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
    Column("content", Text),  # A digest of the registration that is equal for all its spellings.
    Column("pull_request", Text),
    Column("sign_offs", Text),  # The owner of each subject that the request touches, as JSON.
    Column("consumers", Text),  # The subject's consumers when the request was held, as JSON.
    Column("fingerprint", Text),  # The fingerprint of a held schema, by which a replay finds its approval.
    Index("approvals_by_subject", "subject", "status"),
    Index("approvals_by_status", "status", "created_at"),
    Index("approvals_by_time", "created_at", "id"),
)

# What each approver said about an approval. A row is never changed or deleted.
rulings = Table(
    "rulings",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("approval_id", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("decided_by", Text, nullable=False),
    Column("teams", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index("rulings_by_approval", "approval_id", "id"),
    sqlite_autoincrement=True,
)

# The replays of records that were attached to an approval. A row is never changed or deleted.
replays = Table(
    "replays",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("approval_id", Text, nullable=False),
    Column("reported_by", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("result", Text, nullable=False),
    Index("replays_by_approval", "approval_id", "id"),
    sqlite_autoincrement=True,
)

monitored_topics = Table(
    "monitored_topics",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("episodes", Text, nullable=False),  # The problems of which the owner has been told, as JSON.
    Column("at", Double, nullable=False),
    Index("monitored_topics_by_time", "at"),
)

# The last summary of a topic from each monitor.
topic_summaries = Table(
    "topic_summaries",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("monitor", Text, primary_key=True),
    Column("sequence", BigInteger, nullable=False),
    Column("reported_by", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("summary", Text, nullable=False),
    Index("topic_summaries_by_time", "at"),
)

policy_revisions = Table(
    "policy_revisions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("files", Text, nullable=False),  # The text of each of the policy's files by its name, as JSON.
    Column("first_seen", Double, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("principals", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("teams", Text),
)

sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("seal", Text, nullable=False),  # An HMAC that ties the session to the token that opened it.
    Column("expires_at", Double, nullable=False),
    Column("person", Text),  # What the identity provider said of someone who signed in without a token, as JSON.
)

# The sign-ins that have been sent to the identity provider. Each can be completed once.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("request", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

# The notifications that have been queued lately, so that a repeat is not sent again.
notified = Table(
    "notified",
    metadata,
    Column("key", Text, primary_key=True),
    Column("until", Double, nullable=False),
    Index("notified_by_time", "until"),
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

# One row for every import of consumers.
sources = Table(
    "sources",
    metadata,
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("imported_at", Double, nullable=False),
    Column("imported_by", Text, nullable=False),
)

# The subjects that an import covers, including those for which it found no consumer.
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

# The clients that have fetched a schema by its id.
fetches = Table(
    "fetches",
    metadata,
    Column("schema_id", BigInteger, primary_key=True, autoincrement=False),
    Column("context", Text, primary_key=True),
    Column("reader", Text, primary_key=True),
    Column("last_at", Double, nullable=False),
    Index("fetches_by_time", "last_at"),
)

# The latest listing of Kafka's consumer groups.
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
    Column("terms", Text, nullable=False),  # A digest of the consumer's reads, pin and view when it was tested.
    Column("passed", Boolean, nullable=False),
    Column("at", Double, nullable=False),
    Index("certifications_by_subject", "subject"),
)

# Single values about the whole ledger, such as when the first sweep of the registry finished.
facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
