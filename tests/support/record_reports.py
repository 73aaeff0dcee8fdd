"""The bodies that a monitor and `records check --attach` post to the admin API."""

import json
from itertools import count
from typing import Any

from compatgate_rules import Schema
from compatgate_rules.fingerprint import fingerprint
from tests.support.gate import Answer, Client

LATE = {"rule": "records-late", "message": "A tenth of the records were late."}
STOPPED = {"partition": 0, "offset": 7, "reason": "invalid-record", "message": "The record is invalid."}
EVERY_PROBLEM = {
    "invalid": 3,
    "cadence_seconds": 300,
    "silence_seconds": 900,
    "faults": [{"rule": "record-value-invalid", "path": "fee", "count": 3}],
    "versions": [{"subject": "clicks-value", "version": 1, "count": 97}],
    "warnings": [LATE],
    "stopped": [STOPPED],
}
_sequence = count(1)


def topic_summary(topic: str, **keys: Any) -> dict[str, Any]:
    counts = {"partitions": [0], "partition_count": 1, "records": 100, "invalid": 0, "lag": 0}
    return {"topic": topic, "subject": f"{topic}-value", **counts, **keys}


def monitor_report(*summaries: dict[str, Any], monitor: str = "first", sequence: int | None = None) -> dict[str, Any]:
    return {"monitor": monitor, "sequence": sequence or next(_sequence), "topics": list(summaries)}


def post_report(admin: Client, *summaries: dict[str, Any], **keys: Any) -> Answer:
    return admin.send("POST", "/api/v1/record-reports", monitor_report(*summaries, **keys))


def replay_report(subject: str, schema: Any, **keys: Any) -> dict[str, Any]:
    places = [{"partition": 0, "offset": 4, "path": "fee", "message": "The scale differs."}]
    result = {"topic": "orders", "range": "the whole topic", "records": 10, "replayed": 9, "failed": 1}
    return {
        "subject": subject,
        "fingerprint": fingerprint(Schema(json.dumps(schema), "AVRO")),
        "result": result | {"places": places} | keys,
    }
