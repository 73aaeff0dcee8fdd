"""Judges schema files as the gate would, before anything is registered. This is the work of `compatgate check`."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.editing import source_with
from compatgate_proxy.schema_files.git_history import GitHistory
from compatgate_proxy.schema_files.positions import SchemaPositions
from compatgate_proxy.schema_files.selection import ReadOptions, Selection
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.schema_files.text import parse
from compatgate_proxy.service.standalone.approval_notices import GateAnswer
from compatgate_proxy.service.standalone.file_inputs import CheckInputBuilder
from compatgate_proxy.service.standalone.file_results import (
    FileCheckReport,
    FileEdit,
    FileResult,
    JudgedFile,
    UnreadableFile,
)
from compatgate_rules import Repair, SchemaError, Verdict
from compatgate_rules.checking.already_stored import judge_unless_known
from compatgate_rules.deferred import deferred
from compatgate_rules.levels import Action
from compatgate_rules.policy.load import subject_sections
from compatgate_rules.repair.repairer import with_repair
from compatgate_rules.text.rewrite import RewriteError
from compatgate_rules.verdict import action_of

if TYPE_CHECKING:
    from compatgate_proxy.service.standalone import remote_server
else:  # It brings in the HTTP client, which a check against files does not need.
    remote_server = deferred("compatgate_proxy.service.standalone.remote_server")


class NoGateError(Exception):
    """An approval is to be requested, but the server is a plain registry."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FileCheckRequest:
    paths: Sequence[Path]
    """The files and folders to check."""
    revisions: Sequence[str]
    """The git revisions that hold each file's history, oldest first."""
    subject_pattern: str
    inputs: CheckInputBuilder
    prefer_gate: bool
    """Whether to take the verdict of the server in `inputs.registry`, if that turns out to be a gate."""
    requests_approval: bool = False
    """Whether to have that gate open an approval for each schema that it would hold."""
    pull_request: str | None = None
    """The link that those approvals carry."""
    renames: Mapping[str, str] | None = None
    """The renames that the author confirms. With None, the results have no repairs."""
    unsaved: Mapping[Path, str] | None = None
    """The repaired texts that are judged in the place of their files."""
    always_reported: Set[Path] = frozenset()
    """The files to report even if git shows them to be unchanged, as a repair may leave them."""
    progress: Callable[[Sequence[Path]], Iterable[Path]] = iter
    """A function that yields the files one by one, and may show how far the run is."""


def check_files(request: FileCheckRequest) -> FileCheckReport:
    """Judge every selected file. `FileError` is raised only if the files cannot be selected at all."""
    return FileCheck(request).run()


