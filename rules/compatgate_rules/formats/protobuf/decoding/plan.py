"""What the values of each field must meet, worked out once for a schema."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from compatgate_rules.catalog import Rule
from compatgate_rules.catalog.records import RECORD_FIELD_UNKNOWN, RECORD_VALUE_INVALID
from compatgate_rules.compare.named_formats import signed, unsigned
from compatgate_rules.formats.debezium_text import debezium_text
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.constraints import FieldRules
from compatgate_rules.formats.protobuf.decoding.lossless import LosslessClasses, adds_path_segments, attribute_of
from compatgate_rules.formats.protobuf.decoding.rule_tests import rule_tests
from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumDefinition,
    FieldDefinition,
    MessageDefinition,
    Options,
    as_list,
)
from compatgate_rules.formats.protobuf.types import ProtobufMap, ProtobufMessage
from compatgate_rules.formats.protobuf.values.allowed import (
    ValueTest,
    has_unusable_pattern,
    members_of_scalar,
    range_test,
    value_tests,
)
from compatgate_rules.model.types import Alternative, Array, String, Type, is_any, physical

_VARINT_RANGES = {"int32": signed(32), "sint32": signed(32), "uint32": unsigned(32), "bool": unsigned(1)}
_TESTED_WHOLE = (encodings.TIMESTAMP, encodings.DURATION, encodings.DATE, encodings.TIME_OF_DAY)
"""The messages whose tests limit every one of their fields, so that these need none of their own."""
_RULES_OFF = ("(validate.disabled)", "(validate.ignored)")


class FieldTest(NamedTuple):
    rule: Rule
    test: ValueTest
    skips_zero: bool = False


@dataclass(slots=True, eq=False, kw_only=True)
class FieldPlan:
    definition: FieldDefinition
    attribute: str
    segment: str
    """What the field adds to a path, which is nothing inside a map's entry or a well-known type."""
    place: str
    """Its name with that of its message."""
    is_repeated: bool
    has_presence: bool
    """Whether the field has no value if it is not written. Otherwise it is then zero."""
    is_required: bool
    value_type: Alternative | None = None
    """The logical type of one value. A map's entry, any JSON value and the parts of a well-known type have none."""
    is_map: bool = False
    tests: list[FieldTest] = field(default_factory=list)
    list_tests: list[FieldTest] = field(default_factory=list)
    inner: "MessagePlan | None" = None


class FieldChoice(NamedTuple):
    """Fields of which at most one may be set."""

    fields: list[FieldPlan]
    is_required: bool


@dataclass(slots=True, eq=False)
class MessagePlan:
    definition: MessageDefinition
    fields: dict[int, FieldPlan] = field(default_factory=dict)
    choices: list[FieldChoice] = field(default_factory=list)
    tested_fields: list[FieldPlan] = field(default_factory=list)
    """The fields in which or below which a value can be at fault."""


