"""The rules about what a producer owes to others: consumers, notice of removals, and what the policy requires."""

from compatgate_rules.catalog.rule import DEPRECATION_MARK, Rule
from compatgate_rules.levels import Action

_HOW_TO_DEPRECATE = f"Write {DEPRECATION_MARK} on the field."

CONSUMER_FIELD_AFFECTED = Rule(
    id="consumer-field-affected",
    action=Action.REJECT,
    description="A consumer reads a field that this change removes, renames, narrows or redefines.",
    fix=(
        "Keep the field until the consumer has stopped reading it, and its owner has taken it out of the consumer's "
        "reads."
    ),
)
CONSUMER_FIELD_WIDENED = Rule(
    id="consumer-field-widened",
    action=Action.WARN,
    description=(
        "A consumer reads a field that gains an enum value, null, a union branch, a wider type or a looser constraint."
    ),
    consequence="A reader with the older schema may fail on the new values, or misread them.",
    fix="Have the consumer move to the new version before producers write such values.",
)
CONSUMER_PIN_EXCEEDED = Rule(
    id="consumer-pin-exceeded",
    action=Action.REJECT,
    description="The new version is beyond the range that a consumer is pinned to.",
    fix="Ask the consumer's owner to test against the new version and widen the pin, or serve it with a view.",
)
CONSUMER_VIEW_GAP = Rule(
    id="consumer-view-gap",
    action=Action.REJECT,
    description=(
        "The change is major, and a consumer reads through a view that is unknown, has ended, or cannot serve the "
        "new version."
    ),
    fix=(
        "Correct the view in the policy, or have the consumer stop using it. `compatgate migrate views` shows the "
        "view's plan."
    ),
)
CONSUMER_VIEW_DIFFERS = Rule(
    id="consumer-view-differs",
    action=Action.WARN,
    description=(
        "A view serves a consumer, but may give it values that the old version could not, such as null or a larger "
        "number."
    ),
    fix="Tell the consumer's owner, or give the view a mapping with a cast, a default or an expression.",
)
CERTIFICATION_MISSING = Rule(
    id="certification-missing",
    action=Action.REJECT,
    description="The policy requires each affected consumer to certify a major change.",
    fix=(
        "Give its owner the tests from `compatgate migrate kit`, and store the result with `compatgate migrate "
        "certify`."
    ),
)
CERTIFICATION_FAILED = Rule(
    id="certification-failed",
    action=Action.REJECT,
    description="In a consumer's latest tests of this schema, a case failed or was missing.",
    fix="Ask the consumer's owner to fix the failure and to run `compatgate migrate certify` again.",
)
VERSION_PINNED = Rule(
    id="version-pinned",
    action=Action.REJECT,
    description="The request deletes a version that is within a consumer's pin, or that a view depends on.",
    fix=(
        "Ask each consumer's owner to move to a later version and to narrow the pin. If a view depends on the version, "
        "retire the view first. `compatgate migrate retire` says when the version can be deleted."
    ),
)
CONSUMER_PIN_BEHIND = Rule(
    id="consumer-pin-behind",
    action=Action.WARN,
    description="The latest version is already beyond a consumer's pin, and this change is not major.",
    fix="Ask the consumer's owner to move to the current version and widen the pin.",
)
CONSUMER_PIN_AHEAD = Rule(
    id="consumer-pin-ahead",
    description="A consumer is pinned to later versions than the new one.",
    fix="Declare a version within the pin, or correct the pin.",
)
CONSUMER_READS_UNKNOWN = Rule(
    id="consumer-reads-unknown",
    action=Action.REJECT,
    description=(
        "The change is major, and it is unknown or only inferred which fields a declared or imported consumer reads."
    ),
    fix="Ask the consumer's owner to state its reads in the policy, under the same id.",
)
CONSUMER_OBSERVED = Rule(
    id="consumer-observed",
    action=Action.WARN,
    description=(
        "The change is major, and there are clients that fetch this subject's schemas, or consumer groups on its "
        "topic, whose reads are unknown."
    ),
    fix="Find their owners, and have them state their reads in the policy under those ids.",
)
CONSUMER_PATH_UNKNOWN = Rule(
    id="consumer-path-unknown",
    action=Action.WARN,
    description=(
        "The change is major, and a consumer's reads name a path that is not a field, so that entry protects nothing."
    ),
    fix="Ask the consumer's owner to correct its reads.",
)
NO_KNOWN_CONSUMERS = Rule(
    id="no-known-consumers",
    description="The change is major, and the subject has no declared or imported consumer.",
    fix="Declare the subject's consumers in the policy, or run `compatgate consumers import`.",
)
SOURCE_MISSING = Rule(
    id="source-missing",
    action=Action.REJECT,
    description="The change is major, and a source of consumers that the policy requires does not cover the subject.",
    fix="Run `compatgate consumers import` for it. Only a running gate has imports, so check against the gate.",
)
SOURCE_STALE = Rule(
    id="source-stale",
    action=Action.REJECT,
    description="The change is major, and a source of consumers that the policy requires was imported too long ago.",
    fix="Run `compatgate consumers import` for it again.",
)
DEPRECATION_UNDATED = Rule(
    id="deprecation-undated",
    action=Action.WARN,
    description="A field is deprecated without an end date, so its removal is judged like any other.",
    fix=_HOW_TO_DEPRECATE,
)
DEPRECATION_INVALID = Rule(
    id="deprecation-invalid",
    action=Action.REJECT,
    description="A deprecation's end date cannot be read.",
    fix=_HOW_TO_DEPRECATE,
)
DEPRECATION_NOTICE_SHORT = Rule(
    id="deprecation-notice-short",
    action=Action.REJECT,
    description="A deprecation ends sooner than notice_days after the gate first saw it.",
    fix="Use the date that the message names.",
)
DEPRECATION_EXTENDED = Rule(
    id="deprecation-extended",
    action=Action.WARN,
    description="A deprecation ends a few days too soon, as when it is deployed late, so the gate extends its window.",
    fix="Tell the consumers the date that the message names.",
)
DEPRECATION_SHORTENED = Rule(
    id="deprecation-shortened",
    action=Action.REJECT,
    description="A deprecation now ends sooner than was announced.",
    fix="Keep the announced date.",
)
DEPRECATION_OVERDUE = Rule(
    id="deprecation-overdue",
    action=Action.WARN,
    description="A deprecated field or alias is kept past the end of its window.",
    fix="Remove it, or announce a later date.",
)
DEPRECATION_REQUIRED = Rule(
    id="deprecation-required",
    action=Action.REJECT,
    description="A field is removed or renamed without the dated deprecation that the policy requires.",
    fix=f"Keep it for now. {_HOW_TO_DEPRECATE} Or run `compatgate deprecate`.",
)
REMOVED_EARLY = Rule(
    id="removed-early",
    action=Action.REJECT,
    description="A deprecated field or alias is removed before the end of its window.",
    fix="Keep it until the window has ended.",
)
PROMISE_UNREADABLE = Rule(
    id="promise-unreadable",
    action=Action.WARN,
    description="A promise in x-contract cannot be read, so any later change to it counts as major.",
    fix='Write "x-contract": {"cadence": "1h", "allowed_lateness": "15m"}; PT15M and hourly work too.',
)
OWNER_MISSING = Rule(
    id="owner-missing",
    action=Action.REJECT,
    description="The policy requires an owner, and the schema names none.",
    fix='Write "x-contract": {"owner": "TEAM"} at the top level of the schema.',
)
DOCUMENTATION_MISSING = Rule(
    id="documentation-missing",
    action=Action.REJECT,
    description="The policy requires documentation, and a schema or a field has none.",
    fix="Document it.",
)
UNIT_MISSING = Rule(
    id="unit-missing",
    action=Action.REJECT,
    description="The policy requires a unit on a numeric field, and it states none.",
    fix='Give it a "unit" or a "currency".',
)
