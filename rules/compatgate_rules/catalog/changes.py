"""The rules for changes. Each says how big an edit is, whether or not it breaks anything."""

from compatgate_rules.catalog.rule import ADD_A_NEW_FIELD, DEPRECATION_MARK, Rule
from compatgate_rules.levels import Action, Bump

_NOTHING_TO_DO = "Nothing needs to change."
_TELL_CONSUMERS = "Tell the consumers before producers use it."
_KEEP_AND_DEPRECATE = f"Keep the field until no consumer reads it, and mark it with {DEPRECATION_MARK}."

DOCUMENTATION_CHANGED = Rule(
    id="documentation-changed",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="documentation-changed",
    description="The documentation changed.",
    fix=_NOTHING_TO_DO,
)
METADATA_CHANGED = Rule(
    id="metadata-changed",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="metadata-changed",
    description="A custom property changed, or only the way in which the schema is written.",
    fix=_NOTHING_TO_DO,
)
ORDER_CHANGED = Rule(
    id="order-changed",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="order-changed",
    description="Fields or enum symbols are in another order.",
    consequence="Readers match them by name.",
    fix=_NOTHING_TO_DO,
)
MESSAGES_REORDERED = Rule(
    id="messages-reordered",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="messages-reordered",
    action=Action.WARN,
    description="A Protobuf message has another position in its file.",
    consequence=(
        "This affects a reader that expects the first message, and a Python producer with use.latest.version. It does "
        "not affect Confluent's deserializers."
    ),
    fix="Put new messages after the existing ones.",
)
NUMBER_NOT_RESERVED = Rule(
    id="number-not-reserved",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="metadata-changed",
    action=Action.WARN,
    description="A Protobuf field or enum value was removed, and its number is not reserved.",
    consequence="A later version could give it another meaning by mistake.",
    fix="Add the number to `reserved`. `compatgate check --fix` does that.",
)
RESERVATION_DROPPED = Rule(
    id="reservation-dropped",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="metadata-changed",
    action=Action.WARN,
    description="A Protobuf message or enum no longer reserves a number.",
    consequence="Stored records may still hold that number, with its old meaning.",
    fix="Keep it reserved, and give new members numbers that were never used.",
)
FIELD_DEPRECATED = Rule(
    id="field-deprecated",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="metadata-changed",
    description="A field is now marked as deprecated.",
    fix="Move its consumers off it.",
)
OWNER_CHANGED = Rule(
    id="owner-changed",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="owner-changed",
    description="The owner in x-contract changed.",
    fix=_NOTHING_TO_DO,
)
PROMISE_STRENGTHENED = Rule(
    id="promise-strengthened",
    bump=Bump.PATCH,
    api_bump=Bump.MINOR,
    mirror="promise-weakened",
    description="The cadence or allowed lateness in x-contract is shorter, or is stated for the first time.",
    fix=_NOTHING_TO_DO,
)
MEANING_STATED = Rule(
    id="meaning-stated",
    bump=Bump.PATCH,
    api_bump=Bump.PATCH,
    mirror="meaning-changed",
    description="A unit, currency or other meaning is stated for the first time.",
    fix="Check that it holds for stored records too.",
)
OPTIONAL_FIELD_ADDED = Rule(
    id="optional-field-added",
    bump=Bump.PATCH,
    api_bump=Bump.MINOR,
    mirror="optional-field-removed",
    description="An optional field was added. In Avro, that is a field with a default.",
    fix="Add the column where a sink needs it.",
)
ALIAS_ADDED = Rule(
    id="alias-added",
    bump=Bump.PATCH,
    api_bump=Bump.MINOR,
    mirror="alias-removed",
    description="An alias was added.",
    fix=_NOTHING_TO_DO,
)
TYPE_WIDENED = Rule(
    id="type-widened",
    bump=Bump.PATCH,
    api_bump=Bump.MINOR,
    mirror="type-narrowed",
    allows_new_values=True,
    description="A physical type holds more values, as when int becomes long.",
    consequence="A sink's column may need widening.",
    fix="Widen the columns that store it.",
)
DECIMAL_WIDENED = Rule(
    id="decimal-widened",
    bump=Bump.PATCH,
    api_bump=Bump.MINOR,
    mirror="decimal-narrowed",
    allows_new_values=True,
    description="A decimal has more digits and the same scale.",
    consequence="A sink's column may need widening.",
    fix="Widen the columns that store it.",
)
CONSTRAINT_LOOSENED = Rule(
    id="constraint-loosened",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="constraint-tightened",
    allows_new_values=True,
    description="More values are allowed than before.",
    fix=_TELL_CONSUMERS,
)
FIELD_MADE_OPTIONAL = Rule(
    id="field-made-optional",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="field-made-required",
    allows_new_values=True,
    description="A required property may now be absent.",
    fix=_TELL_CONSUMERS,
)
ENUM_VALUE_ADDED = Rule(
    id="enum-value-added",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="enum-value-removed",
    allows_new_values=True,
    description="An enum has more values.",
    fix=_TELL_CONSUMERS,
)
BRANCH_ADDED = Rule(
    id="branch-added",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="branch-removed",
    allows_new_values=True,
    description="A union has another branch.",
    fix=_TELL_CONSUMERS,
)
NULL_ALLOWED = Rule(
    id="null-allowed",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="null-removed",
    allows_new_values=True,
    description="Null is now allowed.",
    fix=_TELL_CONSUMERS,
)
DEFAULT_ADDED = Rule(
    id="default-added",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="default-removed",
    description="A field gained a default, or an enum gained a fallback symbol.",
    fix=_NOTHING_TO_DO,
)
DEFAULT_CHANGED = Rule(
    id="default-changed",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="default-changed",
    action=Action.WARN,
    description="A default changed.",
    consequence="A record that lacks this value reads differently under each version.",
    fix="Keep the old default unless that is intended.",
)
NAMESPACE_CHANGED = Rule(
    id="namespace-changed",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="namespace-changed",
    action=Action.WARN,
    description="A type moved to another namespace.",
    consequence="Records can still be read, but generated classes are named after the namespace.",
    fix="Keep the namespace, or have consumers regenerate their classes.",
)
LOGICAL_TYPE_MOVED = Rule(
    id="logical-type-moved",
    bump=Bump.MINOR,
    api_bump=Bump.MINOR,
    mirror="logical-type-moved",
    action=Action.WARN,
    description="A logicalType moved, unchanged, from beside a field's name into its type, or back.",
    consequence="The values mean the same, but generated classes and sinks give the field another type.",
    fix="Tell the consumers, whose code may get a timestamp where it got a number, or the reverse.",
)
REQUIRED_FIELD_ADDED = Rule(
    id="required-field-added",
    bump=Bump.MINOR,
    api_bump=Bump.MAJOR,
    mirror="required-field-removed",
    description="A required field was added. In Avro, that is a field without a default.",
    fix="Make it optional.",
)
OPTIONAL_FIELD_REMOVED = Rule(
    id="optional-field-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="optional-field-added",
    affects_readers=True,
    description="An optional field was removed.",
    fix=_KEEP_AND_DEPRECATE,
)
REQUIRED_FIELD_REMOVED = Rule(
    id="required-field-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="required-field-added",
    affects_readers=True,
    description="A required field was removed.",
    fix=_KEEP_AND_DEPRECATE,
)
FIELD_RENAMED = Rule(
    id="field-renamed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="field-renamed",
    affects_readers=True,
    description=(
        "A field was renamed, as its alias or its stable id shows. In Avro, only an alias carries stored values "
        "over to the new name."
    ),
    fix=ADD_A_NEW_FIELD,
)
RENAME_SUSPECTED = Rule(
    id="rename-suspected",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="rename-suspected",
    affects_readers=True,
    action=Action.WARN,
    description="One field was removed and another of the same type was added.",
    consequence="Readers do not connect the two, so every stored value of the old field is lost to the new one.",
    fix=(
        "If this is a rename, confirm it with `compatgate check --fix --rename OLD=NEW`, which adds an alias or keeps "
        "the old field beside the new one. If it is no rename, use `--rename OLD=` instead."
    ),
)
FIELD_MADE_REQUIRED = Rule(
    id="field-made-required",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="field-made-optional",
    description="An optional property is now required.",
    fix="Keep it optional.",
)
FIELD_ID_CHANGED = Rule(
    id="field-id-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="field-id-changed",
    affects_readers=True,
    description="A field's stable id changed.",
    consequence="Tables that identify columns by id see a different column.",
    fix="Keep the id.",
)
TYPE_NARROWED = Rule(
    id="type-narrowed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="type-widened",
    affects_readers=True,
    description="A physical type holds fewer values, as when long becomes int.",
    fix=ADD_A_NEW_FIELD,
)
DECIMAL_NARROWED = Rule(
    id="decimal-narrowed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="decimal-widened",
    affects_readers=True,
    description="A decimal has fewer digits.",
    fix="Keep the precision.",
)
TYPE_CHANGED = Rule(
    id="type-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="type-changed",
    affects_readers=True,
    description="A field has a different type.",
    fix=ADD_A_NEW_FIELD,
)
TYPE_RENAMED = Rule(
    id="type-renamed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="type-renamed",
    affects_readers=True,
    description="A record, enum or fixed type has another name.",
    fix="Keep the name.",
)
MESSAGE_RENAMED = Rule(
    id="message-renamed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="message-renamed",
    affects_readers=True,
    action=Action.WARN,
    description="A Protobuf message that is a whole record has another name.",
    consequence="Records can still be read, but Java's deserializer and the record name strategies go by that name.",
    fix="Keep the name, or have consumers regenerate their classes.",
)
ENUM_VALUE_RENAMED = Rule(
    id="enum-value-renamed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="enum-value-renamed",
    affects_readers=True,
    description="A Protobuf enum value has another name and the same number.",
    consequence="Records can still be read, but generated code, JSON and sinks use the name.",
    fix="Keep the name. To add another, set allow_alias.",
)
ONEOF_CHANGED = Rule(
    id="oneof-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="oneof-changed",
    description="A Protobuf oneof was renamed, or existing fields moved into it.",
    fix="Keep existing fields and oneofs as they are, and put new fields in a new oneof.",
)
CONSTRAINT_TIGHTENED = Rule(
    id="constraint-tightened",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="constraint-loosened",
    affects_readers=True,
    description="Some values are no longer allowed.",
    fix="Keep the old constraint, and check new values in the producer.",
)
ENUM_VALUE_REMOVED = Rule(
    id="enum-value-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="enum-value-added",
    affects_readers=True,
    description="An enum lost values.",
    fix="Keep the value and stop producing it.",
)
BRANCH_REMOVED = Rule(
    id="branch-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="branch-added",
    affects_readers=True,
    description="A union lost a branch.",
    fix="Keep the branch and stop producing it.",
)
NULL_REMOVED = Rule(
    id="null-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="null-allowed",
    affects_readers=True,
    description="Null is no longer allowed.",
    fix="Keep null and stop producing it.",
)
DEFAULT_REMOVED = Rule(
    id="default-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="default-added",
    description="A field lost its default, or an enum lost its fallback symbol.",
    fix="Keep the default.",
)
ALIAS_REMOVED = Rule(
    id="alias-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="alias-added",
    description="An alias was removed.",
    consequence="Values that were written under that name can no longer be read.",
    fix="Keep the alias.",
)
PROMISE_WEAKENED = Rule(
    id="promise-weakened",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="promise-strengthened",
    description="The cadence or allowed lateness in x-contract is longer, or is no longer stated.",
    consequence="Records may arrive later than consumers expect.",
    fix="Keep the promise, or agree the new one with the consumers.",
)
TAG_REMOVED = Rule(
    id="tag-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="metadata-changed",
    description="A tag such as PII was removed from confluent:tags or from metadata.tags.",
    consequence="Rules that encrypt or mask by that tag no longer apply to these values.",
    fix="Keep the tag. A registration that sends any metadata must repeat metadata.tags.",
)
DATA_RULE_REMOVED = Rule(
    id="data-rule-removed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="metadata-changed",
    description="A rule was removed from the ruleSet.",
    consequence="Clients no longer check, transform or encrypt records by it.",
    fix="Keep the rule. A registration without a ruleSet inherits all the rules of the latest version.",
)
DATA_RULE_CHANGED = Rule(
    id="data-rule-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="data-rule-changed",
    description="A rule in the ruleSet changed or was disabled, or the rules run in another order.",
    consequence="Clients check, transform or encrypt records differently.",
    fix="Keep the rule, or agree the new one with the consumers.",
)
KEY_CHANGED = Rule(
    id="key-changed",
    bump=Bump.MAJOR,
    api_bump=Bump.MAJOR,
    mirror="key-changed",
    affects_readers=True,
    description="The fields that are marked x-key changed.",
    consequence="Records are identified and joined differently.",
    fix="Keep the key, or start a new topic for the new one.",
)