class FileCheck:
    """One run over the selected files. `publish` judges them one by one, in an order of its own."""

    def __init__(self, request: FileCheckRequest) -> None:
        self._inputs = request.inputs
        self._request = request
        self.notes: list[str] = []
        registry = request.inputs.registry if request.prefer_gate else None
        self._server = (
            remote_server.RemoteServer(registry, self.notes, normalize=request.inputs.normalize) if registry else None
        )
        self.selection = Selection(
            request.paths,
            request.revisions,
            request.subject_pattern,
            ReadOptions(
                request.inputs.schema_type, request.inputs.encoding, request.unsaved, request.inputs.import_paths
            ),
            # Files given by --against may be other versions in the same repository, which define the same names.
            search_repository=bool(request.revisions or request.inputs.registry),
        )
        self._schema_cache = self.selection.reader.schema_cache
        self._git_history = GitHistory(self.selection, self.notes) if request.revisions else None

    def run(self) -> FileCheckReport:
        self._note_missing_subject()
        self.note_skipped_files()
        paths = self._request.progress(self.selection.files)
        results = [self._check(path) for path in paths if not self._is_skipped(path)]
        if self._git_history and not self.selection.is_single_file:
            for path in self._git_history.deleted_schemas():
                self.notes.append(f"{path} is gone; its subject stays in the registry")
        return FileCheckReport(results, list(dict.fromkeys(self.notes)), self.selection.is_single_file)

    def note_skipped_files(self) -> None:
        for path, reason in self.selection.skipped_files.items():
            self.notes.append(f"{path} is not judged: {reason}")

    def judge(self, path: Path, new: ResolvedSchema, subject: str) -> FileResult:
        positions = SchemaPositions(new)
        try:
            verdict, approval = self._with_approval(self._answer(path, new, subject), path, new, subject)
        except SchemaError as error:
            position = positions.of_error(error)
            message = ". ".join(filter(None, (str(error), new.missing_imports())))
            is_placed = error.path or position.path != new.file.path
            return UnreadableFile(path, f"{position if is_placed else path}: {message}", position)
        result = JudgedFile(path, verdict, positions, approval, [file.path for file in new.siblings.values()])
        if self._request.renames is None:
            return replace(result, verdict=replace(verdict, repair=None))
        return self._with_edit(result, new, subject)

    def _with_edit(self, result: JudgedFile, new: ResolvedSchema, subject: str) -> JudgedFile:
        """Turn the verdict's repair into an edit of the file, after judging the edited file as any other."""
        repair = result.verdict.repair
        if repair is None or repair.schema is None:
            return result
        try:
            source = source_with(new.file, repair.schema)
            edited = new._replace(file=parse(new.file.path, source, new.file.schema.type or None))
            verdict = self._answer(result.path, edited, subject).verdict
        except (FileError, RewriteError, SchemaError) as error:
            reason = f"The repaired schema cannot be written into this file: {error}."
        else:
            if verdict.admitted:
                return replace(result, edit=FileEdit(repair, new.file.source, source))
            reason = f"The repaired schema would be refused too. {verdict.findings[0].message}"
        return replace(result, verdict=replace(result.verdict, repair=Repair(steps=repair.steps, reason=reason)))

    def _note_missing_subject(self) -> None:
        if subject_sections(self._inputs.policy) and not self.selection.subject_pattern:
            effect = "do not apply" if self.selection.is_single_file else "are matched against each file's bare name"
            self.notes.append(f"without --subject, the policy's sections for particular subjects {effect}")

    def _is_skipped(self, path: Path) -> bool:
        if self._git_history is None or self.selection.is_single_file or path in self._request.always_reported:
            return False
        return self._git_history.is_unchanged(path)

    def _check(self, path: Path) -> FileResult:
        try:
            return self.judge(path, self.selection.read(path), self._subject_of(path))
        except FileError as error:
            return UnreadableFile.of(path, error)

    def _subject_of(self, path: Path) -> str:
        subject = self.selection.subject_of(path)
        if subject and (other := self.selection.other_file_with_subject(subject, path)):
            if self.selection.subject_pattern:
                raise FileError(f"{path}: {other} has the same subject, {subject}; tell them apart with {{dir}}")
            self.notes.append(f"{path} is not compared with {other}, although they have the same name")
        return subject

    def _answer(self, path: Path, new: ResolvedSchema, subject: str) -> GateAnswer:
        if self._server is None:
            verdict = self._local_verdict(path, new, subject)
            if self._inputs.registry is None and verdict.previous and verdict.bump == "none":
                # An invalid schema would pass as already stored, if the earlier file is the same.
                self.selection.reader.validate(new)
            return GateAnswer(verdict)
        answer = self._server.gate_answer(new, subject, self._request.renames)
        if answer is None and self._request.requests_approval:
            raise NoGateError
        return self._server.confirmed(answer or GateAnswer(self._local_verdict(path, new, subject)), new, subject)

    def _with_approval(self, answer: GateAnswer, path: Path, new: ResolvedSchema, subject: str) -> GateAnswer:
        """Request the approval that a file needs, or say how to."""
        if self._server is None or self._server.is_plain_registry:
            return answer
        is_held = answer.verdict.enforced and action_of(answer.verdict) is Action.APPROVE
        if is_held and self._request.requests_approval:
            return self._server.request_approval(path, new, subject, self._request.pull_request)
        if is_held and answer.approval is None and answer.verdict.decision != "allow":
            self.notes.append(f"to ask for an approval of {path}, run `compatgate check` with --request-approval")
        elif self._request.requests_approval and not answer.verdict.admitted:
            reason = "an approval cannot lift a rejection" if answer.verdict.enforced else "observe mode needs none"
            self.notes.append(f"no approval was requested for {path}, because {reason}")
        return answer

    def _local_verdict(self, path: Path, new: ResolvedSchema, subject: str) -> Verdict:
        history = self._git_history.versions_of(path) if self._git_history else None
        check_input = self._inputs.build(new, subject, history)
        has_siblings = bool(new.siblings) and self._inputs.registry is not None
        verdict = judge_unless_known(self._schema_cache, check_input, has_siblings=has_siblings)
        renames = self._request.renames
        return verdict if renames is None else with_repair(verdict, check_input, self._schema_cache, renames)
