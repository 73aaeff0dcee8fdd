"""Every rule, as data. An id is permanent: policies name it.

A change says how big an edit is. A conflict says why a reader cannot read a writer, and keeps its id in either
direction. The two have different ids wherever the edit can be compatible, so that a policy which lets a kind
of edit through never lets a break through with it.
"""

from dataclasses import dataclass

from compatgate_rules.levels import Action, Bump

PATCH, MINOR, MAJOR = Bump.PATCH, Bump.MINOR, Bump.MAJOR


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    id: str
    summary: str
    fix: str
    bump: Bump | None = None
    """On the consumer scale. Only a change has one."""
    api_bump: Bump | None = None
    mirror: str | None = None
    """The change that undoing this one is."""
    conflict: bool = False
    forward_fix: str | None = None
    """The fix when the new schema is the writer, if that differs."""
    action: Action = Action.ALLOW
    """The least that happens, unless the policy names this rule."""
    disturbs_readers: bool = False
    """It removes, renames, narrows or redefines a field."""


RULES: dict[str, Rule] = {}


def _add(rule: Rule) -> Rule:
    RULES[rule.id] = rule
    return rule


def _change(
    id: str, bumps: tuple[Bump, Bump], mirror: str, summary: str, fix: str, *, warns: bool = False, harms: bool = False
) -> Rule:
    action = Action.WARN if warns else Action.ALLOW
    return _add(
        Rule(
            id=id,
            bump=bumps[0],
            api_bump=bumps[1],
            mirror=mirror,
            summary=summary,
            fix=fix,
            action=action,
            disturbs_readers=harms,
        )
    )


def _conflict(id: str, summary: str, fix: str, forward_fix: str | None = None) -> Rule:
    return _add(Rule(id=id, summary=summary, fix=fix, forward_fix=forward_fix, conflict=True))


def _both(id: str, summary: str, fix: str, mirror: str | None = None) -> Rule:
    """A major change that is also a conflict."""
    return _add(
        Rule(
            id=id,
            summary=summary,
            fix=fix,
            bump=MAJOR,
            api_bump=MAJOR,
            mirror=mirror or id,
            conflict=True,
            disturbs_readers=True,
        )
    )


def _notice(id: str, action: Action, summary: str, fix: str) -> Rule:
    return _add(Rule(id=id, summary=summary, fix=fix, action=action))


_COSMETIC, _ADDITIVE, _LOOSER, _BREAKING = (PATCH, PATCH), (PATCH, MINOR), (MINOR, MINOR), (MAJOR, MAJOR)
_NOTHING = "Nothing needs to change."
_TELL = "Tell the consumers before producers use it."
_NEW_FIELD = "Keep this field as it was, add a new optional field beside it, and deprecate the old one."
_KEEP = "Keep the field and deprecate it until no consumer reads it."

# fmt: off
DOCUMENTATION_CHANGED = _change("documentation-changed", _COSMETIC, "documentation-changed",
    "Documentation changed.", _NOTHING)
METADATA_CHANGED = _change("metadata-changed", _COSMETIC, "metadata-changed",
    "A custom property or the schema's spelling changed.", _NOTHING)
ORDER_CHANGED = _change("order-changed", _COSMETIC, "order-changed",
    "Fields or symbols are in another order. Readers match them by name.", _NOTHING)
FIELD_DEPRECATED = _change("field-deprecated", _COSMETIC, "metadata-changed",
    "A field is now marked as deprecated.", "Move its consumers off it.")
OWNER_CHANGED = _change("owner-changed", _COSMETIC, "owner-changed",
    "The owner in x-contract changed.", _NOTHING)
PROMISE_STRENGTHENED = _change("promise-strengthened", _ADDITIVE, "promise-weakened",
    "A cadence or allowed lateness in x-contract is shorter, or stated for the first time.", _NOTHING)
MEANING_STATED = _change("meaning-stated", _COSMETIC, "meaning-changed",
    "A unit, currency or other meaning is stated for the first time.", "Check that it holds for stored records too.")
OPTIONAL_FIELD_ADDED = _change("optional-field-added", _ADDITIVE, "optional-field-removed",
    "An optional field was added. In Avro that is one with a default.", "Add the column where a sink needs it.")
ALIAS_ADDED = _change("alias-added", _ADDITIVE, "alias-removed",
    "An alias was added.", _NOTHING)
TYPE_WIDENED = _change("type-widened", _ADDITIVE, "type-narrowed",
    "A physical type holds more values, as in int to long. A sink's column may need widening.",
    "Widen the columns that store it.")
