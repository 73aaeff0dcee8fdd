"""Runs the steps of action.yml under bash, as GitHub's runner would, with stand-ins for Python and for pip."""

import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.support.gate import COMMAND, environment
from tests.support.schemas import ROOT

_PYTHON = """#!/bin/bash
# Like a Python that was unpacked in another folder than it was built for, this runs only if it is told of its library.
if [[ ":$LD_LIBRARY_PATH:" != *:{library}:* ]]; then
    echo "error while loading shared libraries: libpython3.12.so.1.0" >&2
    exit 127
fi
case "${{0##*/}}" in
    python) mkdir -p "$3/bin" && cp "$0" "$3/bin/pip" && cp "$0" "$3/bin/compatgate" ;;
    compatgate) exec {command} "$@" ;;
esac
"""


class ActionResult(NamedTuple):
    status: int
    output: str
    summary: str


def run_action(
    checkout: Path, scratch: Path, inputs: dict[str, str], event: dict[str, str], command: list[str] = COMMAND
) -> ActionResult:
    """Run the action until a step fails. `event` has the values below `github.event`, by their dotted names."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    assert inputs.keys() <= action["inputs"].keys()
    context = {f"github.event.{name}": value for name, value in event.items()}
    for name, declared in action["inputs"].items():
        context[f"inputs.{name}"] = inputs.get(name, _expand(declared.get("default", ""), context))
    context["steps.python.outputs.python-path"] = str(_set_up_python(scratch / "python", command))
    summary, outputs = scratch / "summary.md", scratch / "outputs"
    summary.write_text("")
    runner = {"RUNNER_TEMP": scratch, "GITHUB_ACTION_PATH": ROOT, "GITHUB_STEP_SUMMARY": summary}
    runner = {name: str(path) for name, path in (runner | {"GITHUB_OUTPUT": outputs}).items()}
    output = ""
    for step in (step for step in action["runs"]["steps"] if "run" in step):
        outputs.write_text("")
        variables = environment(**runner, **{name: _expand(text, context) for name, text in step["env"].items()})
        bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        result = subprocess.run(bash, cwd=checkout, env=variables, capture_output=True, text=True, timeout=120)
        output += result.stdout + result.stderr
        if result.returncode:
            break
        for name, value in re.findall(r"(\w+)=(.*)", outputs.read_text()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return ActionResult(result.returncode, output, summary.read_text())


def _set_up_python(folder: Path, command: list[str]) -> Path:
    python = folder / "bin/python"
    python.parent.mkdir(parents=True, exist_ok=True)
    python.write_text(_PYTHON.format(library=shlex.quote(str(folder / "lib")), command=shlex.join(command)))
    python.chmod(0o755)
    return python


def _expand(text: str, context: dict[str, str]) -> str:
    """Evaluate the only kind of expression that the action uses: names that are joined by `||`."""

    def first_value(match: re.Match[str]) -> str:
        return next(filter(None, (context.get(name.strip()) for name in match[1].split("||"))), "")

    return re.sub(r"\$\{\{(.*?)\}\}", first_value, text)
