"""A real Apache Kafka broker on loopback, in KRaft mode. Clients must use TLS and SASL."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import trustme
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from cryptography.hazmat.primitives import serialization

from tests.support.gate import eventually
from tests.support.postgres import free_port
from tests.support.require import missing
from tests.support.schemas import ROOT

VERSION = "4.1.0"
PASSWORD = "hidden-kafka-password"
_POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>test</groupId><artifactId>broker</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
</dependency><dependency>
<groupId>org.apache.kafka</groupId><artifactId>kafka-clients</artifactId><version>{VERSION}</version>
</dependency></dependencies></project>"""


def _jars() -> Path:
    home = ROOT / ".cache" / f"kafka-{VERSION}"
    if not shutil.which("java") or not (home.exists() or shutil.which("mvn")):
        missing("a Kafka broker needs Java 17 and Maven")
    if not home.exists():
        home.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as folder:
            Path(folder, "pom.xml").write_text(_POM)
            command = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
            fetch = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
            if fetch.returncode:
                missing(f"Maven could not fetch Kafka {VERSION}:\n{fetch.stdout[-2000:]}")
            Path(folder, "jars").rename(home)
    return home


class Kafka:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{_jars()}{os.sep}*"]
        outer, inner, controller = free_port(), free_port(), free_port()
        self.bootstrap = f"127.0.0.1:{outer}"
        self.settings = {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(_certificates(folder)),
            "sasl.mechanism": "PLAIN",
            "sasl.username": "gate",
            "sasl.password": PASSWORD,
        }
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_gate="{PASSWORD}";'
        broker = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": "SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "listeners": f"SASL_SSL://{self.bootstrap},PLAINTEXT://127.0.0.1:{inner},CONTROLLER://127.0.0.1:{controller}",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "broker.pem",
            "log.dirs": folder / "logs",
            "num.partitions": 3,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "broker.session.timeout.ms": 3000,
            "broker.heartbeat.interval.ms": 500,
        }
        (folder / "server.properties").write_text("".join(f"{key}={value}\n" for key, value in broker.items()))
        storage = ["kafka.tools.StorageTool", "format", "-t", "Y29tcGF0Z2F0ZS10ZXN0cw", "-c", "server.properties"]
        subprocess.run([*self._java, *storage], cwd=folder, check=True, capture_output=True)

    @property
    def client(self) -> dict[str, object]:
        return {"bootstrap.servers": self.bootstrap, "log_level": 0, **self.settings}

    def start(self) -> None:
        log = self._folder / "broker.log"
        with log.open("ab") as output:
            command = [*self._java, "kafka.Kafka", "server.properties"]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=output, stderr=output)

        def answers():
            assert self._process.poll() is None, log.read_text()
            try:
                return AdminClient(self.client).list_topics(timeout=2).brokers
            except KafkaException:
                return None

        eventually(answers, 180)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def _certificates(folder: Path) -> Path:
    ca = trustme.CA()
    issued = ca.issue_cert("127.0.0.1", "localhost")
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    as_java_reads = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "broker.pem").write_bytes(key.private_bytes(*as_java_reads) + issued.cert_chain_pems[0].bytes())
    ca.cert_pem.write_to_path(folder / "ca.pem")
    return folder / "ca.pem"


@contextmanager
def kafka_broker(folder: Path) -> Iterator[Kafka]:
    broker = Kafka(folder)
    try:
        broker.start()
        yield broker
    finally:
        broker.stop()
