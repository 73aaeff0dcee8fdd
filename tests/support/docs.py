"""The pages of the manual, and the code blocks, commands and links in them."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from tests.support.schemas import ROOT

INDEX = "docs/README.md"
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")))
"""The path of every Markdown page, relative to the repository."""


class Link(NamedTuple):
    target: Path
    anchor: str


def read_page(page: str) -> str:
    return (ROOT / page).read_text()


def code_blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", read_page(page), re.S | re.M)


def shell_commands(page: str) -> list[list[str]]:
    """Return the arguments of each command in the page's `sh` blocks, without any variables set in front of it."""
    script = "".join(code_blocks(page, "sh")).replace("\\\n", " ")
    lines = [re.sub(r"^\s*([A-Z_]+=\S+ )*", "", line) for line in script.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines]
    return [command for command in commands if command]


def local_links(page: str) -> list[Link]:
    """Return the page's links to files in the repository, including links to its own headings."""
    path = ROOT / page
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", _without_code_blocks(path))
    return [Link((path.parent / (target or path.name)).resolve(), anchor) for target, anchor in links]


def heading_anchors(path: Path) -> list[str]:
    """Return the anchors that GitHub gives to the headings of a Markdown file."""
    headings = re.findall(r"^#+ (.*)", _without_code_blocks(path), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def _without_code_blocks(path: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", path.read_text(), flags=re.S | re.M)


def without_dates(text: str) -> str:
    """Blank the dates in a message, which depend on the day on which the test runs."""
    return re.sub(r"\d{4}-\d\d-\d\d", "DATE", text)
