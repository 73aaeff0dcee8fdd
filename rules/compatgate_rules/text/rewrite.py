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
_BEFORE_COMMA = re.compile(rf"(?:{_COMMENT}|[^,])*+", re.DOTALL)
_FIRST_LINE = re.compile(rf"(?:{_COMMENT}|[^\n])*+(?=\n)", re.DOTALL)
_KEY = re.compile(r"""\"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|.*?(?=\s*:(?:\s|$))""")
_LONE_LINE_FEED = re.compile(r"(?<!\r)\n")
_FIRST_COLON = re.compile(r'"(\s*:[ \t]*)')
_FIRST_INDENT = re.compile(r"\n([ \t]+)[^\s*]")
_PADDED_BRACE = re.compile(r'[:,\[]\s*\{ [\w"$]')
_PLAIN_YAML = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z_$][\w$./-]*(?: [\w$./-]+)*", re.I | re.A)
_NOT_ASCII = re.compile("[^ -~]")
_UNPRINTABLE_IN_YAML = re.compile("[\\x7f-\\x9f\\u2028\\u2029\\ufeff\\ufffe\\uffff]")
_LEAST_LIKENESS_OF_A_MOVE = 0.5
_OPENING = -1
"""The index that stands for what comes before the first member."""


class RewriteError(CompatgateError):
    """The text cannot be edited in place, as when the edit lies in a YAML anchor that is used elsewhere too."""


class _SpelledNumber(float):
    """A fraction that keeps its spelling, so that copying it to another text neither rounds nor respells it."""

    spelling: str


def load_with_spellings(text: str, max_depth: int) -> Json:
    """Read a text as leniently as a stored schema, with each fraction as a `_SpelledNumber`, or raise `SchemaError`."""
    jsontext.load(text, comments=True, strict=False, max_depth=max_depth)  # This raises the error that says why.
    data = jsontext.strip_comments(text).encode(errors="surrogatepass")
    return json.loads(jsontext.without_lone_surrogates(data), parse_float=_spelled)


def _spelled(spelling: str) -> _SpelledNumber:
    number = _SpelledNumber(spelling)
    number.spelling = spelling
    return number


def rewrite_json(text: str, document: Json) -> str:
    """Edit a text that may have comments, or raise `RewriteError`."""
    return _rewrite(text, document, lambda text: jsontext.load(text, comments=True, strict=False), is_yaml=False)


def rewrite_yaml(text: str, document: Json, load: Callable[[str], Json]) -> str:
    """Edit a text that `load` reads, or raise `RewriteError`."""
    return _rewrite(text, document, load, is_yaml=True)


def _rewrite(text: str, document: Json, load: Callable[[str], Json], *, is_yaml: bool) -> str:
    if "\r\n" in text and not _LONE_LINE_FEED.search(text):
        return _rewrite(text.replace("\r\n", "\n"), document, load, is_yaml=is_yaml).replace("\n", "\r\n")
    old = load(text)
    try:
        edited = _Rewriter(text, is_yaml=is_yaml).rewrite(old, document)
    except RecursionError:
        raise RewriteError("it is nested too deeply to be edited") from None
    with suppress(CompatgateError, YamlError):
        if is_same(load(edited), document):
            return edited
    raise RewriteError("the edit would also change another part of the text, such as the uses of a YAML anchor")


class _Gap(NamedTuple):
    """What stands between two members, without the comma."""

    after_previous: str
    """The comment at the end of the previous member's line, or else the one before the comma."""
    before_next: str

    @classmethod
    def of(cls, text: str) -> "_Gap":
        comma = match.end() if (match := _BEFORE_COMMA.match(text)) else 0
        text = text[:comma] + text[comma + 1 :]
        first_line = _FIRST_LINE.match(text)
        after_previous = text[: first_line.end() if first_line else comma].rstrip()
        return cls(after_previous, text[first_line.end() if first_line else len(after_previous) :])


class _Entry(NamedTuple):
    """A member of an edited collection."""

    origin: int | None
    """The index of the written member that it was made from."""
    text: str


