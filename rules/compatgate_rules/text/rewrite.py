"""Edits a JSON or YAML text so that it holds another document, and leaves every other character as it is.

The layout, the order of keys, the comments and the spelling of numbers and strings all stay. What is added is laid out
like its neighbours.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from compatgate_rules.errors import CompatgateError
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.likeness import is_same, likeness, origins_of_items
from compatgate_rules.text.written import WrittenMember, WrittenValue, written_json, written_yaml
from compatgate_rules.text.yamltext import MERGE_KEY, YamlError

_COMMENT = r"//[^\n]*|\#[^\n]*|/\*.*?\*/"
_COMMA = re.compile(rf"({_COMMENT})|,", re.DOTALL)
_FIRST_LINE = re.compile(rf"(?:{_COMMENT}|[^\n])*+(?=\n)", re.DOTALL)
_FIRST_COLON = re.compile(r'"(\s*:[ \t]*)')
_FIRST_INDENT = re.compile(r"\n([ \t]+)[^\s*]")
_PLAIN_YAML = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z_$][\w$./-]*(?: [\w$./-]+)*", re.I | re.A)


class RewriteError(CompatgateError):
    """The text cannot be edited in place, as when the edit lies in a YAML anchor that is used elsewhere too."""


def rewrite_json(text: str, document: Json) -> str:
    """Edit a text that may have comments, or raise `RewriteError`."""
    colon = _FIRST_COLON.search(jsontext.strip_comments(text))
    rewriter = _Rewriter(text, colon[1] if colon else ": ", is_yaml=False)
    return rewriter.rewrite(written_json(text), document, lambda text: jsontext.load(text, comments=True, strict=False))


def rewrite_yaml(text: str, document: Json, load: Callable[[str], Json]) -> str:
    """Edit a text that `load` reads, or raise `RewriteError`."""
    return _Rewriter(text, ": ", is_yaml=True).rewrite(written_yaml(text), document, load)


class _Gap(NamedTuple):
    """What stands between two members, without the comma."""

    after_previous: str
    """The comment at the end of the previous member's line."""
    before_next: str

    @classmethod
    def of(cls, text: str) -> "_Gap":
        text = _COMMA.sub(lambda match: match[1] or "", text)
        first_line = _FIRST_LINE.match(text)
        return cls(first_line[0].rstrip(), text[first_line.end() :]) if first_line else cls("", text)


class _Entry(NamedTuple):
    """A member of an edited collection."""

    origin: int | None
    """The index of the written member that it was made from."""
    text: str


