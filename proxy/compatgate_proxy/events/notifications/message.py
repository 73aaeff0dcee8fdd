"""A notification's text, and how it is kept from being read as anything but text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from compatgate_rules.text.wording import clip, printable

# With these limits, a message fits the 3,000 characters of a Slack block, and its title the 150 of a header.
_MAX_TITLE_LENGTH = 150
_MAX_PARAGRAPH_LENGTH = 400
_MAX_LINK_LENGTH = 500

_MARKUP = re.compile(r"[<>&@#*`~|\\\[\]{}]|(?<![^\W_])_|_(?![^\W_])")
"""An underscore inside a word is no markup anywhere, and most field names have one."""
_TO_FULL_WIDTH = 0xFEE0
_MAY_START_A_LINK = re.compile(
    r"[.\u3002\uff0e\uff61](?=[^\W\d]|\d+\.\d+\.\d)|:(?=\S)|/(?=/)|(?<=www)\.", re.IGNORECASE
)
"""The dot of a host name or an IP address, and the colon of a URL's scheme or of an emoji's name."""
_ZERO_WIDTH_SPACE = "\u200b"


class Message(NamedTuple):
    title: str
    paragraphs: Sequence[str]
    """At most six. Each starts with the gate's own words, so that nobody's text can start a list or a heading."""
    link: str | None = None
    """A page of the console. It is the only part that may become a link."""

    def made_inert(self) -> "Message":
        """Shorten the message, and make all of its text inert."""
        return Message(
            _inert(self.title, _MAX_TITLE_LENGTH),
            [_inert(paragraph, _MAX_PARAGRAPH_LENGTH) for paragraph in self.paragraphs],
            self.link if self.link and len(self.link) <= _MAX_LINK_LENGTH else None,
        )

    def body(self, *, as_markdown: bool) -> str:
        link = f"[Open it in the console]({self.link})" if as_markdown else self.link
        return "\n\n".join([*self.paragraphs, link] if self.link and link else self.paragraphs)


def _inert(text: str, limit: int) -> str:
    """Make one line that no chat service or mail reader takes for a mention, markup or a link.

    Escaping would not do. Apprise leaves titles as they are for Teams and for Slack's workflows, Slack has no escape
    for its own markup, and all of them make a link of whatever looks like a host name.
    """
    line = printable(" ".join(text[: 2 * limit].split()))
    line = _MARKUP.sub(lambda match: chr(ord(match[0]) + _TO_FULL_WIDTH), line)
    return clip(_MAY_START_A_LINK.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", line), limit)
