"""`compatgate serve` as its own process, and plain HTTP to it. Paths go out exactly as written."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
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

COMMAND = [sys.executable, "-m", "compatgate_proxy"]
TOKEN = "the-admin-token"
MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"


def days_ahead(days: float) -> list[str]:
    """The command, with a clock that is that far ahead."""
    clock = f"import time; real = time.time; time.time = lambda: real() + {days} * 86400"
    return [sys.executable, "-c", f"{clock}; from compatgate_proxy.cli import main; main()"]


def day(offset: int) -> str:
    return (datetime.now(UTC) + timedelta(days=offset)).date().isoformat()


def environment(**variables: str) -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if not key.startswith("COMPATGATE_")} | variables


def run(*arguments: Any, cwd: Path | None = None, **variables: str) -> subprocess.CompletedProcess[str]:
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=120)


def eventually(condition: Callable[[], Any], seconds: float = 30) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def fresh(prefix: str = "s") -> str:
    return f"{prefix}.{uuid.uuid4().hex[:12]}"


class Answer(NamedTuple):
    status: int
    headers: Message
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def error(self) -> tuple[int, int]:
        assert self.json["message"]
        return self.status, self.json["error_code"]

    @property
    def message(self) -> str:
        return self.json["message"]

    @property
    def verdict(self) -> tuple[int, str | None, str | None, str | None]:
        return self.status, *(self.headers[f"Compatgate-{name}"] for name in ("Decision", "Bump", "Version"))

    @property
    def approval(self) -> str:
        return self.headers["Compatgate-Approval"]


class Client:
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
    """`variables` are added to the environment; a value of "" unsets one of ours."""

    def __init__(
        self, folder: Path, *arguments: Any, policy: str | None = None, command: Any = COMMAND, **variables: str
    ) -> None:
        super().__init__("")
        self.folder = folder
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
        self._starts = len(self.log("listening")) if self.log_file.exists() else 0
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(self._command, cwd=self.folder, env=self._variables, stdout=log, stderr=log)
        return self

    def start(self) -> "Gate":
        return self.launch().wait()

    def wait(self) -> "Gate":
        eventually(lambda: self.process.poll() is not None or len(self.log("listening")) > self._starts, 90)
        assert self.process.poll() is None, self.log_file.read_text()
        line = self.log("listening")[-1]
        self.url, self.admin = line["registry"], Client(line["admin"], {"Authorization": f"Bearer {TOKEN}"})
        return self

    def stop(self, how: int = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def workers(self) -> list[int]:
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]

    def as_user(self, authorization: str) -> Client:
        return Client(self.url, {"Authorization": authorization})

    def log(self, event: str, **equal: Any) -> list[dict[str, Any]]:
        whole = self.log_file.read_text().split("\n")[:-1]
        lines = [json.loads(line) for line in whole if line.startswith("{")]
        return [line for line in lines if line["event"].startswith(event) and equal.items() <= line.items()]

    def metric(self, name: str, **labels: str) -> float:
        families = text_string_to_metric_families(self.admin.send("GET", "/metrics").body.decode())
        samples = (sample for family in families for sample in family.samples)
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    def decisions(self, subject: str) -> list[dict[str, Any]]:
        """Oldest first."""
        return self.admin.get(f"/api/v1/decisions?limit=1000&subject={quote(subject, safe='')}")["items"][::-1]

    def numbers(self, subject: str) -> list[tuple[int | None, str | None, str]]:
        items = self.admin.get(f"/api/v1/subjects/{quote(subject, safe='')}/versions")["items"]
        return [(each["registry_version"], each["version"], each["state"]) for each in items]

    def approve(self, held: Answer, reason: str = "agreed with the consumers") -> None:
        assert held.verdict[:2] == (409, "hold"), held.body
        answer = self.admin.send("POST", f"/api/v1/approvals/{held.approval}/approve", {"reason": reason})
        assert answer.status == 200, answer.body

    def cli(self, *arguments: Any, token: str = TOKEN, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        """In this process, which saves half a second of imports each time."""
        variables = {"COMPATGATE_ADMIN_URL": self.admin.url, "COMPATGATE_ADMIN_TOKEN": token}
        with chdir(cwd or self.folder):
            result = CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)

    def cli_json(self, *arguments: Any) -> Any:
        result = self.cli(*arguments, "--format", "json")
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def file(self, name: str, content: Any) -> str:
        (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
        return name

    def check(self, subject: str, schema: Any) -> list[tuple[str, str, str]]:
        """The action, rule and path of each finding."""
        route = f"/compatgate/v1/subjects/{quote(subject, safe='')}/check"
        answer = self.send("POST", route, {"schema": json.dumps(schema)})
        assert answer.status == 200, answer.body
        return [(each["action"], each["rule"], each["path"]) for each in answer.json["findings"]]

    def change_policy(self, policy: str) -> None:
        loads = len(self.log("policy reloaded"))
        self.policy_file.write_text(policy)
        eventually(lambda: len(self.log("policy reloaded")) > loads)
