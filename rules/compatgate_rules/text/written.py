"""Finds where each value of a JSON or YAML text starts and ends, so that the text can be edited in place."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, NamedTuple

from compatgate_rules.deferred import deferred
from compatgate_rules.text import yamltext
from compatgate_rules.text.json_positions import json_tokens

if TYPE_CHECKING:
    from ruamel.yaml import nodes
else:  # Most schemas are saved as JSON.
    nodes = deferred("ruamel.yaml.nodes")

_ALIAS = re.compile(r"(?:#.*|[^*])*+(\*[^\s,\[\]{}]+)")
_COLON = re.compile(r"[ \t]*:|")
_DASH = re.compile(r"(?:\s|#.*|[&!]\S*)*+(?=-)")
"""What may stand before the dash of an item in a block: white space, comments, and the list's anchor or tag."""
_REST_OF_LINE = re.compile(r"[ \t]*#.*|")


class WrittenValue(NamedTuple):
    start: int
    end: int
    members: tuple[WrittenMember, ...] = ()
    is_block: bool = False
    """Whether it is a YAML collection without brackets. Such a one includes the comment on its last line."""


class WrittenMember(NamedTuple):
    """A key with its value, or an item of a list."""

    key: str | None
    start: int
    """Where its key, its dash or else its value starts."""
    value: WrittenValue


def written_json(text: str) -> WrittenValue:
    """Outline a text that `jsontext.load` accepts."""
    tokens = (token for token in json_tokens(text) if token[0] != ",")

    def read(first: re.Match[str]) -> WrittenValue:
        if first[0] not in ("{", "["):
            return WrittenValue(first.start(), first.end())
        members = []
        while (token := next(tokens))[0] not in ("}", "]"):
            key, value = (json.loads(token[0]), read(next(tokens))) if first[0] == "{" else (None, read(token))
            members.append(WrittenMember(key, token.start(), value))
        return WrittenValue(first.start(), token.end(), tuple(members))

    return read(next(tokens))


def written_yaml(text: str) -> WrittenValue:
    """Outline a text that `yamltext.load` accepts. An alias counts as a single value without members."""

    def read(node: nodes.Node, earliest: int) -> WrittenValue:
        start = node.start_mark.index
        if start < earliest and (alias := _ALIAS.match(text, earliest)):  # The parser gives the place of its anchor.
            return WrittenValue(*alias.span(1))
        if start == node.end_mark.index:  # The parser puts a value that is left out before the next token.
            start = _end_of(_COLON, text, earliest)
            return WrittenValue(start, start)
        if not isinstance(node, nodes.MappingNode | nodes.SequenceNode):
            return WrittenValue(start, start + len(text[start : node.end_mark.index].rstrip()))
        members = tuple(read_members(node))
        if node.flow_style and members and members[0].start == start:  # In `[a: 1]`, an object has no braces.
            return WrittenValue(start, members[0].value.end)
        if node.flow_style:
            return WrittenValue(start, node.end_mark.index, members)
        return WrittenValue(members[0].start, _end_of(_REST_OF_LINE, text, members[-1].value.end), members, True)

    def read_members(node: nodes.MappingNode | nodes.SequenceNode) -> list[WrittenMember]:
        members: list[WrittenMember] = []
        for entry in node.value:
            earliest = members[-1].value.end if members else node.start_mark.index
            if isinstance(node, nodes.MappingNode):
                key, value = entry
                members.append(WrittenMember(key.value, key.start_mark.index, read(value, key.end_mark.index)))
            else:
                item = read(entry, earliest)
                start = item.start if node.flow_style else _end_of(_DASH, text, earliest)
                members.append(WrittenMember(None, start, item))
        return members

    return read(yamltext.compose(text), 0)


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
