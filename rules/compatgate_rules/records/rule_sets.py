"""The rules of a Confluent `ruleSet` that run as a record is written, and the fields that they apply to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.data_contract import DataContract, DataRule
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.decoding import RecordDecoder, RecordFault
from compatgate_rules.model.paths import all_fields, owners_and_fields_at
from compatgate_rules.model.tags import tags_in
from compatgate_rules.model.types import Field, Object, Type, physical
from compatgate_rules.schema import Schema

_WILDCARDS = {"**.*": ".*", "**": ".*", "*": "[^.]*", "?": "[^.]"}
_TRANSFORMS_THAT_LEAVE_PLAIN_VALUES = ("CEL", "CEL_FIELD", "JSONATA")
_MAX_WILDCARDS = 4

_ENCODED_PAYLOAD = RecordFault(
    catalog.RECORD_PARTLY_CHECKED, "", "The schema's `ruleSet` encrypts the payload, so only the envelope was checked."
)


class WriteRule(NamedTuple):
    """One rule, with its settings under the names of the registry's API."""

    name: str
    settings: DataRule

    @property
    def type(self) -> str:
        return str(self.settings.get("type", "")).upper()

    @property
    def is_transform(self) -> bool:
        return bool(self.settings["kind"] != "CONDITION")

    @property
    def hides_values(self) -> bool:
        """Whether it leaves, as encryption does, what need not fit the field's type until a consumer reverses it."""
        return self.is_transform and self.type not in _TRANSFORMS_THAT_LEAVE_PLAIN_VALUES

    @property
    def stops_records(self) -> bool:
        """Whether a record that fails it is not sent. Of two actions, the first is for writing."""
        return str(self.settings.get("onFailure", "")).partition(",")[0].strip().upper() != "NONE"

    def applies_to(self, tags: frozenset[str]) -> bool:
        return self.type == "CEL" or "tags" not in self.settings or not tags.isdisjoint(self.settings["tags"])

    def guard_and_expression(self) -> tuple[str, str]:
        """Split at the first semicolon, even inside quotes, as Confluent's clients do. The guard may be empty."""
        text, params = str(self.settings.get("expr", "")), self.settings.get("params")
        is_whole = isinstance(params, Mapping) and params.get("cel.ignore.guard.separator", "").lower() == "true"
        guard, separator, expression = text.partition(";")
        return (guard.strip(), expression) if separator and not is_whole else ("", text)


class WriteRules:
    """What a schema's `ruleSet` does to a record on its way to the topic."""

    def __init__(self, schema: Schema, root: Type) -> None:
        contract = DataContract.of(schema.tags, schema.rule_set)
        self.domain_rules = list(_running_on_write(contract, "domainRules"))
        self.encodes_payload = any(rule.is_transform for rule in _running_on_write(contract, "encodingRules"))
        self.hiding_rules = [rule for rule in self.domain_rules if rule.hides_values]
        self.root = Type(alternatives=tuple(dict.fromkeys((*root.alternatives, *root.named_records.values()))))
        """Every type that a whole record may have."""
        self._tag_patterns = [
            (_compiled(pattern), tags) for pattern, tags in contract.tags.items() if self.domain_rules
        ]

    def tags_of(self, owner: Object, field: Field, path: str) -> frozenset[str]:
        """Join a field's inline tags with those that `metadata.tags` gives it."""
        scalars = [branch for branch in map(physical, field.type.alternatives) if not isinstance(branch, Object)]
        inline = [tags_in(node.annotations) for node in (field, field.type, *scalars)]
        name = full_name(owner, field, path)
        return frozenset().union(*inline, *(tags for pattern, tags in self._tag_patterns if pattern.fullmatch(name)))

    def changes(self, rules: list[WriteRule], owner: Object, field: Field, path: str) -> bool:
        """Tell whether one of the rules is a transform of the field."""
        return any(rule.is_transform and rule.applies_to(self.tags_of(owner, field, path)) for rule in rules)

    def names_changed_by(self, rules: list[WriteRule]) -> set[str]:
        """List the names of the fields that the transforms among the rules may change."""
        if not any(rule.is_transform for rule in rules):
            return set()
        return {field.name for path, field in all_fields(self.root) if self._changes_path(rules, path)}

    def decoder_faults(self, decoder: RecordDecoder, payloads: Sequence[bytes]) -> Mapping[int, Sequence[RecordFault]]:
        """Decode the payloads, unless they are encrypted. Some encrypted ones would decode by chance."""
        if self.encodes_payload:
            return dict.fromkeys(range(len(payloads)), (_ENCODED_PAYLOAD,))
        return decoder.faults_in_batch(payloads)

    def excused(self, fault: RecordFault) -> RecordFault:
        """Turn a decoder's fault into a warning, if it is about a value that was encrypted."""
        is_about_value = fault.rule is catalog.RECORD_VALUE_INVALID
        if self.hiding_rules and is_about_value and self._changes_path(self.hiding_rules, fault.path):
            message = "The schema's `ruleSet` encrypts this field, so its value was not checked."
            return RecordFault(catalog.RECORD_PARTLY_CHECKED, fault.path, message)
        return fault

    def _changes_path(self, rules: list[WriteRule], path: str) -> bool:
        return any(self.changes(rules, owner, field, path) for owner, field in owners_and_fields_at(self.root, path))


def full_name(owner: Object, field: Field, path: str) -> str:
    """Name a field as Confluent's rules do: by the type that has it, or else by its path from `$`."""
    return f"{owner.name.full}.{field.name}" if owner.name else f"$.{path}"


def _running_on_write(contract: DataContract, list_name: str) -> Iterator[WriteRule]:
    # A stored record has passed the client, any gateway and the broker, so it does not matter which ran a rule.
    for (its_list, name), rule in contract.rules.items() if contract.environment != "NONE" else ():
        if its_list == list_name and rule["mode"] in ("WRITE", "WRITEREAD") and not rule.get("disabled"):
            yield WriteRule(name, rule)


def _compiled(pattern: str) -> re.Pattern[str]:
    """Read a key of `metadata.tags`, in which `*` stays within one name and `**` does not."""
    parts = re.split(r"(\*\*\.\*|\*\*|\*|\?)", pattern)
    if sum("*" in part for part in parts) > _MAX_WILDCARDS:  # Matching takes time exponential in their number.
        raise SchemaError(f"a pattern in its metadata.tags has more than {_MAX_WILDCARDS} wildcards")
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts))
