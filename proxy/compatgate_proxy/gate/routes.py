"""Classifies a raw path, once, into a route and a canonical subject.

A judged write is forwarded to a path that is rebuilt from these, so the registry gets the request that was judged.
"""

import re
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from compatgate_proxy.errors import Ambiguous, Forbidden, Refusal
from compatgate_rules import subjects
from compatgate_rules.text.wording import show

READ_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_SCHEMA_BY_ID = re.compile(r"(?:/contexts/[^/]+)?/schemas/ids/\d+(?:/schema)?")
_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2})")
_ROUTE_IN_NAME = re.compile(
    r"(?:^|[/\\])\.\.?(?:[/\\]|$)"  # It holds a . or .. segment,
    r"|/versions(?:/+\s*(?:-?\d+|latest)\s*(?:/+tags)?)?/*$"  # or ends like /versions, /versions/1 or /versions/1/tags,
    r"|/$",  # or ends with a slash.
    re.IGNORECASE,
)
"""A registry or a proxy that decodes %2F before it routes would take a subject that matches this for another route."""
_LONGEST_SUBJECT_BYTES = 1000


class RouteKind(StrEnum):
    """What a request does. The values are labels of the metrics."""

    READ = "read"
    SCHEMA_BY_ID = "schema_by_id"
    LOOKUP = "lookup"
    REGISTER = "register"
    COMPATIBILITY = "compatibility"
    CHECK = "check"
    REQUEST_APPROVAL = "request_approval"
    TAGS = "tags"
    DELETE = "delete"
    CONFIG = "config"
    MODE = "mode"
    DELETE_CONTEXT = "delete_context"
    UNKNOWN = "unknown"


class Route(NamedTuple):
    kind: RouteKind
    subject: str = ""
    """The canonical subject, or a context as `:.name:`. It is empty for a read, and for the whole registry."""
    version: str | None = None
    """A version number, or "latest"."""
    path: str = ""
    """The decoded path of an unknown write."""


def without_base_path(raw_path: str, base_path: str) -> str:
    """Remove the registry's base path, which a client that has only changed its host name still sends."""
    if base_path and f"{raw_path}/".startswith(f"{base_path}/"):
        return raw_path.removeprefix(base_path) or "/"
    return raw_path


@lru_cache(maxsize=256)
def classify(method: str, raw_path: str) -> Route:
    """Find the route, or raise a `Refusal` if the path is invalid or registries could read it differently."""
    if method in READ_METHODS:
        return _classify_read(method, raw_path)
    if ";" in raw_path:
        raise Ambiguous("registries differ in what a ; in a path means. Write it as %3B.")
    segments = [_decode(segment) for segment in raw_path.split("/") if segment]
    _refuse_dot_segments(segments)
    context_segments, route_segments = subjects.split_path(segments)
    contexts = [_parse_context(segment) for segment in context_segments]
    context = contexts[-1] if contexts else subjects.DEFAULT_CONTEXT
    route = None
    if method == "POST":
        route = _classify_post(route_segments, context)
    elif method in ("PUT", "DELETE"):
        route = _classify_put_or_delete(method, route_segments, context)
    if route is None and route_segments and route_segments[0].startswith("associations"):
        raise Forbidden("an association can register or delete schemas without a check. Register the schema itself.")
    return route or Route(RouteKind.UNKNOWN, path="/" + "/".join(segments))


def _classify_read(method: str, raw_path: str) -> Route:
    if "." in raw_path or "%" in raw_path:
        _refuse_dot_segments([unquote(segment).partition(";")[0] for segment in raw_path.split("/") if segment])
    is_by_id = method == "GET" and _SCHEMA_BY_ID.fullmatch(raw_path)
    return Route(RouteKind.SCHEMA_BY_ID if is_by_id else RouteKind.READ)


