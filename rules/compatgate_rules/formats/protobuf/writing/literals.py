"""Values as `.proto` text spells them."""

import re

from compatgate_rules.formats.protobuf.reading.definitions import EnumConstant, OptionValue

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ESCAPED_IN_STRING = re.compile(r'["\\\x00-\x1f\x7f]')
_ESCAPED_IN_BYTES = re.compile(r'["\\\x00-\x1f\x7f-\xff]')


def literal(value: OptionValue) -> str:
    """Write an option's value or a default on one line."""
    match value:
        case dict():
            return f"{{ {members(value)} }}" if value else "{}"
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case bool():
            return "true" if value else "false"
        case EnumConstant():
            return str(value)
        case str():
            return f'"{_ESCAPED_IN_STRING.sub(_escape, value)}"'
        case bytes():
            return f'"{escaped_bytes(value)}"'
    return repr(value)


def members(message: dict[str, OptionValue]) -> str:
    """Write a message without its braces. Inside them, the name of an extension has square brackets."""
    return ", ".join(
        f"{f'[{key[1:-1]}]' if key.startswith('(') else key}: {literal(value)}" for key, value in message.items()
    )


def escaped_bytes(value: bytes) -> str:
    return _ESCAPED_IN_BYTES.sub(_escape, value.decode("latin-1"))


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or f"\\{ord(match[0]):03o}"
