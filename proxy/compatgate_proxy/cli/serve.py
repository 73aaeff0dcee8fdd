"""`compatgate serve`. Its options are made from `Config`, so that the two cannot drift apart."""

import os
from collections.abc import Mapping
from difflib import get_close_matches

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from compatgate_proxy import log
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.config import Config
from compatgate_proxy.errors import StartError

_VARIABLE_PREFIX = "COMPATGATE_"
_SECRET_SETTINGS = ("admin_token", "upstream_auth", "registry_headers", "webhook_secret", "oidc_client_secret")
"""The settings that have no option, because a command line is visible to every user of the machine."""


def _flag_of(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def _variable_of(setting: str) -> str:
    return f"{_VARIABLE_PREFIX}{setting.upper()}"


def _option_for(setting: str, field: FieldInfo) -> click.Option:
    """Make an option without a default of its own, so that the environment counts where it is not given."""
    if field.annotation is bool:
        return click.Option([_flag_of(setting)], is_flag=True, default=None, help=field.description)
    has_default = field.default not in (None, ())
    help_text = f"{field.description} [default: {field.default}]" if has_default else field.description
    if isinstance(field.default, int | float):
        metavar = "N"
    elif "Path" in str(field.annotation) and not has_default:
        metavar = "FILE"
    else:
        metavar = "TEXT"
    return click.Option([_flag_of(setting)], multiple=field.default == (), metavar=metavar, help=help_text)


CONFIG_OPTIONS = tuple(
    _option_for(setting, field) for setting, field in Config.model_fields.items() if setting not in _SECRET_SETTINGS
)
_HELP_ON_VARIABLES = "\n\n".join(
    [
        "Each option is also an environment variable: --data-dir is COMPATGATE_DATA_DIR.",
        *(f"{_variable_of(setting)}: {Config.model_fields[setting].description}" for setting in _SECRET_SETTINGS),
    ]
)


@click.command(params=list(CONFIG_OPTIONS), epilog=_HELP_ON_VARIABLES)
def serve(**options: object) -> None:
    """Run the gate, in front of a registry or on its embedded one."""
    # `doctor` and `--help` import this module too, and should not load the server.
    import uvloop

    from compatgate_proxy import server

    config = config_from_options(options)
    log.start()
    _warn_about_misspelt_variables()
    try:
        uvloop.run(server.serve(config))
    except StartError as error:
        raise Failure(str(error)) from None


def config_from_options(options: Mapping[str, object]) -> Config:
    """Build the configuration from the options that were given, and from the environment for the rest."""
    stated_options = {setting: value for setting, value in options.items() if value not in (None, ())}
    try:
        return Config(**stated_options)  # type: ignore[arg-type]
    except ValidationError as error:
        raise Failure("\n".join(map(_describe_mistake, error.errors()))) from None


def _describe_mistake(details: ErrorDetails) -> str:
    setting = str(details["loc"][0])
    name = _variable_of(setting) if setting in _SECRET_SETTINGS else f"{_flag_of(setting)} ({_variable_of(setting)})"
    return f"{name}: {details['msg'].removeprefix('Value error, ')}"


def _warn_about_misspelt_variables() -> None:
    """Warn only about near misses, since other commands and Kubernetes set variables with the same prefix."""
    known_variables = [_variable_of(setting) for setting in Config.model_fields]
    for variable in sorted(os.environ.keys() - known_variables):
        if not variable.startswith(_VARIABLE_PREFIX):
            continue
        if similar := get_close_matches(variable, known_variables, n=1, cutoff=0.93):
            log.warning("unknown setting", name=variable, did_you_mean=similar[0])
