"""Registries for tests to talk to: the embedded one, and a real one."""

import asyncio
import fcntl
import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import pytest
from aiohttp import web

from compatgate_proxy.registry.embedded import create_app
from tests.support.require import missing

APICURIO_VERSION = "2.3.1.Final"
CONFLUENT_VERSION = "8.1.0"

_CACHE = Path(__file__).resolve().parents[2] / ".cache"
_APICURIO_API = "/apis/ccompat/v6"
_START_SECONDS = 180


class Feature(StrEnum):
    """Behaviour of Confluent 8.x that another registry may lack."""

    ALIASES = "aliases"
    CANONICAL_TEXT = "canonical-text"  # Whitespace and key order do not make a new schema.
    COMPARE_AND_SET = "compare-and-set"
    CONFIG_SCOPES = "config-scopes"  # 40408, defaultToGlobal, DELETE and keys other than the level.
    CONTEXTS = "contexts"
    ERROR_CODES = "error-codes"  # Confluent's code for every refusal, not only the common ones.
    FULL_RESPONSE = "full-response"  # Registration answers with more than the id.
    GUIDS = "guids"
    ID_ROUTES = "id-routes"  # /schemas/ids/N/schema and /subjects.
    LISTING = "listing"  # /schemas, prefixes and paging.
    METADATA = "metadata"
    MODES = "modes"
    REFERENCE_INTEGRITY = "reference-integrity"  # References are pinned, guarded and part of identity.
    RULE_SETS = "rule-sets"
    SOFT_DELETE = "soft-delete"
    VERSION_SPELLINGS = "version-spellings"  # -1, LATEST, 01; and /compatibility without a version.


@dataclass(frozen=True, slots=True)
class Peer:
    name: str
    url: str
    lacks: frozenset[Feature] = frozenset()

    def needs(self, *features: Feature) -> None:
        """Skip the running test unless this registry has all of `features`."""
        if absent := self.lacks.intersection(features):
            pytest.skip(f"{self.name} lacks {', '.join(sorted(absent))}")


_APICURIO_LACKS = frozenset(Feature)
# The community edition discards rule sets.
_CONFLUENT_LACKS = frozenset({Feature.RULE_SETS})