class _Rewriter:
    def __init__(self, text: str, *, is_yaml: bool) -> None:
        self._text = text
        self._is_yaml = is_yaml
        self._layout = _Layout(text if is_yaml else jsontext.strip_comments(text), is_yaml=is_yaml)

    def rewrite(self, old: Json, new: Json) -> str:
        root = written_yaml(self._text) if self._is_yaml else written_json(self._text)
        value = self._edited(root, old, new)
        if value is None:
            value = self._layout.flow(new, self._indent_if_tall(root))
        return self._text[: root.start] + value + self._text[root.end :]

    def _edited(self, written: WrittenValue, old: Json, new: Json) -> str | None:
        """Edit a value in place. Return None if it has to be written afresh."""
        if is_same(old, new):
            return self._text[written.start : written.end]
        if not (written.members and new):
            return None
        if isinstance(old, list) and isinstance(new, list):
            return self._collection(written, self._items(written, old, new))
        if isinstance(old, dict) and isinstance(new, dict):
            return self._collection(written, self._entries(written, old, new))
        if isinstance(old, dict) and isinstance(new, list):
            return self._as_branch(written, old, new)
        if isinstance(old, list) and isinstance(new, dict):
            return self._only_branch(written, old, new)
        return None

    def _as_branch(self, written: WrittenValue, old: Json, union: list[Json]) -> str | None:
        """Keep the text of an object that has become one branch of a union."""
        kept = max(range(len(union)), key=lambda index: likeness(old, union[index]))
        text = self._edited(written, old, union[kept]) if isinstance(union[kept], dict) else None
        if text is None:
            return None
        if not written.is_block:
            return self._layout.list_of(
                [text if index == kept else self._layout.flow(branch) for index, branch in enumerate(union)]
            )
        indent = self._indent_to(written.start)
        items = [self._layout.block_member(None, branch, indent) for branch in union]
        items[kept] = "- " + _reindented(text, indent, indent + "  ")
        return f"\n{indent}".join(items)

    def _only_branch(self, written: WrittenValue, union: list[Json], new: Json) -> str | None:
        """Keep the text of the object that is left of a union."""
        kept = max(range(len(union)), key=lambda index: likeness(union[index], new))
        branch = written.members[kept].value
        if not isinstance(union[kept], dict) or (written.is_block and not branch.is_block):
            return None
        text = self._edited(branch, union[kept], new)
        if not written.is_block:
            return text and _reindented(text, self._indent_at(branch.start), self._indent_at(written.start))
        # A list may stand in the column of its key, but an object may not.
        column = self._indent_to(written.start)
        return text and "  " + _reindented(text, self._indent_to(branch.start), column + "  ")

    def _items(self, written: WrittenValue, old: list[Json], new: list[Json]) -> list[_Entry]:
        return [
            self._added(written, None, item) if index is None else self._kept(written, index, None, old[index], item)
            for index, item in zip(origins_of_items(old, new), new, strict=True)
        ]

    def _entries(self, written: WrittenValue, old: dict[str, Json], new: dict[str, Json]) -> list[_Entry]:
        """List the written members in their order, and put each new one after the key that precedes it in `new`."""
        own = {key: old[key] for key, _, _ in written.members if key is not None and key in old}
        merged = {key for key in old if key not in own and key in new and is_same(old[key], new[key])}
        new_keys = _destinations_of_keys(own, {key: value for key, value in new.items() if key not in merged})
        entries: list[tuple[str, _Entry]] = []
        for index, member in enumerate(written.members):
            if self._is_yaml and member.key == MERGE_KEY:
                entries.append((MERGE_KEY, _Entry(index, self._text[member.start : member.value.end])))
            elif member.key is not None and member.key in new_keys:
                key = new_keys[member.key]
                entries.append((key, self._kept(written, index, key, own[member.key], new[key])))
        placed, position = [key for key, _ in entries], 0
        for key, value in new.items():
            if key in placed:
                position = placed.index(key) + 1
            elif key not in merged:
                entries.insert(position, (key, self._added(written, key, value)))
                placed.insert(position, key)
                position += 1
        return [entry for _, entry in entries]

    def _kept(self, parent: WrittenValue, index: int, key: str | None, old: Json, new: Json) -> _Entry:
        member = parent.members[index]
        value = self._edited(member.value, old, new)
        if value is None and parent.is_block:
            return _Entry(index, self._layout.block_member(key, new, self._indent_to(member.start)))
        if value is None:
            is_tall = self._is_tall(member.value) or (old in ({}, []) and self._has_tall_members(parent))
            value = self._layout.flow(new, self._indent_at(member.value.start) if is_tall else None)
        return _Entry(index, self._head(member, key) + value)

    def _head(self, member: WrittenMember, key: str | None) -> str:
        """Return what stands before a member's value, with `key` in the place of its own."""
        head = self._text[member.start : member.value.start]
        return head if key == member.key else _KEY.sub(lambda _: self._layout.scalar(key), head, count=1)

    def _added(self, parent: WrittenValue, key: str | None, value: Json) -> _Entry:
        last = parent.members[-1]
        if parent.is_block:
            return _Entry(None, self._layout.block_member(key, value, self._indent_to(last.start)))
        indent = self._indent_at(last.start) if self._has_tall_members(parent) else None
        return _Entry(None, self._layout.key(key) + self._layout.flow(value, indent))

    def _collection(self, written: WrittenValue, entries: list[_Entry]) -> str:
        """Join the members. Each keeps the comments above it and the one at the end of its line."""
        text, members = self._text, written.members
        bracket = 0 if written.is_block else 1
        ends = [written.start + bracket, *(member.value.end for member in members)]
        starts = [*(member.start for member in members), written.end - bracket]
        gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
        parts = [text[written.start : ends[0]]]
        previous: int | None = _OPENING
        for origin, entry_text in entries:
            if origin is not None and previous == origin - 1:
                parts += [gaps[origin], entry_text]
            else:
                parts += [self._new_gap(written, gaps, previous, origin), entry_text]
            previous = origin
        parts.append(gaps[-1] if previous == len(members) - 1 else self._last_gap(written, gaps, previous))
        return "".join(parts) + text[starts[-1] : written.end]

    def _new_gap(self, written: WrittenValue, gaps: list[str], previous: int | None, origin: int | None) -> str:
        """Make the gap between two members that were not neighbours. None stands for a member that is new."""
        lead = "" if origin is None else _Gap.of(gaps[origin]).before_next
        if previous == _OPENING and "\n" not in gaps[0]:
            return gaps[0] + lead.lstrip()
        comment = _comment_after(written, gaps, previous)
        comma = "" if written.is_block or previous == _OPENING else ","
        if "\n" in lead:
            return comma + comment + lead
        if written.is_block or _ends_its_line(comment) or "\n" in gaps[-2]:
            return f"{comma}{comment}\n{self._indent_to(written.members[-1].start)}{lead.lstrip()}"
        return comment + comma + self._layout.space + lead.lstrip()

    def _last_gap(self, written: WrittenValue, gaps: list[str], last: int | None) -> str:
        """Make the gap after a member that was not the last one."""
        comment = _comment_after(written, gaps, last)
        if written.is_block:
            return comment
        before_bracket = _Gap.of(gaps[-1]).before_next
        if _ends_its_line(comment) and "\n" not in before_bracket:
            before_bracket = "\n" + self._indent_at(written.start)
        return comment + before_bracket

    def _is_tall(self, written: WrittenValue) -> bool:
        return self._text.find("\n", written.start, written.end) >= 0

    def _has_tall_members(self, written: WrittenValue) -> bool:
        """Tell whether most of the objects and lists in a collection take several lines."""
        collections = [member.value for member in written.members if member.value.members]
        return 2 * sum(map(self._is_tall, collections)) > len(collections)

    def _indent_if_tall(self, written: WrittenValue) -> str | None:
        return self._indent_at(written.start) if self._is_tall(written) else None

    def _indent_at(self, position: int) -> str:
        """Return the white space at the start of the line that holds a position."""
        line = self._line_before(position)
        return line[: len(line) - len(line.lstrip())]

    def _indent_to(self, position: int) -> str:
        """Return the white space that reaches the column of a position."""
        return re.sub(r"[^\t]", " ", self._line_before(position))

    def _line_before(self, position: int) -> str:
        return self._text[self._text.rfind("\n", 0, position) + 1 : position]


