"""Deciding how a view serves a scalar whose type changed: with a cast, with a note, or not at all."""

from collections.abc import Sequence
from typing import NamedTuple

from compatgate_rules.compare.dimensions import gaps
from compatgate_rules.compare.widths import exceeds
from compatgate_rules.model.types import Integer, Type, physical
from compatgate_rules.sql.conversions import drops_digits, is_castable, may_overflow, served_layout
from compatgate_rules.sql.layout import NESTED_KINDS, Layout
from compatgate_rules.sql.messages import ask_for_expression, describe_both
from compatgate_rules.sql.read_plan import Conversion
from compatgate_rules.sql.stored_json import ValueChange
from compatgate_rules.text.jsontext import canonical
from compatgate_rules.text.wording import show


class ScalarCast(NamedTuple):
    """The layout to cast a value to, or else the reason why the value is blocked."""

    target: Layout | None = None
    note: str | None = None
    blocked_because: str | None = None


def plan_scalar_cast(change: ValueChange, conversion: Conversion, new_path: str, *, is_requested: bool) -> ScalarCast:
    """Choose the cast for a changed value, of which `conversion` gives the old and the new layout.

    `is_requested` means that a mapping has `cast: old`, which allows the cast to round.
    """
    old, new = conversion.old, conversion.new
    type_change = " became ".join(describe_both(change.old, change.new, old, new))
    if change.meanings.change:
        return ScalarCast(blocked_because=ask_for_expression(change.meanings.change, change.path))
    is_nested = old.kind in NESTED_KINDS or new.kind in NESTED_KINDS
    if is_nested or old.counted_unit != new.counted_unit or not is_castable(old, new):
        return ScalarCast(blocked_because=ask_for_expression(type_change, change.path))
    if is_requested:
        overflow = f"{type_change}; a value too large for the old type makes the query fail"
        return ScalarCast(old.or_null(new.nullable), overflow if may_overflow(old, new) else None)

    served = served_layout(old, new)
    if served is None:
        loss = ", which has digits that the old type would lose" if drops_digits(old, new) else ""
        return ScalarCast(blocked_because=f"{type_change}{loss}; {_ask_for_cast(change.path, new_path)}")
    if served.or_null() != old.or_null():
        how = f"as decimal({served.size or 'any'}, {served.scale})" if old.scale != new.scale else "as it is"
        return ScalarCast(served, f"{type_change}; it is served {how}, since a value may not fit the old type")
    if _allows_more_values(change.old, change.new, [later for later, _ in conversion.symbols]):
        return ScalarCast(served, "it allows values that the old version did not, and is served as it is")
    return ScalarCast(served)


def _ask_for_cast(path: str, new_path: str) -> str:
    source = f", from: {show(new_path)}" if new_path != path else ""
    mapping = f"{{field: {show(path)}{source}, cast: old}}"
    return f"accept the engine's cast with the mapping {mapping}, or give an expression"


def _allows_more_values(old: Type, new: Type, renamed_symbols: Sequence[str]) -> bool:
    if all(alternative.values is not None for alternative in old.alternatives):
        old_values = {value for alternative in old.alternatives for value in alternative.values or ()}
        old_values.update(map(canonical, renamed_symbols))
        return any(
            alternative.values is None or not old_values.issuperset(alternative.values)
            for alternative in new.alternatives
        )
    reader, writer = physical(old.alternatives[0]), physical(new.alternatives[0])
    # A signed and an unsigned integer may share an SQL type.
    has_other_sign = reader.encoding.is_unsigned != writer.encoding.is_unsigned
    if has_other_sign and isinstance(reader, Integer) and isinstance(writer, Integer) and exceeds(reader, writer):
        return True
    return any(gaps(reader, writer))
