"""What a container would run, as a process: its paths under a temporary folder, its ports on loopback."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from compatgate_proxy.config import Config
from tests.support.gate import COMMAND, Gate, environment
from tests.support.schemas import ROOT

DEPLOY = ROOT / "deploy"
CHART = ROOT / "helm" / "compatgate"


def load(path: Path) -> Any:
    return YAML(typ="safe").load(path)


def output(*command: Any, **options: Any) -> str:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def stages() -> list[list[tuple[str, str]]]:
    """The Dockerfile's instructions and their arguments, for each stage."""
    found: list[list[tuple[str, str]]] = []
    for word, rest in re.findall(r"^([A-Z]+) (.*)", (DEPLOY / "Dockerfile").read_text().replace("\\\n", ""), re.M):
        if word == "FROM":
            found.append([])
        if found:
            found[-1].append((word, rest.strip()))
    return found


IMAGE = dict(stages()[-1])
IMAGE_VARIABLES = dict(each.split("=") for each in IMAGE["ENV"].split() if each.startswith("COMPATGATE_"))


class Container(Gate):
    """The image, given `arguments` and `variables`. Only the folders in `mounts` exist for it."""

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
        # The gate ignores a variable that it does not know, so a misspelt one would pass unseen.
        assert {name.removeprefix("COMPATGATE_").lower() for name in variables} <= set(Config.model_fields)
        self.variables = {name: self._local(value) for name, value in variables.items()}
        options = (each.partition("=") for each in arguments or json.loads(IMAGE["CMD"]))
        self._command = [*program, *(name + equals + self._local(value) for name, equals, value in options)]
        self._variables = environment(**self.variables, TMPDIR=os.path.relpath(self.path("/tmp"), root))

    def path(self, inside: str) -> Path:
        assert any(Path(inside).is_relative_to(mount) for mount in self._mounts), f"{inside} is not mounted"
        return self.folder / inside.lstrip("/")

    def _local(self, value: str) -> str:
        if value.startswith("0.0.0.0:"):
            self.ports.add(int(value.partition(":")[2]))
            return "127.0.0.1:0"
        return str(self.path(value)) if value.startswith("/") else value

    def use_first_token(self) -> None:
        self.admin.headers = {"Authorization": f"Bearer {self.path('/data/admin-token').read_text().strip()}"}
