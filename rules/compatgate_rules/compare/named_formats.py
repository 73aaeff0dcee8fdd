"""What the values of JSON Schema's `format` mean. A name that is in no table is a constraint of unknown meaning."""

from collections.abc import Iterable
from typing import NamedTuple


class NumberFormat(NamedTuple):
    """The numbers that a width allows."""

    lowest: int
    highest: int
    """It holds every integer between these two without rounding."""
    float_bits: int | None = None
    is_decimal: bool = False

    @property
    def allows_fractions(self) -> bool:
        return self.is_decimal or self.float_bits is not None

    @property
    def limits(self) -> tuple[int, int] | None:
        """Bounds on all its numbers. A double has none, since parsers read every JSON number into one."""
        if self.float_bits is None:
            return self.lowest, self.highest
        return (-(2**128), 2**128) if self.float_bits == 32 else None

    def includes(self, other: "NumberFormat") -> bool:
        if other.allows_fractions:
            return self.is_decimal == other.is_decimal and self.allows_fractions and self.highest >= other.highest
        return self.lowest <= other.lowest and other.highest <= self.highest


class StringFormat(NamedTuple):
    """What is certain about the strings of a format."""

    required_pattern: str = ""
    """Every string of the format matches this."""
    sufficient_pattern: str | None = None
    """Every string that matches this has the format."""
    implies: tuple[str, ...] = ()
    """The other formats that all its strings have."""


