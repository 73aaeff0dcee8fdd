"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.files import DEFAULT_ENCODING, text_encoding
from compatgate_proxy.registry.variables import CREDENTIALS_VARIABLE, HEADERS_VARIABLE
from compatgate_rules import subjects
from compatgate_rules.formats import FORMATS

_Command = TypeVar("_Command", bound=Callable[..., Any])
FILE = click.Path(path_type=Path)

policy_option = click.option("--policy", "policy_file", type=FILE, help="The policy file.")
type_option = click.option(
    "--type",
    "schema_type",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="The schema type, where the files do not show it.",
)
encoding_option = click.option(
    "--encoding",
    type=text_encoding,
    metavar="NAME",
    default=DEFAULT_ENCODING,
    show_default=True,
    envvar="COMPATGATE_ENCODING",
    help="The encoding of the files that have no byte order mark, such as cp1252.",
)
import_path_option = click.option(
    "--import-path",
    "-I",
    "import_paths",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    metavar="DIR",
    multiple=True,
    help="A root folder of Protobuf imports, as for protoc. Repeat it. The folders above a file need none.",
)
kafka_config_option = click.option(
    "--kafka-config",
    envvar="COMPATGATE_KAFKA_CONFIG",
    type=FILE,
    help="More librdkafka settings, such as SASL and TLS: KEY=VALUE lines.",
)
output_option = click.option("--output", "-o", type=FILE, help="Write the result to this file.")


def combine_options(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """Combine option decorators into one. The help lists the options in the order given."""

    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def format_option(*styles: str) -> Callable[[_Command], _Command]:
    """Add `--format`, whose value the command receives as `style`. The first style is the default."""
    choice = click.Choice(styles, case_sensitive=False)
    return click.option("--format", "style", type=choice, default=styles[0], show_default=True)


def with_tls(command: _Command) -> _Command:
    """Add `--ca` and `--cert` for `tls_context`. A command that calls both a registry and a gate gets them once."""
    if any(parameter.name == "ca" for parameter in getattr(command, "__click_params__", ())):
        return command
    return combine_options(
        _tls_option("--ca", "COMPATGATE_CA", "Trust this CA, not the system's."),
        _tls_option("--cert", "COMPATGATE_CERT", "A PEM file with your certificate and key."),
    )(command)


def _tls_option(flag: str, variable: str, help_text: str) -> Callable[[Any], Any]:
    """Make an option whose value goes into click's context, so that no command has to pass it along."""

    def store(context: click.Context, option: click.Parameter, path: Path | None) -> None:
        context.meta[f"compatgate.{option.name}"] = path

    return click.option(flag, envvar=variable, help=help_text, type=FILE, expose_value=False, callback=store)


def registry_option(
    *, required: bool = False, envvar: str | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    help_text = (
        f"A registry, or a gate. Credentials go in {CREDENTIALS_VARIABLE}: USER:PASSWORD, or a token. "
        f'More headers go in {HEADERS_VARIABLE}: "Name: value, Name: value".'
    )
    return combine_options(
        click.option("--registry", envvar=envvar, metavar="URL", required=required, help=help_text), with_tls
    )


def context_option(envvar: str | None = None) -> Callable[[_Command], _Command]:
    help_text = "The registry context of the subjects."
    return click.option("--context", envvar=envvar, type=_context, default=".", metavar="NAME", help=help_text)


def _context(text: str) -> str:
    if (context := subjects.parse_context(text)) is None:
        raise click.BadParameter("a context's name has no colon")
    return context


def write_output(text: str, output: Path | None) -> None:
    """Write a command's result to the file that `--output` names, or else print it."""
    if output is None:
        click.echo(text)
        return
    try:
        output.write_text(f"{click.unstyle(text)}\n", encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise Failure(f"cannot write {output}: {error.strerror}") from None
    click.echo(f"Wrote {output}.", err=True)
