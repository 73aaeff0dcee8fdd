"""The gate, started as the Helm chart's pod would start it."""

import ssl

import pytest
import trustme
from aiohttp import web
from confluent_kafka import Producer

from tests.deploy.chart import PRODUCTION, find, pod, probes, render
from tests.deploy.containers import Container
from tests.support.gate import TOKEN, Client, eventually, run
from tests.support.schemas import BROKEN, FIRST, PATCHED
from tests.support.upstream import recording_upstream

pytestmark = pytest.mark.integration


def mount_files(folder, files):
    """Write a ConfigMap or Secret as the kubelet does: every file links through `..data`, which an update swaps."""
    revision = folder / f"..{len(list(folder.iterdir()))}"
    revision.mkdir()
    for name, text in files.items():
        (revision / name).parent.mkdir(exist_ok=True)
        (revision / name).write_text(text)
        top, _, _ = name.partition("/")
        if not (folder / top).is_symlink():
            (folder / top).symlink_to(f"..data/{top}")
    (folder / "..new").symlink_to(revision.name)
    (folder / "..new").replace(folder / "..data")


def policy_files(manifests):
    """Return the files of the policy's volume, by path."""
    [source] = [volume["configMap"] for volume in pod(manifests)[0]["volumes"] if "configMap" in volume]
    data = find(manifests, "ConfigMap", source["name"])["data"]
    return {item["path"]: data[item["key"]] for item in source.get("items", ())} or data


