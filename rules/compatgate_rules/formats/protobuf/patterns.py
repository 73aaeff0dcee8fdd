"""Runs the patterns of validation rules, which are in RE2's syntax, on the engine that jsonschema-rs brings."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from compatgate_rules.deferred import deferred

if TYPE_CHECKING:
    import jsonschema_rs as rs
else:  # Most schemas have no patterns.
    rs = deferred("jsonschema_rs")

_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
    | (?P<opening>\[\^?+)(?P<members>\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+)\]
    | \(\?(?P<flags>[imsU-]+)[:)]
    | \{,[0-9]*\} | \\.|.""",
    re.VERBOSE | re.DOTALL,
)
_CLASS_TOKEN = re.compile(r"\[:(?P<posix>\^?[a-z]+):\]|(?<=\\[dswDSW])(?<!\\\\.)(?P<hyphen>-)|\\.|.", re.DOTALL)
_LITERALS = (r"\<", r"\>")
_CLASSES = {r"\s": r"\t\n\f\r\x20", r"\S": "\\x00-\\x08\\x0b\\x0e-\\x1f\\x21-\U0010ffff"}
_OUTSIDE_CLASSES = {
    **{escape: f"[{members}]" for escape, members in _CLASSES.items()},
    **{escape: escape[-1] for escape in _LITERALS},
    **{".": r"[^\n]", r"\b": r"(?-u:\b)", r"\B": r"(?-u:\B)"},
}
_POSIX_CLASSES = {
    **{"alnum": "0-9A-Za-z", "alpha": "A-Za-z", "ascii": r"\x00-\x7f", "blank": r"\t\x20", "cntrl": r"\x00-\x1f\x7f"},
    **{"digit": "0-9", "graph": r"\x21-\x7e", "lower": "a-z", "print": r"\x20-\x7e", "space": r"\t-\r\x20"},
    **{"punct": r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e", "upper": "A-Z", "word": "0-9A-Za-z_", "xdigit": "0-9A-Fa-f"},
}


@lru_cache(maxsize=512)
def pattern_search(pattern: str) -> Callable[[str], bool] | None:
    """Compile a pattern of RE2 for Rust's engine, which also takes linear time. Return None if that fails."""
    if "[:^" in pattern:  # The library would take a negated POSIX class for a list of letters.
        return None
    schema = {"pattern": _respelled(pattern)}
    try:
        return rs.Draft202012Validator(schema, pattern_options=rs.RegexOptions(), offline=True).is_valid
    except ValueError:
        return None


def _respelled(pattern: str) -> str:
    """Spell out what JSON Schema's dialect, which the library expects, reads otherwise than RE2 does."""
    parts = []
    dot_takes_newline = [False]  # This is the flag `s` in each group that is open.
    for token in _TOKEN.finditer(pattern):
        text, flags = token[0], token["flags"]
        if text.startswith("("):
            dot_takes_newline.append(dot_takes_newline[-1])
        if text.endswith(")") and not text.startswith("\\") and len(dot_takes_newline) > 1:
            dot_takes_newline.pop()
        if flags and "s" in flags:
            dot_takes_newline[-1] = "s" in flags.partition("-")[0]
        parts.append(r"[\s\S]" if text == "." and dot_takes_newline[-1] else _respelled_token(token))
    return "".join(parts)


def _respelled_token(token: re.Match[str]) -> str:
    text = token[0]
    if token["members"]:
        return f"{token['opening']}{_CLASS_TOKEN.sub(_respelled_member, token['members'])}]"
    if token["quoted"] is not None:
        return "".join(map(_escaped, token["quoted"]))
    if text.startswith("{,"):  # This is no count in RE2.
        return "".join(map(_escaped, text))
    return _OUTSIDE_CLASSES.get(text, text)


def _respelled_member(token: re.Match[str]) -> str:
    text = token[0]
    if token["posix"] in _POSIX_CLASSES:
        return _POSIX_CLASSES[token["posix"]]
    is_literal = token["hyphen"] or text in ("[", "]", "&", "~", *_LITERALS)
    return _escaped(text[-1]) if is_literal else _CLASSES.get(text, text)


def _escaped(character: str) -> str:
    return f"\\x{ord(character):02x}" if character.isascii() else character