@contextmanager
def embedded_registry(path: Path) -> Iterator[Peer]:
    """The embedded registry on loopback. It has a thread of its own, so blocking clients can call it."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        server = web.AppRunner(create_app(path), access_log=None)
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            asyncio.run_coroutine_threadsafe(server.setup(), loop).result()
            asyncio.run_coroutine_threadsafe(web.TCPSite(server, "127.0.0.1", 0).start(), loop).result()
            yield Peer("embedded", f"http://127.0.0.1:{server.addresses[0][1]}")
        finally:
            asyncio.run_coroutine_threadsafe(server.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()


@contextmanager
def real_registry() -> Iterator[Peer]:
    """The registry at COMPATGATE_TEST_REGISTRY; else Confluent's, in Docker; else Apicurio, from Maven.

    COMPATGATE_TEST_REGISTRY_LACKS lists, with commas, the features that the first lacks.
    """
    if url := os.environ.get("COMPATGATE_TEST_REGISTRY"):
        yield _given(url.rstrip("/"))
        return
    with _confluent() if _docker_runs() else _apicurio() as peer:
        yield peer


def _given(url: str) -> Peer:
    lacks = _APICURIO_LACKS if url.endswith(_APICURIO_API) else _CONFLUENT_LACKS
    if (listed := os.environ.get("COMPATGATE_TEST_REGISTRY_LACKS")) is not None:
        lacks = frozenset(Feature(name) for name in listed.replace(",", " ").split())
    if not _answers(url):
        missing(f"no registry answers at COMPATGATE_TEST_REGISTRY ({url})")
    return Peer("the given registry", url, lacks)


def _docker_runs() -> bool:
    if not (os.environ.get("DOCKER_HOST") or Path("/var/run/docker.sock").exists()) or not shutil.which("docker"):
        return False
    try:
        return subprocess.run(["docker", "info"], capture_output=True, timeout=30).returncode == 0
    except subprocess.TimeoutExpired:
        return False


@contextmanager
def _confluent() -> Iterator[Peer]:
    # Imported late: it is slow to load, and most runs never need it.
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.network import Network

    port = _free_port()
    with ExitStack() as stack:
        network = stack.enter_context(Network())
        kafka = DockerContainer(f"confluentinc/cp-kafka:{CONFLUENT_VERSION}").with_envs(
            CLUSTER_ID="Y29tcGF0Z2F0ZS10ZXN0cw",
            KAFKA_NODE_ID="1",
            KAFKA_PROCESS_ROLES="broker,controller",
            KAFKA_LISTENERS="PLAINTEXT://:9092,CONTROLLER://:9093",
            KAFKA_ADVERTISED_LISTENERS="PLAINTEXT://kafka:9092",
            KAFKA_CONTROLLER_LISTENER_NAMES="CONTROLLER",
            KAFKA_CONTROLLER_QUORUM_VOTERS="1@localhost:9093",
            KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR="1",
        )
        stack.enter_context(kafka.with_network(network).with_network_aliases("kafka"))
        registry = DockerContainer(f"confluentinc/cp-schema-registry:{CONFLUENT_VERSION}").with_envs(
            SCHEMA_REGISTRY_HOST_NAME="localhost",
            SCHEMA_REGISTRY_LISTENERS="http://0.0.0.0:8081",
            SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS="PLAINTEXT://kafka:9092",
        )
        registry.ports["8081"] = ("127.0.0.1", port)  # `with_bind_ports` would publish on every interface.
        stack.enter_context(registry.with_network(network))
        peer = Peer(f"Confluent {CONFLUENT_VERSION}", f"http://127.0.0.1:{port}", _CONFLUENT_LACKS)
        _await_start(peer, lambda: True, lambda: b"".join(registry.get_logs()))
        yield peer


@contextmanager
def _apicurio() -> Iterator[Peer]:
    if not shutil.which("java"):
        missing("a real registry needs COMPATGATE_TEST_REGISTRY, Docker, or Java and Maven")
    jar, port = _apicurio_jar(), _free_port()
    command = ["java", "-Xmx512m", "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}", "-jar", str(jar)]
    peer = Peer(f"Apicurio {APICURIO_VERSION}", f"http://127.0.0.1:{port}{_APICURIO_API}", _APICURIO_LACKS)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "apicurio.log")
        with log.open("wb") as output:
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        try:
            _await_start(peer, lambda: process.poll() is None, log.read_bytes)
            yield peer
        finally:
            process.kill()  # It holds everything in memory, so there is nothing to shut down.
            process.wait()


def _apicurio_jar() -> Path:
    home = cached(f"apicurio-{APICURIO_VERSION}", _fetch_apicurio)
    return home / f"apicurio-registry-app-{APICURIO_VERSION}-runner.jar"


def _fetch_apicurio(home: Path) -> None:
    if not shutil.which("mvn"):
        missing("fetching Apicurio Registry needs Maven")
    artifact = f"io.apicurio:apicurio-registry-app:{APICURIO_VERSION}:tar.gz:all"
    command = ["mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={home}"]
    fetch = subprocess.run(command, cwd=home, capture_output=True, text=True, timeout=900)
    if fetch.returncode:
        missing(f"Maven could not fetch {artifact}:\n{(fetch.stdout + fetch.stderr)[-2000:]}")
    [archive] = home.glob("*.tar.gz")
    with tarfile.open(archive) as contents:
        contents.extractall(home, filter="data")
    archive.unlink()


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder in .cache/ that is filled once. A parallel run waits for it, and an interrupted one leaves nothing."""
    home = _CACHE / name
    _CACHE.mkdir(exist_ok=True)
    with (_CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not home.exists():
            with tempfile.TemporaryDirectory(dir=_CACHE) as folder:
                draft = Path(folder, name)
                draft.mkdir()
                fill(draft)
                draft.rename(home)
    return home


def _await_start(peer: Peer, alive: Callable[[], bool], log: Callable[[], bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not _answers(peer.url):
        if not alive() or time.monotonic() > deadline:
            pytest.fail(f"{peer.name} did not start:\n{log()[-4000:].decode(errors='replace')}", pytrace=False)
        time.sleep(0.25)


def _answers(url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"{url}/subjects", timeout=10):
            return True
    except OSError:
        return False


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
