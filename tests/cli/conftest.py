import json
import os
import shlex

import pytest
from click.testing import CliRunner

from compatgate_proxy.cli import main


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes files, by their paths, into the working folder."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            text = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return write


@pytest.fixture
def cli(save, monkeypatch):
    """Runs a command in a folder that holds `files`."""
    for name in [each for each in os.environ if each.startswith("COMPATGATE_") and "_TEST_" not in each]:
        monkeypatch.delenv(name)

    def invoke(command, **files):
        save({name.replace("_", "."): content for name, content in files.items()})
        return CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)

    return invoke