DECIMAL_WIDENED = _change("decimal-widened", _ADDITIVE, "decimal-narrowed",
    "A decimal has more digits and the same scale. A sink's column may need widening.",
    "Widen the columns that store it.")
CONSTRAINT_LOOSENED = _change("constraint-loosened", _LOOSER, "constraint-tightened",
    "More values are allowed than before.", _TELL)
FIELD_MADE_OPTIONAL = _change("field-made-optional", _LOOSER, "field-made-required",
    "A required property may now be absent.", _TELL)
ENUM_VALUE_ADDED = _change("enum-value-added", _LOOSER, "enum-value-removed",
    "An enum has more values.", _TELL)
BRANCH_ADDED = _change("branch-added", _LOOSER, "branch-removed",
    "A union has another branch.", _TELL)
NULL_ALLOWED = _change("null-allowed", _LOOSER, "null-removed",
    "Null is now allowed.", _TELL)
DEFAULT_ADDED = _change("default-added", _LOOSER, "default-removed",
    "A field gained a default, or an enum a fallback.", _NOTHING)
DEFAULT_CHANGED = _change("default-changed", _LOOSER, "default-changed",
    "A default changed, so a record without this value reads differently under each version.",
    "Keep the old default unless that is intended.", warns=True)
NAMESPACE_CHANGED = _change("namespace-changed", _LOOSER, "namespace-changed",
    "A type moved to another namespace. Records still resolve, but generated classes go by the full name.",
    "Keep the namespace, or have consumers regenerate their classes.", warns=True)
REQUIRED_FIELD_ADDED = _change("required-field-added", (MINOR, MAJOR), "required-field-removed",
    "A required field was added. In Avro that is one without a default.", "Make it optional.")
OPTIONAL_FIELD_REMOVED = _change("optional-field-removed", _BREAKING, "optional-field-added",
    "An optional field was removed.", _KEEP, harms=True)
REQUIRED_FIELD_REMOVED = _change("required-field-removed", _BREAKING, "required-field-added",
    "A required field was removed.", _KEEP, harms=True)
FIELD_RENAMED = _change("field-renamed", _BREAKING, "field-renamed",
    "A field was renamed, as its alias or stable id shows. In Avro only an alias carries stored values over.",
    _NEW_FIELD, harms=True)
RENAME_SUSPECTED = _change("rename-suspected", _BREAKING, "rename-suspected",
    "One field went and one of the same type came. Readers do not connect them, so stored values are not carried over.",
    "If this is a rename, give the new field the old name as an alias. If not, drop and add in separate versions.",
    harms=True)
FIELD_MADE_REQUIRED = _change("field-made-required", _BREAKING, "field-made-optional",
    "An optional property is now required.", "Keep it optional.")
FIELD_ID_CHANGED = _change("field-id-changed", _BREAKING, "field-id-changed",
    "A field's stable id changed, so tables that go by id see another column.", "Keep the id.", harms=True)
TYPE_NARROWED = _change("type-narrowed", _BREAKING, "type-widened",
    "A physical type holds fewer values, as in long to int.", _NEW_FIELD, harms=True)
DECIMAL_NARROWED = _change("decimal-narrowed", _BREAKING, "decimal-widened",
    "A decimal has fewer digits.", "Keep the precision.", harms=True)
TYPE_CHANGED = _change("type-changed", _BREAKING, "type-changed",
    "The type is another one.", _NEW_FIELD, harms=True)
TYPE_RENAMED = _change("type-renamed", _BREAKING, "type-renamed",
    "A record, enum or fixed type has another name.", "Keep the name.", harms=True)
CONSTRAINT_TIGHTENED = _change("constraint-tightened", _BREAKING, "constraint-loosened",
    "Some values are no longer allowed.", "Keep the old constraint, and check new values in the producer.", harms=True)
ENUM_VALUE_REMOVED = _change("enum-value-removed", _BREAKING, "enum-value-added",
    "An enum lost values.", "Keep the value and stop producing it.", harms=True)
BRANCH_REMOVED = _change("branch-removed", _BREAKING, "branch-added",
    "A union lost a branch.", "Keep the branch and stop producing it.", harms=True)
NULL_REMOVED = _change("null-removed", _BREAKING, "null-allowed",
    "Null is no longer allowed.", "Keep null and stop producing it.", harms=True)
DEFAULT_REMOVED = _change("default-removed", _BREAKING, "default-added",
    "A field lost its default, or an enum its fallback.", "Keep the default.")
ALIAS_REMOVED = _change("alias-removed", _BREAKING, "alias-added",
    "An alias was removed, so records written under that name no longer resolve.", "Keep the alias.")
