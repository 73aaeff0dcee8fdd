"""Reads and validates the bodies of requests to the registry port."""

from codecs import BOM_UTF8
from collections.abc import Collection, Mapping
from functools import lru_cache

from compatgate_proxy.errors import Forbidden, Invalid, Refusal
from compatgate_proxy.gate.request import ProxyRequest
from compatgate_proxy.service.approvals.links import LINK_REQUIREMENT, is_safe_link
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_proxy.service.registration.parsing import parse_object, parse_registration
from compatgate_proxy.service.writes.registry_settings import SettingChange
from compatgate_rules.formats import is_supported
from compatgate_rules.repair.renames import parse_renames
from compatgate_rules.text.wording import show

_LARGEST_CACHED_BYTES = 2**14
# Every pod of a service sends the same body as it starts.
_parse_registration_cached = lru_cache(maxsize=256)(parse_registration)


def read_registration(request: ProxyRequest) -> RegistrationBody:
    """Validate the body of a registration, a lookup or a dry run."""
    if request.query and set(request.http.query.getall("format", ())) - {"", "resolved", "serialized"}:
        raise Invalid("with `format` the registry would store another text than the one sent. Leave it out.")
    raw = _uncompressed_body(request)
    body = _parse_registration_cached(raw) if len(raw) <= _LARGEST_CACHED_BYTES else parse_registration(raw)
    if request.flag("force") and not is_supported(body.type):
        raise Forbidden(f"it cannot read {body.type}, and `force` skips the registry's own check. Leave it out.")
    return body


def reference_files(body: RegistrationBody) -> Mapping[str, str] | None:
    """Validate the `files` of a dry run, and return None if it has no such key."""
    if "files" not in body.document:
        return None
    files = body.document["files"]
    if not isinstance(files, dict) or not all(isinstance(text, str) for text in files.values()):
        raise Invalid(f'"files" must map each reference\'s name to its text, not {show(files)}.')
    return files


def pull_request_link(body: RegistrationBody) -> str | None:
    """Validate the `pull_request` of a request for an approval."""
    link = body.document.get("pull_request")
    if link is None or (isinstance(link, str) and is_safe_link(link)):
        return link
    # The value is not quoted, because it may hold credentials.
    raise Refusal(400, 400, f'"pull_request" must be {LINK_REQUIREMENT}.')


def read_renames(request: ProxyRequest) -> dict[str, str]:
    """Validate the `rename` parameters of a dry run."""
    try:
        return parse_renames(request.http.query.getall("rename", ()))
    except ValueError as error:
        raise Refusal(400, 400, f"{error}.") from None


def read_setting_change(request: ProxyRequest, scope: str | None, known_keys: Collection[str]) -> SettingChange:
    """Validate a PUT or a DELETE of a configuration or a mode."""
    if request.method != "PUT":
        return SettingChange(scope)
    raw = _uncompressed_body(request)
    return SettingChange(scope, raw, parse_object(raw, known_keys))


def _uncompressed_body(request: ProxyRequest) -> bytes:
    """Return the body as it will be forwarded. A compressed one is refused."""
    encoding = request.http.headers.get("Content-Encoding", "identity")
    if encoding.lower() != "identity":
        raise Refusal(415, 415, f"The request body is compressed ({show(encoding)}). Send it as plain JSON.")
    return request.body.removeprefix(BOM_UTF8)
