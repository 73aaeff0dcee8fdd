"""`compatgate policy`: start, check and explain a policy file."""

import json
from pathlib import Path

import click

from compatgate_proxy import clock
from compatgate_proxy.cli import remote
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import failing_on_bad_input
from compatgate_proxy.cli.options import (
    FILE,
    encoding_option,
    format_option,
    output_option,
    registry_option,
    write_output,
)
from compatgate_proxy.cli.output.report import Report
from compatgate_proxy.files import add_team_files, parse_root_policy, read_policy, read_team_file, read_text
from compatgate_proxy.registry.configuration import SERVER_DEFAULT, global_level
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.service.standalone.starter_policy import UnknownLevelError, starter_policy
from compatgate_rules import Policy, subjects
from compatgate_rules.policy.editor_schema import editor_schema
from compatgate_rules.policy.explain import explain as explain_policy
from compatgate_rules.policy.lint import lint_policy
from compatgate_rules.policy.load import included_files
from compatgate_rules.records.policy_conditions import condition_warnings
from compatgate_rules.text.wording import printable

_FILE_VARIABLE = "COMPATGATE_POLICY"
_DEFAULT_FILE = "policy.yaml"


@click.group()
def policy() -> None:
    """Start, check and understand a policy file."""


@policy.command()
@registry_option()
@output_option
def init(registry: str | None, output: Path | None) -> None:
    """Print a first policy.

    With --registry, it copies the registry's levels, and only warns about the breaks that are stored already. It
    proposes `mode: alert` for the subjects that Kafka Connect writes.
    """
    if output and output.exists():
        raise Failure(f"{output} exists; remove it first, or name another file")
    try:
        text = remote.read(registry, _starter_policy_for) if registry else starter_policy(SERVER_DEFAULT, ())
    except UnknownLevelError as error:
        raise Failure(str(error)) from None
    write_output(text, output)


async def _starter_policy_for(reader: RegistryReader) -> str:
    from compatgate_proxy.cli.scan import scan_with_progress_bar  # It is slow to import, and only this needs it.

    return starter_policy(await global_level(reader), await scan_with_progress_bar(reader, Policy()))


@policy.command()
@click.argument("file", type=FILE, envvar=_FILE_VARIABLE, default=_DEFAULT_FILE)
@click.option("--root", type=FILE, help="The root policy that includes FILE, to check only that team's file.")
@registry_option()
@encoding_option
def check(file: Path, root: Path | None, registry: str | None, encoding: str) -> None:
    """Load the policy in FILE with the teams' files that it includes, and warn about what is probably not meant.

    It compiles the conditions on records. With --registry, it also warns about patterns that match no subject.

    Exit status: 0 valid, even with warnings; 2 not valid.
    """
    with failing_on_bad_input(file):
        loaded_policy, names = _read_one_team(file, root, encoding) if root else (read_policy(file, encoding), None)
    registry_subjects = remote.read(registry, RegistryReader.subjects) if registry else None
    warnings = lint_policy(loaded_policy, clock.today(), registry_subjects) + condition_warnings(loaded_policy)
    warnings = [warning for warning in warnings if names is None or warning.file in names]
    for warning in warnings:
        click.echo(printable(f"{_path_of(warning.file, root or file)}:{warning.line}: warning: {warning.message}"))
    click.echo(printable(f"{file} is valid, with {len(warnings)} to look at." if warnings else f"{file} is valid."))


def _read_one_team(file: Path, root_path: Path, encoding: str) -> tuple[Policy, list[str]]:
    """Load the root as if the other teams' files were empty, so that their faults do not fail this team's check."""
    root = parse_root_policy(read_text(root_path, encoding), root_path)
    includes = included_files(root)
    names = [name for name in includes if _path_of(name, root_path).resolve() == file.resolve()]
    if not names:
        raise Failure(f"{root_path} does not include {file}; a section under its `subjects` needs an `include` for it")
    texts = {name: read_team_file(root_path, name, includes[name], encoding) for name in names}
    return add_team_files(root, dict.fromkeys(includes, "version: 1") | texts, root_path), names


def _path_of(team_file: str | None, root_path: Path) -> Path:
    return root_path.parent / team_file if team_file else root_path


@policy.command()
@click.argument("subject")
@click.argument("field", required=False)
@click.option(
    "--policy", "file", type=FILE, envvar=_FILE_VARIABLE, default=_DEFAULT_FILE, show_default=True, show_envvar=True
)
@encoding_option
@format_option("text", "json")
def explain(subject: str, field: str | None, file: Path, encoding: str, style: str) -> None:
    """Show each value that holds for SUBJECT, or for one FIELD of it, and the file and line that set it."""
    with failing_on_bad_input(file):
        values = explain_policy(read_policy(file, encoding), subjects.qualify(subject), field)
    values = [value._replace(file=str(_path_of(value.file, file))) if value.line else value for value in values]
    rows = []
    for value in values:
        set_by = f"{value.file}:{value.line} ({value.section})" if value.line else value.section
        rows.append([value.key, set_by, value.value])
    Report(style).table(["Key", "Set by", "Value"], rows).show([value._asdict() for value in values])


@policy.command()
@click.option("--team", is_flag=True, help="Describe a team's file instead of the root policy.")
def schema(team: bool) -> None:
    """Print the JSON Schema of the policy file, for editors."""
    click.echo(json.dumps(editor_schema(is_team_file=team), indent=1))