def _comment_after(written: WrittenValue, gaps: list[str], index: int | None) -> str:
    if index is None:
        return ""
    is_last_line_of_block = written.is_block and index == len(written.members) - 1
    return gaps[-1] if is_last_line_of_block else _Gap.of(gaps[index + 1]).after_previous


def _ends_its_line(comment: str) -> bool:
    return any(not part.startswith("/*") for part in re.findall(_COMMENT, comment, re.DOTALL))


def _reindented(text: str, old_indent: str, new_indent: str) -> str:
    return text.replace(f"\n{old_indent}", f"\n{new_indent}")


def _destinations_of_keys(old: dict[str, Json], new: dict[str, Json]) -> dict[str, str]:
    """Map each old key whose value lives on to the key that has it now. Only an object can move to a new key."""
    new_keys = {key: key for key in old if key in new}
    changed = [key for key in old if isinstance(old[key], dict) and not is_same(old[key], new.get(key))]
    for added in [key for key in new if key not in old and isinstance(new[key], dict)]:
        scores = {key: likeness(old[key], new[added]) for key in changed}
        source = max(changed, key=scores.__getitem__, default=None)
        if source is None or scores[source] < _LEAST_LIKENESS_OF_A_MOVE:
            continue
        if scores[source] > likeness(old[source], new.get(source)):
            new_keys[source] = added
            changed.remove(source)
    return new_keys


