"""The handlers of the routes under `/subjects`, `/compatibility` and `/contexts`."""

from compatgate_proxy.registry.embedded import content, deletion, registration, versions
from compatgate_proxy.registry.embedded.bodies import LATEST, SchemaBody, parse_body
from compatgate_proxy.registry.embedded.errors import ApiError, ErrorCode
from compatgate_proxy.registry.embedded.names import SubjectPrefix, require_context
from compatgate_proxy.registry.embedded.request import EmbeddedRequest, RawResponse
from compatgate_proxy.registry.embedded.versions import DeletionFilter, EmbeddedVersion
from compatgate_rules.subjects import DEFAULT_CONTEXT, WILDCARD_SCOPE
from compatgate_rules.text.jsontext import Json


def list_subjects(request: EmbeddedRequest) -> Json:
    # Without a prefix, a request in the default context lists the subjects of every context.
    default_prefix = WILDCARD_SCOPE if request.context == DEFAULT_CONTEXT else ""
    prefix = SubjectPrefix.parse(request.parameter("subjectPrefix", default_prefix), request.context)
    subjects = versions.subjects(request.db, prefix, request.listing_filter(), request.row_range())
    return [str(subject) for subject in subjects]


def list_versions(request: EmbeddedRequest) -> Json:
    subject, among = request.subject(), request.listing_filter()
    # With `deletedOnly`, a subject that has only live versions gets an empty list and not an error.
    versions.require_subject(request.db, subject, DeletionFilter.ANY if among is DeletionFilter.DELETED else among)
    return versions.numbers(request.db, subject, among, request.row_range())


def get_version(request: EmbeddedRequest) -> Json:
    return _answer_with(request, _find_version(request, request.deletion_filter()))


def get_text(request: EmbeddedRequest) -> RawResponse:
    version = _find_version(request, request.deletion_filter())
    return RawResponse(request.text_of(version.content, version.subject.context))


def referenced_by(request: EmbeddedRequest) -> Json:
    version = _find_version(request, DeletionFilter.ANY)
    return versions.referenced_by(request.db, version.subject, version.number, request.row_range())


def latest_with_metadata(request: EmbeddedRequest) -> Json:
    subject, among = request.subject(), request.deletion_filter()
    wanted_properties = dict(zip(request.query.get("key", []), request.query.get("value", []), strict=False))
    for version in versions.newest_first(request.db, subject, among):
        properties = version.content.metadata.properties
        if properties and wanted_properties.items() <= properties.items():
            return _answer_with(request, version)
    versions.require_subject(request.db, subject, among)
    raise ApiError(ErrorCode.NO_SCHEMA, f"No version of {subject.label} has that metadata.")


def register(request: EmbeddedRequest) -> Json:
    body = parse_body(SchemaBody, request.body)
    version = registration.register(request.db, request.subject(), body, normalize=request.flag("normalize"))
    return {key: value for key, value in _answer_to_body(request, body, version).items() if key != "subject"}


def look_up(request: EmbeddedRequest) -> Json:
    body = parse_body(SchemaBody, request.body)
    subject, among = request.subject(), request.deletion_filter()
    version = registration.look_up(request.db, subject, body, among, normalize=request.flag("normalize"))
    return _answer_to_body(request, body, version)


def check_compatibility(request: EmbeddedRequest) -> Json:
    """Call every readable schema compatible.

    The gate answers this route itself. The handler serves when this registry stands in for a real one, as in tests.
    """
    subject, body = request.subject(), parse_body(SchemaBody, request.body)
    number = request.version_number() if "version" in request.path_parameters else LATEST
    if number != LATEST and versions.find(request.db, subject, number, DeletionFilter.LIVE) is None:
        raise versions.version_not_found(subject, number)
    registration.validate(request.db, subject, body)
    return {"is_compatible": True, "messages": []} if request.flag("verbose") else {"is_compatible": True}


def delete_subject(request: EmbeddedRequest) -> Json:
    return deletion.delete_subject(request.db, request.subject(), permanent=request.flag("permanent"))


def delete_version(request: EmbeddedRequest) -> Json:
    subject, number = request.subject(), request.version_number()
    return deletion.delete_version(request.db, subject, number, permanent=request.flag("permanent"))


def list_contexts(request: EmbeddedRequest) -> Json:
    return versions.contexts(request.db)[request.row_range().as_slice()]


def delete_context(request: EmbeddedRequest) -> None:
    deletion.delete_context(request.db, require_context(request.path_parameters["context"]))


def _answer_with(request: EmbeddedRequest, version: EmbeddedVersion) -> Json:
    return version.to_json() | {"schema": request.text_of(version.content, version.subject.context)}


def _answer_to_body(request: EmbeddedRequest, body: SchemaBody, version: EmbeddedVersion) -> Json:
    """Give a client that sent a compiled schema the same back.

    Confluent answers with text. Its Python client caches that, and a deserializer that shares the client then fails.
    """
    if not request.parameter("format") and not body.is_blank and content.is_compiled(body.schema_type, body.text):
        return version.to_json() | {"schema": body.text}
    return _answer_with(request, version)


def _find_version(request: EmbeddedRequest, among: DeletionFilter) -> EmbeddedVersion:
    """Return the version that the path names, or raise the error that says whether its subject exists."""
    subject, number = request.subject(), request.version_number()
    for searched_subject in versions.subjects_to_search(request.db, subject):
        if version := versions.find(request.db, searched_subject, number, among):
            return version
    versions.require_subject(request.db, subject, among)
    raise versions.version_not_found(subject, number)