class Planner:
    """Plans each message once. Fields are filled in from a work list, so cycles and long chains are safe."""

    def __init__(self, classes: LosslessClasses) -> None:
        self.unevaluated: dict[str, None] = {}
        """The validation rules that have no test, each with the place where it is written."""
        self._classes = classes
        self._plans: dict[tuple[MessageDefinition, bool], MessagePlan] = {}
        self._entries: list[MessagePlan] = []
        self._unfilled: list[tuple[MessagePlan, ProtobufMessage | None, bool]] = []

    def plan(self, messages: dict[MessageDefinition, ProtobufMessage]) -> dict[MessageDefinition, MessagePlan]:
        roots = {definition: self._plan(definition, message, True) for definition, message in messages.items()}
        for plan, message, with_rules in self._unfilled:  # Filling one plan may add others to the list.
            self._fill(plan, message, with_rules)
        _list_tested_fields([*self._plans.values(), *self._entries])
        return roots

    def _plan(self, definition: MessageDefinition, message: Alternative | None, with_rules: bool) -> MessagePlan:
        if (definition, with_rules) not in self._plans:
            plan = self._plans[definition, with_rules] = MessagePlan(definition)
            self._unfilled.append((plan, message if isinstance(message, ProtobufMessage) else None, with_rules))
        return self._plans[definition, with_rules]

    def _fill(self, plan: MessagePlan, message: ProtobufMessage | None, with_rules: bool) -> None:
        definition = plan.definition
        own_rules = _rules_under(definition.options, "(buf.validate.message)")
        with_rules = with_rules and not (own_rules.get("disabled") or any(map(definition.options.get, _RULES_OFF)))
        choices = [choice for choice in as_list(own_rules.get("oneof")) if isinstance(choice, dict) and with_rules]
        chosen = {str(name) for choice in choices for name in as_list(choice.get("fields"))}
        for number, member in self._classes.fields[definition].items():
            modelled = message.by_number[number] if message else None
            plan.fields[number] = field_plan = _field_plan(member, definition)
            rules = FieldRules.of(member.options) if with_rules else None
            value_type = (modelled.without_rules or modelled).type if modelled else None
            # The fields of such a choice are not validated while they are unset.
            self._add_tests(field_plan, value_type, rules, with_rules, skips_zero=member.name in chosen)
        for choice in choices:
            names = as_list(choice.get("fields"))
            fields = [field for field in plan.fields.values() if field.definition.name in names]
            plan.choices.append(FieldChoice(fields, choice.get("required") is True))
        if with_rules:
            plan.choices += _required_oneofs(plan)
            for name in sorted(own_rules.keys() - {"oneof", "disabled"}):
                self.unevaluated[f"{name} on {definition.local_name}"] = None

    def _add_tests(
        self,
        plan: FieldPlan,
        field_type: Type | None,
        rules: FieldRules | None,
        with_rules: bool,
        *,
        skips_zero: bool = False,
    ) -> None:
        rules = rules or FieldRules(None)
        plan.is_required |= rules.is_required
        alternative = None if field_type is None or is_any(field_type) else field_type.alternatives[0]
        if plan.is_repeated and isinstance(alternative, Array | ProtobufMap):
            ignore = rules.take_ignore()
            with_rules &= ignore != "IGNORE_ALWAYS"
            parts = [rules.part(name) for name in ("items", "keys", "values")]
            plan.list_tests = list(self._tests(alternative, rules, plan.place, skips_zero=skips_zero or bool(ignore)))
            if isinstance(alternative, ProtobufMap):
                self._plan_entries(plan, alternative, parts[1:], with_rules)
                return
            alternative = None if is_any(alternative.items) else alternative.items.alternatives[0]
            rules, skips_zero = parts[0], False
        ignore = rules.take_ignore()
        plan.value_type = alternative
        plan.tests = list(_encoding_tests(plan.definition))
        if alternative:
            # In protovalidate, a zero that a field with presence was set to is still validated.
            is_validated = plan.has_presence and ignore in ("", "IGNORE_IF_ZERO_VALUE", "IGNORE_IF_UNPOPULATED")
            skips_zero = (skips_zero or bool(ignore)) and not is_validated
            plan.tests += self._tests(alternative, rules, plan.place, skips_zero=skips_zero)
        else:
            self.unevaluated |= dict.fromkeys(f"{name} on {plan.place}" for name in rules.remaining)
        is_tested_whole = alternative is not None and alternative.encoding in _TESTED_WHOLE
        if isinstance(target := plan.definition.target, MessageDefinition) and not is_tested_whole:
            plan.inner = self._plan(target, alternative, with_rules and ignore != "IGNORE_ALWAYS")

    def _plan_entries(self, plan: FieldPlan, entries: ProtobufMap, rules: list[FieldRules], with_rules: bool) -> None:
        definition = plan.definition.target
        assert isinstance(definition, MessageDefinition)
        plan.is_map, plan.inner = True, MessagePlan(definition)
        self._entries.append(plan.inner)
        members = sorted(self._classes.fields[definition].items())
        for (number, member), member_type, own in zip(members, (entries.keys, entries.extras), rules, strict=False):
            plan.inner.fields[number] = member_plan = _field_plan(member, definition)
            member_plan.has_presence = False  # An entry that lacks its value holds a zero, or an empty message.
            self._add_tests(member_plan, member_type, own, with_rules)

    def _tests(self, plain: Alternative, rules: FieldRules, place: str, *, skips_zero: bool) -> Iterator[FieldTest]:
        plain = physical(plain)
        if isinstance(plain, String) and plain.encoding.is_text and (debezium := debezium_text(plain)):
            yield FieldTest(RECORD_VALUE_INVALID, ValueTest(*debezium, members_of_scalar(plain)))
            plain = replace(plain, values=None, formats=(), members=None)
        with_rules = rules.apply(plain)
        yield from (FieldTest(RECORD_VALUE_INVALID, test, skips_zero) for test in value_tests(with_rules))
        if has_unusable_pattern(with_rules):
            self.unevaluated[f"pattern on {place}"] = None
        for name, test in rule_tests(rules.remaining, plain):
            if test:
                yield FieldTest(RECORD_VALUE_INVALID, test, skips_zero)
            else:
                self.unevaluated[f"{name} on {place}"] = None


