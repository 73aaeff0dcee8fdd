"""Registries for tests to talk to: the embedded one, and a real one."""

import asyncio
import os
import shutil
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
from tests.support.downloads import cached, download
from tests.support.java import JAVA
from tests.support.postgres import free_port
from tests.support.require import missing

APICURIO_VERSION = "2.3.1.Final"
CONFLUENT_VERSION = "8.3.1"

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
    """A running registry, and the features that it lacks."""

    name: str
    url: str
    lacks: frozenset[Feature] = frozenset()
    is_shared: bool = False
    """Whether others may use it, so that no test may change its global settings."""

    def needs(self, *features: Feature) -> None:
        """Skip the running test unless this registry has all of `features`."""
        if absent := self.lacks.intersection(features):
            pytest.skip(f"{self.name} lacks {', '.join(sorted(absent))}")


_APICURIO_LACKS = frozenset(Feature)
# The community edition discards rule sets.
_CONFLUENT_LACKS = frozenset({Feature.RULE_SETS})


@contextmanager
def embedded_registry(path: Path) -> Iterator[Peer]:
    """Run the embedded registry on loopback, in a thread of its own so that blocking clients can call it."""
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
    """Use the configured registry, or else start Confluent's in Docker, or else Apicurio."""
    if configured := configured_registry():
        yield configured
        return
    with _confluent() if _docker_runs() else _apicurio() as peer:
        yield peer


def configured_registry() -> Peer | None:
    """Return the registry at COMPATGATE_TEST_REGISTRY, if that is set. CONTRIBUTING.md describes the variables."""
    url = os.environ.get("COMPATGATE_TEST_REGISTRY", "").rstrip("/")
    if not url:
        return None
    lacks = _APICURIO_LACKS if url.endswith(_APICURIO_API) else _CONFLUENT_LACKS
    if (feature_names := os.environ.get("COMPATGATE_TEST_REGISTRY_LACKS")) is not None:
        lacks = frozenset(Feature(name) for name in feature_names.replace(",", " ").split())
    if not _is_reachable(url):
        pytest.fail(f"No registry answers at COMPATGATE_TEST_REGISTRY ({url}).", pytrace=False)
    is_shared = os.environ.get("COMPATGATE_TEST_REGISTRY_DISPOSABLE", "").lower() != "true"
    return Peer("the configured registry", url, lacks, is_shared)


def _docker_runs() -> bool:
    has_engine = bool(os.environ.get("DOCKER_HOST")) or Path("/var/run/docker.sock").exists()
    if not has_engine or not shutil.which("docker"):
        return False
    try:
        return subprocess.run(["docker", "info"], capture_output=True, timeout=30).returncode == 0
    except subprocess.TimeoutExpired:
        return False


@contextmanager
def _confluent() -> Iterator[Peer]:
    # Only `make integration` installs testcontainers, and it is slow to load.
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.network import Network

    port = free_port()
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
        _wait_until_ready(peer, lambda: True, lambda: b"".join(registry.get_logs()))
        yield peer


@contextmanager
def _apicurio() -> Iterator[Peer]:
    if not shutil.which("java"):
        missing("A real registry needs COMPATGATE_TEST_REGISTRY, Docker, or Java and Maven.")
    jar = _apicurio_jar()
    port = free_port()
    command = [*JAVA, "-Xmx512m", "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}", "-jar", str(jar)]
    peer = Peer(f"Apicurio {APICURIO_VERSION}", f"http://127.0.0.1:{port}{_APICURIO_API}", _APICURIO_LACKS)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "apicurio.log")
        with log.open("wb") as output:
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        try:
            _wait_until_ready(peer, lambda: process.poll() is None, log.read_bytes)
            yield peer
        finally:
            process.kill()  # It holds everything in memory, so there is nothing to shut down.
            process.wait()


def _apicurio_jar() -> Path:
    folder = cached(f"apicurio-{APICURIO_VERSION}", _download_apicurio)
    return folder / f"apicurio-registry-app-{APICURIO_VERSION}-runner.jar"


def _download_apicurio(folder: Path) -> None:
    artifact = f"io.apicurio:apicurio-registry-app:{APICURIO_VERSION}:tar.gz:all"
    download(folder, "mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}")
    [tarball] = folder.glob("*.tar.gz")
    with tarfile.open(tarball) as archive:
        archive.extractall(folder, filter="data")
    tarball.unlink()


def _wait_until_ready(peer: Peer, is_running: Callable[[], bool], read_log: Callable[[], bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not _is_reachable(peer.url):
        if not is_running() or time.monotonic() > deadline:
            pytest.fail(f"{peer.name} did not start:\n{read_log()[-4000:].decode(errors='replace')}", pytrace=False)
        time.sleep(0.25)


def _is_reachable(url: str) -> bool:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with without_proxy.open(f"{url}/subjects", timeout=10):
            return True
    except OSError:
        return False
