"""Reads the statements that hold no message: enums, services, and lists of reserved numbers."""

from collections.abc import Iterator
from functools import lru_cache

from compatgate_rules.formats.protobuf.reading.comments import split_comments
from compatgate_rules.formats.protobuf.reading.definitions import (
    LARGEST_ENUM_NUMBER,
    Definition,
    EnumDefinition,
    EnumValueDefinition,
    FileDefinition,
    MethodDefinition,
    ServiceDefinition,
    TextRange,
    TypeDefinition,
)
from compatgate_rules.formats.protobuf.reading.literals import read_int32, read_text
from compatgate_rules.formats.protobuf.reading.option_values import OptionReader
from compatgate_rules.formats.protobuf.reading.tokens import Tokens

LONGEST_CACHED = 1000
"""Comments and options mostly stay the same from version to version. Only short ones are kept, to bound the memory."""

_cached_split = lru_cache(maxsize=4096)(split_comments)


class StatementReader:
    def __init__(self, text: str, max_depth: int) -> None:
        self.file = FileDefinition()
        self._tokens = Tokens(text)
        self._options = OptionReader(self._tokens, max_depth)
        self._first_offset = self._tokens.previous_end
        self._previous: Definition | None = None
        """The definition whose semicolon or opening brace was the last token, and which a comment may follow."""

    def _take_comments(self, start: int, end: int) -> str:
        """Give the previous definition its share of the comments in a gap, and return the share of the next one."""
        previous, self._previous = self._previous, None
        text = self._tokens.text
        gap = text[start:end]
        if "/" not in gap:
            return ""
        split = _cached_split if len(gap) <= LONGEST_CACHED else split_comments
        trailing, leading = split(
            gap, follows_statement=start > self._first_offset, ends_block=text[end : end + 1] in ("}", "")
        )
        if previous and trailing:
            previous.comment = f"{previous.comment}\n{trailing}" if previous.comment else trailing
        return leading

    def _body(self, definition: Definition, start: int) -> Iterator[str]:
        """Read braces and the options in them. The caller reads each other statement, and is given its comment."""
        tokens = self._tokens
        tokens.expect("{")
        self._previous = definition
        while True:
            comment = self._take_comments(tokens.previous_end, tokens.start)
            if tokens.accept("}"):
                break
            if tokens.token == "option":
                self._options.read_statement(definition.options)
            elif not tokens.accept(";"):
                yield comment
        definition.at = TextRange(start, tokens.previous_end)

    def _end(self, definition: Definition, start: int) -> None:
        self._tokens.expect(";")
        definition.at = TextRange(start, self._tokens.previous_end)
        self._previous = definition

    def _enum(self, start: int, comment: str) -> EnumDefinition:
        tokens = self._tokens
        tokens.expect("enum")
        enum = EnumDefinition(name=tokens.name("the enum's name"), comment=comment)
        for value_comment in self._body(enum, start):
            if tokens.token == "reserved" and tokens.peek() != "=":
                self._reserved(enum, LARGEST_ENUM_NUMBER)
                continue
            value_start = tokens.start
            name = tokens.name('an enum value or "}"')
            tokens.expect("=")
            value = EnumValueDefinition(name=name, number=read_int32(tokens, "a value's number"), comment=value_comment)
            self._options.read_brackets(value.options)
            self._end(value, value_start)
            enum.values.append(value)
        return enum

    def _reserved(self, definition: TypeDefinition, largest: int) -> None:
        tokens = self._tokens
        tokens.expect("reserved")
        # Editions write names without quotes. Both spellings mean the same, so both are read in any syntax.
        while True:
            if tokens.kind == "string":
                definition.reserved_names.append(read_text(tokens, "a name"))
            elif tokens.kind == "word":
                definition.reserved_names.append(tokens.take())
            else:
                definition.reserved_numbers.append(self._range(largest))
            if not tokens.accept(","):
                break
        tokens.expect(";")

    def _range(self, largest: int) -> range:
        tokens = self._tokens
        first = last = read_int32(tokens, "a number")
        if tokens.accept("to"):
            last = largest if tokens.accept("max") else read_int32(tokens, "the end of a range")
        return range(first, last + 1)

    def _service(self, comment: str) -> ServiceDefinition:
        tokens = self._tokens
        start = tokens.start
        tokens.expect("service")
        service = ServiceDefinition(name=tokens.name("the service's name"), comment=comment)
        for method_comment in self._body(service, start):
            service.methods.append(self._method(method_comment))
        return service

    def _method(self, comment: str) -> MethodDefinition:
        tokens = self._tokens
        start = tokens.start
        if not tokens.accept("rpc"):
            raise tokens.unexpected('"rpc", "option" or "}"')
        name = tokens.name("the method's name")
        client_streaming, input_type = self._method_type()
        tokens.expect("returns")
        server_streaming, output_type = self._method_type()
        method = MethodDefinition(
            name=name,
            comment=comment,
            input_type=input_type,
            output_type=output_type,
            client_streaming=client_streaming,
            server_streaming=server_streaming,
        )
        if tokens.token != "{":
            self._end(method, start)
            return method
        for _ in self._body(method, start):
            raise tokens.unexpected('"option" or "}"')
        return method

    def _method_type(self) -> tuple[bool, str]:
        tokens = self._tokens
        tokens.expect("(")
        is_stream = tokens.accept("stream")
        name = tokens.dotted_name("the name of a message")
        tokens.expect(")")
        return is_stream, name
