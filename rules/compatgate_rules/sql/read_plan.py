"""The tree of reads that `projection` plans and `select` turns into SQL. It is the same for every engine."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compatgate_rules.model.paths import join
from compatgate_rules.model.types import Field
from compatgate_rules.policy.file import MappingSection
from compatgate_rules.sql.conversions import common_layout
from compatgate_rules.sql.layout import Layout

CAST_TO_OLD = "old"
"""The `cast` by which a mapping asks for the old field's own type."""

_MAX_PATHS = 20_000


class ReadStep(NamedTuple):
    """A column or a member of the new version, on the way to a value."""

    name: str
    layout: Layout


@dataclass(frozen=True, slots=True)
class Conversion:
    """How a new value is turned into the old one. At most one of `members`, `item` and `cast` is set."""

    old: Layout
    new: Layout
    members: tuple["FieldRead", ...] | None = None
    """The reads from which a record is rebuilt."""
    item: "Conversion | None" = None
    """The conversion of each item of an array, or of each value of a map."""
    cast: Layout | None = None
    """The layout to which a scalar is cast."""
    may_round: bool = False
    """True if the policy asked for the cast, which may then lose digits."""
    symbols: tuple[tuple[str, str], ...] = ()
    """The later name and the old name of each renamed symbol of an enum."""

    @property
    def changes_nothing(self) -> bool:
        """True if the value is already what the old version had, in a new table as well as in an altered one."""
        if self.item:
            return self.item.changes_nothing
        if self.members is None:
            return not self.symbols and (self.cast is None or self.cast.or_null() == self.new.or_null())
        has_same_names = [name for name, _ in self.new.parts] == [member.name for member in self.members]
        return has_same_names and all(member.is_plain_copy for member in self.members)

    @property
    def stored_layout(self) -> Layout:
        """The layout that holds the values of both old and new rows.

        A value inside a JSON column is read with it, since no column type has been widened to hold both.
        """
        if self.item:
            return self.new.with_item(self.item.stored_layout)
        if self.new.parts or self.old.parts:
            return self.new
        return common_layout(self.old, self.new) or self.new

    @property
    def lossless_cast(self) -> Layout | None:
        """The layout to cast the whole value to, if one cast does all the work and loses nothing."""
        if self.item is None:
            return None if self.may_round or self.symbols else self.cast
        item_cast = self.item.lossless_cast
        return self.new.with_item(item_cast) if item_cast else None


@dataclass(frozen=True, slots=True)
class FieldRead:
    """How a view gets the value of one old field.

    A read without `steps` has no single source. It is a mapping's expression, a default, or a record whose members
    are each read from somewhere else.
    """

    field: Field
    path: str
    layout: Layout
    mapping: MappingSection | None = None
    default: str | None = None
    """What replaces a null, as `spell_default` spells it: the mapping's default, or the old field's zero."""
    source_path: str | None = None
    """The path in the new version that is read."""
    scope: int = 0
    """The new record at which `steps` start: 0 is the row, 1 is the outermost record being rebuilt, and so on."""
    steps: tuple[ReadStep, ...] = ()
    conversion: Conversion | None = None

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def is_plain_copy(self) -> bool:
        """True if the field is read, unchanged and without a mapping, from a new field of the same name."""
        if self.mapping or self.default is not None or not self.steps or self.conversion is None:
            return False
        return self.steps[0].name == self.name and self.conversion.changes_nothing

    @property
    def rebuilt_members(self) -> tuple["FieldRead", ...] | None:
        """The reads of the record that the field holds, inside any arrays and maps. None if it is read whole."""
        conversion = self.conversion
        while conversion and conversion.item:
            conversion = conversion.item
        return conversion.members if conversion else None


def source_paths(columns: Sequence[FieldRead], blocked: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Map each old path that is served in full to the new paths that it is read from."""
    collector = _SourcePathCollector(blocked)
    for column in columns:
        collector.add_read(column)
    collector.add_members_of_whole_values()
    return dict(sorted(collector.sources.items()))


class _SourcePathCollector:
    def __init__(self, blocked: Collection[str]) -> None:
        self.sources: dict[str, tuple[str, ...]] = {}
        self._blocked = blocked
        self._above_blocked = paths_above(blocked)
        self._read_whole: deque[tuple[str, str | None, Layout]] = deque()

    def add_read(self, read: FieldRead) -> tuple[str, ...]:
        """Record the sources of a read and of its members, and return those of the read itself."""
        if read.path in self._blocked:
            return ()
        members = read.rebuilt_members
        member_sources = [source for member in members or () for source in self.add_read(member)]
        sources = tuple(dict.fromkeys(member_sources)) if read.source_path is None else (read.source_path,)
        if members is None:
            self._read_whole.append((read.path, read.source_path, read.layout))
        if members is None or read.path not in self._above_blocked:
            self.sources[read.path] = sources
        return sources

    def add_members_of_whole_values(self) -> None:
        """Record the paths inside values that are read whole, nearest first, for as long as the budget lasts."""
        while self._read_whole and len(self.sources) < _MAX_PATHS:
            path, source, layout = self._read_whole.popleft()
            for name, part in layout.parts:
                # The item of an array or a map has no name, and adds no segment to either path.
                part_path = join(path, name) if name else path
                part_source = join(source, name) if source and name else source
                if part_path not in self._blocked:
                    self.sources[part_path] = (part_source,) if part_source else ()
                    self._read_whole.append((part_path, part_source, part))


def paths_above(paths: Collection[str]) -> set[str]:
    """Return the paths of the records that these paths lie in. For `a.b.c`, those are `a` and `a.b`."""
    return {path[:index] for path in paths for index, character in enumerate(path) if character == "."}
