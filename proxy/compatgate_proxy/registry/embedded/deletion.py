"""Deletes. A soft delete hides a version and keeps its id readable; only then can it be deleted for good."""

from sqlite3 import Connection

from compatgate_proxy.registry.embedded import settings, versions
from compatgate_proxy.registry.embedded.errors import ApiError, Code
from compatgate_proxy.registry.embedded.names import Prefix, Subject
from compatgate_proxy.registry.embedded.versions import Page, State


def delete_version(db: Connection, subject: Subject, number: int, *, permanent: bool) -> int:
    versions.require(db, subject, State.ANY)
    version = versions.get(db, subject, number, State.ANY)
    if version is None:
        raise versions.no_version(subject, number)
    what = f"Version {version.number} of {subject.label}"
    if version.deleted and not permanent:
        raise ApiError(Code.VERSION_SOFT_DELETED, f"{what} is already soft-deleted. Set permanent=true to remove it")
    _check_deletable(db, subject, [version.number])
    if permanent and not version.deleted:
        raise ApiError(Code.VERSION_NOT_SOFT_DELETED, f"{what} must be soft-deleted before it is deleted permanently")
    _delete(db, subject, [version.number], permanent)
    return version.number


def delete_subject(db: Connection, subject: Subject, *, permanent: bool) -> list[int]:
    versions.require(db, subject, State.ANY)
    live = versions.exists(db, subject, State.LIVE)
    what = f"The {subject.label}"
    if not live and not permanent:
        raise ApiError(Code.SUBJECT_SOFT_DELETED, f"{what} is already soft-deleted. Set permanent=true to remove it")
    numbers = versions.numbers(db, subject, State.ANY if permanent else State.LIVE)
    _check_deletable(db, subject, numbers)
    if permanent and live:
        raise ApiError(Code.SUBJECT_NOT_SOFT_DELETED, f"{what} must be soft-deleted before it is deleted permanently")
    _delete(db, subject, numbers, permanent)
    return numbers


def delete_context(db: Connection, context: str) -> None:
    if versions.subjects(db, Prefix(context, ""), State.ANY, Page(limit=1)):
        raise ApiError(Code.CONTEXT_NOT_EMPTY, f"The context '{context}' still holds subjects, live or soft-deleted")
    versions.unlist_context(db, context)


def clear_for_import(db: Connection, scope: Subject) -> None:
    """An import starts from nothing, so that it cannot collide with what was there."""
    for subject in [scope] if scope.name else versions.subjects(db, Prefix(scope.context, ""), State.ANY):
        if versions.exists(db, subject, State.LIVE):
            raise ApiError(Code.NOT_PERMITTED, f"Cannot import: {subject.label} has versions. Set force=true to go on")
        for number in versions.numbers(db, subject, State.DELETED):
            _check_unreferenced(db, subject, number)
            versions.purge(db, subject, number)


def _check_deletable(db: Connection, subject: Subject, numbers: list[int]) -> None:
    settings.require_writable(db, subject)
    for number in numbers:
        _check_unreferenced(db, subject, number)


def _check_unreferenced(db: Connection, subject: Subject, number: int) -> None:
    if ids := versions.referrers(db, subject, number, Page(limit=1)):
        raise ApiError(Code.STILL_REFERENCED, f"Version {number} of {subject.label} is referenced by schema {ids[0]}")


def _delete(db: Connection, subject: Subject, numbers: list[int], permanent: bool) -> None:
    for number in numbers:
        (versions.purge if permanent else versions.soft_delete)(db, subject, number)
    if not versions.exists(db, subject, State.ANY):
        settings.forget(db, subject)