PROMISE_WEAKENED = _change("promise-weakened", _BREAKING, "promise-strengthened",
    "A cadence or allowed lateness in x-contract is longer or gone, so records may come later than consumers expect.",
    "Keep the promise, or agree the new one with the consumers.")
KEY_CHANGED = _change("key-changed", _BREAKING, "key-changed",
    "The fields marked x-key changed, so records are identified and joined differently.",
    "Keep the key, or start a new topic for the new one.", harms=True)

DECIMAL_RESCALED = _both("decimal-rescaled",
    "The same bytes would mean a different amount: Java applies the reader's scale, fastavro the writer's.",
    "Keep the scale. For another scale, add a new optional field and deprecate this one.")
TIME_UNIT_CHANGED = _both("time-unit-changed",
    "The same number would mean a different time: Java applies the reader's unit, fastavro the writer's.",
    "Keep the unit. For another unit, add a new optional field and deprecate this one.")
TIME_ZONE_CHANGED = _both("time-zone-changed",
    "An instant in UTC and a wall-clock reading would be taken for each other.", _NEW_FIELD)
LOGICAL_TYPE_CHANGED = _both("logical-type-changed",
    "A logical type was put on, taken off or replaced, so the same bytes would stand for something else.", _NEW_FIELD)
MEANING_CHANGED = _both("meaning-changed",
    "A stated meaning was changed or removed, and no reader can tell the old values from the new.", _NEW_FIELD)
LOSSY_PROMOTION = _both("lossy-promotion",
    "Avro allows this promotion, but some values come back rounded or cannot be decoded.", _NEW_FIELD, "type-changed")
SCHEMA_TYPE_CHANGED = _both("schema-type-changed",
    "A reader of one schema type cannot decode records of another.", "Use a new subject and topic for the new format.")
UNDECIDED = _both("undecided",
    "Nothing proves that every value fits, and what cannot be decided counts as incompatible.",
    "Leave this part as it was, or keep the old rule and add the new one beside it in an anyOf.")

FIELD_MISSING = _conflict("field-missing",
    "Records without this field cannot be read.",
    "Make the field optional. In Avro give it a default; if it is a rename, give it the old name as an alias.",
    "Keep the field, and keep it required, for as long as readers of that version need it.")
FIELD_REFUSED = _conflict("field-refused",
    "The reader's object is closed and refuses this property.",
    "Keep the property as an optional one, and leave an open object open.",
    "Older readers must accept it first: register a version that is open to it, and add it once they have moved.")
TYPE_MISMATCH = _conflict("type-mismatch",
    "Values of this type cannot be read.", _NEW_FIELD)
NULL_REFUSED = _conflict("null-refused",
    "A null cannot be read.", "Keep null allowed.", "Keep null out, or add a new nullable field with a default.")
NAME_MISMATCH = _conflict("name-mismatch",
    "Avro matches records, enums and fixed types by name.",
    "Keep the type's name, or add its old full name to \"aliases\".",
    "Keep the type's name: an alias helps only the schema that reads.")
ALIAS_AMBIGUOUS = _conflict("alias-ambiguous",
    "Names and aliases do not pair the fields one to one, and libraries differ in what they then read.",
    "Do not use one name both for a field and for an alias.")
VALUE_REFUSED = _conflict("value-refused",
    "Some of the writer's values are not among those that the reader allows.",
    "Keep the values and stop producing them. An Avro enum may instead name a fallback as its \"default\".",
    "Leave the values out. For an Avro enum, first register a version whose enum has a \"default\" fallback.")
RANGE_EXCEEDED = _conflict("range-exceeded",
    "The largest values do not fit.", "Keep the wider type.",
    "Keep the narrower type, or add a new optional field with the wider one.")
CONSTRAINT_UNMET = _conflict("constraint-unmet",
    "Some of the writer's values break a constraint of the reader.",
    "Keep the old constraint, and check new values in the producer.",
    "Keep the old constraint, or add a new optional field with the looser one.")

ENUM_FALLBACK = _notice("enum-fallback", Action.WARN,
    "The reader does not know a symbol and reads its fallback instead.", "Check that consumers handle the fallback.")
KEY_SUBJECT_CHANGED = _notice("key-subject-changed", Action.WARN,
    "The schema id is part of a key's bytes, so any new version, even a documentation edit, moves records between "
    "partitions and keeps compaction from matching old keys.",
    "Leave key schemas as they are, or partition by a field's value.")
