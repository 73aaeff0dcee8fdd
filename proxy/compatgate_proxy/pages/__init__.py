"""HTML for the console and for the scan's report. Every value is escaped, and no page runs a script."""

import json
import re
from importlib.resources import files
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from compatgate_proxy.clock import duration_in_words, now, timestamp
from compatgate_rules.text.wording import printable

STYLESHEET = Markup(files(__name__).joinpath("style.css").read_text(encoding="utf-8"))


def render(template: str, **variables: object) -> str:
    return _ENVIRONMENT.get_template(template).render(variables)


def _make_visible(value: object) -> object:
    """Spell out the unprintable characters of every value that a page shows, and show None as nothing.

    Escaping alone would let through a character that reverses the text round it, or half of a surrogate pair.
    """
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(printable, value.split("\n")))
    return "" if value is None else value


def _url_segment(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _indented_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _breakable(name: str) -> Markup:
    """Let a long name wrap after its dots, underscores and slashes."""
    return Markup("<wbr>").join(map(printable, re.split("(?<=[._/])", name)))


def _utc_minute(moment: float | str) -> str:
    """Write seconds since the epoch, or an ISO 8601 timestamp, as in `2030-01-31 09:30`."""
    iso_timestamp = moment if isinstance(moment, str) else timestamp(moment)
    return iso_timestamp[: len("2030-01-31T09:30")].replace("T", " ")


def _thousands(count: int) -> str:
    return f"{count:,}"


_ENVIRONMENT = Environment(
    loader=PackageLoader(__name__, "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_make_visible,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters |= {
    "url_segment": _url_segment,
    "indented_json": _indented_json,
    "breakable": _breakable,
    "utc_minute": _utc_minute,
    "thousands": _thousands,
    "duration": duration_in_words,
    "age": lambda moment: duration_in_words(now() - moment),
}