def _field_plan(definition: FieldDefinition, owner: MessageDefinition) -> FieldPlan:
    is_repeated = definition.label == "repeated"
    return FieldPlan(
        definition=definition,
        attribute=attribute_of(definition.number),
        segment=definition.name if adds_path_segments(owner) else "",
        place=f"{owner.local_name}.{definition.name}",
        is_repeated=is_repeated,
        has_presence=not is_repeated and (definition.has_presence or isinstance(definition.target, MessageDefinition)),
        is_required=definition.is_required,
    )


def _encoding_tests(definition: FieldDefinition) -> Iterator[FieldTest]:
    """Test for the varints that a real reader would cut down or set aside."""
    enum = definition.target if isinstance(definition.target, EnumDefinition) else None
    type_name = "int32" if enum else definition.type_name
    if width := _VARINT_RANGES.get(type_name):
        yield FieldTest(RECORD_VALUE_INVALID, range_test(f"a value that fits {type_name}", width.lowest, width.highest))
    if enum and not enum.is_open:
        # A reader keeps such a number among its unknown fields, so a healthy producer can pass it on.
        numbers = frozenset(value.number for value in enum.values)
        yield FieldTest(RECORD_FIELD_UNKNOWN, ValueTest("a value that its closed enum declares", numbers.__contains__))


def _rules_under(options: Options, name: str) -> Options:
    rules = options.get(name)
    return rules if isinstance(rules, dict) else {}


def _required_oneofs(plan: MessagePlan) -> Iterator[FieldChoice]:
    for oneof in plan.definition.oneofs:
        if _rules_under(oneof.options, "(buf.validate.oneof)").get("required") or oneof.options.get(
            "(validate.required)"
        ):
            yield FieldChoice([field for field in plan.fields.values() if field.definition.oneof == oneof.name], True)


def _list_tested_fields(plans: list[MessagePlan]) -> None:
    def has_own_tests(member: FieldPlan) -> bool:
        return bool(member.tests or member.list_tests or member.is_required)

    owners: dict[MessagePlan, list[MessagePlan]] = {}
    for plan in plans:
        for member in plan.fields.values():
            if member.inner:
                owners.setdefault(member.inner, []).append(plan)
    queue = [plan for plan in plans if plan.choices or any(map(has_own_tests, plan.fields.values()))]
    tested = set(queue)
    for plan in queue:  # The list grows with the messages that hold a tested one.
        queue += [owner for owner in dict.fromkeys(owners.get(plan, ())) if owner not in tested]
        tested.update(owners.get(plan, ()))
    for plan in tested:
        plan.tested_fields = [field for field in plan.fields.values() if has_own_tests(field) or field.inner in tested]
