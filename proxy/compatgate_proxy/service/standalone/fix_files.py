"""Plans the repairs of files that refer to each other, and writes them for `compatgate check --fix`."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.editing import save
from compatgate_proxy.service.standalone.check_files import FileCheckRequest, check_files
from compatgate_proxy.service.standalone.file_results import FileCheckReport, FileResult, JudgedFile, UnreadableFile
from compatgate_rules import Repair

_NEEDS_NO_EDIT = Repair(reason="This file needs no edit. It is admitted once the files that it refers to are repaired.")


def check_with_repairs(request: FileCheckRequest) -> FileCheckReport:
    """Judge the files as they are. The repair of each takes for granted those of the files that it refers to."""
    report = check_files(request)
    latest = {result.path: result for result in report.results if isinstance(result, JudgedFile)}
    unsaved: dict[Path, str] = {}
    while ready := _ready([result for result in latest.values() if result.path not in unsaved]):
        unsaved |= {result.path: result.edit.new_source for result in ready if result.edit}
        repaired = {result.path.resolve() for result in ready}
        if users := {path for path, result in latest.items() if path not in unsaved and _refers_to(result, repaired)}:
            again = replace(request, unsaved=unsaved, always_reported=users, requests_approval=False)
            results = check_files(again).results
            latest |= {
                result.path: result for result in results if result.path in users and isinstance(result, JudgedFile)
            }
    return replace(report, results=[_with_repair_of(result, latest) for result in report.results])


def fix_files(request: FileCheckRequest) -> FileCheckReport:
    """Write the repairs, and report on the files as they are afterwards."""
    report = check_with_repairs(request)
    written: dict[Path, Repair] = {}
    failed: dict[Path, UnreadableFile] = {}
    for result in report.results:
        if isinstance(result, JudgedFile) and result.edit:
            try:
                save(result.path, result.edit.old_source, result.edit.new_source, request.inputs.encoding)
                written[result.path] = result.edit.repair
            except FileError as error:
                failed[result.path] = UnreadableFile.of(result.path, error)
    if written:
        report = check_files(replace(request, always_reported=written.keys()))
    results = [failed.get(result.path) or _with_written(result, written.get(result.path)) for result in report.results]
    return replace(report, results=results, was_to_be_fixed=True)


def _ready(results: Sequence[JudgedFile]) -> list[JudgedFile]:
    """Choose the repairs that depend on no other one. Files may refer to each other, and one of those goes first."""
    pending = [result for result in results if result.edit]
    paths = {result.path.resolve() for result in pending}
    return [result for result in pending if not _refers_to(result, paths - {result.path.resolve()})] or pending[:1]


def _refers_to(result: JudgedFile, paths: Set[Path]) -> bool:
    return any(Path(other).resolve() in paths for other in result.referenced_paths)


def _with_repair_of(result: FileResult, latest: Mapping[Path, JudgedFile]) -> FileResult:
    if not isinstance(result, JudgedFile) or latest[result.path] is result:
        return result
    later = latest[result.path]
    repair = later.verdict.repair or (
        _NEEDS_NO_EDIT if later.verdict.admitted and not result.verdict.admitted else None
    )
    return replace(result, verdict=replace(result.verdict, repair=repair), edit=later.edit)


def _with_written(result: FileResult, repair: Repair | None) -> FileResult:
    return replace(result, written=repair) if isinstance(result, JudgedFile) else result