LOGICAL_TYPE_MISPLACED = _notice("logical-type-misplaced", Action.WARN,
    "A logicalType beside a field's name is only a custom property.",
    "In a new field, write it inside the type: {\"type\": {\"type\": ..., \"logicalType\": ...}}. "
    "Moving it there in an existing field is a change of type.")
LOGICAL_TYPE_IGNORED = _notice("logical-type-ignored", Action.WARN,
    "A logical type is unknown, on the wrong type, or has invalid parameters.",
    "Check its spelling, its base type, and a decimal's precision and scale.")
KEYWORD_MISSPELT = _notice("keyword-misspelt", Action.WARN,
    "A key looks like a misspelt keyword.", "Correct it, or start a custom key with x-.")
KEYWORD_IGNORED = _notice("keyword-ignored", Action.WARN,
    "A keyword does nothing in this draft of JSON Schema. Without a known $schema the draft is 7.",
    "Name a draft that has it in $schema. Beside a $ref, wrap both in an allOf.")
DEFAULT_UNUSABLE = _notice("default-unusable", Action.WARN,
    "No reader can supply this default, so the field counts as required.", "Use one of the enum's symbols.")
BRANCH_SHADOWED = _notice("branch-shadowed", Action.WARN,
    "fastavro resolves a value to the first branch that it can be promoted to, and this promotion loses values. "
    "Java takes the exact branch.", "List the narrower branch first.")
ALIAS_TAKEN = _notice("alias-taken", Action.WARN,
    "An alias is also a field's name, so Java readers cannot resolve this record.", "Remove the alias or the field.")
VERSION_UNDECLARED = _notice("version-undeclared", Action.REJECT,
    "The policy asks producers to declare a change of this size.", "Declare the version that the message names.")
VERSION_TOO_LOW = _notice("version-too-low", Action.REJECT,
    "The declared version does not exceed every earlier one by the size of the change.",
    "Declare the version that the message names.")
VERSION_INVALID = _notice("version-invalid", Action.REJECT,
    "The declared version cannot be read.", "Declare one version, as text in the form MAJOR.MINOR.PATCH.")
VERSION_ASSIGNED = _notice("version-assigned", Action.WARN,
    "This schema has no place for a declaration, so the gate numbers it.",
    "To stop major changes on such subjects, set actions.major in the policy.")
REGISTRY_REFUSES = _notice("registry-refuses", Action.REJECT,
    "The gate admits the schema, but the registry's own check refuses it. Only `compatgate check` reports this.",
    "Ask the platform team to put the subject's level in the policy, and then to set the registry's to NONE.")
SCHEMA_INVALID = _notice("schema-invalid", Action.REJECT,
    "The registry stored a schema that the gate answers with 422. Only `compatgate scan` reports this.",
    "Mend it in the next version. Registering the stored one again still works.")
UNSUPPORTED_TYPE = _notice("unsupported-type", Action.ALLOW,
    "The gate cannot read this schema type. The policy's actions.unsupported decides.",
    "Use Avro or JSON Schema, or ask the platform team about this subject.")
CONSUMER_FIELD_AFFECTED = _notice("consumer-field-affected", Action.REJECT,
    "A consumer reads a field that this change removes, renames, narrows or redefines.",
    "Keep the field until the consumer's owner has moved off it and taken it out of its reads.")
CONSUMER_PIN_EXCEEDED = _notice("consumer-pin-exceeded", Action.REJECT,
    "The new version is beyond the range that a consumer is pinned to.",
    "Ask the consumer's owner to test against the new version and widen the pin, or serve it with a view.")
CONSUMER_VIEW_GAP = _notice("consumer-view-gap", Action.REJECT,
    "A major change meets a consumer that reads through a view which is unknown, has ended, or cannot serve it.",
    "Mend the view in the policy; `compatgate migrate views` shows its plan. Or have the consumer move off it.")
CONSUMER_VIEW_DIFFERS = _notice("consumer-view-differs", Action.WARN,
    "A view covers a consumer, but can give it values that the old version could not, such as null or a wider number.",
    "Tell the consumer's owner, or give the view a mapping with a cast, a default or an expression.")
CERTIFICATION_MISSING = _notice("certification-missing", Action.REJECT,
    "The policy requires each affected consumer to certify a major change.",
    "Give its owner the tests from `compatgate migrate kit`, and store the result with `compatgate migrate certify`.")
CERTIFICATION_FAILED = _notice("certification-failed", Action.REJECT,
    "A consumer's latest tests of this schema had a failed or a missing case.",
    "Ask the consumer's owner to mend it and to run `compatgate migrate certify` again.")