def _classify_post(segments: list[str], context: str) -> Route | None:
    match segments:
        case [] | ["associations:batchGet"]:
            return Route(RouteKind.READ)
        case ["subjects", name]:
            return Route(RouteKind.LOOKUP, _parse_subject(name, context))
        case ["subjects", name, "versions"]:
            return Route(RouteKind.REGISTER, _parse_subject(name, context))
        case ["subjects", name, "versions", _, "tags"]:
            return Route(RouteKind.TAGS, _parse_subject(name, context))
        case ["compatibility", "subjects", name, "versions"]:
            return Route(RouteKind.COMPATIBILITY, _parse_subject(name, context))
        case ["compatibility", "subjects", name, "versions", version]:
            return Route(RouteKind.COMPATIBILITY, _parse_subject(name, context), _parse_version(version))
        case ["compatgate", "v1", "subjects", name, "check"]:
            return Route(RouteKind.CHECK, _parse_subject(name, context))
        case ["compatgate", "v1", "subjects", name, "approvals"]:
            return Route(RouteKind.REQUEST_APPROVAL, _parse_subject(name, context))
    return None


def _classify_put_or_delete(method: str, segments: list[str], context: str) -> Route | None:
    match method, segments:
        case "DELETE", ["subjects", name]:
            return Route(RouteKind.DELETE, _parse_subject(name, context))
        case "DELETE", ["subjects", name, "versions", version]:
            return Route(RouteKind.DELETE, _parse_subject(name, context), _parse_version(version))
        case "DELETE", ["contexts", name]:
            return Route(RouteKind.DELETE_CONTEXT, subjects.scope_of(_parse_context(name)))
        case _, ["config" | "mode" as setting]:
            return Route(RouteKind(setting), _parse_subject("", context, may_be_context=True))
        case _, ["config" | "mode" as setting, name]:
            return Route(RouteKind(setting), _parse_subject(name, context, may_be_context=True))
    return None


def _refuse_dot_segments(segments: list[str]) -> None:
    for previous, segment in zip(["", *segments], segments, strict=False):
        if segment == ".." or (segment == "." and previous != "contexts"):  # "." is the default context's name.
            raise Ambiguous("its path holds a . or .. segment.")


def _decode(segment: str) -> str:
    if not _BAD_ESCAPE.search(segment):
        with suppress(UnicodeError):
            # Raw bytes that are not UTF-8 arrive as lone surrogates, which fail to encode.
            return unquote(segment, errors="strict").encode().decode()
    raise Refusal(400, 400, "The path is not valid percent-encoded UTF-8.")


def _parse_context(segment: str) -> str:
    context = subjects.parse_context(segment)
    if context is None or not segment.strip(":"):
        raise Refusal(400, 400, f"{show(segment)} is not a context.")
    return context


def _parse_subject(segment: str, path_context: str, *, may_be_context: bool = False) -> str:
    """Return the canonical subject. With `may_be_context`, its bare name may be empty."""
    context, name = subjects.split(segment, path_context)
    subject = subjects.join(context, name)
    has_valid_length = len(subject.encode()) <= _LONGEST_SUBJECT_BYTES and (name or may_be_context)
    if not has_valid_length or subjects.has_control_character(subject):
        reason = f"it must be 1 to {_LONGEST_SUBJECT_BYTES} bytes long, without control characters"
        raise Refusal(422, 42208, f"The subject {show(subject)} is not valid: {reason}.")
    looks_like_route = "/" in context or _ROUTE_IN_NAME.search(name) or _ROUTE_IN_NAME.search(unquote(name))
    if looks_like_route or subjects.looks_like_context(name):
        raise Ambiguous(f"a registry could take the subject {show(subject)} for another subject or route.")
    return subject


def _parse_version(segment: str) -> str:
    text = segment.strip().lower()
    if text in ("latest", "-1"):
        return "latest"
    if re.fullmatch(r"\+?[0-9]{1,10}", text) and 0 < int(text) < 2**31:
        return str(int(text))
    raise Refusal(422, 42202, f'The version {show(segment)} is not valid: use a number from 1, or "latest".')
