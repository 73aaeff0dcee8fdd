"""The rules for the records on a topic. One whose action is `reject` makes a record invalid.

The others only warn: they are about a stream as a whole, or about something that could not be checked.
"""

from compatgate_rules.catalog.rule import Rule
from compatgate_rules.levels import Action

RECORD_ENVELOPE_INVALID = Rule(
    id="record-envelope-invalid",
    action=Action.REJECT,
    description="A record does not name its schema in the registry's wire format, or names no message of it.",
    consequence="No deserializer can read it.",
    fix="Write it with a Schema Registry serializer.",
)
RECORD_SCHEMA_UNKNOWN = Rule(
    id="record-schema-unknown",
    action=Action.REJECT,
    description="The registry has no schema with the record's id or GUID.",
    consequence="No deserializer can read it.",
    fix="Check that the producer uses this registry and this context.",
)
RECORD_SCHEMA_FOREIGN = Rule(
    id="record-schema-foreign",
    action=Action.REJECT,
    description="The record's schema is not registered under any subject of its topic.",
    consequence="It was never checked against the topic's other schemas.",
    fix="Send the record to its own topic, or register its schema under this topic's subject.",
)
RECORD_UNDECODABLE = Rule(
    id="record-undecodable",
    action=Action.REJECT,
    description="A record's bytes do not decode under its schema, or some are left over.",
    fix="Check that the producer writes each record with the schema whose id it sends.",
)
RECORD_FIELD_UNKNOWN = Rule(
    id="record-field-unknown",
    action=Action.REJECT,
    description="A Protobuf record holds a field, or a value of a closed enum, that its own schema does not declare.",
    consequence="A reader with that schema does not see the value.",
    fix="Register the schema that the producer writes. If it passes on unknown fields by design, allow this rule.",
)
RECORD_VALUE_INVALID = Rule(
    id="record-value-invalid",
    action=Action.REJECT,
    description="A value decodes, but its type does not allow it, as with a decimal that has too many digits.",
    fix="Check the value in the producer, or register a schema that allows it.",
)
RECORD_CONDITION_FAILED = Rule(
    id="record-condition-failed",
    action=Action.REJECT,
    description="A record does not meet a CEL condition of the policy or of its schema's `ruleSet`.",
    fix="Check the condition in the producer, or change it.",
)
RECORD_UNCHECKED = Rule(
    id="record-unchecked",
    action=Action.REJECT,
    description="A record could not be checked: its schema or a condition cannot be used, or it exceeds a limit.",
    consequence="What cannot be checked is never called valid.",
    fix="Correct the schema or the condition, or give this rule the action `warn`.",
)
RECORD_PARTLY_CHECKED = Rule(
    id="record-partly-checked",
    action=Action.WARN,
    description="A part of a record was not checked, as when a `ruleSet` encrypts it, or a Protobuf rule is in CEL.",
    consequence="Only the producer sees that part as the schema and the conditions describe it.",
    fix="Let the producer run the `ruleSet`, and give this rule the action `allow`.",
)
RECORD_UNREADABLE_BY_PROPOSAL = Rule(
    id="record-unreadable-by-proposal",
    action=Action.WARN,
    description="A reader with the proposed schema would fail on a stored record, or would get another value.",
    fix="Change the proposed schema, or wait until the topic no longer holds such records.",
)
MAGNITUDE_SHIFTED = Rule(
    id="magnitude-shifted",
    action=Action.WARN,
    description="The typical value of a numeric field has jumped by about a power of ten.",
    consequence="Its unit may have changed, as from pence to pounds.",
    fix="Ask the producer's team. A new unit needs a new field.",
)
CADENCE_MISSED = Rule(
    id="cadence-missed",
    action=Action.WARN,
    description="A topic has had no record for longer than the `cadence` in its schema's `x-contract`.",
    fix="Check that the producer runs, or promise a longer cadence.",
)
RECORDS_LATE = Rule(
    id="records-late",
    action=Action.WARN,
    description="Records arrive later than the `allowed_lateness` in their schema's `x-contract`.",
    fix="Find what delays the producer, or promise a longer lateness.",
)
INVALID_RECORDS_ROSE = Rule(
    id="invalid-records-rose",
    action=Action.WARN,
    description="The share of a topic's records that are invalid has risen.",
    fix="Run `compatgate records check` on the topic, to see the rules, the fields and the offsets.",
)
