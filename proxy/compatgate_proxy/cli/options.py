"""Options that several commands share."""

import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.config import client_tls
from compatgate_proxy.errors import StartError

_Command = TypeVar("_Command", bound=Callable[..., Any])
FILE = click.Path(path_type=Path)


def together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def formats(*names: str) -> Callable[[_Command], _Command]:
    """The first is the default. The command gets it as `style`."""
    choice = click.Choice(names, case_sensitive=False)
    return click.option("--format", "style", type=choice, default=names[0], show_default=True)


def _keep(context: click.Context, option: click.Parameter, value: Path | None) -> None:
    context.meta[f"compatgate.{option.name}"] = value


def with_tls(command: _Command) -> _Command:
    """For `tls`. A command that may call both a registry and a gate still has each option once."""
    if any(each.name == "ca" for each in getattr(command, "__click_params__", ())):
        return command
    hidden: dict[str, Any] = {"type": FILE, "expose_value": False, "callback": _keep}
    return together(
        click.option("--ca", envvar="COMPATGATE_CA", help="Trust this CA, not the system's.", **hidden),
        click.option("--cert", envvar="COMPATGATE_CERT", help="A PEM file with your certificate and key.", **hidden),
    )(command)


def tls() -> ssl.SSLContext:
    kept = click.get_current_context().meta
    try:
        return client_tls(kept.get("compatgate.cert"), None, kept.get("compatgate.ca"))
    except StartError as error:
        raise Failure(str(error)) from None


policy_option = click.option("--policy", "policy_file", type=FILE, help="The policy file.")
type_option = click.option(
    "--type",
    "schema_type",
    type=click.Choice(["AVRO", "JSON"], case_sensitive=False),
    help="The schema type, where the files do not show it.",
)
output_option = click.option("--output", "-o", type=FILE, help="Write it to this file.")


def deliver(text: str, output: Path | None) -> None:
    if output is None:
        click.echo(text)
        return
    try:
        output.write_text(f"{click.unstyle(text)}\n", encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise Failure(f"cannot write {output}: {error.strerror}") from None
    click.echo(f"Wrote {output}.", err=True)
