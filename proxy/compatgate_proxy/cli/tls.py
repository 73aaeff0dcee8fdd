"""The TLS context with which a command calls a registry or a gate."""

import ssl

import click

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.config import client_tls
from compatgate_proxy.errors import StartError


def tls_context() -> ssl.SSLContext:
    """Build the TLS context that the running command's `--ca` and `--cert` ask for."""
    stored = click.get_current_context().meta
    try:
        return client_tls(stored.get("compatgate.cert"), None, stored.get("compatgate.ca"))
    except StartError as error:
        raise Failure(str(error)) from None
