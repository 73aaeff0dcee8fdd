"""Short Protobuf schemas, and the commands that read them from files."""

import json
import shlex
from pathlib import Path

from click.testing import CliRunner, Result

from compatgate_proxy.cli import main
from tests.protobuf.proto_text import proto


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
