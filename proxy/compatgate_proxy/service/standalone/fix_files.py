"""Writes the repairs of schema files. This is the work of `compatgate check --fix`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.editing import save
from compatgate_proxy.service.standalone.check_files import FileCheckRequest, check_files
from compatgate_proxy.service.standalone.file_results import FileCheckReport, FileResult, JudgedFile, UnreadableFile
from compatgate_rules import Repair


def fix_files(request: FileCheckRequest) -> FileCheckReport:
    """Repair each file once at most, and report on the files as they are afterwards."""
    written: dict[Path, Repair] = {}
    failed: dict[Path, UnreadableFile] = {}
    report = check_files(request)
    while ready := _ready_to_write([result for result in report.results if result.path not in written | failed]):
        for result in ready:
            assert result.edit
            try:
                save(result.path, result.edit.old_source, result.edit.new_source, request.inputs.encoding)
                written[result.path] = result.edit.repair
            except FileError as error:
                failed[result.path] = UnreadableFile.of(result.path, error)
        report = check_files(replace(request, always_reported=frozenset(written)))
    results = [failed.get(result.path) or _with_written(result, written.get(result.path)) for result in report.results]
    return replace(report, results=results, was_to_be_fixed=True)


def _ready_to_write(results: Sequence[FileResult]) -> list[JudgedFile]:
    """Put off a file until those that it refers to are repaired, because its own repair depends on them."""
    pending = [result for result in results if isinstance(result, JudgedFile) and result.edit]
    paths = {result.path.resolve() for result in pending}
    ready = [
        result
        for result in pending
        if not any(Path(other).resolve() in paths - {result.path.resolve()} for other in result.referenced_paths)
    ]
    return ready or pending[:1]  # Files may refer to each other.


def _with_written(result: FileResult, repair: Repair | None) -> FileResult:
    return replace(result, written=repair) if isinstance(result, JudgedFile) else result
