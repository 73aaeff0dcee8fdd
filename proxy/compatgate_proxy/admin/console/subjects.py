"""The pages of subjects: the list, one subject, and the difference between two of its versions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from compatgate_proxy.admin.api.params import Params, SingleLine, SubjectParams
from compatgate_proxy.admin.console.request import PageRequest
from compatgate_proxy.admin.console.responses import HtmlPage
from compatgate_proxy.errors import NotFound
from compatgate_proxy.service.history.check_inputs import stored_check_input
from compatgate_proxy.service.monitoring.reported_topic import reported_topic
from compatgate_proxy.service.reports.subjects import search_subjects, subject_details, summarize_subjects
from compatgate_rules.check_input import StoredVersion
from compatgate_rules.consumers.inventory import UNOBSERVED_READERS_NOTE
from compatgate_rules.reports.version_diff import diff_versions

_SUBJECTS_PER_PAGE = 50


class _SearchParams(Params):
    query: SingleLine = Field("", alias="q")
    page: int = Field(1, ge=1)


class _DiffParams(SubjectParams):
    old: int | None = Field(None, alias="from")
    new: int | None = Field(None, alias="to")


class _VersionChoice(NamedTuple):
    """The state of the form that chooses two versions to compare."""

    versions: Sequence[StoredVersion]
    old: StoredVersion
    new: StoredVersion


async def list_subjects(request: PageRequest) -> HtmlPage:
    params = request.params(_SearchParams)
    subjects = await search_subjects(request.services, params.query)
    page_count = max(1, math.ceil(len(subjects) / _SUBJECTS_PER_PAGE))
    page_number = min(params.page, page_count)
    offset = (page_number - 1) * _SUBJECTS_PER_PAGE
    variables = {
        "subjects": await summarize_subjects(request.services, subjects[offset : offset + _SUBJECTS_PER_PAGE]),
        "total": len(subjects),
        "query": params.query,
        "page_number": page_number,
        "page_count": page_count,
    }
    return HtmlPage("subjects.html", variables)


async def show_subject(request: PageRequest) -> HtmlPage:
    check_input = await stored_check_input(request.services, request.params(SubjectParams).subject)
    variables = {
        "subject": check_input.subject,
        "latest": check_input.history[-1],
        "details": await subject_details(request.services, check_input),
        "records": await reported_topic(request.services, check_input.subject),
        "choice": _choose_versions(check_input.history),
        "unobserved_readers_note": UNOBSERVED_READERS_NOTE,
    }
    return HtmlPage("subject.html", variables)


async def show_diff(request: PageRequest) -> HtmlPage:
    params = request.params(_DiffParams)
    check_input = await stored_check_input(request.services, params.subject)
    choice = _choose_versions(check_input.history, params.old, params.new)
    diff = None
    if choice.old is not choice.new:
        diff = await request.services.workers.run(diff_versions, check_input, choice.old, choice.new)
    return HtmlPage("diff.html", {"subject": check_input.subject, "choice": choice, "diff": diff})


def _choose_versions(
    history: Sequence[StoredVersion], old_number: int | None = None, new_number: int | None = None
) -> _VersionChoice:
    """Find the versions by their registry numbers. By default, the last two are compared."""
    latest = history[-1]
    previous = history[-2] if len(history) > 1 else latest
    return _VersionChoice(
        history,
        old=previous if old_number is None else _find_version(history, old_number),
        new=latest if new_number is None else _find_version(history, new_number),
    )


def _find_version(history: Sequence[StoredVersion], number: int) -> StoredVersion:
    for version in history:
        if version.number == number:
            return version
    raise NotFound("live version", str(number))
