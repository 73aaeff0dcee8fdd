"""The options by which a command is given a new schema, its history and a policy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from compatgate_proxy import clock
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.options import (
    FILE,
    combine_options,
    encoding_option,
    import_path_option,
    policy_option,
    registry_option,
    type_option,
)
from compatgate_proxy.files import FileError, read_policy
from compatgate_proxy.schema_files.import_roots import ImportRoots
from compatgate_proxy.schema_files.siblings import ResolvedSchema, resolve
from compatgate_proxy.schema_files.subject_patterns import unknown_placeholders
from compatgate_proxy.schema_files.trees import Disk
from compatgate_proxy.service.standalone.file_inputs import CheckInputBuilder
from compatgate_rules import Policy, Schema, SchemaError
from compatgate_rules.check_input import CheckInput
from compatgate_rules.deferred import deferred
from compatgate_rules.formats import FORMATS, is_supported
from compatgate_rules.levels import LEVELS

if TYPE_CHECKING:
    from compatgate_proxy.cli import remote
else:  # It brings in the HTTP client, which a check against files does not need.
    remote = deferred("compatgate_proxy.cli.remote")

_OPTIONS = combine_options(
    click.option("--against", multiple=True, type=FILE, help="The file of a stored version. Repeat it, oldest first."),
    registry_option(),
    click.option("--subject", default="", help="The subject, which also selects the policy's sections."),
    policy_option,
    click.option(
        "--compatibility",
        type=click.Choice(list(LEVELS), case_sensitive=False),
        metavar="LEVEL",
        help="Use this level in place of the registry's. The policy's level applies too. With neither, it is BACKWARD.",
    ),
    type_option,
    encoding_option,
    import_path_option,
    click.option("--today", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="Judge as on this day."),
)


@dataclass(frozen=True)
class CheckOptions:
    """The values of the options that `with_check_options` adds to a command."""

    against: tuple[Path, ...]
    registry: str | None
    subject: str
    policy_file: Path | None
    compatibility: str | None
    schema_type: str | None
    encoding: str
    import_paths: tuple[Path, ...]
    today: datetime | None

    def __post_init__(self) -> None:
        if self.registry and self.against:
            raise Failure("give --against or --registry, not both")
        if self.registry and not self.subject:
            raise Failure("--registry needs --subject; for a folder, write one like '{stem}-value'")

    @cached_property
    def policy(self) -> Policy:
        return read_policy(self.policy_file, self.encoding)

    @property
    def overrides_gate(self) -> bool:
        """Whether the options say how to judge, so that a gate's own verdict would answer another question."""
        return bool(self.policy_file or self.compatibility or self.today)

    @property
    def is_local(self) -> bool:
        """Whether the command must work out its answer itself, instead of asking a gate's admin port."""
        return bool(self.against or self.registry or self.overrides_gate)

    @property
    def builder(self) -> CheckInputBuilder:
        return CheckInputBuilder(
            against=self.against,
            registry=partial(remote.read, self.registry) if self.registry else None,
            policy=self.policy,
            compatibility=self.compatibility,
            schema_type=self.schema_type,
            encoding=self.encoding,
            import_paths=self.import_paths,
            today=self.today.date() if self.today else clock.today(),
        )

    def read(self, path: Path) -> ResolvedSchema:
        """Read a schema file with the files that it refers to."""
        return resolve(Disk(self.encoding), path, self.schema_type, import_roots=ImportRoots(self.import_paths))

    def check_input(self, new: ResolvedSchema, subject: str) -> CheckInput:
        """Build the input for judging `new`. Its history has no semantic versions yet."""
        return self.builder.build(new, subject)


def with_check_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, and pass it their values as the one argument `inputs`."""

    @_OPTIONS
    @wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        inputs = CheckOptions(**{field.name: options.pop(field.name) for field in fields(CheckOptions)})
        command(*arguments, inputs=inputs, **options)

    return run


def validate_subject_pattern(pattern: str) -> None:
    if unknown := unknown_placeholders(pattern):
        raise Failure(f"--subject takes {{stem}}, {{dir}} and {{name}}, not {unknown[0]}")


def require_supported(schema: Schema) -> Schema:
    """Return the schema, or fail if its format is not supported."""
    if not is_supported(schema.type):
        format_titles = " and ".join(schema_format.title for schema_format in FORMATS.values())
        raise Failure(f"a {schema.type} schema cannot be read; only {format_titles} can")
    return schema


@contextmanager
def failing_on_bad_input(schema_name: object) -> Iterator[None]:
    """Turn an unreadable file or an invalid schema into a `Failure`. A schema's error gets `schema_name` in front."""
    try:
        yield
    except FileError as error:
        raise Failure(str(error)) from None
    except SchemaError as error:
        raise Failure(f"{schema_name}: {error}") from None
