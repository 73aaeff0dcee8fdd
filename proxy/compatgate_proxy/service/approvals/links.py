"""The addresses that may be shown as links: that of a pull request, and that of an approval."""

import re

_LONGEST_LINK = 1000
_LINK = re.compile(
    r"https?://(?:[\w.-]+|\[[0-9a-f:.]+\])(?::[0-9]{1,5})?(?:[/?#][\w.~:/?#@!$&'()*+,;=%-]*)?", re.ASCII | re.IGNORECASE
)
"""A user name could disguise the host, and so could letters from other scripts. Neither is allowed."""

LINK_REQUIREMENT = (
    f"an http or https URL of at most {_LONGEST_LINK} characters, without credentials, "
    "and with spaces and other special characters percent-encoded"
)


def is_safe_link(text: str) -> bool:
    """Tell whether a page, a terminal and Markdown can all show the text as a link that leads where it says."""
    return len(text) <= _LONGEST_LINK and _LINK.fullmatch(text) is not None
