"""A gate in a process of its own, and a plain HTTP client that sends paths exactly as they are written."""

import gzip
import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from email.message import Message
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from compatgate_proxy.cli import main
from tests.support import forks

COMMAND = [sys.executable, "-m", "compatgate_proxy"]
TOKEN = "the-admin-token"
MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"


def days_ahead(days: float) -> list[str]:
    """Return a `compatgate` command for which `days` have passed, on its own clock and on PostgreSQL's."""
    seconds = days * 86400
    move_database_clock = (
        "from compatgate_proxy import clock; follow = clock.follow_database; "
        f"clock.follow_database = lambda reading, asked_at: follow(reading + {seconds}, asked_at)"
    )
    return _command_after(_move_own_clock(seconds), move_database_clock)


def wrong_clock(seconds: float) -> list[str]:
    """Return a `compatgate` command on a machine whose clock is `seconds` ahead of PostgreSQL's."""
    return _command_after(_move_own_clock(seconds))


def _move_own_clock(seconds: float) -> str:
    return f"import time; real = time.time; time.time = lambda: real() + {seconds}"


def _command_after(*statements: str) -> list[str]:
    return [sys.executable, "-c", "; ".join([*statements, "from compatgate_proxy.cli import main; main()"])]


def day(offset: int) -> str:
    """Return the ISO date that is `offset` days from today."""
    return (datetime.now(UTC) + timedelta(days=offset)).date().isoformat()


def environment(**variables: str) -> dict[str, str]:
    """Return this process's environment without its COMPATGATE_ settings, and with `variables` added."""
    return {key: value for key, value in os.environ.items() if not key.startswith("COMPATGATE_")} | variables


def run(*arguments: Any, cwd: Path | None = None, **variables: str) -> subprocess.CompletedProcess[str]:
    """Run a `compatgate` command in a new process."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=120)


def eventually(condition: Callable[[], Any], seconds: float = 30) -> Any:
    """Wait until `condition` returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def fresh(prefix: str = "s") -> str:
    """Return a subject name that no other test uses."""
    # Consonants spell no word or number that a test looks for in a message, whereas hex digits may spell "fee".
    letters = "".join(secrets.choice("bcdfghjkmnpqrvwxz") for _ in range(12))
    return f"{prefix}.{letters}"


class Answer(NamedTuple):
    """An HTTP response."""

    status: int
    headers: Message
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(gzip.decompress(self.body) if self.headers["Content-Encoding"] == "gzip" else self.body)

    @property
    def error(self) -> tuple[int, int]:
        """The HTTP status and the registry's error code."""
        assert self.json["message"]
        return self.status, self.json["error_code"]

    @property
    def message(self) -> str:
        return self.json["message"]

    @property
    def verdict(self) -> tuple[int, str | None, str | None, str | None]:
        """The HTTP status, and the decision, bump and semantic version that the gate's headers give."""
        headers = self.headers
        return self.status, headers["Compatgate-Decision"], headers["Compatgate-Bump"], headers["Compatgate-Version"]

    @property
    def approval(self) -> str:
        return self.headers["Compatgate-Approval"]


class Client:
    """A client of a registry, of the gate's registry port or of its admin port."""

    def __init__(self, url: str, headers: dict[str, str] | None = None, tls: Any = None) -> None:
        self.url = url
        self.headers = headers or {}
        self.tls = tls

    def send(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Answer:
        url = urlsplit(self.url)
        if url.scheme == "https":
            connection = HTTPSConnection(url.netloc, timeout=90, context=self.tls)
        else:
            connection = HTTPConnection(url.netloc, timeout=90)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            connection.request(
                method, url.path + path, data, {"Content-Type": MEDIA_TYPE} | self.headers | (headers or {})
            )
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path: str) -> Any:
        answer = self.send("GET", path)
        assert answer.status == 200, answer.body
        return answer.json

    def register(self, subject: str, schema: Any, **keys: Any) -> Answer:
        return self.send(
            "POST", f"/subjects/{quote(subject, safe='')}/versions", {"schema": json.dumps(schema), **keys}
        )

    def load(self, subject: str, *schemas: Any, **keys: Any) -> str:
        """Register `schemas` in order, assert that each is accepted, and return the subject."""
        for schema in schemas:
            answer = self.register(subject, schema, **keys)
            assert answer.status == 200, answer.body
        return subject

    def set_level(self, subject: str, level: str) -> Answer:
        return self.send("PUT", f"/config/{quote(subject, safe='')}", {"compatibility": level})

    def versions(self, subject: str) -> list[int]:
        answer = self.send("GET", f"/subjects/{quote(subject, safe='')}/versions")
        return [] if answer.status == 404 else answer.json


