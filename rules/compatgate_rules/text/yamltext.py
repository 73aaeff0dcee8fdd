"""Reads YAML text into JSON values.

YAML's own typing would read `1.10` as 1.1 and a date as an object. So this module walks the parser's nodes itself,
and each kind of file supplies a `YamlDialect` that says what its scalars mean.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from compatgate_rules.deferred import deferred
from compatgate_rules.text.jsontext import Json, Pointer, dotted

if TYPE_CHECKING:
    from ruamel import yaml
else:  # Most schemas are saved as JSON.
    yaml = deferred("ruamel.yaml")

YAML_SUFFIXES = (".yaml", ".yml")

MERGE_KEY = "<<"
"""The key that merges other mappings into a mapping. It is a step in the pointer to every merged value."""


class YamlError(Exception):
    """The text cannot be read as YAML."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}" if self.line else self.reason


class EmptyYamlError(YamlError):
    """The text holds nothing but white space and comments."""


class YamlScalar(NamedTuple):
    text: str
    tag: str
    """The last word of the scalar's tag, such as `str`, `null` or `merge`, whether written or implied."""
    is_quoted: bool
    """Whether the scalar is written in quotes or as a block."""


class YamlPosition(NamedTuple):
    line: int
    """The line, counted from 1."""
    offset: int
    """The number of characters before the position."""


PositionListener: TypeAlias = Callable[[Pointer, YamlPosition], object]


@dataclass(frozen=True, slots=True, kw_only=True)
class YamlDialect:
    """How one kind of file reads YAML."""

    read_scalar: Callable[[YamlScalar, Pointer], Json]
    read_key: Callable[[str], str] = str
    is_merge_key: Callable[[YamlScalar], bool]
    counts_as_absent: Callable[[Json, Pointer], bool] = lambda value, pointer: False
    """Whether to leave a key with this value out of its mapping."""
    max_values: int
    """The most values that a document may expand to. A few lines of aliases can stand for billions of values."""


def load(text: str, dialect: YamlDialect, on_position: PositionListener | None = None) -> Json:
    """Read one document, or raise `YamlError`.

    `on_position` is told where the document, each key and each item of a list starts.
    """
    with _as_yaml_error(text):
        return _YamlWalker(dialect, on_position).read_item(compose(text), ())


def compose(text: str) -> yaml.Node:
    """Parse one document into the parser's nodes, which know where they are written."""
    parser = yaml.YAML(typ="safe", pure=True)
    parser.composer.warn_double_anchors = False  # YAML allows them, and a library must not print.
    root: yaml.Node | None = parser.compose(text)
    if root is None:
        raise EmptyYamlError("the file is empty")
    return root


def load_all_as_text(text: str) -> list[Json]:
    """Read every document of a stream with every scalar as text, or raise `YamlError`.

    This needs no walk and no limit, because the parser shares an alias's value instead of expanding it.
    """
    with _as_yaml_error(text):
        return list(yaml.YAML(typ="base", pure=True).load_all(text))


def without_merges(pointer: Pointer) -> Pointer:
    """Return the pointer at which a merged value ends up."""
    return tuple(step for step in pointer if step != MERGE_KEY)


@contextmanager
def _as_yaml_error(text: str) -> Iterator[None]:
    try:
        yield
    except yaml.error.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(f"not YAML: {error.problem or error.context}{_hint_for(error, text)}", line) from None
    except (yaml.error.YAMLError, ValueError, AssertionError, OverflowError) as error:
        # The parser raises the built-in errors for a bad escape, an unknown `%YAML` version and the like.
        raise YamlError(f"not YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise YamlError("not YAML: it is nested too deeply, or contains itself") from None


def _hint_for(error: yaml.error.MarkedYAMLError, text: str) -> str:
    if "\\t" in str(error.problem):
        return "; indent with spaces, not tabs"
    if "alias" in str(error):
        return "; quote a pattern that starts with *"
    if (offset := text.find(":\xa0")) >= 0:
        line = text.count("\n", 0, offset) + 1
        return f"; line {line} has a no-break space after its colon, so type a plain space there"
    return ""


class _YamlEntry(NamedTuple):
    """One key of a mapping, with its value."""

    key: yaml.Node
    value: yaml.Node


class _YamlWalker:
    def __init__(self, dialect: YamlDialect, on_position: PositionListener | None) -> None:
        self._dialect = dialect
        self._on_position = on_position
        self._value_count = 0

    def read_item(self, node: yaml.Node, pointer: Pointer) -> Json:
        """Read a value that has no key: the whole document, or an item of a list."""
        self._report_position(node, pointer)
        return self._read_value(node, pointer)

    def _read_value(self, node: yaml.Node, pointer: Pointer) -> Json:
        self._value_count += 1
        if self._value_count > self._dialect.max_values:
            raise YamlError(f"its aliases expand to more than {self._dialect.max_values} values")
        if isinstance(node, yaml.SequenceNode):
            return [self.read_item(item, (*pointer, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, pointer)
        return self._dialect.read_scalar(_scalar_of(node), pointer)

    def _read_mapping(self, node: yaml.MappingNode, pointer: Pointer) -> dict[str, Json]:
        merges, entries = self._split_entries(node, pointer)
        # Merged keys are read first, so that a key which overrides one of them has its position reported last.
        mapping = self._read_merges(merges, pointer)
        for key, entry in entries.items():
            self._report_position(entry.key, (*pointer, key))
            mapping[key] = self._read_value(entry.value, (*pointer, key))
        counts_as_absent = self._dialect.counts_as_absent
        return {key: value for key, value in mapping.items() if not counts_as_absent(value, (*pointer, key))}

    def _split_entries(
        self, node: yaml.MappingNode, pointer: Pointer
    ) -> tuple[list[_YamlEntry], dict[str, _YamlEntry]]:
        """Separate a mapping's merges from its ordinary entries, which are returned by key."""
        merges: list[_YamlEntry] = []
        entries: dict[str, _YamlEntry] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise YamlError("a key must be plain text", _line_of(key_node))
            key = self._dialect.read_key(key_node.value)
            if key in entries:
                place = dotted((*without_merges(pointer), key))
                raise YamlError(f"{place}: this key appears twice", _line_of(key_node))
            if self._dialect.is_merge_key(_scalar_of(key_node)):
                merges.append(_YamlEntry(key_node, value_node))
            else:
                entries[key] = _YamlEntry(key_node, value_node)
        return merges, entries

    def _read_merges(self, merges: list[_YamlEntry], pointer: Pointer) -> dict[str, Json]:
        """Combine the mappings that `<<` names. Where several have a key, the first one wins."""
        merged: dict[str, Json] = {}
        for merge in merges:
            sources = merge.value.value if isinstance(merge.value, yaml.SequenceNode) else [merge.value]
            for source in sources:
                if not isinstance(source, yaml.MappingNode):
                    raise YamlError(f"{MERGE_KEY} takes keys and values", _line_of(merge.key))
                merged = self._read_value(source, (*pointer, MERGE_KEY)) | merged
        return merged

    def _report_position(self, node: yaml.Node, pointer: Pointer) -> None:
        if self._on_position:
            self._on_position(pointer, YamlPosition(_line_of(node), node.start_mark.index))


def _scalar_of(node: yaml.Node) -> YamlScalar:
    _, colon, last_word = str(node.tag).rpartition(":")
    is_quoted = isinstance(node, yaml.ScalarNode) and bool(node.style)
    return YamlScalar(node.value, last_word if colon else "", is_quoted)


def _line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
