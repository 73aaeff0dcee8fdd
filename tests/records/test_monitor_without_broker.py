"""What `compatgate monitor` does with bad settings, and when it loses Kafka."""

import time

import pytest
from confluent_kafka import Producer

from tests.records.monitors import ORDER, Monitor, order
from tests.support import forks
from tests.support.gate import Client, environment, eventually
from tests.support.peers import embedded_registry

POLICY = "subjects: [{match: orders-value, records: {monitor: true}}]"


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"COMPATGATE_POLICY": "absent.yaml"}, "absent.yaml"),
        ({"COMPATGATE_KAFKA_CONFIG": "misspelt.properties"}, 'No such configuration property: "sasl.pasword"'),
        ({"COMPATGATE_MONITOR_LISTEN": "9082"}, "expected HOST:PORT"),
        ({"COMPATGATE_MONITOR_REFRESH_SECONDS": "nan"}, "expected from 0.1 to 300 seconds"),
        ({"COMPATGATE_REGISTRY": "registry"}, "--registry takes a URL"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, own_upstream, variables, message):
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / "misspelt.properties").write_text("sasl.pasword=hidden")
    usual = {"COMPATGATE_POLICY": "policy.yaml", "COMPATGATE_REGISTRY": own_upstream.url}
    usual |= {"COMPATGATE_KAFKA_BOOTSTRAP": own_upstream.url.removeprefix("http://")}

    process = forks.Fork(["monitor"], tmp_path, environment(**usual | variables), tmp_path / "output")

    try:
        assert process.wait(60) == 2
    finally:
        process.kill()
    output = (tmp_path / "output").read_text()
    assert message in output
    assert "hidden" not in output


@pytest.mark.integration
def test_a_monitor_that_is_cut_off_from_kafka_reports_no_silence(tmp_path):
    cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = cluster.list_topics(timeout=10).brokers.values()
    with embedded_registry(tmp_path / "registry.db") as registry:
        schema_id = Client(registry.url).register("orders-value", ORDER | {"x-contract": {"cadence": "1h"}}).json["id"]
        cluster.produce("orders", order(schema_id), timestamp=int(time.time() - 7200) * 1000)
        cluster.flush()
        with Monitor(tmp_path, {"bootstrap.servers": f"{broker.host}:{broker.port}"}, registry.url, POLICY) as monitor:
            monitor.reaches(1, "warning", rule="cadence-missed")

            del cluster

            monitor.reaches(0, "kafka_up")
            assert (monitor.metric("warning"), monitor.metric("silence_seconds")) == (0, 0)
            assert monitor.admin.get("/healthz") == {"status": "ok"}
            assert eventually(lambda: monitor.log("kafka unavailable"))
