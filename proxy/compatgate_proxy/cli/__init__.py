"""The `compatgate` command."""

import gc
from functools import cache
from importlib import import_module

import click

_COMMANDS = (
    "serve",
    "check",
    "publish",
    "scan",
    "records",
    "monitor",
    "policy",
    "doctor",
    "backup",
    "restore",
    "approvals",
    "tokens",
    "consumers",
    "deprecate",
    "deprecations",
    "migrate",
    "history",
    "audit",
    "describe",
    "export",
    "rules",
)
"""Each is the name of a module of this package, and of the click command in that module."""


class _LazyCommands(click.Group):
    """A group that imports a command only when it is used, so that `check` in a hook does not load the server."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _import_command(cmd_name) if cmd_name in _COMMANDS else None


@cache
def _import_command(name: str) -> click.Command:
    # What an import makes lives as long as the process. Searching it for garbage, meanwhile and again at exit, would
    # take a tenth of a short command's time.
    gc.disable()
    try:
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
    finally:
        gc.freeze()
        gc.enable()
    return command


@click.group(cls=_LazyCommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="compatgate")
def main() -> None:
    """A gate in front of a Kafka Schema Registry."""
