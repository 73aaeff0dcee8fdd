"""The monitor in the Helm chart: what is rendered, and its pod beside the gate's."""

import ssl
from urllib.parse import urlsplit

import pytest
import trustme
from confluent_kafka import Producer

from tests.deploy.chart import PRODUCTION, find, find_all, helm, render
from tests.deploy.containers import CHART, MonitorContainer
from tests.deploy.test_chart_pods import gate_of
from tests.support.gate import TOKEN, eventually
from tests.support.require import import_or_missing

pytestmark = pytest.mark.integration

ENABLED = {"enabled": True, "kafka": {"bootstrap": "kafka:9092"}}
WITH_SECRETS = ENABLED | {
    "kafka": {"bootstrap": "kafka:9092", "config": {"existingSecret": "kafka"}},
    "registry": {"auth": {"existingSecret": "reader"}},
    "token": {"existingSecret": "reporter"},
    "ca": {"existingSecret": "ca"},
    "clientCertificate": {"existingSecret": "client"},
}
CLIENTS = [{"podSelector": {"matchLabels": {"a": "b"}}}]
EVERYTHING = PRODUCTION | {"monitor": WITH_SECRETS, "networkPolicy": PRODUCTION["networkPolicy"] | {"clients": CLIENTS}}


def of_monitor(manifests):
    """Keep the monitor's manifests, and the policy that it shares."""
    return [manifest for manifest in manifests if manifest["metadata"]["name"].endswith(("-monitor", "-policy"))]


def of_gate(manifests):
    return [manifest for manifest in manifests if not manifest["metadata"]["name"].endswith("-monitor")]


@pytest.mark.parametrize("values", [{"monitor": ENABLED}, EVERYTHING], ids=["least", "everything"])
def test_it_is_valid_restricted_and_leaves_the_gates_pods_alone(values):
    manifests, validate = render(values), import_or_missing("kubernetes_validate").validate
    assert helm("lint", "--strict", CHART, values=values).returncode == 0
    built_in = [manifest for manifest in manifests if "coreos" not in manifest["apiVersion"]]
    assert {validate(manifest, "1.27", strict=True) for manifest in built_in} == {"1.27"}

    gate, monitor = (find(part(manifests), "Deployment")["spec"] for part in (of_gate, of_monitor))
    assert gate == find(render(values | {"monitor": {"enabled": False}}), "Deployment")["spec"]
    labels = monitor["template"]["metadata"]["labels"].items()
    selecting = [service for service in find_all(manifests, "Service") if service["spec"]["selector"].items() <= labels]
    assert selecting == [find(manifests, "Service", "-monitor")]
    assert monitor["selector"]["matchLabels"].items() <= labels
    gate_pod, monitor_pod = gate["template"]["spec"], monitor["template"]["spec"]
    for key in ("securityContext", "automountServiceAccountToken", "enableServiceLinks"):
        assert monitor_pod[key] == gate_pod[key]
    for key in ("securityContext", "image"):
        assert monitor_pod["containers"][0][key] == gate_pod["containers"][0][key]


def test_it_may_reach_the_gate_and_only_prometheus_may_reach_it():
    def sources(manifests, suffix):
        return [rule["from"] for rule in find(manifests, "NetworkPolicy", suffix)["spec"]["ingress"]]

    manifests, prometheus = render(EVERYTHING), PRODUCTION["networkPolicy"]["admin"]
    monitor = {"podSelector": find(manifests, "Deployment", "-monitor")["spec"]["selector"]}
    direct = render(EVERYTHING | {"monitor": ENABLED | {"registry": {"url": "https://registry"}}})

    assert sources(manifests, "main-compatgate") == [[*CLIENTS, monitor], [*prometheus, monitor]]
    assert sources(manifests, "-monitor") == [prometheus]
    assert [len(sources(chart, "-registry")[0]) for chart in (manifests, direct)] == [1, 2]
    scrape = find(manifests, "ServiceMonitor", "-monitor")["spec"]
    service = find(manifests, "Service", "-monitor")
    assert scrape["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert scrape["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert scrape["endpoints"][0]["relabelings"][0]["replacement"] == "record-monitor/data/main"


@pytest.mark.parametrize(
    ("values", "expected_text"),
    [
        ({"monitor": {"enabled": True}}, "needs monitor.kafka.bootstrap"),
        (PRODUCTION | {"monitor": ENABLED}, "set monitor.clientCertificate.existingSecret"),
        ({"monitor": {"registry": {"url": "https://user:password@registry"}}}, "url"),
        ({"monitor": {"replicas": 2}}, "replicas"),
    ],
)
def test_refuses(values, expected_text):
    result = helm("template", "main", CHART, values=values)
    assert (result.returncode, expected_text in result.stderr) == (1, True)


def test_its_pod_uses_every_secret_and_reports_to_the_gates_pod(tmp_path, broker):
    ca, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    ca.configure_trust(tls)
    issued = ca.issue_cert("127.0.0.1")
    secrets = {
        "ca": {"ca.crt": ca.cert_pem.bytes().decode()},
        "server": {
            "tls.crt": issued.cert_chain_pems[0].bytes().decode(),
            "tls.key": issued.private_key_pem.bytes().decode(),
        },
        "client": {"tls-combined.pem": issued.private_key_and_cert_chain_pem.bytes().decode()},
        "admin": {"token": TOKEN},
        "reader": {"auth": "monitor:password"},
        "kafka": {"client.properties": "client.id=monitor\n"},
    }
    values = {
        "policy": {"text": "subjects: [{match: clicks-value, records: {monitor: true}}]"},
        "adminToken": {"existingSecret": "admin"},
        "tls": PRODUCTION["tls"] | {port: {"existingSecret": "server"} for port in ("registry", "admin")},
        "monitor": WITH_SECRETS | {"extraEnv": [{"name": "COMPATGATE_MONITOR_REFRESH_SECONDS", "value": "0.2"}]},
    }
    values["tls"]["registry"]["clientCA"] = {"existingSecret": "ca"}
    manifests, producer = render(values), Producer({"bootstrap.servers": broker})
    producer.produce("clicks", b"no envelope")
    assert producer.flush(30) == 0

    with gate_of(of_gate(manifests), tmp_path / "gate", secrets) as gate:
        gate.admin.tls = tls
        token = gate.admin.send("POST", "/api/v1/tokens", {"name": "monitor", "role": "reporter"}).json["token"]
        peers = {"kafka:9092": broker}
        for suffix, url in (("main-compatgate", gate.url), ("-admin", gate.admin.url)):
            service = find(manifests, "Service", suffix)
            peers[f"{service['metadata']['name']}.data.svc:{service['spec']['ports'][0]['port']}"] = urlsplit(
                url
            ).netloc
        [container] = find(manifests, "Deployment", "-monitor")["spec"]["template"]["spec"]["containers"]
        for address, on_loopback in peers.items():
            assert address in str(container["args"])
            container["args"] = [argument.replace(address, on_loopback) for argument in container["args"]]
        secrets["reporter"] = {"token": token}

        with gate_of(of_monitor(manifests), tmp_path / "monitor", secrets, MonitorContainer) as monitor:
            path = "/api/v1/subjects/clicks-value/records"
            eventually(lambda: (gate.admin.get(path)["totals"] or {}).get("invalid"))
            assert gate.admin.get(path)["status"] == "current"
            probes = [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "liveness", "readiness")]
            assert [monitor.admin.send("GET", path).status for path in probes] == [200] * 3
