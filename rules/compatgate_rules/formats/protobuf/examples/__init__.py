"""Makes records: in `conflicts` the one that shows a conflict, and in `samples` those for a consumer's tests."""
