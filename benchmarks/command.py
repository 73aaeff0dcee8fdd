"""How long `compatgate check` takes on one small file and on a folder, beside `buf breaking`, if `buf` is on the PATH.

Times are the CPU seconds of the whole process and its children. The commands take turns, and the best run counts.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.results import print_header, print_row

EXAMPLES = Path(__file__).parents[1] / "examples"
ROUNDS = 15
# The first round must leave compiled bytecode behind, as an installation does.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Command(NamedTuple):
    work: str
    arguments: list[str]
    exit_status: int


CHECK = [sys.executable, "-m", "compatgate_proxy", "check"]
BUF = Command("`buf breaking`", ["buf", "breaking", "new/order.proto", "--against", "old/order.proto"], 100)
FOLDER = Command("Protobuf, one file rejected", [*CHECK, "protos", "--against-git", "HEAD"], 1)
BUF_FOLDER = Command("`buf breaking`", ["buf", "breaking", "protos", "--against", ".git#subdir=protos"], 100)
FOLDER_FILES = 200


def write_files(folder: Path) -> None:
    for name in ("order-v1.avsc", "order-v2.avsc", "policy.yaml"):
        shutil.copy(EXAMPLES / name, folder)
    order = json.loads((EXAMPLES / "order-v1.avsc").read_text())
    order["fields"].append({"name": "remark", "type": ["null", "string"], "default": None})
    (folder / "admitted.avsc").write_text(json.dumps(order))
    for age, json_type, proto_type in (("old", "integer", "int64"), ("new", "string", "string")):
        (folder / age).mkdir()
        properties = {"id": {"type": "string"}, "fee": {"type": json_type}}
        (folder / age / "order.json").write_text(json.dumps({"type": "object", "properties": properties}))
        message = f"message Order {{\n  string id = 1;\n  {proto_type} fee = 2;\n}}"
        (folder / age / "order.proto").write_text(f'syntax = "proto3";\n{message}\n')


def commit_all(folder: Path) -> None:
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]
    for arguments in ("init -q", "add .", "commit -qm Start"):
        subprocess.run([*git, *arguments.split()], cwd=folder, check=True)


def write_repository(folder: Path) -> None:
    folder.mkdir()
    shutil.copy(EXAMPLES / "order-v1.avsc", folder / "order.avsc")
    commit_all(folder)
    shutil.copy(EXAMPLES / "order-v2.avsc", folder / "order.avsc")


def write_protos(folder: Path, *, edited: bool) -> None:
    """Write files of 30 fields that share an import. The edit adds a field to each, and breaks the first."""
    (folder / "shop").mkdir(parents=True, exist_ok=True)
    header = 'syntax = "proto3";\npackage shop;\n'
    (folder / "shop/money.proto").write_text(f"{header}message Money {{\n  int64 units = 1;\n}}\n")
    for index in range(FOLDER_FILES - 1):
        types = ["sint64" if edited and index == 0 else "int64", "Money", *["string"] * (29 if edited else 28)]
        fields = "".join(f"  {name} field_{number} = {number};\n" for number, name in enumerate(types, 1))
        text = f'{header}import "shop/money.proto";\nmessage Event{index} {{\n{fields}}}\n'
        (folder / f"shop/event_{index}.proto").write_text(text)


def checks() -> Iterator[Command]:
    for work, arguments, exit_status in (
        ("Avro, rejected, with an example and a repair", "order-v2.avsc --against order-v1.avsc", 1),
        ("Avro, admitted", "admitted.avsc --against order-v1.avsc", 0),
        ("JSON Schema, rejected", "new/order.json --against old/order.json", 1),
        ("Protobuf, rejected", "new/order.proto --against old/order.proto", 1),
        ("Avro, rejected, with `--against-git`", "repository/order.avsc --against-git HEAD", 1),
        ("Avro, rejected, with `--policy`", "order-v2.avsc --against order-v1.avsc --policy policy.yaml", 1),
    ):
        yield Command(work, [*CHECK, *arguments.split()], exit_status)


def cpu_seconds(command: Command, folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = subprocess.run(command.arguments, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    # A crash may have the status of a rejection, but it prints no verdict.
    if process.returncode != command.exit_status or not process.stdout:
        sys.exit(f"{command.work}: the command ended with status {process.returncode}.\n{process.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(title: str, commands: list[Command], buf: Command | None, folder: Path, rounds: int) -> None:
    commands = [*commands, *([buf] if buf else [])]
    times = [[cpu_seconds(command, folder) for command in commands] for _ in range(rounds)]
    best = [min(of_command) for of_command in zip(*times, strict=True)]
    print_header([title, "CPU time", "Ratio to `buf breaking`"])
    for command, seconds in zip(commands, best, strict=True):
        print_row([command.work, f"{seconds * 1000:.0f} ms", f"{seconds / best[-1]:.1f}x" if buf else ""])
    print()


def main() -> None:
    has_buf = shutil.which("buf") is not None
    if not has_buf:
        print("There is no `buf` on the PATH, so there are no ratios. Its npm package is @bufbuild/buf.\n")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder)
        write_repository(folder / "repository")
        compare("One small file", list(checks()), BUF if has_buf else None, folder, ROUNDS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_protos(folder / "protos", edited=False)
        commit_all(folder)
        write_protos(folder / "protos", edited=True)
        compare(f"A folder of {FOLDER_FILES} files", [FOLDER], BUF_FOLDER if has_buf else None, folder, rounds=5)


if __name__ == "__main__":
    main()
