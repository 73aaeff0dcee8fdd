"""The options by which a command is given one schema: a file, or a version in a registry."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from compatgate_proxy.cli import remote
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import blaming, readable
from compatgate_proxy.cli.options import FILE, policy_option, type_option
from compatgate_proxy.files import read_policy
from compatgate_proxy.registry.history import resolve_alias
from compatgate_proxy.registry.reader import Reader
from compatgate_proxy.schema_files.folders import stem_of
from compatgate_proxy.schema_files.siblings import resolve
from compatgate_proxy.schema_files.trees import Disk
from compatgate_rules import Policy
from compatgate_rules.api import case_of
from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.jsontext import show
from compatgate_rules.judge import numbered
from compatgate_rules.model import Type
from compatgate_rules.policy import Settings, settings_for
from compatgate_rules.subjects import qualify


class Chosen(NamedTuple):
    subject: str
    version: str
    type: str
    root: Type
    settings: Settings


def case_in_registry(registry: str, subject: str, policy: Policy) -> Case:
    """Numbered under this policy, which may not be the one that a gate's ledger went by."""
    return numbered(remote.read(registry, partial(_read, qualify(subject), policy)), Translations())


def with_schema(command: Callable[..., None]) -> Callable[..., None]:
    """Passes the command a `Chosen` first."""

    @click.argument("file", type=FILE, required=False)
    @remote.registry_option()
    @click.option("--subject", default="", help="The subject. By default, the file's name.")
    @click.option("--version", help="With --registry: its number or a semantic version. By default, the latest.")
    @policy_option
    @type_option
    @wraps(command)
    def run(
        file: Path | None,
        registry: str | None,
        subject: str,
        version: str | None,
        policy_file: Path | None,
        schema_type: str | None,
        **options: Any,
    ) -> None:
        if bool(file) == bool(registry and subject) or (file and (registry or version)):
            raise Failure("give a FILE, or --registry and --subject")
        with blaming(file or subject):
            policy = read_policy(policy_file)
            if file:
                schema = resolve(Disk(), file, schema_type).schema
                case = case_of(schema, [schema], policy, subject or stem_of(file))
                case = numbered(case, Translations())
            else:
                case = case_in_registry(str(registry), subject, policy)
            chosen = _choose(case, version)
            root = Translations().of(readable(chosen.schema), case.settings.meanings, strict=False).root
        command(Chosen(case.subject, str(chosen.semver), chosen.schema.type, root, case.settings), **options)

    return run


def _choose(case: Case, version: str | None) -> Stored:
    for each in reversed(case.history):
        if version in (None, "latest", each.semver, str(each.number)):
            return each
    known = ", ".join(f"{each.number} ({each.semver})" for each in case.history[-10:])
    raise Failure(f"{show(case.subject)} has no version {version}; the latest are {known}")


async def _read(subject: str, policy: Policy, reader: Reader) -> Case:
    subject, level = await resolve_alias(reader, subject)
    if not (history := await remote.history_of(reader, subject)):
        raise Failure(f"the registry has no subject {show(subject)}")
    settings = settings_for(policy, subject)
    return Case(subject=subject, schema=history[-1].schema, history=history, settings=settings, level=level)