def gate_of(manifests, root, secrets=None, container_type=Container):
    """Prepare a gate, or a monitor, with the arguments, variables and volumes of the pod in `manifests`."""
    spec, container = pod(manifests)
    variables = {}
    for variable in container["env"]:
        reference = variable.get("valueFrom", {}).get("secretKeyRef")
        variables[variable["name"]] = secrets[reference["name"]][reference["key"]] if reference else variable["value"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    gate = container_type(root, list(mounts.values()), container["args"], variables)
    assert gate.ports == {port["containerPort"] for port in container["ports"]}
    for volume in spec["volumes"]:
        folder = gate.path(mounts[volume["name"]])
        if "configMap" in volume:
            mount_files(folder, policy_files(manifests))
        elif source := volume.get("secret"):
            data = secrets[source["secretName"]]
            mount_files(folder, {item["path"]: data[item["key"]] for item in source.get("items", ())} or data)
    return gate


def probe_statuses(manifests, gate, tls=None):
    """Send the pod's startup, liveness and readiness probes, and return their HTTP statuses."""
    requests = [probe["httpGet"] for probe in probes(manifests)]
    scheme, _, _ = gate.admin.url.partition(":")
    assert {(request["port"], request["scheme"].lower()) for request in requests} == {("admin", scheme)}
    return [Client(gate.admin.url, tls=tls).send("GET", request["path"]).status for request in requests]


def test_pod_follows_a_teams_file(tmp_path):
    def chart(action):
        root = "subjects: [{match: orders, include: ./teams/orders.yaml}]"
        team = f"defaults: {{actions: {{patch: {action}}}}}"
        return render({"policy": {"text": root, "includes": {"teams/orders.yaml": team}}})

    manifests, changed = chart("reject"), chart("warn")
    assert find(changed, "Deployment") == find(manifests, "Deployment")
    with gate_of(manifests, tmp_path) as gate:
        assert gate.register(gate.load("orders", FIRST), PATCHED).verdict[:2] == (409, "reject")

        mount_files(gate.path("/etc/compatgate/policy"), policy_files(changed))
        eventually(lambda: gate.log("policy reloaded"))
        assert gate.register("orders", PATCHED).verdict[:2] == (200, "warn")


def test_default_pod_judges_follows_its_policy_and_keeps_its_data(tmp_path):
    manifests = render({})
    changed = render({"policy": {"text": "version: 1\ndefaults: {actions: {patch: approve}}"}})
    assert find(changed, "Deployment") == find(manifests, "Deployment")  # So no pod restarts.
    with gate_of(manifests, tmp_path) as gate:
        assert probe_statuses(manifests, gate) == [200, 200, 200]
        assert gate.register(gate.load("orders", FIRST), BROKEN).verdict[:2] == (409, "reject")

        mount_files(gate.path("/etc/compatgate/policy"), find(changed, "ConfigMap")["data"])
        eventually(lambda: gate.log("policy reloaded"))
        held = gate.register("orders", PATCHED)
        # `kubectl exec` runs a command with the pod's variables.
        approvals = run("approvals", "list", **gate.variables, COMPATGATE_ADMIN_URL=gate.admin.url)
        assert held.approval in approvals.stdout

        gate.restart()
        gate.use_first_token()
        gate.approve(held)
        assert gate.register("orders", PATCHED).verdict[::3] == (200, "1.0.1")
    assert {"ledger.db", "registry.db", "admin-token"} <= {file.name for file in gate.path("/data").iterdir()}


def test_observing_pod_refuses_nothing_and_stays_ready_without_its_registry(tmp_path):
    with recording_upstream(tmp_path / "registry") as registry:
        manifests = render({"upstream": {"url": registry.url}, "observe": True})
        with gate_of(manifests, tmp_path / "pod") as gate:
            assert gate.register(gate.load("orders", FIRST), BROKEN).verdict[:2] == (200, "reject")
            registry.stop()
            eventually(lambda: b"degraded" in gate.admin.send("GET", "/readyz").body)
            assert probe_statuses(manifests, gate) == [200, 200, 200]
            registry.start()


def test_production_pods_use_every_secret_and_share_one_ledger(tmp_path, postgres, broker):
    ca = trustme.CA()
    issued = ca.issue_cert("127.0.0.1")
    key_pair = {
        "tls.crt": issued.cert_chain_pems[0].bytes().decode(),
        "tls.key": issued.private_key_pem.bytes().decode(),
    }
    anonymous, client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.verify_mode = ssl.CERT_REQUIRED
    for context in (anonymous, client, server):
        ca.configure_trust(context)
    for context in (client, server):
        issued.configure_cert(context)

    async def accept(*_):
        return web.Response()

    with (
        recording_upstream(tmp_path / "registry", tls=server) as registry,
        recording_upstream(tmp_path / "hook") as hook,
        hook.misbehaving(accept),
    ):
        secrets = {
            "registry-reader": {"auth": "Bearer reader"},
            "ca": {"ca.crt": ca.cert_pem.bytes().decode(), "tls.key": "the CA's own key"},
            "gate-client": key_pair,
            "gate-server": key_pair,
            "ledger": {"url": postgres.new_database()},
            "admin": {"token": TOKEN},
            "kafka": {"client.properties": "compression.type=gzip\n"},
            "webhook": {"url": f"{hook.url}/hook", "secret": "signing-key"},
        }
        peers = {"upstream": {"url": registry.url}, "kafka": {"bootstrap": broker}}
        manifests = render(PRODUCTION | {key: PRODUCTION[key] | value for key, value in peers.items()})
        with (
            gate_of(manifests, tmp_path / "a", secrets) as gate_a,
            gate_of(manifests, tmp_path / "b", secrets) as gate_b,
        ):
            gate_a.tls = gate_b.tls = client
            gate_a.admin.tls = gate_b.admin.tls = anonymous
            assert probe_statuses(manifests, gate_a, anonymous) == [200, 200, 200]
            with pytest.raises((ssl.SSLError, ConnectionError)):
                Client(gate_a.url, tls=anonymous).send("GET", "/subjects")

            declared = BROKEN | {"x-semver": "2.0.0"}
            gate_b.approve(gate_a.register(gate_a.load("payments.orders", FIRST), declared))
            assert gate_b.register("payments.orders", declared).verdict[::3] == (200, "2.0.0")

            assert gate_a.send("POST", "/subjects/orders/versions", b" " * 2_000_001).status == 413
            gate_a.send("PUT", "/exporters/one", {})
            assert ("PUT", "/exporters/one") in registry.writes()
            assert "Bearer reader" in {request.headers.get("Authorization") for request in registry.seen}
            assert eventually(lambda: hook.seen)[0].headers["webhook-signature"].startswith("v1,")
            eventually(
                lambda: sum(gate.metric("compatgate_events_published_total", sink="kafka") for gate in (gate_a, gate_b))
            )
            assert "schema-decisions" in Producer({"bootstrap.servers": broker}).list_topics(timeout=30).topics
            assert not gate_a.path("/etc/compatgate/tls-client-ca/tls.key").exists()
            assert list(gate_a.path("/data").iterdir()) == []
