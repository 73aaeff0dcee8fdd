"""The rules for conflicts. Each says why a reader cannot read a writer, and has the same id in both directions.

Those with a bump are changes too, because the edit is never compatible. Those that are no break only warn.
"""

from compatgate_rules.catalog.rule import ADD_A_NEW_FIELD, DEPRECATION_MARK, Rule
from compatgate_rules.levels import Action, Bump

DECIMAL_RESCALED = Rule(
    id="decimal-rescaled",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="decimal-rescaled",
    is_break=True,
    affects_readers=True,
    description="A decimal has another scale.",
    consequence=(
        "The same bytes would mean a different amount: Java applies the reader's scale, and fastavro the writer's."
    ),
    fix=f"Keep the scale. For another scale, add a new optional field, and mark this one with {DEPRECATION_MARK}.",
)
TIME_UNIT_CHANGED = Rule(
    id="time-unit-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="time-unit-changed",
    is_break=True,
    affects_readers=True,
    description="A time is counted in another unit.",
    consequence=(
        "The same number would mean a different time: Java applies the reader's unit, and fastavro the writer's."
    ),
    fix=f"Keep the unit. For another unit, add a new optional field, and mark this one with {DEPRECATION_MARK}.",
)
TIME_ZONE_CHANGED = Rule(
    id="time-zone-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="time-zone-changed",
    is_break=True,
    affects_readers=True,
    description="A timestamp gained or lost its time zone.",
    consequence="An instant in UTC and a local time would be taken for each other.",
    fix=ADD_A_NEW_FIELD,
)
LOGICAL_TYPE_CHANGED = Rule(
    id="logical-type-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="logical-type-changed",
    is_break=True,
    affects_readers=True,
    description="A logical type was added, removed or replaced.",
    consequence="The same bytes would stand for something else.",
    fix=ADD_A_NEW_FIELD,
)
MEANING_CHANGED = Rule(
    id="meaning-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="meaning-changed",
    is_break=True,
    affects_readers=True,
    description="A stated meaning, such as a unit or a currency, was changed or removed.",
    consequence="No reader can tell the old values from the new.",
    fix=ADD_A_NEW_FIELD,
)
LOSSY_PROMOTION = Rule(
    id="lossy-promotion",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="type-changed",
    is_break=True,
    affects_readers=True,
    description="A type is read as one that cannot hold all its values, as when long becomes double.",
    consequence="The format allows this, but some values would be rounded or could not be decoded.",
    fix=ADD_A_NEW_FIELD,
)
FIELD_RENUMBERED = Rule(
    id="field-renumbered",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="field-renumbered",
    is_break=True,
    affects_readers=True,
    description="A Protobuf field has another number.",
    consequence="Records hold only the number, so the value is lost or is read as another field.",
    fix="Give the field its old number again, and give new fields numbers that were never used.",
)
ENUM_RENUMBERED = Rule(
    id="enum-renumbered",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="enum-renumbered",
    is_break=True,
    affects_readers=True,
    description="A Protobuf enum value has another number.",
    consequence="Records hold only the number, so a value is read as another one or as none.",
    fix="Give each value its old number again, and give new values numbers that were never used.",
)
SCHEMA_TYPE_CHANGED = Rule(
    id="schema-type-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="schema-type-changed",
    is_break=True,
    affects_readers=True,
    description="The subject changed to another schema type.",
    consequence="A reader of one schema type cannot decode records of another.",
    fix="Use a new subject and topic for the new format.",
)
UNDECIDED = Rule(
    id="undecided",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="undecided",
    is_break=True,
    affects_readers=True,
    description="The gate can neither prove nor disprove that every value fits.",
    consequence="What the gate cannot decide counts as incompatible.",
    fix="Leave this part as it was, or keep the old constraint and add the new one beside it in an anyOf.",
)
FIELD_MISSING = Rule(
    id="field-missing",
    is_break=True,
    description="The reader requires a field that the writer may not send.",
    consequence="Records without this field cannot be read.",
    fix="Make the field optional.",
    forward_fix="Keep the field, and keep it required.",
)
FIELD_REFUSED = Rule(
    id="field-refused",
    is_break=True,
    description="The writer may send a property that the reader does not declare.",
    consequence="The reader refuses a record with a property that it does not declare.",
    fix='Keep declaring every old property, if only as optional, and do not add "additionalProperties": false.',
    forward_fix=(
        'Leave the new properties out, and keep "additionalProperties" as it was. There is no compatible way to add '
        "them, so if you need them, use a new subject or ask the platform team to allow the break."
    ),
)
TYPE_MISMATCH = Rule(
    id="type-mismatch",
    is_break=True,
    description="The reader has no type for some of the writer's values.",
    consequence="Such values cannot be read.",
    fix=ADD_A_NEW_FIELD,
)
NULL_REFUSED = Rule(
    id="null-refused",
    is_break=True,
    description="The writer may send null, and the reader does not allow it.",
    fix="Keep null allowed.",
    forward_fix="Do not allow null here. If you need null, add a new nullable field with a default.",
)
NAME_MISMATCH = Rule(
    id="name-mismatch",
    is_break=True,
    description="A record, enum or fixed type has different names in the reader and the writer.",
    consequence="Avro matches these types by name.",
    fix='Keep the type\'s name, or add its old full name to "aliases".',
    forward_fix="Keep the type's name: an alias helps only the schema that reads.",
)
ALIAS_AMBIGUOUS = Rule(
    id="alias-ambiguous",
    is_break=True,
    description="Names and aliases do not pair the fields one to one.",
    consequence="Libraries differ in which value they then read.",
    fix="Do not use one name both for a field and for an alias.",
)
VALUE_REFUSED = Rule(
    id="value-refused",
    is_break=True,
    description="The writer may send a value that is not among those that the reader lists.",
    fix="Keep the values and stop producing them.",
    forward_fix="Leave the new values out, or send them in a new optional field.",
)
RANGE_EXCEEDED = Rule(
    id="range-exceeded",
    is_break=True,
    description="The reader's type is narrower than the writer's.",
    consequence="The largest values do not fit.",
    fix="Keep the wider type.",
    forward_fix="Keep the narrower type, or add a new optional field with the wider one.",
)
CONSTRAINT_UNMET = Rule(
    id="constraint-unmet",
    is_break=True,
    description="The reader has a constraint that the writer's values need not meet.",
    consequence="Some records would be refused.",
    fix="Keep the old constraint, and check new values in the producer.",
    forward_fix="Keep the old constraint, or add a new optional field with the looser one.",
)
NUMBER_REUSED = Rule(
    id="number-reused",
    is_break=True,
    description="A Protobuf field or enum value has a number that was removed earlier, when it had another name.",
    consequence=(
        "A version between the two lacks this number, so it is no rename: the values of one are read as the other."
    ),
    fix="Use a number that no version has used, and add the old one to `reserved`.",
)
MESSAGE_MISSING = Rule(
    id="message-missing",
    is_break=True,
    description="The writer may send a Protobuf message as a whole record, and the reader's schema lacks that message.",
    fix="Put the message back, or use another subject. Rename only one message in each version.",
    forward_fix=(
        "Give the new message a file and a subject of its own, or use it in a field and declare it after the first "
        "message."
    ),
)
ONEOF_CONFLICT = Rule(
    id="oneof-conflict",
    is_break=True,
    description="The reader's Protobuf oneof has fields that the writer sends together, or does not send when zero.",
    consequence="The reader keeps only the last member that is written, or finds none.",
    fix="Leave existing fields outside the oneof, and give the oneof new fields.",
    forward_fix="Keep these fields in their oneof, and add new fields for values that go together.",
)
ONEOF_MEMBER_UNKNOWN = Rule(
    id="oneof-member-unknown",
    is_break=True,
    description="The writer may set a member of a Protobuf oneof that the reader lacks.",
    consequence="The reader concludes that no member is set.",
    fix="Keep the member, mark it as deprecated, and stop producing it.",
    forward_fix="Add the new field outside the oneof.",
)
DEFAULT_REPLACES_ZERO = Rule(
    id="default-replaces-zero",
    is_break=True,
    description="The writer does not write a Protobuf field when it is zero, and the reader has another default.",
    consequence="Every zero is read as the default.",
    fix="Leave the default out, or add a field with a new number for it.",
    forward_fix="Keep the field's explicit presence, with `optional`.",
)
PRESENCE_DIFFERS = Rule(
    id="presence-differs",
    action=Action.WARN,
    description="Only one of the reader and the writer can tell an unset Protobuf field from zero.",
    fix="Check that no consumer treats an unset field differently from zero.",
)
ENUM_VALUE_UNKNOWN = Rule(
    id="enum-value-unknown",
    action=Action.WARN,
    description="The writer may send a value that the reader's open Protobuf enum lacks.",
    consequence="The reader gets the number without a name.",
    fix="Check that consumers handle a value that they do not know.",
)
CONSTRAINT_UNVERIFIED = Rule(
    id="constraint-unverified",
    action=Action.WARN,
    description="A stored Protobuf version imports protovalidate, but has none of its rules.",
    consequence=(
        "Confluent's registry drops these rules from a schema that arrives as a descriptor, so they were not compared."
    ),
    fix="To have the rules compared, register the text with `compatgate publish`.",
)
