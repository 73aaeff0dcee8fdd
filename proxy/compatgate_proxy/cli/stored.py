"""The options that select one schema for a command: a file, or a version that a registry stores."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from compatgate_proxy.cli import remote
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import failing_on_bad_input, require_supported
from compatgate_proxy.cli.options import (
    FILE,
    encoding_option,
    import_path_option,
    policy_option,
    registry_option,
    type_option,
)
from compatgate_proxy.files import read_policy
from compatgate_proxy.registry.configuration import resolve_alias
from compatgate_proxy.registry.direct import read_history
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.schema_files.import_roots import ImportRoots
from compatgate_proxy.schema_files.siblings import ResolvedSchema, resolve
from compatgate_proxy.schema_files.subject_patterns import stem_of
from compatgate_proxy.schema_files.trees import Disk
from compatgate_rules import Policy, SchemaError
from compatgate_rules.api import check_input_for, with_types
from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.history import number_history
from compatgate_rules.model.types import Type
from compatgate_rules.policy import Settings, settings_for
from compatgate_rules.subjects import qualify
from compatgate_rules.text.wording import printable, show

_VERSIONS_SUGGESTED = 10


class SelectedSchema(NamedTuple):
    subject: str
    version: str
    """The semantic version."""
    schema_type: str
    root: Type
    settings: Settings


def with_schema(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that select a schema to a command, and pass it a `SelectedSchema` as its first argument."""

    @click.argument("file", type=FILE, required=False)
    @registry_option()
    @click.option("--subject", default="", help="The subject. By default, the file's name.")
    @click.option(
        "--version", help="With --registry: a registry version or a semantic version. By default, the latest."
    )
    @policy_option
    @type_option
    @encoding_option
    @import_path_option
    @wraps(command)
    def run(file: Path | None, registry: str | None, subject: str, version: str | None, **options: Any) -> None:
        policy_file, schema_type = options.pop("policy_file"), options.pop("schema_type")
        encoding, import_roots = options.pop("encoding"), ImportRoots(options.pop("import_paths"))
        with failing_on_bad_input(file or subject):
            policy = read_policy(policy_file, encoding)
            if file and not registry and not version:
                resolved = resolve(Disk(encoding), file, schema_type, import_roots=import_roots)
                check_input = _file_as_history(resolved, subject or stem_of(file), policy)
            elif registry and subject and not file:
                check_input = read_numbered_history(registry, subject, policy)
            else:
                raise Failure("give a FILE, or --registry and --subject")
            selected = _select(check_input, version)
        if file:
            _note_fault(file, check_input)
        command(selected, **options)

    return run


def read_numbered_history(registry: str, subject: str, policy: Policy) -> CheckInput:
    """Read a subject and give its versions their semantic versions.

    A gate's ledger may hold other ones, if that gate went by another policy.
    """
    check_input = remote.read(registry, lambda reader: _read_subject(reader, qualify(subject), policy))
    return number_history(check_input, SchemaCache())


async def _read_subject(reader: RegistryReader, subject: str, policy: Policy) -> CheckInput:
    subject, configuration = await resolve_alias(reader, subject)
    history = await read_history(reader, subject)
    if not history:
        raise Failure(f"the registry has no subject {show(subject)}")
    settings = settings_for(policy, subject)
    return CheckInput(
        subject=subject, schema=history[-1].schema, history=history, settings=settings, level=configuration.level
    )


def _file_as_history(file: ResolvedSchema, subject: str, policy: Policy) -> CheckInput:
    """Treat the file as the only version of a subject."""
    [schema] = with_types([file.schema])
    check_input = check_input_for(schema, [schema], policy, subject)
    return number_history(check_input, SchemaCache())


def _note_fault(file: Path, check_input: CheckInput) -> None:
    """Name a fault that lenient reading skipped. Otherwise a mistyped keyword would vanish from the output unseen."""
    try:
        SchemaCache().of(check_input.schema, check_input.settings.meanings, strict=True)
    except SchemaError as error:
        click.echo(printable(f"note: {file} is not valid, so the output may leave something out: {error}"), err=True)


def _select(check_input: CheckInput, wanted_version: str | None) -> SelectedSchema:
    version = _find_version(check_input, wanted_version)
    parsed = SchemaCache().of(require_supported(version.schema), check_input.settings.meanings, strict=False)
    return SelectedSchema(
        check_input.subject, str(version.semver), version.schema.type, parsed.root, check_input.settings
    )


def _find_version(check_input: CheckInput, wanted_version: str | None) -> StoredVersion:
    for version in reversed(check_input.history):
        if wanted_version in (None, "latest", version.semver, str(version.number)):
            return version
    latest = ", ".join(f"{version.number} ({version.semver})" for version in check_input.history[-_VERSIONS_SUGGESTED:])
    raise Failure(f"{show(check_input.subject)} has no version {wanted_version}; the latest are {latest}")
