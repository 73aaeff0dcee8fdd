"""The formats of strings, as protovalidate defines them."""

import ipaddress
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING
from urllib.parse import unquote

from compatgate_rules.deferred import deferred

if TYPE_CHECKING:
    import jsonschema_rs as rs

else:  # Most schemas have no URIs.
    rs = deferred("jsonschema_rs")

_LONGEST_HOSTNAME = 253
_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_LABELS = rf"{_LABEL}(?:\.{_LABEL})*"
_HEX = "[0-9a-fA-F]"
_AUTHORITY = re.compile(r"(?:[^:/?#]*:)?//([^/?#]*)")
_IPV6_ZONE_IN_URI = re.compile(r"(?<=[0-9a-fA-F:])%25(?:[\w.~-]|%[0-9a-fA-F]{2}){1,255}(?=\])", re.ASCII)


@lru_cache
def _library_format(name: str) -> Callable[[str], bool]:
    return rs.Draft202012Validator({"format": name}, validate_formats=True, offline=True).is_valid


def _is_uri(name: str, text: str) -> bool:
    authority = _AUTHORITY.match(text)
    try:
        unquote(authority[1].rpartition("@")[2] if authority else "", errors="strict")
    except UnicodeDecodeError:  # RFC 3986 asks that a host's name be UTF-8.
        return False
    return _library_format(name)(_IPV6_ZONE_IN_URI.sub("", text, count=1))


def _matching(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text) is not None


def _is_hostname(text: str) -> bool:
    name = text.removesuffix(".")
    return len(name) <= _LONGEST_HOSTNAME and bool(re.fullmatch(_LABELS, name)) and not name.split(".")[-1].isdigit()


def _is_ip(text: str, version: int | None = None) -> bool:
    address, has_zone, zone = text.partition("%")
    try:
        found = ipaddress.ip_address(address).version
    except ValueError:
        return False
    return version in (None, found) and (not has_zone or (found == 6 and bool(zone)))


FORMATS: dict[str, Callable[[str], bool]] = {
    "email": _matching(rf"[A-Za-z0-9.!#$%&'*+/=?^_`{{|}}~-]++@{_LABELS}"),  # This is HTML's definition.
    "hostname": _is_hostname,
    "ip": _is_ip,
    "ipv4": partial(_is_ip, version=4),
    "ipv6": partial(_is_ip, version=6),
    "address": lambda text: _is_hostname(text) or _is_ip(text),
    "uri": partial(_is_uri, "uri"),
    "uri_ref": partial(_is_uri, "uri-reference"),
    "uuid": _matching(f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"),
    "tuuid": _matching(f"{_HEX}{{32}}"),
}
