"""The librdkafka settings that `--kafka-bootstrap` and `--kafka-config` give."""

import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from compatgate_proxy.errors import StartError
from compatgate_proxy.files import FileError, read_text


def client_settings(bootstrap: str, properties_file: Path | None, encoding: str) -> dict[str, Any]:
    """Build the librdkafka configuration that all clients share."""
    if find_spec("confluent_kafka") is None:
        raise StartError("--kafka-bootstrap needs the extra `kafka`: install compatgate[kafka]")
    properties = _read_properties(properties_file, encoding) if properties_file else {}
    return {
        "client.id": "compatgate",
        **properties,
        "bootstrap.servers": bootstrap,
        "logger": logging.getLogger("librdkafka"),
    }


def _read_properties(path: Path, encoding: str) -> dict[str, str]:
    try:
        lines = [line.strip() for line in read_text(path, encoding).splitlines()]
    except FileError as error:
        raise StartError(str(error)) from None
    properties = {}
    for number, line in enumerate(lines, 1):
        if line and not line.startswith(("#", "!")):
            key, equals, value = line.partition("=")
            if not equals:
                # The message does not quote the line, which may hold a password.
                raise StartError(f"{path}: line {number}: expected a librdkafka setting as KEY=VALUE")
            properties[key.strip()] = value.strip()
    return properties
