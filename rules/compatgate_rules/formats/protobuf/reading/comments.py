"""Decides, as protoc does, which of two statements the comments between them describe."""

import re

_PIECE = re.compile(r"(?P<lines>//[^\n]*+(?:\n[^\S\n]*+//[^\n]*+)*+)\n?|/\*(?P<block>(?s:.*?))\*/(?:[^\S\n]*+\n)?|\n")
_ONE_LINE_ABOVE = re.compile(r"\r?\n\s*+//++([^\n]*+)\n[^\S\n]*+")
_ON_THE_SAME_LINE = re.compile(r"[^\S\n]*+(?:(?P<lines>//[^\n]*+)|/\*(?P<block>(?s:.*?))\*/[^\S\n]*+)?(?P<ends>\n)?")


def split_comments(gap: str, *, follows_statement: bool, ends_block: bool) -> tuple[str, str]:
    """Return the comment on the statement before the gap, and that on the statement after it.

    A comment that blank lines set apart from both belongs to neither.
    """
    if not ends_block and gap.isascii() and (line := _ONE_LINE_ABOVE.fullmatch(gap)):  # This is the usual case.
        return "", line[1].strip()
    trailing = pending = None
    offset = 0
    may_trail = follows_statement
    if follows_statement and (first := _ON_THE_SAME_LINE.match(gap)):
        offset = first.end()
        if first["lines"] or first["block"] is not None:
            if offset == len(gap) and not first["ends"] and not first["lines"]:
                return "", ""  # It has a token on either side, so it could be about either.
            trailing, may_trail = first, False
    for piece in _PIECE.finditer(gap, offset):
        if pending and may_trail:
            trailing, may_trail = pending, False
        pending = None if piece[0] == "\n" else piece
        may_trail = may_trail and pending is not None
    if ends_block:
        return _without_markers(pending if may_trail else trailing), ""
    return _without_markers(trailing), _without_markers(pending)


def _without_markers(comment: re.Match[str] | None) -> str:
    if comment is None:
        return ""
    if comment["lines"]:
        lines = [line.lstrip().lstrip("/") for line in comment["lines"].split("\n")]
    else:
        lines = [line.lstrip().removeprefix("*") for line in comment["block"].split("\n")]
    text = "\n".join([line.removeprefix(" ").rstrip() for line in lines]).strip()
    # JSON can carry half of a surrogate pair, which could be neither stored nor printed.
    return text if text.isascii() else text.encode(errors="replace").decode()
