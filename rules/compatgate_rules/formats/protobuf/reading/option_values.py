"""Reads options as plain values, without their definitions, which a schema need not import."""

import math
from ctypes import c_float
from functools import lru_cache

from compatgate_rules.errors import LimitError, SchemaError
from compatgate_rules.formats.protobuf.reading.definitions import (
    SCALAR_TYPES,
    EnumConstant,
    FieldDefinition,
    Options,
    OptionValue,
)
from compatgate_rules.formats.protobuf.reading.literals import read_number, read_string, read_text
from compatgate_rules.formats.protobuf.reading.names import usual_json_name
from compatgate_rules.formats.protobuf.reading.tokens import Tokens

_DEEPEST_OPTION = 100
"""Protobuf's own libraries read no deeper. It holds whatever `max-depth` is, since values are followed by recursion."""

_WORDS: dict[str, OptionValue] = {"true": True, "false": False, "inf": math.inf, "nan": math.nan}
_WORDS_IN_BRACES = _WORDS | {"True": True, "False": False, "infinity": math.inf, "Infinity": math.inf, "NaN": math.nan}
_CLOSERS = {"{": "}", "<": ">"}


class OptionReader:
    def __init__(self, tokens: Tokens, max_depth: int) -> None:
        self._tokens = tokens
        self._max_depth = min(max_depth, _DEEPEST_OPTION)

    def read_statement(self, options: Options) -> str:
        """Read `option name = value;` into `options`, and return its key there."""
        self._tokens.expect("option")
        key = self._read_assignment(options)
        self._tokens.expect(";")
        return key

    def read_brackets(self, options: Options, field: FieldDefinition | None = None) -> None:
        """Read `[name = value, ...]`, if that comes next. A field's `default` and `json_name` are not options."""
        tokens = self._tokens
        if not tokens.accept("["):
            return
        seen: set[str] = set()
        while True:
            if field and tokens.token in ("default", "json_name"):
                if tokens.token in seen:
                    raise tokens.error(f'the field has "{tokens.token}" twice')
                seen.add(tokens.token)
                self._read_attribute(field)
            else:
                self._read_assignment(options)
            if not tokens.accept(","):
                break
        tokens.expect("]")

    def _read_attribute(self, field: FieldDefinition) -> None:
        tokens = self._tokens
        attribute = tokens.take()
        tokens.expect("=")
        if attribute == "json_name":
            name = read_text(tokens, "a JSON name in quotes")
            field.json_name = None if name == usual_json_name(field.name) else name
        elif field.type_name == "bytes" and tokens.kind in ("word", "number"):
            field.default = tokens.take()  # Confluent's libraries write it without quotes.
        elif tokens.kind == "word" and field.type_name not in SCALAR_TYPES:
            field.default = EnumConstant(tokens.take())  # An enum's value may be called `true` or `inf`.
        else:
            is_negative = tokens.token == "-"
            field.default = value = self._scalar(_WORDS)
            if field.type_name in ("float", "double") and isinstance(value, int | float) and type(value) is not bool:
                number = math.copysign(value, -1 if is_negative else 1)
                field.default = as_float32(number) if field.type_name == "float" else number

    def _read_assignment(self, options: Options) -> str:
        path = self._path()
        self._tokens.expect("=")
        self._read_value(_parent(options, path), path[-1], len(path), _WORDS)
        return path[0]

    def _path(self) -> list[str]:
        tokens = self._tokens
        path: list[str] = []
        while not path or tokens.accept("."):
            if tokens.accept("("):
                path.append(f"({tokens.dotted_name('the name of an option').removeprefix('.')})")
                tokens.expect(")")
            else:
                path.append(tokens.word("the name of an option"))
        return path

    def _read_value(self, into: Options, key: str, depth: int, words: dict[str, OptionValue]) -> None:
        """Read a value. A list means the same as giving the key once for each of its items."""
        tokens = self._tokens
        if depth > self._max_depth:
            raise tokens.error(f"an option is nested more than {self._max_depth} levels deep", kind=LimitError)
        is_list = tokens.accept("[")
        while not (is_list and tokens.accept("]")):
            _add(into, key, self._message(depth) if tokens.token in _CLOSERS else self._scalar(words))
            if not is_list:
                return
            if tokens.token != "]":
                tokens.expect(",")

    def _message(self, depth: int) -> Options:
        tokens = self._tokens
        closer = _CLOSERS[tokens.take()]
        members: Options = {}
        while not tokens.accept(closer):
            if tokens.kind != "word" and tokens.token not in ("[", "("):
                raise tokens.unexpected(f'the name of a field or "{closer}"')
            path = [self._bracketed_key()] if tokens.token == "[" else self._path()
            if tokens.token not in ("{", "<", "["):
                tokens.expect(":")
            self._read_value(_parent(members, path), path[-1], depth + len(path), _WORDS_IN_BRACES)
            if tokens.token in (",", ";"):
                tokens.take()
        return members

    def _bracketed_key(self) -> str:
        """Read an extension's name, which gets the parentheses that it has outside braces, or the type of an `Any`."""
        tokens = self._tokens
        tokens.expect("[")
        parts = [tokens.dotted_name("the name of an extension")]
        while tokens.accept("/"):
            parts.append(tokens.dotted_name("the name of a type"))
        tokens.expect("]")
        return f"[{'/'.join(parts)}]" if len(parts) > 1 else f"({parts[0]})"

    def _scalar(self, words: dict[str, OptionValue]) -> OptionValue:
        tokens = self._tokens
        if tokens.kind == "string":
            return read_string(tokens)
        if tokens.kind == "word":
            word = tokens.take()
            return words[word] if word in words else EnumConstant(word)
        if tokens.kind == "number":
            return read_number(tokens)
        if not tokens.accept("-"):
            raise tokens.unexpected("a value")
        if isinstance(named := words.get(tokens.token.lower()), float):
            tokens.take()
            return -named
        return -read_number(tokens)


