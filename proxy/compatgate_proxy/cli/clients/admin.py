"""The client by which commands call the admin API of a running gate."""

import asyncio
import os
from collections.abc import Callable, Iterator
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Any

import click

from compatgate_proxy.admin_client import AdminApiError, AdminConnection
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.options import FILE, combine_options, with_tls
from compatgate_proxy.cli.tls import tls_context
from compatgate_proxy.files import DEFAULT_ENCODING, EncodingError, FileError, read_text
from compatgate_rules.text.jsontext import Json

_connection_options = combine_options(
    click.option(
        "--admin-url",
        envvar="COMPATGATE_ADMIN_URL",
        default="http://127.0.0.1:9081",
        show_default=True,
        show_envvar=True,
    ),
    click.option(
        "--token-file",
        type=FILE,
        help="A file with your token. By default COMPATGATE_ADMIN_TOKEN, or admin-token in the gate's data folder.",
    ),
    with_tls,
)


class AdminClient:
    """A client of `/api/v1`. It reads its token only when called, since some commands can work without a gate."""

    def __init__(self, url: str, token_file: Path | None) -> None:
        self._url = url
        self._token_file = token_file

    def call(self, method: str, path: str, body: Json = None, **query: str | None) -> Json:
        """Send one request and return its answer, or end the command with the gate's error message."""
        parameters = {name: value for name, value in query.items() if value is not None}
        try:
            return asyncio.run(self.connection.send(method, path, body, parameters))
        except AdminApiError as error:
            raise Failure(str(error)) from None

    def items(self, path: str, **query: str | None) -> Iterator[Json]:
        """Yield the items of a list, page after page."""
        cursor = None
        while True:
            page = self.call("GET", path, cursor=cursor, **query)
            yield from page["items"] or ()
            cursor = page["next"]
            if not cursor:
                return

    @cached_property
    def connection(self) -> AdminConnection:
        """Loading the system's certificates is slow, and a long list takes many calls."""
        return AdminConnection(self._url, partial(read_token, self._token_file), tls_context())


def with_admin(command: Callable[..., None]) -> Callable[..., None]:
    """Add the connection's options to a command, and pass it an `AdminClient` as its first argument."""

    @_connection_options
    @wraps(command)
    def run(admin_url: str, token_file: Path | None, **options: Any) -> None:
        command(AdminClient(admin_url, token_file), **options)

    return run


def read_token(token_file: Path | None) -> str:
    """Read the admin token from its file, its variable or the data folder, or raise `AdminApiError`."""
    if token_file is None:
        if token := os.environ.get("COMPATGATE_ADMIN_TOKEN", "").strip():
            return token
        data_dir = os.environ.get("COMPATGATE_DATA_DIR") or "compatgate-data"
        token_file = Path(data_dir, "admin-token")
    try:
        return read_text(token_file, DEFAULT_ENCODING).strip()
    except EncodingError:
        raise AdminApiError(f"{token_file} holds no admin token: it is not UTF-8 text") from None
    except FileError as error:
        raise AdminApiError(f"no admin token: set COMPATGATE_ADMIN_TOKEN or --token-file ({error})") from None