VERSION_PINNED = _notice("version-pinned", Action.REJECT,
    "A delete takes a version that is within a consumer's pin, or that a view depends on.",
    "Ask the consumer's owner to narrow the pin and leave the view; `compatgate migrate retire` says when all have.")
CONSUMER_PIN_BEHIND = _notice("consumer-pin-behind", Action.WARN,
    "The latest version is already beyond a consumer's pin, and this change is not major.",
    "Ask the consumer's owner to move to the current version and widen the pin.")
CONSUMER_PIN_AHEAD = _notice("consumer-pin-ahead", Action.ALLOW,
    "A consumer is pinned to later versions than the new one.", "Declare a version within the pin, or correct the pin.")
CONSUMER_READS_UNKNOWN = _notice("consumer-reads-unknown", Action.REJECT,
    "A major change meets a declared or imported consumer whose reads are unknown or only inferred.",
    "Ask the consumer's owner to state its reads in the policy, under the same id.")
CONSUMER_OBSERVED = _notice("consumer-observed", Action.WARN,
    "A major change meets clients that fetch this subject's schemas, or groups on its topic, whose reads are unknown.",
    "Find their owners, and have them state their reads in the policy under those ids.")
CONSUMER_PATH_UNKNOWN = _notice("consumer-path-unknown", Action.WARN,
    "A major change meets a consumer that reads a path which is no field, so that read protects nothing.",
    "Ask the consumer's owner to correct its reads.")
NO_KNOWN_CONSUMERS = _notice("no-known-consumers", Action.ALLOW,
    "A major change on a subject with no declared or imported consumer.",
    "Declare the subject's consumers in the policy, or run `compatgate consumers import`.")
SOURCE_MISSING = _notice("source-missing", Action.REJECT,
    "A major change, and a source of consumers that the policy requires does not cover the subject.",
    "Run `compatgate consumers import` for it. Only a running gate has imports, so check against the gate.")
SOURCE_STALE = _notice("source-stale", Action.REJECT,
    "A major change, and a source of consumers that the policy requires is too old.",
    "Run `compatgate consumers import` for it again.")
_HOW_TO_DEPRECATE = 'Write "x-deprecated": {"remove_after": "YYYY-MM-DD"} on the field.'
DEPRECATION_UNDATED = _notice("deprecation-undated", Action.WARN,
    "A field is deprecated without an end date, so its removal is judged like any other.", _HOW_TO_DEPRECATE)
DEPRECATION_INVALID = _notice("deprecation-invalid", Action.REJECT,
    "A deprecation's end date cannot be read.", _HOW_TO_DEPRECATE)
DEPRECATION_NOTICE_SHORT = _notice("deprecation-notice-short", Action.REJECT,
    "A deprecation ends sooner than notice_days after the gate first saw it.", "Use the date that the message names.")
DEPRECATION_EXTENDED = _notice("deprecation-extended", Action.WARN,
    "A deprecation ends a few days too soon, as when it is deployed late, so the gate lets its window run longer.",
    "Tell the consumers the date that the message names.")
DEPRECATION_SHORTENED = _notice("deprecation-shortened", Action.REJECT,
    "A deprecation now ends sooner than was announced.", "Keep the announced date.")
DEPRECATION_OVERDUE = _notice("deprecation-overdue", Action.WARN,
    "A deprecated field or alias is kept past the end of its window.", "Remove it, or announce a later date.")
DEPRECATION_REQUIRED = _notice("deprecation-required", Action.REJECT,
    "A field is removed or renamed without the dated deprecation that the policy requires.",
    f"Keep it for now. {_HOW_TO_DEPRECATE} Or run `compatgate deprecate`.")
REMOVED_EARLY = _notice("removed-early", Action.REJECT,
    "A deprecated field or alias is removed before the end of its window.", "Keep it until the window has ended.")
PROMISE_UNREADABLE = _notice("promise-unreadable", Action.WARN,
    "A promise in x-contract cannot be read, so any later change to it counts as major.",
    'Write "x-contract": {"cadence": "1h", "allowed_lateness": "15m"}; PT15M and hourly work too.')
OWNER_MISSING = _notice("owner-missing", Action.REJECT,
    "The policy requires an owner.", 'Write "x-contract": {"owner": "TEAM"} at the top level of the schema.')
DOCUMENTATION_MISSING = _notice("documentation-missing", Action.REJECT,
    "The policy requires documentation.", 'Give it a "doc" in Avro, or a "description" in JSON Schema.')
UNIT_MISSING = _notice("unit-missing", Action.REJECT,
    "The policy requires a unit on this numeric field.", 'Give it a "unit" or a "currency".')
# fmt: on