def read_field_options(field: FieldDefinition, brackets: str, max_depth: int) -> bool:
    """Give a field what its `[...]` says, or return False if that is not valid.

    The same options recur from field to field and from version to version, so each text is parsed only once.
    """
    name = field.name if "json_name" in brackets else ""
    model = _field_with(brackets, name, field.type_name if field.type_name in SCALAR_TYPES else "", max_depth)
    if model:
        field.options, field.default, field.json_name = copied(model.options), model.default, model.json_name
    return model is not None


@lru_cache(maxsize=4096)
def _field_with(brackets: str, name: str, type_name: str, max_depth: int) -> FieldDefinition | None:
    field = FieldDefinition(name=name, number=0, type_name=type_name)
    try:
        tokens = Tokens(brackets)
        OptionReader(tokens, max_depth).read_brackets(field.options, field)
    except SchemaError:
        return None
    return field if tokens.kind == "end" else None


def copied(options: Options) -> Options:
    """Copy options several times faster than `deepcopy` does."""
    copy = options.copy()
    for key, value in options.items():
        if isinstance(value, dict):
            copy[key] = copied(value)
        elif isinstance(value, list):
            copy[key] = [copied(item) if isinstance(item, dict) else item for item in value]
    return copy


def _parent(options: Options, path: list[str]) -> Options:
    """Find or make the message that holds the last key of the path."""
    for key in path[:-1]:
        member = options.get(key)
        if not isinstance(member, dict):
            member = {}
            _add(options, key, member)
        options = member
    return options


def _add(options: Options, key: str, value: OptionValue) -> None:
    earlier = options.get(key)
    if isinstance(earlier, list):
        earlier.append(value)
    else:
        options[key] = value if earlier is None else [earlier, value]


def as_float32(number: float) -> float:
    """Round as protoc does when it writes a `float` default, so that a text and its descriptor agree."""
    rounded = c_float(number).value
    short = float(f"{rounded:.6g}")
    return short if c_float(short).value == rounded else float(f"{rounded:.9g}")