class _Layout:
    """Writes new values in the style of the text that they are added to."""

    def __init__(self, text: str, *, is_yaml: bool) -> None:
        """A JSON `text` must have its comments blanked out."""
        colon, indent = _FIRST_COLON.search(text), _FIRST_INDENT.search(text)
        self.colon = colon[1] if colon and not is_yaml else ": "
        self.space = " " if self.colon.endswith(" ") else ""
        """What follows a comma within a line."""
        self.indent_step = indent[1] if indent else "  "
        self._padding = " " if _PADDED_BRACE.search(text) else ""
        self._is_ascii = text.isascii()
        self._is_yaml = is_yaml

    def flow(self, value: Json, indent: str | None = None) -> str:
        """Write a value with brackets: on one line, or with `indent` before its closing bracket."""
        if not isinstance(value, dict | list) or not value:
            return self.scalar(value)
        if isinstance(value, list) and (len(value) < 3 or _has_only_scalars(value)):
            return self.list_of([self.flow(item, indent) for item in value])
        inner = None if indent is None else indent + self.indent_step
        if isinstance(value, dict):
            opening, closing, padding = "{", "}", self._padding
            members = [self.key(key) + self.flow(item, inner) for key, item in value.items()]
        else:
            opening, closing, padding = "[", "]", ""
            members = [self.flow(item, inner) for item in value]
        if inner is None:
            return opening + padding + f",{self.space}".join(members) + padding + closing
        return f"{opening}\n{inner}" + f",\n{inner}".join(members) + f"\n{indent}{closing}"

    def list_of(self, items: list[str]) -> str:
        return "[" + f",{self.space}".join(items) + "]"

    def key(self, key: str | None) -> str:
        """Write what stands before a value within brackets. An item of a list has no key."""
        return "" if key is None else self.scalar(key) + self.colon

    def block_member(self, key: str | None, value: Json, indent: str) -> str:
        """Write a key with its value, or an item, in YAML's block style."""
        head = "-" if key is None else f"{self.scalar(key)}:"
        if not isinstance(value, dict | list) or not value or (isinstance(value, list) and _has_only_scalars(value)):
            return f"{head} {self.flow(value)}"
        inner = indent + ("  " if key is None else self.indent_step)
        members = value.items() if isinstance(value, dict) else [(None, item) for item in value]
        body = f"\n{inner}".join(self.block_member(name, item, inner) for name, item in members)
        return f"{head} {body}" if key is None else f"{head}\n{inner}{body}"

    def scalar(self, value: Json) -> str:
        if isinstance(value, _SpelledNumber):
            return value.spelling
        if not self._is_yaml:
            return json.dumps(value, ensure_ascii=self._is_ascii)
        if isinstance(value, str) and _PLAIN_YAML.fullmatch(value):
            return value
        needs_escape = _NOT_ASCII if self._is_ascii else _UNPRINTABLE_IN_YAML
        return needs_escape.sub(_yaml_escape, json.dumps(value, ensure_ascii=False))


def _yaml_escape(character: re.Match[str]) -> str:
    # YAML does not join the surrogate pairs that JSON writes.
    code = ord(character[0])
    return f"\\U{code:08x}" if code > 0xFFFF else f"\\u{code:04x}"


def _has_only_scalars(items: list[Json]) -> bool:
    return not any(isinstance(item, dict | list) for item in items)
