"""A real Apache Kafka broker on loopback, in KRaft mode. Clients must use TLS and SASL."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import trustme
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from cryptography.hazmat.primitives import serialization

from tests.support.downloads import maven_classpath
from tests.support.gate import eventually
from tests.support.java import JAVA
from tests.support.postgres import free_port
from tests.support.require import missing

VERSION = "4.1.0"
PASSWORD = "hidden-kafka-password"
_CLUSTER_ID = "Y29tcGF0Z2F0ZS10ZXN0cw"
_ARTIFACTS = (f"org.apache.kafka:kafka_2.13:{VERSION}", f"org.apache.kafka:kafka-clients:{VERSION}")


class Kafka:
    """A broker that can be stopped and started again, on the same ports and with the same data."""

    def __init__(self, folder: Path) -> None:
        if not shutil.which("java"):
            missing("A Kafka broker needs Java 17.")
        self._folder = folder
        classpath = maven_classpath(f"kafka-{VERSION}", *_ARTIFACTS)
        self._java = [*JAVA, "-Xmx512m", "-cp", classpath]
        self.bootstrap = f"127.0.0.1:{free_port()}"
        self.plaintext_bootstrap = f"127.0.0.1:{free_port()}"
        """The listener between brokers, which a benchmark uses so that it does not measure TLS."""
        self.settings = {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(_write_certificates(folder)),
            "sasl.mechanism": "PLAIN",
            "sasl.username": "gate",
            "sasl.password": PASSWORD,
        }
        (folder / "server.properties").write_text(self._server_properties())
        format_storage = ["kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", "server.properties"]
        subprocess.run([*self._java, *format_storage], cwd=folder, check=True, capture_output=True)

    def _server_properties(self) -> str:
        inter_broker = self.plaintext_bootstrap
        controller = f"127.0.0.1:{free_port()}"
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_gate="{PASSWORD}";'
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": "SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "listeners": f"SASL_SSL://{self.bootstrap},PLAINTEXT://{inter_broker},CONTROLLER://{controller}",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self._folder / "broker.pem",
            "log.dirs": self._folder / "logs",
            "num.partitions": 3,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 300,
            "group.min.session.timeout.ms": 1000,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.backoff.ms": 200,
            "broker.session.timeout.ms": 3000,
            "broker.heartbeat.interval.ms": 500,
        }
        return "".join(f"{key}={value}\n" for key, value in properties.items())

    @property
    def client(self) -> dict[str, object]:
        """The librdkafka settings of a client of this broker."""
        return {"bootstrap.servers": self.bootstrap, "log_level": 0, **self.settings}

    def start(self) -> None:
        log = self._folder / "broker.log"
        with log.open("ab") as output:
            command = [*self._java, "kafka.Kafka", "server.properties"]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=output, stderr=output)

        def list_brokers():
            assert self._process.poll() is None, log.read_text()
            try:
                return AdminClient(self.client).list_topics(timeout=2).brokers
            except KafkaException:
                return None

        eventually(list_brokers, 180)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def _write_certificates(folder: Path) -> Path:
    """Write the broker's key store and its CA's certificate, and return the path of the latter."""
    ca = trustme.CA()
    issued = ca.issue_cert("127.0.0.1", "localhost")
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    # Java reads a key only as PKCS #8.
    key_pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "broker.pem").write_bytes(key_pem + issued.cert_chain_pems[0].bytes())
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
