"""`compatgate serve`. Its options are made from `Config`, so that the two cannot drift apart."""

import os
from difflib import get_close_matches

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from compatgate_proxy import log
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.config import Config
from compatgate_proxy.errors import StartError

ENVIRONMENT_ONLY = ("admin_token", "upstream_auth", "webhook_secret")
"""Secrets, which a command line would show to every user of the machine."""


def _option(name: str, field: FieldInfo) -> click.Option:
    flag = f"--{name.replace('_', '-')}"
    if field.annotation is bool:
        return click.Option([flag], is_flag=True, default=None, help=field.description)
    default = f" [default: {field.default}]" if field.default not in (None, ()) else ""
    is_number = isinstance(field.default, int | float)
    metavar = "N" if is_number else "FILE" if "Path" in str(field.annotation) and not default else "TEXT"
    return click.Option([flag], multiple=field.default == (), metavar=metavar, help=f"{field.description}{default}")


OPTIONS = tuple(_option(name, field) for name, field in Config.model_fields.items() if name not in ENVIRONMENT_ONLY)


def configured(options: dict[str, object]) -> Config:
    given = {name: value for name, value in options.items() if value not in (None, ())}
    try:
        return Config(**given)  # type: ignore[arg-type]
    except ValidationError as error:
        names = [(str(each["loc"][0]), each["msg"].removeprefix("Value error, ")) for each in error.errors()]
        problems = (f"--{name.replace('_', '-')} (COMPATGATE_{name.upper()}): {words}" for name, words in names)
        raise Failure("\n".join(problems)) from None


@click.command(
    params=list(OPTIONS),
    epilog="Each option is also an environment variable: --data-dir is COMPATGATE_DATA_DIR.\n\n"
    + "\n\n".join(f"COMPATGATE_{name.upper()}: {Config.model_fields[name].description}" for name in ENVIRONMENT_ONLY),
)
def serve(**options: object) -> None:
    """Run the gate, in front of a registry or on its embedded one."""
    import uvloop

    from compatgate_proxy import server

    config = configured(options)
    log.start()
    known = [f"COMPATGATE_{name.upper()}" for name in Config.model_fields]
    for name in sorted(os.environ.keys() - known):
        if name.startswith("COMPATGATE_") and (meant := get_close_matches(name, known, n=1, cutoff=0.93)):
            log.warning("unknown setting", name=name, did_you_mean=meant[0])
    try:
        uvloop.run(server.serve(config))
    except StartError as error:
        raise Failure(str(error)) from None
