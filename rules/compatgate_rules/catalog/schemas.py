"""The rules about a schema itself: likely mistakes in it, its declared version, and whether it can be judged."""

from compatgate_rules.catalog.rule import Rule
from compatgate_rules.levels import Action

ENUM_FALLBACK = Rule(
    id="enum-fallback",
    action=Action.WARN,
    description="The reader does not know an enum symbol, and reads its fallback symbol instead.",
    fix="Check that consumers handle the fallback.",
)
KEY_SUBJECT_CHANGED = Rule(
    id="key-subject-changed",
    action=Action.WARN,
    description="A key schema has a new version.",
    consequence=(
        "The schema id is part of a key's bytes, so even a documentation edit moves records between partitions and "
        "keeps compaction from matching old keys."
    ),
    fix="Leave key schemas as they are, or partition by a field's value.",
)
LOGICAL_TYPE_MISPLACED = Rule(
    id="logical-type-misplaced",
    action=Action.WARN,
    description="A logicalType stands beside a field's name, where readers ignore it. It counts as a stated meaning.",
    fix=(
        'In a new field, write it inside the type: {"type": {"type": ..., "logicalType": ...}}. In an existing '
        "field, move it there unchanged."
    ),
)
LOGICAL_TYPE_IGNORED = Rule(
    id="logical-type-ignored",
    action=Action.WARN,
    description="A logical type is unknown, is on the wrong type, or has invalid parameters, so readers ignore it.",
    fix="Check its spelling, its base type, and a decimal's precision and scale.",
)
KEYWORD_MISSPELT = Rule(
    id="keyword-misspelt",
    action=Action.WARN,
    description="A key looks like a misspelt keyword.",
    fix="Correct it, or start a custom key with x-.",
)
KEYWORD_IGNORED = Rule(
    id="keyword-ignored",
    action=Action.WARN,
    description="A keyword has no effect in the schema's draft of JSON Schema.",
    fix="Name a draft that has it in $schema. Beside a $ref, wrap both in an allOf.",
)
KEYWORD_MALFORMED = Rule(
    id="keyword-malformed",
    action=Action.WARN,
    description="A keyword breaks the rules of JSON Schema in a way that changes no value's validity.",
    consequence="A client that checks the schema before it uses it may refuse the schema.",
    fix="Correct the keyword, or remove it.",
)
DEFAULT_UNUSABLE = Rule(
    id="default-unusable",
    action=Action.WARN,
    description="A default is not a value of its field's type.",
    consequence="No reader can supply it, so the field counts as required.",
    fix="Use one of the enum's symbols.",
)
BRANCH_SHADOWED = Rule(
    id="branch-shadowed",
    action=Action.WARN,
    description="A union lists a wider branch before a narrower one.",
    consequence=(
        "fastavro reads a value as the first branch that it can be promoted to, which loses values here. Java takes "
        "the exact branch."
    ),
    fix="List the narrower branch first.",
)
ALIAS_TAKEN = Rule(
    id="alias-taken",
    action=Action.WARN,
    description="A field's alias is also the name of another field.",
    consequence="Java readers cannot read this record.",
    fix="Remove the alias or the field.",
)
FAULT_INHERITED = Rule(
    id="fault-inherited",
    action=Action.WARN,
    description="The schema has a fault for which it would be refused as invalid, but the latest version has it too.",
    consequence="The subject may keep this fault, although some clients may fail on it.",
    fix="Correct it when you can.",
)
NORMALIZATION_ALTERS = Rule(
    id="normalization-alters",
    action=Action.WARN,
    description="The client or the registry has `normalize` on, and normalizing changes a default or a name.",
    consequence="The verdict is on the schema that the registry will store.",
    fix=(
        "List the default's branch first in a union, keep a default for bytes within U+00FF, and give every type a "
        "namespace. Or register without `normalize`."
    ),
)
VERSION_UNDECLARED = Rule(
    id="version-undeclared",
    action=Action.REJECT,
    description="The policy asks producers to declare a change of this size.",
    fix="Declare the version that the message names.",
)
VERSION_TOO_LOW = Rule(
    id="version-too-low",
    action=Action.REJECT,
    description="The declared version is not far enough above the earlier ones for the size of the change.",
    fix="Declare the version that the message names.",
)
VERSION_INVALID = Rule(
    id="version-invalid",
    action=Action.REJECT,
    description="The declared version cannot be read.",
    fix="Declare one version, as text in the form MAJOR.MINOR.PATCH.",
)
VERSION_ASSIGNED = Rule(
    id="version-assigned",
    action=Action.WARN,
    description=(
        "The gate numbers this schema, because it has no place for a declaration, or is Protobuf on a subject that "
        "has never declared a version."
    ),
    fix="To stop major changes on such subjects, set actions.major in the policy.",
)
REGISTRY_REFUSES = Rule(
    id="registry-refuses",
    action=Action.REJECT,
    description=(
        "The gate admits the schema, but the registry's own check refuses it. Only `compatgate check` reports this."
    ),
    fix="Ask the platform team to put the subject's level in the policy, and then to set the registry's to NONE.",
)
SCHEMA_INVALID = Rule(
    id="schema-invalid",
    action=Action.REJECT,
    description=(
        "The registry stored a schema that the gate would refuse as invalid, with 422. Only `compatgate scan` "
        "reports this."
    ),
    fix="Correct it in the next version. Registering the stored schema again still works.",
)
UNSUPPORTED_TYPE = Rule(
    id="unsupported-type",
    description=(
        "The gate cannot read this schema type, and the policy's actions.unsupported decides. If that holds or "
        "rejects, it also stops Protobuf."
    ),
    fix="Use a format that the gate reads, or ask the platform team about this subject.",
)
