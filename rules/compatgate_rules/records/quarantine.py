"""The headers that say why a record is in a quarantine topic, and where it comes from. None holds a record's value."""

import json
from collections.abc import Sequence

from compatgate_rules.records.checker import RecordFinding

RULES_HEADER = "compatgate.rules"
FAULTS_HEADER = "compatgate.faults"
TOPIC_HEADER = "compatgate.topic"
PARTITION_HEADER = "compatgate.partition"
OFFSET_HEADER = "compatgate.offset"
UNSERIALIZED_HEADER = "compatgate.unserialized"
"""Set by a producer, to `key` or `value`, where the serializer made no bytes and the copy holds JSON instead."""

_MAX_FAULTS = 10
_MAX_TEXT = 300


def quarantine_headers(
    value_findings: Sequence[RecordFinding],
    topic: str,
    partition: int | None = None,
    offset: int | None = None,
    *,
    key_findings: Sequence[RecordFinding] = (),
) -> list[tuple[str, bytes]]:
    """List the headers to add after a record's own. One that a producer diverts has no partition and no offset.

    Findings that only warn are left out. The size is bounded, so that a copy is not much larger than its record.
    """
    parts = (("key", key_findings), ("value", value_findings))
    reasons = [(part, finding) for part, findings in parts for finding in findings if finding.makes_invalid]
    faults = [
        {
            "rule": finding.rule.id,
            "path": finding.path[:_MAX_TEXT],
            "part": part,
            "message": finding.message[:_MAX_TEXT],
        }
        for part, finding in reasons[:_MAX_FAULTS]
    ]
    headers = {
        RULES_HEADER: ",".join(dict.fromkeys(finding.rule.id for _, finding in reasons)),
        FAULTS_HEADER: json.dumps(faults, separators=(",", ":")),
        TOPIC_HEADER: topic,
        PARTITION_HEADER: partition,
        OFFSET_HEADER: offset,
    }
    return [(name, str(value).encode()) for name, value in headers.items() if value is not None]
