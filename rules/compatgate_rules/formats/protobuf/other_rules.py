"""The validation rules that no dimension expresses, and when a writer's rules make sure that a reader's are met."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from compatgate_rules.formats.protobuf.properties import as_json
from compatgate_rules.formats.protobuf.reading.definitions import OptionValue, as_list
from compatgate_rules.text.jsontext import canonical

AT_LEAST_ONE, AT_MOST_ONE = "at least one of", "at most one of"
"""The keys of the rules on a oneof. Their values are field numbers."""

_LOWER_LIMITS = ("gt", "gte", "min_len", "min_bytes", "min_items", "min_pairs")
_UPPER_LIMITS = ("lt", "lte", "max_len", "max_bytes", "max_items", "max_pairs", "within")
_LISTS = ("in", "const")
_WIDER_FORMATS = {"ipv4": ("ip", "address"), "ipv6": ("ip", "address"), "ip": ("address",), "hostname": ("address",)}


class OtherRule(NamedTuple):
    text: str
    key: str
    value: OptionValue
    part: str = ""
    """`items.`, `keys.` or `values.`, if it is a rule for those."""
    ignore: str = ""
    """When it is skipped, as in `IGNORE_IF_ZERO_VALUE`."""


def other_rules(rules: Mapping[str, OptionValue], part: str = "", ignore: str = "") -> Iterator[OtherRule]:
    unless = f" ({ignore})" if ignore else ""
    for key, value in _single_rules(rules):
        shown = f"[{', '.join(sorted(_members(value)))}]" if key in ("in", "not_in") else canonical(as_json(value))
        yield OtherRule(f"{part}{key} = {shown}{unless}", key, value, part, ignore)


def unmet_rules(reader: Iterable[OtherRule], writer: Collection[OtherRule], written: Collection[int] = ()) -> list[str]:
    """Word the reader's rules that none of the writer's implies. `written` are the numbers of the writer's fields."""
    unmet = []
    for rule in reader:
        numbers = [number for number in as_list(rule.value) if number in written] if rule.key == AT_MOST_ONE else None
        if numbers is None or len(numbers) > 1:
            needed = rule._replace(value=numbers) if numbers else rule
            if not any(_implies(stated, needed) for stated in writer):
                unmet.append(rule.text)
    return unmet


def _single_rules(rules: Mapping[str, OptionValue]) -> Iterator[tuple[str, OptionValue]]:
    bounds = {key: value for key, value in rules.items() if key in ("gt", "gte", "lt", "lte")}
    lower, upper = (_amount(bounds.get(key, bounds.get(f"{key}e"))) for key in ("gt", "lt"))
    # Such bounds allow the values outside the range, so neither holds by itself.
    if is_inverted := lower is not None and upper is not None and lower > upper:
        yield "outside", bounds
    for key, value in rules.items():
        if key in ("cel", "cel_expression"):  # A rule's id and message do not change what it allows.
            yield from (("cel", cel.get("expression", "") if isinstance(cel, dict) else cel) for cel in as_list(value))
        elif key not in ("ignore", "ignore_empty", "skip", "strict") and not (is_inverted and key in bounds):
            yield key, value
    if "well_known_regex" in rules and rules.get("strict") is not False:
        yield "strict", True


def _implies(writer: OtherRule, reader: OtherRule) -> bool:
    if writer.part != reader.part or writer.ignore not in ("", reader.ignore):
        return False
    keys, written, read = (writer.key, reader.key), writer.value, reader.value
    if set(keys) <= set(_LISTS) or keys == (AT_LEAST_ONE, AT_LEAST_ONE):
        return _members(written) <= _members(read)
    if writer.key in _LISTS and reader.key == "not_in":
        return _members(written).isdisjoint(_members(read))
    if keys in (("not_in", "not_in"), (AT_MOST_ONE, AT_MOST_ONE)):
        return _members(written) >= _members(read)
    if writer.key.removesuffix("e") == reader.key.removesuffix("e") and reader.key in _LOWER_LIMITS + _UPPER_LIMITS:
        own, other = _amount(written), _amount(read)
        if own is not None and other is not None and own != other:
            return own > other if reader.key in _LOWER_LIMITS else own < other
    if isinstance(written, str) and isinstance(read, str) and keys in (("prefix", "prefix"), ("suffix", "suffix")):
        return written.startswith(read) if reader.key == "prefix" else written.endswith(read)
    is_wider = reader.key in (writer.key, f"{writer.key}e", *_WIDER_FORMATS.get(writer.key, ()))
    return is_wider and _members(written) == _members(read)


def _members(value: OptionValue) -> set[str]:
    return {canonical(as_json(member)) for member in as_list(value)}


def _amount(value: "OptionValue | None") -> int | float | None:
    """Read a number, or a timestamp or a duration as nanoseconds."""
    if isinstance(value, dict):
        seconds, nanos = value.get("seconds", 0), value.get("nanos", 0)
        return seconds * 10**9 + nanos if isinstance(seconds, int) and isinstance(nanos, int) else None
    return value if isinstance(value, int | float) else None
