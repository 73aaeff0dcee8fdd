"""Builds the input of a check from a schema file, with a history that comes from other files or from a registry."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.import_roots import ImportRoots
from compatgate_proxy.schema_files.siblings import ResolvedSchema, resolve
from compatgate_proxy.schema_files.trees import Disk
from compatgate_rules import Policy, Schema
from compatgate_rules.api import check_input_for, with_types
from compatgate_rules.check_input import CheckInput
from compatgate_rules.deferred import deferred
from compatgate_rules.evidence import Evidence
from compatgate_rules.subjects import qualify

if TYPE_CHECKING:
    from compatgate_proxy.registry.reader import RegistryReader
    from compatgate_proxy.service.standalone import registry_inputs
else:  # It brings in the HTTP client, which a check against files does not need.
    registry_inputs = deferred("compatgate_proxy.service.standalone.registry_inputs")

_T = TypeVar("_T")


class RegistrySession(Protocol):
    """A function that connects to a registry or a gate, runs `work` with the connection, and disconnects."""

    def __call__(self, work: Callable[[RegistryReader], Awaitable[_T]], /) -> _T: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckInputBuilder:
    """Everything that a check needs apart from the new schema and its subject."""

    against: Sequence[Path]
    """The files of the stored versions, oldest first."""
    registry: RegistrySession | None
    """The registry that holds the stored versions, in place of `against`."""
    policy: Policy
    compatibility: str | None
    """A level to use in place of the registry's."""
    schema_type: str | None
    encoding: str
    today: date
    normalize: bool = False
    """Whether the producer asks the registry to normalize its schemas."""
    import_paths: Sequence[Path] = ()
    """The root folders of imports, in the order in which they are searched."""

    def build(self, new: ResolvedSchema, subject: str, history: Sequence[ResolvedSchema] | None = None) -> CheckInput:
        """Build an input whose history has no semantic versions yet. `history` takes the place of `against`."""
        if self.registry:
            source = registry_inputs.RegistryInputs(self._build_from_schemas, self.compatibility, self.normalize)
            return self.registry(lambda reader: source.read(reader, new, qualify(subject)))
        if history is None:
            history = [self._read_earlier(path, Path(new.file.path)) for path in self.against]
        for version in (new, *history):
            if version.file.references:
                path = version.file.path
                raise FileError(f"{path}: its references name a registry's subjects, so it needs --registry")
        return self._build_from_schemas(new.schema, [version.schema for version in history], subject)

    def _read_earlier(self, path: Path, new_path: Path) -> ResolvedSchema:
        import_roots = ImportRoots(self.import_paths).for_earlier_version(path, new_path)
        return resolve(Disk(self.encoding), path, self.schema_type, import_roots=import_roots)

    def _build_from_schemas(self, new: Schema, history: Sequence[Schema], subject: str) -> CheckInput:
        *typed_history, typed_new = with_types([*history, new])
        check_input = check_input_for(typed_new, typed_history, self.policy, subject, self.compatibility)
        return replace(check_input, normalizes=self.normalize, evidence=Evidence(today=self.today))