def signed(bits: int) -> NumberFormat:
    return NumberFormat(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def unsigned(bits: int) -> NumberFormat:
    return NumberFormat(0, 2**bits - 1)


def floating(bits: int) -> NumberFormat:
    largest_exact = 2 ** {32: 24, 64: 53}.get(bits, 0)
    return NumberFormat(-largest_exact, largest_exact, float_bits=bits)


def _exactly(pattern: str, *implies: str) -> StringFormat:
    return StringFormat(f"^(?:{pattern})$", f"^(?:{pattern})$", implies)


def _between(required: str, sufficient: str, *implies: str) -> StringFormat:
    return StringFormat(f"^(?:{required})$", f"^(?:{sufficient})$", implies)


_NUMBER_FORMATS = {
    **{f"int{bits}": signed(bits) for bits in (8, 16, 32, 64, 128)},
    **{f"uint{bits}": unsigned(bits) for bits in (8, 16, 32, 64, 128)},
    "double-int": NumberFormat(1 - 2**53, 2**53 - 1),
    "float": floating(32),
    "double": floating(64),
    "decimal": NumberFormat(1 - 2**96, 2**96 - 1, is_decimal=True),
    "decimal128": NumberFormat(1 - 10**34, 10**34 - 1, is_decimal=True),
}
# `byte` is unsigned, as in C#. `int` and `uint` are as wide as schemars makes them, for Rust's `isize` and `usize`.
_NUMBER_SYNONYMS = {
    **{"sbyte": "int8", "short": "int16", "long": "int64", "int": "int64"},
    **{"byte": "uint8", "ushort": "uint16", "ulong": "uint64", "uint": "uint64"},
    **{"int53": "double-int", "safeint": "double-int"},
    **{"float32": "float", "single": "float", "float64": "double"},
}

_HEX = "[0-9a-fA-F]"
_LEAP_YEAR = r"(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)"
_MONTH_AND_DAY = r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_DATE = rf"(?:\d{{4}}-{_MONTH_AND_DAY}|{_LEAP_YEAR}-02-29)"
_MINUTE = r"(?:[01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_MINUTE}:[0-5]\d(?:\.\d+)?(?:Z|[+-]{_MINUTE})"
_LENIENT_TIME = rf"{_MINUTE}:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-]{_MINUTE})"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_GROUP = f"{_HEX}{{1,4}}"
_LAST_TWO_GROUPS = f"(?:{_GROUP}:{_GROUP}|{_IPV4})"
_IPV6 = "|".join(
    [
        f"(?:{_GROUP}:){{6}}{_LAST_TWO_GROUPS}",
        f"::(?:{_GROUP}:){{5}}{_LAST_TWO_GROUPS}",
        *(f"(?:(?:{_GROUP}:){{0,{n}}}{_GROUP})?::(?:{_GROUP}:){{{4 - n}}}{_LAST_TWO_GROUPS}" for n in range(5)),
        f"(?:(?:{_GROUP}:){{0,5}}{_GROUP})?::{_GROUP}",
        f"(?:(?:{_GROUP}:){{0,6}}{_GROUP})?::",
    ]
)
"""The grammar of RFC 3986."""
_ANY_IPV6 = rf"(?=.{{2,45}}$){_HEX}*:{_HEX}*:[0-9a-fA-F:.]*"
_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_BASE64 = "(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_BASE64_FORMAT = _between(r"[A-Za-z0-9+/\s]*[=\s]*", _BASE64)
_BASE64_URL_FORMAT = _between("[A-Za-z0-9_-]*={0,2}", "(?:[A-Za-z0-9_-]{4})*(?:[A-Za-z0-9_-]{2,3})?")


def _uuid(version: str = _HEX, variant: str = _HEX) -> str:
    return f"{_HEX}{{8}}-{_HEX}{{4}}-{version}{_HEX}{{3}}-{variant}{_HEX}{{3}}-{_HEX}{{12}}"


STRING_FORMATS = {
    "date": _exactly(_DATE),
    "time": _between(_LENIENT_TIME, _TIME),
    "date-time": _between(f"{_DATE}[Tt]{_LENIENT_TIME}", f"{_DATE}T{_TIME}"),
    "duration": StringFormat("^P[0-9YMWDTHS.,]+$"),
    "uuid": _exactly(_uuid()),
    **{f"uuid{version}": _exactly(_uuid(version, "[89abAB]"), "uuid") for version in "12345678"},
    "ipv4": _exactly(_IPV4, "ipvanyaddress"),
    "ipv6": _between(_ANY_IPV6, _IPV6, "ipvanyaddress"),
    "ipvanyaddress": _between(f"{_IPV4}|{_ANY_IPV6}(?:%.+)?", f"{_IPV4}|{_IPV6}"),
    **{
        f"ip{version}{kind}": StringFormat(implies=(f"ipvany{kind}",))
        for version in ("v4", "v6")
        for kind in ("network", "interface")
    },
    "hostname": StringFormat(rf"^{_LABEL}(?:\.{_LABEL})*\.?$", implies=("idn-hostname",)),
    "email": StringFormat("^.+@.+$", implies=("idn-email", "name-email")),
    "idn-email": StringFormat(r"^[\s\S]+@[\s\S]+$"),
    "url": StringFormat(implies=("uri",)),
    "uri": StringFormat("^[A-Za-z][A-Za-z0-9+.-]*:[!-~]*$", implies=("uri-reference", "iri", "multi-host-uri")),
    "uri-reference": StringFormat("^[!-~]*$", implies=("iri-reference",)),
    "iri": StringFormat("^[A-Za-z][A-Za-z0-9+.-]*:", implies=("iri-reference",)),
    "json-pointer": _exactly("(?:/(?:[^~/]|~[01])*)*"),
    "base64": _BASE64_FORMAT,
    "base64url": _BASE64_URL_FORMAT,
    "hex": _exactly(f"{_HEX}*"),
    "e164": _between(r"\+?\d{1,15}", r"\+[1-9]\d{6,14}"),
    "ulid": _between("[0-9A-Za-z]{26}", "[0-7][0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{25}"),
    "nanoid": _between(r"[\w-]+", r"[\w-]{21}"),
    "lowercase": _exactly("[^A-Z]*"),
    "uppercase": _exactly("[^a-z]*"),
}
_STRING_SYNONYMS = {
    **{"guid": "uuid", "byte": "base64", "uriref": "uri-reference", "ip-address": "ipv4", "host-name": "hostname"},
    **{"full-date": "date", "full-time": "time"},  # These are the names in RFC 3339.
    # The loader restates `contentEncoding` as a format with such a name.
    **{"contentEncoding base64": "base64", "contentEncoding base64url": "base64url"},
}

_HINTS = frozenset(
    {"", "password", "binary", "path", "string", "text", "textarea", "multiline", "multi-line"}
    | {"html", "markdown", "commonmark", "hidden", "select", "radio", "checkbox", "range", "stepper"}
    | {"richtext", "rich-text", "wysiwyg", "textbox", "plain", "code", "secret", "masked"}
    # zod puts these beside the pattern that they describe.
    | {"starts_with", "ends_with", "includes", "template_literal"}
    | {"contentEncoding binary", "contentMediaType application/octet-stream", "contentMediaType text/plain"}
)
"""The names that only say how to show or edit a value."""


def number_format(name: str) -> NumberFormat | None:
    return _NUMBER_FORMATS.get(_NUMBER_SYNONYMS.get(name, name))


def unknown_number_formats(names: Iterable[str]) -> list[str]:
    """Leave out the widths, the hints, and the formats that are meant for the strings of a union."""
    return [
        name
        for name in names
        if not number_format(name) and name not in ("integer", "number")
        if (usual := usual_name(name)) and usual not in STRING_FORMATS
    ]


def usual_name(name: str) -> str | None:
    """Return the usual name of a string's format, or None if the format constrains nothing."""
    return None if name in _HINTS else _STRING_SYNONYMS.get(name, name)


def string_format_implies(name: str, other: str) -> bool:
    """Tell whether every string of one format has the other too. Both are given by their usual names."""
    if (width := number_format(name)) and (other_width := number_format(other)):  # A number is written as a string.
        return other_width.includes(width)
    implied = STRING_FORMATS[name].implies if name in STRING_FORMATS else ()
    return name == other or any(string_format_implies(step, other) for step in implied)


def unmet_string_formats(expected: Iterable[str], written: Iterable[str]) -> list[str]:
    """List the expected formats that none of the written ones implies."""
    given = list(filter(None, map(usual_name, written)))
    return [
        name
        for name in expected
        if (usual := usual_name(name)) and not any(string_format_implies(one, usual) for one in given)
    ]
