"""Runs git."""

import os
import subprocess
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from compatgate_proxy.files import FileError

_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE")
"""Git sets these for a hook. They would make git take any folder that it runs in for the repository's root."""


def run_git(folder: Path, *arguments: str, stdin: bytes | None = None) -> bytes:
    """Return git's output, or raise `FileError`."""
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        process = subprocess.run(["git", "-C", folder, *arguments], input=stdin, capture_output=True, env=environment)
    except OSError as error:
        raise FileError(f"--against-git needs git: {error.strerror}") from None
    if process.returncode:
        raise FileError(f"{folder}: git: {process.stderr.decode(errors='replace').strip().removeprefix('fatal: ')}")
    return process.stdout


def ask_git(folder: Path, *arguments: str) -> str | None:
    """Return git's one-line answer, or None if it has none."""
    try:
        return os.fsdecode(run_git(folder, *arguments)).strip() or None
    except FileError:
        return None


def is_shallow(folder: Path) -> bool:
    return ask_git(folder, "rev-parse", "--is-shallow-repository") == "true"


def list_with_git(folder: Path, command: str, *arguments: str) -> list[str]:
    """Run a git command that lists file names, and return its entries, whatever characters they hold."""
    output = run_git(folder, command, "-z", *arguments)
    return [os.fsdecode(entry) for entry in output.split(b"\0") if entry]


def read_objects(folder: Path, object_ids: Sequence[str]) -> dict[str, bytes]:
    """Return the content of each of these objects that the repository has, by its id."""
    output = BytesIO(run_git(folder, "cat-file", "--batch", stdin="\n".join([*object_ids, ""]).encode()))
    contents = {}
    for object_id in object_ids:
        *_, size = output.readline().split()
        if size.isdigit():  # Otherwise it says "missing".
            contents[object_id] = output.read(int(size))
            output.readline()
    return contents


def repository_root(path: Path) -> Path:
    """Return the root of the repository that holds `path`, relative to the working folder."""
    output = run_git(path if path.is_dir() else path.parent, "rev-parse", "--show-toplevel")
    return Path(os.path.relpath(os.fsdecode(output).rstrip("\n")))