class _Rewriter:
    def __init__(self, text: str, colon: str, *, is_yaml: bool) -> None:
        self._text = text
        self._colon = colon
        self._space = " " if colon.endswith(" ") else ""
        self._is_yaml = is_yaml
        first_indent = _FIRST_INDENT.search(text)
        self._indent_step = first_indent[1] if first_indent else "  "

    def rewrite(self, root: WrittenValue, document: Json, load: Callable[[str], Json]) -> str:
        old = load(self._text)
        value = self._edited(root, old, document) or self._flow(document, self._indent_if_tall(root))
        text = self._text[: root.start] + value + self._text[root.end :]
        with suppress(CompatgateError, YamlError):
            if is_same(load(text), document):
                return text
        raise RewriteError("the edit would also change another part of the text, such as the uses of a YAML anchor")

    def _edited(self, written: WrittenValue, old: Json, new: Json) -> str | None:
        """Edit a value in place. Return None if it has to be written afresh."""
        if is_same(old, new):
            return self._text[written.start : written.end]
        if written.members and new and type(old) is type(new):
            return self._collection(written, self._entries(written, old, new))
        if isinstance(old, dict) and isinstance(new, list) and new and not written.is_block:
            # The value has become one branch of a union.
            kept = max(new, key=lambda item: likeness(old, item))
            items = [(item is kept and self._edited(written, old, item)) or self._flow(item) for item in new]
            return f"[{f',{self._space}'.join(items)}]"
        return None

    def _entries(self, written: WrittenValue, old: Json, new: Json) -> list[_Entry]:
        members = written.members
        if isinstance(new, list):
            origins = origins_of_items(old, new)
            return [
                self._added(written, None, item) if index is None else self._kept(written, index, old[index], item)
                for index, item in zip(origins, new, strict=True)
            ]
        entries = [
            _Entry(index, self._text[member.start : member.value.end])
            if member.key == MERGE_KEY and self._is_yaml
            else self._kept(written, index, old[member.key], new[member.key])
            for index, member in enumerate(members)
            if member.key in new or (member.key == MERGE_KEY and self._is_yaml)
        ]
        by_key = {members[entry.origin].key: entry for entry in entries if entry.origin is not None}
        position = 0
        for key, value in new.items():
            if key in by_key:
                position = entries.index(by_key[key]) + 1
            elif key not in old or not is_same(old[key], value):  # Otherwise YAML merges it in.
                entries.insert(position, self._added(written, key, value))
                position += 1
        return entries

    def _kept(self, parent: WrittenValue, index: int, old: Json, new: Json) -> _Entry:
        member = parent.members[index]
        value = self._edited(member.value, old, new)
        if value is None and parent.is_block:
            return _Entry(index, self._block_member(member.key, new, self._indent_of(member)))
        value = value or self._flow(new, self._indent_if_tall(member.value))
        return _Entry(index, self._text[member.start : member.value.start] + value)

    def _added(self, parent: WrittenValue, key: str | None, value: Json) -> _Entry:
        last = parent.members[-1]
        if parent.is_block:
            return _Entry(None, self._block_member(key, value, self._indent_of(last)))
        collections = [member.value for member in parent.members if member.value.members]
        is_tall = 2 * sum(map(self._is_tall, collections)) > len(collections)
        written = self._flow(value, self._indent_at(last.start) if is_tall else None)
        return _Entry(None, written if key is None else f"{self._scalar(key)}{self._colon}{written}")

    def _collection(self, written: WrittenValue, entries: list[_Entry]) -> str:
        """Join the members. Each keeps the comments above it and the one at the end of its line."""
        text, members = self._text, written.members
        bracket = 0 if written.is_block else 1
        ends = [written.start + bracket, *(member.value.end for member in members)]
        starts = [*(member.start for member in members), written.end - bracket]
        gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
        parts = [text[written.start : ends[0]]]
        previous: int | None = -1
        for origin, entry_text in entries:
            is_untouched = previous is not None and origin == previous + 1
            parts += [gaps[origin or 0] if is_untouched else self._new_gap(written, gaps, previous, origin), entry_text]
            previous = origin
        if previous == len(members) - 1:
            parts.append(gaps[-1])
        else:
            parts += [self._comment_after(written, gaps, previous), _Gap.of(gaps[-1]).before_next * bracket]
        return "".join(parts) + text[starts[-1] : written.end]

    def _new_gap(self, written: WrittenValue, gaps: list[str], previous: int | None, origin: int | None) -> str:
        """Make the gap between two members that were not neighbours. A `previous` of -1 is the opening bracket."""
        comment = self._comment_after(written, gaps, previous)
        lead = _Gap.of(gaps[origin]).before_next if origin is not None else ""
        if previous == -1 and "\n" not in gaps[0]:
            return (lead.lstrip() if written.is_block else "") + gaps[0]
        if "\n" not in lead:
            last = written.members[-1]
            is_on_own_line = written.is_block or comment or "\n" in gaps[-2]
            lead = f"\n{self._indent_of(last)}" if is_on_own_line else self._space
        return ("" if written.is_block or previous == -1 else ",") + comment + lead

    def _comment_after(self, written: WrittenValue, gaps: list[str], index: int | None) -> str:
        if index is None:
            return ""
        is_last_line_of_block = written.is_block and index == len(written.members) - 1
        return gaps[-1] if is_last_line_of_block else _Gap.of(gaps[index + 1]).after_previous

    def _flow(self, value: Json, indent: str | None = None) -> str:
        """Write a value with brackets: on one line, or with `indent` before its closing bracket."""
        if not isinstance(value, dict | list) or not value:
            return self._scalar(value)
        if isinstance(value, list) and (len(value) < 3 or _has_only_scalars(value)):
            return f"[{f',{self._space}'.join(self._flow(item, indent) for item in value)}]"
        inner = None if indent is None else indent + self._indent_step
        if isinstance(value, dict):
            brackets = "{}"
            members = [f"{self._scalar(key)}{self._colon}{self._flow(item, inner)}" for key, item in value.items()]
        else:
            brackets, members = "[]", [self._flow(item, inner) for item in value]
        if inner is None:
            return brackets[0] + f",{self._space}".join(members) + brackets[1]
        return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(members) + f"\n{indent}{brackets[1]}"

    def _block_member(self, key: str | None, value: Json, indent: str) -> str:
        """Write a key with its value, or an item, in YAML's block style."""
        head = "-" if key is None else f"{self._scalar(key)}:"
        if not isinstance(value, dict | list) or not value or (isinstance(value, list) and _has_only_scalars(value)):
            return f"{head} {self._flow(value)}"
        inner = indent + ("  " if key is None else self._indent_step)
        members = value.items() if isinstance(value, dict) else [(None, item) for item in value]
        body = f"\n{inner}".join(self._block_member(name, item, inner) for name, item in members)
        return f"{head} {body}" if key is None else f"{head}\n{inner}{body}"

    def _scalar(self, value: Json) -> str:
        if self._is_yaml and isinstance(value, str) and _PLAIN_YAML.fullmatch(value):
            return value
        return json.dumps(value, ensure_ascii=self._text.isascii())

    def _is_tall(self, written: WrittenValue) -> bool:
        return self._text.find("\n", written.start, written.end) >= 0

    def _indent_if_tall(self, written: WrittenValue) -> str | None:
        return self._indent_at(written.start) if self._is_tall(written) else None

    def _indent_at(self, position: int) -> str:
        """Return the white space at the start of the line that holds a position."""
        line = self._line_before(position)
        return line[: len(line) - len(line.lstrip())]

    def _indent_of(self, member: WrittenMember) -> str:
        """Return the white space that reaches the column of a member."""
        return re.sub(r"[^\t]", " ", self._line_before(member.start))

    def _line_before(self, position: int) -> str:
        return self._text[self._text.rfind("\n", 0, position) + 1 : position]


def _has_only_scalars(items: list[Json]) -> bool:
    return not any(isinstance(item, dict | list) for item in items)
