"""The server that `--registry` names, over one run of `check`. It is a gate or a plain registry."""

from collections.abc import Mapping
from pathlib import Path

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.service.standalone import remote_verdicts
from compatgate_proxy.service.standalone.approval_notices import GateAnswer
from compatgate_proxy.service.standalone.file_inputs import RegistrySession


class RemoteServer:
    def __init__(self, session: RegistrySession, notes: list[str], *, normalize: bool) -> None:
        self.is_plain_registry = False
        """It is set by the first question that a gate would have answered."""
        self._session = session
        self._notes = notes
        self._normalize = normalize

    def gate_answer(self, new: ResolvedSchema, subject: str, renames: Mapping[str, str] | None) -> GateAnswer | None:
        """Return the gate's verdict, or None if the server is a plain registry."""
        if self.is_plain_registry:
            return None
        answer = self._session(
            lambda reader: remote_verdicts.ask_gate(reader, new, subject, renames, normalize=self._normalize)
        )
        if answer is None:
            self.is_plain_registry = True
            self._notes.append("the server is a plain registry, so the built-in policy applies")
        return answer

    def confirmed(self, answer: GateAnswer, new: ResolvedSchema, subject: str) -> GateAnswer:
        """Correct an answer by the registry's own check."""
        verdict = self._session(
            lambda reader: remote_verdicts.confirm_with_registry(
                reader, new, subject, answer.verdict, normalize=self._normalize
            )
        )
        return answer._replace(verdict=verdict)

    def request_approval(self, path: Path, new: ResolvedSchema, subject: str, pull_request: str | None) -> GateAnswer:
        """Raise `FileError` if none is opened, so that the other files keep their results and the links in them."""
        try:
            answer = self._session(
                lambda reader: remote_verdicts.request_approval(
                    reader, new, subject, pull_request, normalize=self._normalize
                )
            )
        except remote_verdicts.ApprovalNotOpenedError as error:
            raise FileError(f"{path}: it would be held, and no approval was opened. {error}") from None
        return self.confirmed(answer, new, subject)
