"""A stand-in for the gate's container: a process with its paths in a temporary folder and its ports on loopback."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from compatgate_proxy.cli.monitor import monitor
from compatgate_proxy.config import Config
from tests.support.gate import COMMAND, Client, Gate, environment, eventually
from tests.support.schemas import ROOT

DEPLOY = ROOT / "deploy"
CHART = ROOT / "helm" / "compatgate"


def load_yaml(path: Path) -> Any:
    return YAML(typ="safe").load(path)


def output_of(*command: Any, **options: Any) -> str:
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def dockerfile_stages() -> list[list[tuple[str, str]]]:
    """List the instructions of each stage of the Dockerfile, with their arguments."""
    text = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
    stages: list[list[tuple[str, str]]] = []
    for instruction, arguments in re.findall(r"^([A-Z]+) (.*)", text, re.M):
        if instruction == "FROM":
            stages.append([])
        if stages:
            stages[-1].append((instruction, arguments.strip()))
    return stages


IMAGE = dict(dockerfile_stages()[-1])
"""The arguments of the final stage's instructions, by instruction."""
IMAGE_VARIABLES = dict(setting.split("=") for setting in IMAGE["ENV"].split() if setting.startswith("COMPATGATE_"))


class Container(Gate):
    """The image's command, run with `arguments` and `variables`. They may name only paths inside `mounts`."""

    settings = frozenset(f"COMPATGATE_{name.upper()}" for name in Config.model_fields)

    def __init__(
        self,
        root: Path,
        mounts: list[str],
        arguments: list[str] | None = None,
        variables: dict[str, str] | None = None,
        program: list[str] = COMMAND,
    ) -> None:
        super().__init__(root)
        self.ports: set[int] = set()
        self._mounts = mounts
        for mount in mounts:
            self.path(mount).mkdir(parents=True, exist_ok=True)
        variables = IMAGE_VARIABLES | (variables or {})
        # The gate ignores a variable that it does not know, so a misspelt one would go unnoticed.
        assert variables.keys() <= self.settings
        self.variables = {name: self._on_host(value) for name, value in variables.items()}
        options = (argument.partition("=") for argument in arguments or json.loads(IMAGE["CMD"]))
        self._command = [*program, *(name + equals + self._on_host(value) for name, equals, value in options)]
        self._variables = environment(**self.variables, TMPDIR=os.path.relpath(self.path("/tmp"), root))

    def path(self, inside: str) -> Path:
        assert any(Path(inside).is_relative_to(mount) for mount in self._mounts), f"{inside} is not mounted"
        return self.folder / inside.lstrip("/")

    def _on_host(self, value: str) -> str:
        """Translate an address or a path inside the container, and note the port of an address in `ports`."""
        if value.startswith("0.0.0.0:"):
            self.ports.add(int(value.partition(":")[2]))
            return "127.0.0.1:0"
        return str(self.path(value)) if value.startswith("/") else value

    def use_first_token(self) -> None:
        """Call the admin API with the token that the gate wrote at its first start."""
        self.admin.headers = {"Authorization": f"Bearer {self.path('/data/admin-token').read_text().strip()}"}


class MonitorContainer(Container):
    """The image, run as a monitor. `admin` is a client of its one port."""

    settings = frozenset(
        {
            *IMAGE_VARIABLES,
            "COMPATGATE_ADMIN_TOKEN",
            "COMPATGATE_REGISTRY_AUTH",
            *(option.envvar for option in monitor.params),
        }
    )

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.ports -= set(map(int, IMAGE["EXPOSE"].split()))  # A monitor ignores the image's variables for the gate.

    def wait(self) -> "MonitorContainer":
        eventually(lambda: self.process.poll() is not None or self.log("listening"), 90)
        assert self.process.poll() is None, self.log_file.read_text()
        self.admin = Client(self.log("listening")[-1]["url"])
        return self
