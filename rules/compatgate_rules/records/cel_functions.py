"""The functions that Confluent adds to CEL. Where its clients differ, these accept what the format's standard does."""

import re
from collections.abc import Callable, Mapping
from ipaddress import IPv4Address, IPv6Address

_LABEL = re.compile(r"(?!-)(?:[^\W_]|-){1,63}(?<!-)")
_ATOM = r"[^\x00-\x20\x7f()<>@,;:\\\".\[\]]+"
_MAILBOX = re.compile(rf'{_ATOM}(?:\.{_ATOM})*|"[^"\r\n]*"')
_URI_CHARACTERS = re.compile(r"(?:[^\x00-\x20\x7f\"<>\\^`{|}%]|%[0-9A-Fa-f]{2})*")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^#]")
_UUID = re.compile(r"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}")


def _is_hostname(text: str) -> bool:
    labels = text.removesuffix(".").split(".")
    return len(text) <= 253 and all(map(_LABEL.fullmatch, labels)) and not labels[-1].isdigit()


def _is_email(text: str) -> bool:
    mailbox, _, host = text.rpartition("@")
    is_short = len(text) <= 254 and len(mailbox) <= 64
    return is_short and bool(_MAILBOX.fullmatch(mailbox)) and _is_hostname(host) and not host.endswith(".")


def _is_uri(text: str) -> bool:
    return bool(_SCHEME.match(text) and _URI_CHARACTERS.fullmatch(text)) and text.count("#") < 2


def _is_uri_reference(text: str) -> bool:
    if re.match(r"[^/?#]*:", text):
        return _is_uri(text)
    return bool(text and _URI_CHARACTERS.fullmatch(text)) and text.count("#") < 2


def _parses_as(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def parses(text: str) -> bool:
        try:
            parse(text)
        except ValueError:
            return False
        return True

    return parses


TEXT_PREDICATES: Mapping[str, Callable[[str], bool]] = {
    "isEmail": _is_email,
    "isHostname": _is_hostname,
    "isIpv4": _parses_as(IPv4Address),
    "isIpv6": _parses_as(IPv6Address),
    "isUri": _is_uri,
    "isUriRef": _is_uri_reference,
    "isUuid": lambda text: bool(_UUID.fullmatch(text)),
}
