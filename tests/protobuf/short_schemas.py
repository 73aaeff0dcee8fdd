"""Short Protobuf schemas, and the commands that read them from files."""

import json
import shlex
from pathlib import Path

from click.testing import CliRunner, Result

from compatgate_proxy.cli import main

_IMPORTS = {
    "google.protobuf.Timestamp": "google/protobuf/timestamp.proto",
    "google.protobuf.Duration": "google/protobuf/duration.proto",
    "google.protobuf.Int32Value": "google/protobuf/wrappers.proto",
    "google.protobuf.Struct": "google/protobuf/struct.proto",
    "google.protobuf.Any": "google/protobuf/any.proto",
    "google.type.Date": "google/type/date.proto",
    "google.type.TimeOfDay": "google/type/timeofday.proto",
    "google.type.Decimal": "google/type/decimal.proto",
    "google.type.Money": "google/type/money.proto",
    "confluent.type.Decimal": "confluent/type/decimal.proto",
    "_meta)": "confluent/meta.proto",
}


def proto(definitions: str) -> str:
    """Write a file in the package `shop`, with the imports that the definitions need."""
    imports = "".join(f'import "{path}";\n' for name, path in _IMPORTS.items() if name in definitions)
    return f'syntax = "proto3";\npackage shop;\n{imports}{definitions}\n'


def order(fields: str, others: str = "") -> str:
    return proto(f"message Order {{\n{fields}\n}}\n{others}")


def meta(kind: str, params: dict[str, str]) -> str:
    """Write Confluent's option for a `field` or a `file`."""
    entries = ", ".join(f"{{key: {json.dumps(key)}, value: {json.dumps(value)}}}" for key, value in params.items())
    return f"(confluent.{kind}_meta) = {{params: [{entries}]}}"


def run_on(folder: Path, command: str, *history: str, policy: dict | None = None, **options: str) -> Result:
    """Run a command on the last schema, against the others. `policy` is the section of the subject `orders-value`."""
    files = [folder / f"v{number}.proto" for number in range(1, len(history) + 1)]
    for file, text in zip(files, history, strict=True):
        file.write_text(text)
    if policy:
        (folder / "policy.yaml").write_text(json.dumps({"subjects": [{"match": "orders-value", **policy}]}))
        options |= {"subject": "orders-value", "policy": str(folder / "policy.yaml")}
    arguments = [*shlex.split(command), str(files[-1]), *(f"--against={file}" for file in files[:-1])]
    arguments += [f"--{name}={value}" for name, value in options.items()]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)
