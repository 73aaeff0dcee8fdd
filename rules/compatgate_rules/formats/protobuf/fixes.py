"""What can be said to the author of a Protobuf schema, where the catalogue's advice is for formats written in JSON."""

from compatgate_rules import catalog
from compatgate_rules.catalog.rule import ADD_A_NEW_FIELD, DATE_PLACEHOLDER, DEPRECATION_MARK
from compatgate_rules.formats.base import FormatFix

_DEPRECATION = (
    "[deprecated = true, (confluent.field_meta) = "
    f'{{params: [{{key: "x-deprecated.remove_after", value: "{DATE_PLACEHOLDER}"}}]}}]'
)
_USE_A_NEW_FIELD = (
    f"Keep this field as it was, add a field with a new number, and mark the old one with {_DEPRECATION}."
)
_KEEP_THE_TYPE = "Keep the old type. For other values, add a field with a new number."

FIXES = {
    **{
        rule.id: FormatFix(rule.fix.replace(DEPRECATION_MARK, _DEPRECATION))
        for rule in catalog.RULES.values()
        if DEPRECATION_MARK in rule.fix
    },
    **{rule.id: FormatFix(_USE_A_NEW_FIELD) for rule in catalog.RULES.values() if rule.fix == ADD_A_NEW_FIELD},
    catalog.TYPE_MISMATCH.id: FormatFix(_USE_A_NEW_FIELD),
    catalog.RANGE_EXCEEDED.id: FormatFix(_KEEP_THE_TYPE, forward_fix=_KEEP_THE_TYPE),
    catalog.NULL_REMOVED.id: FormatFix("Keep the field's explicit presence, as `optional` gives it in proto3."),
    catalog.NAMESPACE_CHANGED.id: FormatFix("Keep the package, or have consumers regenerate their classes."),
    catalog.FIELD_MISSING.id: FormatFix(
        "Make the field optional, with no validation rule that refuses a record without it.",
        forward_fix="Keep the field, and keep it required.",
    ),
    catalog.CONSTRAINT_UNMET.id: FormatFix(
        "Keep the old validation rules, and check new values in the producer.",
        forward_fix="Keep the old validation rules, or add a field with a new number and the looser ones.",
    ),
    catalog.DOCUMENTATION_MISSING.id: FormatFix(
        'Write a comment above it. A descriptor has no comments, so there write [(confluent.field_meta).doc = "..."].'
    ),
    catalog.OWNER_MISSING.id: FormatFix(
        'Import "confluent/meta.proto", and write `option (confluent.file_meta) = {params: [{key: "x-contract.owner", '
        'value: "TEAM"}]};` at the top level of the file.'
    ),
    catalog.PROMISE_UNREADABLE.id: FormatFix(
        'In the params of (confluent.file_meta), write {key: "x-contract.cadence", value: "1h"} or '
        '{key: "x-contract.allowed_lateness", value: "15m"}; PT15M and hourly work too.'
    ),
    catalog.NORMALIZATION_ALTERS.id: FormatFix(
        "List an enum's values in the order of their numbers and write numbers with at most three decimal places, "
        "or turn normalize off."
    ),
    catalog.UNIT_MISSING.id: FormatFix('State it: [(confluent.field_meta) = {params: [{key: "unit", value: "..."}]}].'),
}

CONSEQUENCES = {
    catalog.TYPE_MISMATCH: "The reader skips such a value, takes it for another one, or fails.",
    catalog.RANGE_EXCEEDED: "A value that does not fit is read as another number, without an error.",
    catalog.DECIMAL_RESCALED: "Each value carries its scale, so the amount arrives, but may not fit a sink's column.",
    catalog.VALUE_REFUSED: "The enum is closed, so the reader finds the field unset, or drops the item from a list.",
    catalog.FIELD_RENAMED: "Records can still be read, but generated code, JSON and sinks use the name.",
    catalog.NAMESPACE_CHANGED: "Records can still be read, but generated classes are named after the package.",
    catalog.CONSTRAINT_UNMET: "Some records would fail validation.",
}
