"""Judges schema files as the gate would, before anything is registered. This is the work of `compatgate check`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.git_history import GitHistory
from compatgate_proxy.schema_files.positions import FilePosition, SchemaPositions
from compatgate_proxy.schema_files.selection import ReadOptions, Selection
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.schema_files.text import why_not_judged
from compatgate_proxy.service.standalone.approval_notices import ApprovalNotice, GateAnswer
from compatgate_proxy.service.standalone.file_inputs import CheckInputBuilder, RegistrySession
from compatgate_proxy.service.standalone.remote_verdicts import (
    ApprovalNotOpenedError,
    ask_gate,
    confirm_with_registry,
    request_approval,
)
from compatgate_rules import SchemaError, Verdict
from compatgate_rules.check_input import SchemaCache
from compatgate_rules.checking.already_stored import judge_unless_known
from compatgate_rules.levels import Action
from compatgate_rules.policy.load import subject_sections
from compatgate_rules.verdict import action_of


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


@dataclass(frozen=True, slots=True)
class JudgedFile:
    path: Path
    verdict: Verdict
    positions: SchemaPositions
    approval: ApprovalNotice | None = None


@dataclass(frozen=True, slots=True)
class UnreadableFile:
    path: Path
    message: str
    """Why there is no verdict. It starts with the name of the file at fault, which may be another one."""
    position: FilePosition

    @classmethod
    def of(cls, path: Path, error: FileError) -> Self:
        line = error.at.line if error.at and error.at.path == path else 1
        return cls(path, str(error), FilePosition(path, line))


FileResult: TypeAlias = JudgedFile | UnreadableFile


@dataclass(frozen=True, slots=True)
class FileCheckReport:
    results: Sequence[FileResult]
    """One result for each file, except for those that git shows to be unchanged."""
    notes: Sequence[str]
    is_single_file: bool
    """Whether the request named one file, rather than a folder or several files."""


def check_files(request: FileCheckRequest) -> FileCheckReport:
    """Judge every selected file. `FileError` is raised only if the files cannot be selected at all."""
    return FileCheck(request).run()


class FileCheck:
    """One run over the selected files. `publish` judges them one by one, in an order of its own."""

    def __init__(self, request: FileCheckRequest) -> None:
        self._inputs = request.inputs
        self._request = request
        self._is_plain_registry = False
        self.notes: list[str] = []
        self._schema_cache = SchemaCache()
        self.selection = Selection(
            request.paths,
            request.revisions,
            request.subject_pattern,
            ReadOptions(request.inputs.schema_type, request.inputs.encoding),
            # Files given by --against may be other versions in the same repository, which define the same names.
            search_repository=bool(request.revisions or request.inputs.registry),
        )
        self._git_history = GitHistory(self.selection, self.notes) if request.revisions else None

    def run(self) -> FileCheckReport:
        self._note_missing_subject()
        self.note_skipped_files()
        results = [self._check(path) for path in self.selection.files if not self._is_skipped(path)]
        if self._git_history and not self.selection.is_single_file:
            for path in self._git_history.deleted_schemas():
                self.notes.append(f"{path} is gone; its subject stays in the registry")
        return FileCheckReport(results, self.notes, self.selection.is_single_file)

    def note_skipped_files(self) -> None:
        for path in self.selection.skipped_files:
            self.notes.append(f"{path} is not judged: {why_not_judged(path)}")

    def judge(self, path: Path, new: ResolvedSchema, subject: str) -> FileResult:
        positions = SchemaPositions(new)
        try:
            verdict, approval = self._answer(path, new, subject)
        except SchemaError as error:
            position = positions.of_line(error.line) if error.line else positions.of_field(error.path)
            return UnreadableFile(path, f"{position if error.path else path}: {error}", position)
        return JudgedFile(path, verdict, positions, approval)

    def _note_missing_subject(self) -> None:
        if subject_sections(self._inputs.policy) and not self.selection.subject_pattern:
            effect = "do not apply" if self.selection.is_single_file else "are matched against each file's bare name"
            self.notes.append(f"without --subject, the policy's sections for particular subjects {effect}")

    def _is_skipped(self, path: Path) -> bool:
        if self._git_history is None or self.selection.is_single_file:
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
        registry = self._inputs.registry
        if registry is None:
            # Otherwise an invalid schema would pass as already stored, if the earlier file is the same.
            self.selection.reader.validate(new)
        if registry is None or not self._request.prefer_gate:
            return GateAnswer(self._local_verdict(path, new, subject))
        answer = self._gate_answer(registry, path, new, subject) or GateAnswer(self._local_verdict(path, new, subject))
        verdict = registry(
            lambda reader: confirm_with_registry(reader, new, subject, answer.verdict, normalize=self._inputs.normalize)
        )
        return answer._replace(verdict=verdict)

    def _gate_answer(
        self, registry: RegistrySession, path: Path, new: ResolvedSchema, subject: str
    ) -> GateAnswer | None:
        if self._is_plain_registry:
            return None
        answer = registry(lambda reader: ask_gate(reader, new, subject, normalize=self._inputs.normalize))
        if answer is None:
            if self._request.requests_approval:
                raise NoGateError
            self._is_plain_registry = True
            self.notes.append("the server is a plain registry, so the built-in policy applies")
            return None
        is_held = answer.verdict.enforced and action_of(answer.verdict) is Action.APPROVE
        if is_held and self._request.requests_approval:
            return self._request_approval(registry, path, new, subject)
        if is_held and answer.approval is None:
            self.notes.append(f"to ask for an approval of {path}, run `compatgate check` with --request-approval")
        elif self._request.requests_approval and not answer.verdict.admitted:
            reason = "an approval cannot lift a rejection" if answer.verdict.enforced else "observe mode needs none"
            self.notes.append(f"no approval was requested for {path}, because {reason}")
        return answer

    def _request_approval(self, registry: RegistrySession, path: Path, new: ResolvedSchema, subject: str) -> GateAnswer:
        link, normalize = self._request.pull_request, self._inputs.normalize
        try:
            return registry(lambda reader: request_approval(reader, new, subject, link, normalize=normalize))
        except ApprovalNotOpenedError as error:  # The other files keep their results, and the links in them.
            raise FileError(f"{path}: it would be held, and no approval was opened. {error}") from None

    def _local_verdict(self, path: Path, new: ResolvedSchema, subject: str) -> Verdict:
        history = self._git_history.versions_of(path) if self._git_history else None
        check_input = self._inputs.build(new, subject, history)
        has_siblings = bool(new.siblings) and self._inputs.registry is not None
        return judge_unless_known(self._schema_cache, check_input, has_siblings=has_siblings)
