"""One request to the embedded registry, as a handler sees it."""

from dataclasses import dataclass
from sqlite3 import Connection

from compatgate_proxy.registry.embedded import matching, settings
from compatgate_proxy.registry.embedded.bodies import LATEST, MAX_INT, parse_int
from compatgate_proxy.registry.embedded.content import Content
from compatgate_proxy.registry.embedded.errors import ApiError, ErrorCode
from compatgate_proxy.registry.embedded.names import Subject
from compatgate_proxy.registry.embedded.versions import NO_LIMIT, DeletionFilter, RowRange
from compatgate_rules.text.wording import show


@dataclass(frozen=True, slots=True)
class RawResponse:
    """A response body that is sent as it is, and not encoded as a JSON string."""

    text: str


@dataclass(frozen=True, slots=True)
class EmbeddedRequest:
    """The parts of a request, and the connection that holds its transaction."""

    db: Connection
    context: str
    path_parameters: dict[str, str]
    query: dict[str, list[str]]
    body: bytes

    def scope(self) -> Subject:
        """Return the subject or context that a `/config` or `/mode` route addresses. Aliases are not followed."""
        return Subject.parse(self.path_parameters.get("subject", ""), self.context)

    def subject(self) -> Subject:
        """Return the subject in the path or, if that is an alias, the subject that it points to."""
        return settings.resolve_alias(self.db, self.scope())

    def version_number(self) -> int:
        text = self.path_parameters["version"].strip()
        number = LATEST if text.lower() == "latest" else parse_int(text)
        if number is None or (number < 1 and number != LATEST):
            raise ApiError(
                ErrorCode.INVALID_VERSION, f"Invalid version {show(text)}: use 1 to {MAX_INT}, -1 or 'latest'"
            )
        return number

    def parameter(self, name: str, default: str = "") -> str:
        """Return the first value of a query parameter."""
        return self.query.get(name, [default])[0]

    def text_of(self, schema: Content, context: str) -> str:
        """Write a schema of this context as the `format` parameter asks."""
        return matching.in_format(self.db, context, schema, self.parameter("format"))

    def flag(self, name: str) -> bool:
        text = self.parameter(name).lower()
        if text not in ("true", "false", ""):
            raise self._invalid_parameter(name, "true or false")
        return text == "true"

    def deletion_filter(self) -> DeletionFilter:
        return DeletionFilter.ANY if self.flag("deleted") else DeletionFilter.LIVE

    def listing_filter(self) -> DeletionFilter:
        """Return the deletion filter of the routes that also accept `deletedOnly`."""
        return DeletionFilter.DELETED if self.flag("deletedOnly") else self.deletion_filter()

    def row_range(self) -> RowRange:
        limit = parse_int(self.parameter("limit") or "0")
        offset = parse_int(self.parameter("offset") or "0")
        if limit is None:
            raise self._invalid_parameter("limit", f"a whole number up to {MAX_INT}")
        if offset is None or offset < 0:
            raise self._invalid_parameter("offset", f"a whole number from 0 to {MAX_INT}")
        return RowRange(limit if limit > 0 else NO_LIMIT, offset)

    def _invalid_parameter(self, name: str, expected: str) -> ApiError:
        message = f"Invalid query parameter {name}={show(self.parameter(name))}: use {expected}"
        return ApiError(ErrorCode.BAD_REQUEST, message)