class Gate(Client):
    """A `compatgate serve` process on free ports, with its files in `folder`.

    `variables` are added to its environment. An empty value unsets a COMPATGATE_ setting, such as the admin token.
    Under pytest, the default command is forked where that makes no difference. Pass `fork=False` for a new interpreter.
    """

    def __init__(
        self,
        folder: Path,
        *arguments: Any,
        policy: str | None = None,
        command: Any = COMMAND,
        fork: bool = True,
        **variables: str,
    ) -> None:
        super().__init__("")
        self.folder = folder
        self._may_fork = fork
        self.policy_file = folder / "policy.yaml"
        self.log_file = folder / "gate.log"
        folder.mkdir(parents=True, exist_ok=True)
        if policy is not None:
            self.policy_file.write_text(policy)
            arguments = ("--policy", self.policy_file, *arguments)
        ports = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
        self._command = [*command, "serve", "--data-dir", str(folder / "data"), *ports, *map(str, arguments)]
        self._variables = environment(**{"COMPATGATE_ADMIN_TOKEN": TOKEN, **variables})

    def __enter__(self) -> "Gate":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
        assert "Traceback" not in self.log_file.read_text()

    def launch(self) -> "Gate":
        """Start the process without waiting for it to listen."""
        self._earlier_starts = len(self.log("listening")) if self.log_file.exists() else 0
        program, arguments = self._command[: len(COMMAND)], self._command[len(COMMAND) :]
        with self.log_file.open("ab") as log:
            if self._may_fork and program == COMMAND and forks.can_fork(self._variables):
                self.process = forks.Fork(arguments, self.folder, self._variables, self.log_file)
            else:
                self.process = subprocess.Popen(
                    self._command, cwd=self.folder, env=self._variables, stdout=log, stderr=log
                )
        return self

    def start(self) -> "Gate":
        return self.launch().wait()

    def wait(self) -> "Gate":
        """Wait until the launched process listens, and take its addresses from its log."""
        eventually(lambda: self.process.poll() is not None or len(self.log("listening")) > self._earlier_starts, 90)
        assert self.process.poll() is None, self.log_file.read_text()
        addresses = self.log("listening")[-1]
        self.url = addresses["registry"]
        self.admin = Client(addresses["admin"], {"Authorization": f"Bearer {TOKEN}"})
        return self

    def stop(self, stop_signal: int = signal.SIGTERM) -> int:
        self.process.send_signal(stop_signal)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def restart(self) -> None:
        """Go on in a new interpreter. Forks share a hash seed, which would hide stored data that depends on it."""
        self.stop()
        self._may_fork = False
        self.start()

    def workers(self) -> list[int]:
        """Return the process ids of the check workers. This needs Linux."""
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]

    def as_user(self, authorization: str) -> Client:
        return Client(self.url, {"Authorization": authorization})

    def log(self, event: str, **fields: Any) -> list[dict[str, Any]]:
        """Return the log entries whose event starts with `event` and that have all of `fields`."""
        complete_lines = self.log_file.read_text().split("\n")[:-1]  # The gate may still be writing the last one.
        entries = [json.loads(line) for line in complete_lines if line.startswith("{")]
        return [entry for entry in entries if entry["event"].startswith(event) and fields.items() <= entry.items()]

    def metric(self, name: str, **labels: str) -> float:
        """Sum the samples of a metric that have all of `labels`."""
        families = text_string_to_metric_families(self.admin.send("GET", "/metrics").body.decode())
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def decisions(self, subject: str) -> list[dict[str, Any]]:
        """Return the decisions about a subject, oldest first."""
        newest_first = self.admin.get(f"/api/v1/decisions?limit=1000&subject={quote(subject, safe='')}")["items"]
        return list(reversed(newest_first))

    def numbers(self, subject: str) -> list[tuple[int | None, str | None, str]]:
        """Return the registry's version number, the semantic version and the state of each version in the ledger."""
        rows = self.admin.get(f"/api/v1/subjects/{quote(subject, safe='')}/versions")["items"]
        return [(row["registry_version"], row["version"], row["state"]) for row in rows]

    def approve(self, held: Answer, reason: str = "agreed with the consumers") -> None:
        assert held.verdict[:2] == (409, "hold"), held.body
        answer = self.admin.send("POST", f"/api/v1/approvals/{held.approval}/approve", {"reason": reason})
        assert answer.status == 200, answer.body

    def cli(self, *arguments: Any, token: str = TOKEN, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        """Run a `compatgate` command against this gate, inside the test's process to save half a second of imports."""
        variables = {"COMPATGATE_ADMIN_URL": self.admin.url, "COMPATGATE_ADMIN_TOKEN": token}
        with chdir(cwd or self.folder):
            result = CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)

    def cli_json(self, *arguments: Any) -> Any:
        result = self.cli(*arguments, "--format", "json")
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def file(self, name: str, content: Any) -> str:
        """Write text or a JSON document into the gate's folder, where `cli` runs, and return the file's name."""
        (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
        return name

    def check(self, subject: str, schema: Any) -> list[tuple[str, str, str]]:
        """Judge a schema without registering it, and return the action, rule and path of each finding."""
        route = f"/compatgate/v1/subjects/{quote(subject, safe='')}/check"
        answer = self.send("POST", route, {"schema": json.dumps(schema)})
        assert answer.status == 200, answer.body
        return [(finding["action"], finding["rule"], finding["path"]) for finding in answer.json["findings"]]

    def change_policy(self, policy: str) -> None:
        earlier_reloads = len(self.log("policy reloaded"))
        self.policy_file.write_text(policy)
        eventually(lambda: len(self.log("policy reloaded")) > earlier_reloads)
