"""Publishes the ledger's outbox: at least once, in order per subject, and never in the path of a request."""
