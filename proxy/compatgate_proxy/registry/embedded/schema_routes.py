"""The handlers of the routes under `/schemas`."""

from typing import NamedTuple

from compatgate_proxy.registry.embedded import settings, versions
from compatgate_proxy.registry.embedded.bodies import parse_int
from compatgate_proxy.registry.embedded.content import Content
from compatgate_proxy.registry.embedded.errors import ApiError, ErrorCode
from compatgate_proxy.registry.embedded.names import Subject, SubjectPrefix
from compatgate_proxy.registry.embedded.request import EmbeddedRequest, RawResponse
from compatgate_proxy.registry.embedded.versions import DeletionFilter
from compatgate_rules.formats import SCHEMA_TYPES
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import clip

_MAX_LISTED_SCHEMAS = 1000


class _SchemaFoundById(NamedTuple):
    schema_id: int
    content: Content
    subject: Subject
    """The subject that the request names, in the context where the id was found. Its name may be empty."""
    version_number: int | None
    """The schema's version under `subject`, if it has one."""


def list_schemas(request: EmbeddedRequest) -> Json:
    rows = request.row_range()
    if not 0 < rows.limit <= _MAX_LISTED_SCHEMAS:
        rows = rows._replace(limit=_MAX_LISTED_SCHEMAS)
    prefix = SubjectPrefix.parse(request.parameter("subjectPrefix"), request.context)
    among = request.deletion_filter()
    listed = versions.under_prefix(request.db, prefix, among, rows, latest_only=request.flag("latestOnly"))
    return [version.to_json() for version in listed]


def list_types(request: EmbeddedRequest) -> Json:
    return SCHEMA_TYPES


def get_by_id(request: EmbeddedRequest) -> Json:
    schema = _find_by_id(request)
    # Confluent leaves the id out. Its Python client then caches the schema without one, and fails to produce with it.
    response = {"id": schema.schema_id} | schema.content.to_json()
    response["schema"] = request.text_of(schema.content, schema.subject.context)
    if schema.version_number is not None:
        response |= {"subject": str(schema.subject), "version": schema.version_number}
    if request.flag("fetchMaxId"):
        response["maxId"] = versions.highest_id(request.db, schema.subject.context)
    return response


def get_text(request: EmbeddedRequest) -> RawResponse:
    schema = _find_by_id(request)
    return RawResponse(request.text_of(schema.content, schema.subject.context))


def subjects_of_id(request: EmbeddedRequest) -> Json:
    distinct_subjects = list(dict.fromkeys(str(subject) for subject, _ in _uses_of_id(request)))
    return distinct_subjects[request.row_range().as_slice()]


def versions_of_id(request: EmbeddedRequest) -> Json:
    uses = _uses_of_id(request)[request.row_range().as_slice()]
    return [{"subject": str(subject), "version": number} for subject, number in uses]


def get_by_guid(request: EmbeddedRequest) -> Json:
    guid = request.path_parameters["guid"]
    for context, schema_id in versions.ids_of_guid(request.db, guid.lower()):
        if content := versions.schema_by_id(request.db, context, schema_id):
            return content.to_json() | {"schema": request.text_of(content, context)}
    raise _schema_not_found(guid)


def ids_of_guid(request: EmbeddedRequest) -> Json:
    guid = request.path_parameters["guid"]
    ids = versions.ids_of_guid(request.db, guid.lower())
    if not ids:
        raise _schema_not_found(guid)
    return [{"context": context, "id": schema_id} for context, schema_id in ids]


def _uses_of_id(request: EmbeddedRequest) -> list[tuple[Subject, int]]:
    schema = _find_by_id(request)
    return versions.uses_of_id(request.db, schema.subject.context, schema.schema_id, request.deletion_filter())


def _find_by_id(request: EmbeddedRequest) -> _SchemaFoundById:
    """Find the schema whose id is in the path.

    Ids repeat across contexts, so this prefers a context in which the `subject` parameter has a version with the id.
    """
    db, id_text = request.db, request.path_parameters["id"]
    schema_id = parse_int(id_text)
    if schema_id is None:
        raise _schema_not_found(id_text)
    subject = settings.resolve_alias(db, Subject.parse(request.parameter("subject"), request.context))
    version_number = None
    if subject.name:
        for searched_subject in versions.subjects_to_search(db, subject):
            if numbers := versions.numbers_with_id(db, searched_subject, schema_id, DeletionFilter.ANY):
                subject, version_number = searched_subject, numbers[-1]
                break
    content = versions.schema_by_id(db, subject.context, schema_id)
    if content is None:
        raise _schema_not_found(id_text)
    return _SchemaFoundById(schema_id, content, subject, version_number)


def _schema_not_found(id_or_guid: str) -> ApiError:
    return ApiError(ErrorCode.NO_SCHEMA, f"Schema {clip(id_or_guid, 80)} not found.")
