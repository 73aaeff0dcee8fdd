"""Starts `compatgate` by forking a process that has already imported the server, which saves most of a gate's start."""

import gc
import multiprocessing
import os
import signal
import subprocess
import threading
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path

_PRELOADED = ["compatgate_proxy.cli.serve", "compatgate_proxy.server", "uvloop", "psycopg"]
_CONTEXT = multiprocessing.get_context("forkserver")
_STATUS_LOCK = threading.Lock()
"""A fork's exit status can be read only once, and starting one fork reads the status of the others."""
_first_environment: dict[str, str] | None = None


def allow() -> None:
    """Let gates be forked from now on. Only pytest calls this, so the benchmarks measure the real command."""
    global _first_environment
    _first_environment = _read_during_imports(dict(os.environ))
    _CONTEXT.set_forkserver_preload(_PRELOADED)


def can_fork(variables: dict[str, str]) -> bool:
    """Tell whether a fork would act like a new process with this environment.

    It would miss a change to a variable that is read before or during the imports, such as TZ or SSL_CERT_FILE.
    """
    return _first_environment == _read_during_imports(variables) == _read_during_imports(dict(os.environ))


def _read_during_imports(variables: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not name.startswith(("COMPATGATE_", "PYTEST_"))}


class Fork:
    """A `compatgate` command that appends its output to a file. It has the methods of `Popen` that tests use."""

    def __init__(self, arguments: list[str], folder: Path, variables: dict[str, str], output: Path) -> None:
        self.args = arguments
        self._process = _CONTEXT.Process(target=_run, args=(arguments, folder, variables, output), daemon=True)
        with _STATUS_LOCK:
            self._process.start()
        self.pid = self._process.pid

    def poll(self) -> int | None:
        with _STATUS_LOCK:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout: float | None = None) -> int:
        if self.poll() is None and not wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):  # It has just ended.
                os.kill(self.pid, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


def _run(arguments: list[str], folder: Path, variables: dict[str, str], output: Path) -> None:
    gc.freeze()  # Otherwise the first collection would copy all the memory that the fork shares with its parent.
    with output.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    from compatgate_proxy.cli import main

    main(arguments, prog_name="compatgate")
