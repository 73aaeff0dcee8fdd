"""What the Helm chart renders, and which values it refuses."""

import json
import re
import shutil
import tarfile
import tomllib

import pytest

from compatgate_proxy.cli.serve import serve
from compatgate_proxy.config import parse_headers
from tests.deploy.chart import PRODUCTION, find, find_all, helm, pod, probes, render
from tests.deploy.containers import CHART, DEPLOY, IMAGE, load_yaml, output_of
from tests.support.require import import_or_missing
from tests.support.schemas import ROOT
from tests.support.tools import tool

pytestmark = pytest.mark.integration

UPSTREAM = {"upstream": {"url": "http://registry:8081"}}
DATABASE = {"database": {"existingSecret": "ledger"}}
STATELESS = UPSTREAM | DATABASE | {"adminToken": {"existingSecret": "admin"}}
AUTOSCALED = {"autoscaling": {"enabled": True}}
ADMIN_BY_CERTIFICATE = {"tls": {"admin": {"existingSecret": "gate-server", "clientCA": {"existingSecret": "ca"}}}}
CUSTOMISED = {
    "fullnameOverride": "gate",
    "image": {"digest": "sha256:" + "0" * 64},
    "imagePullSecrets": [{"name": "pull"}],
    "policy": {"existingConfigMap": "ours"},
    "persistence": {"existingClaim": "old"},
    "service": {"registry": {"type": "LoadBalancer", "port": 80, "annotations": {"a": "b"}}},
    "networkPolicy": {"enabled": True, "clients": [{"podSelector": {"matchLabels": {"a": "b"}}}]},
    "preStopSeconds": 0,
    "serviceAccountName": "gate",
    "priorityClassName": "high",
    "podAnnotations": {"a": "b"},
    "podLabels": {"a": "b", "app.kubernetes.io/name": "must-not-win"},
    "nodeSelector": {"a": "b"},
    "tolerations": [{"operator": "Exists"}],
    "affinity": {"nodeAffinity": {}},
    "extraEnv": [{"name": "PGSSLROOTCERT", "value": "/pg/ca.crt"}],
    "extraVolumes": [{"name": "pg", "secret": {"secretName": "pg"}}],
    "extraVolumeMounts": [{"name": "pg", "mountPath": "/pg"}],
}
DEPLOYMENTS = {
    "default": {},
    "production": PRODUCTION,
    "autoscaled": STATELESS | AUTOSCALED | {"podDisruptionBudget": {"maxUnavailable": "50%"}},
    "upstream on SQLite": UPSTREAM | {"observe": True, "persistence": {"storageClass": "fast"}},
    "embedded on PostgreSQL": DATABASE | ADMIN_BY_CERTIFICATE,
    "throwaway": {"persistence": {"enabled": False}},
    "customised": CUSTOMISED,
}
every_deployment = pytest.mark.parametrize("values", DEPLOYMENTS.values(), ids=DEPLOYMENTS)


def kinds(manifests):
    return sorted(manifest["kind"] for manifest in manifests)


@every_deployment
def test_lint_finds_nothing(values):
    result = helm("lint", "--strict", CHART, values=values)
    assert result.returncode == 0, result.stdout + result.stderr


@every_deployment
@pytest.mark.parametrize("version", ["1.27", "1.37"])
def test_manifests_are_valid(values, version):
    kubernetes_validate = import_or_missing("kubernetes_validate")
    built_in = [
        manifest for manifest in render(values) if not manifest["apiVersion"].startswith("monitoring.coreos.com/")
    ]
    assert {kubernetes_validate.validate(manifest, version, strict=True) for manifest in built_in} == {version}


@every_deployment
def test_pod_is_restricted_and_its_parts_refer_to_each_other(values):
    manifests = render(values)
    spec, container = pod(manifests)
    assert spec["securityContext"]["runAsNonRoot"] is True
    assert "{runAsUser}:{runAsGroup}".format(**spec["securityContext"]) == IMAGE["USER"]
    assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    assert container["securityContext"] == {
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
    }
    assert (spec["automountServiceAccountToken"], spec["enableServiceLinks"]) == (False, False)
    assert [mount["name"] for mount in container["volumeMounts"]] == [volume["name"] for volume in spec["volumes"]]
    assert not any("subPath" in mount for mount in container["volumeMounts"])

    deployment = find(manifests, "Deployment")["spec"]
    selector = deployment["selector"]["matchLabels"]
    assert selector.items() <= deployment["template"]["metadata"]["labels"].items()
    services = [service["spec"] for service in find_all(manifests, "Service")]
    assert [service["selector"] for service in services] == [selector, selector]
    assert {service["ports"][0]["targetPort"] for service in services} == {port["name"] for port in container["ports"]}


def test_defaults_are_one_replica_on_a_volume_that_outlives_the_release():
    manifests = render({})
    assert kinds(manifests) == ["ConfigMap", "Deployment", "PersistentVolumeClaim", "Service", "Service"]
    deployment, claim = find(manifests, "Deployment")["spec"], find(manifests, "PersistentVolumeClaim")["metadata"]
    assert (deployment["replicas"], deployment["strategy"]) == (1, {"type": "Recreate"})
    assert claim["annotations"] == {"helm.sh/resource-policy": "keep"}
    spec, container = pod(manifests)
    assert {"name": "data", "persistentVolumeClaim": {"claimName": claim["name"]}} in spec["volumes"]
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert container["image"] == f"compatgate:{version}"


@pytest.mark.parametrize("values", [UPSTREAM, DATABASE])
def test_any_state_in_the_pod_keeps_the_volume_and_never_overlaps_pods(values):
    manifests = render(values)
    assert "PersistentVolumeClaim" in kinds(manifests)
    assert find(manifests, "Deployment")["spec"]["strategy"] == {"type": "Recreate"}


def test_autoscaled_replicas_roll_without_a_volume():
    manifests = render(STATELESS | AUTOSCALED)
    deployment = find(manifests, "Deployment")
    assert "replicas" not in deployment["spec"]
    assert deployment["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"] == 0
    assert "PersistentVolumeClaim" not in kinds(manifests)
    target = find(manifests, "HorizontalPodAutoscaler")["spec"]["scaleTargetRef"]
    assert target["name"] == deployment["metadata"]["name"]
    assert find(manifests, "PodDisruptionBudget")["spec"]["selector"] == deployment["spec"]["selector"]


def test_gate_reads_the_extra_headers_as_they_were_given():
    headers = {"target-sr-cluster": "lsrc-1", "X-Note": "a: 'b' # c"}
    _, container = pod(render({"upstream": {"url": "http://registry", "headers": headers}}))
    [value] = [entry["value"] for entry in container["env"] if entry["name"] == "COMPATGATE_REGISTRY_HEADERS"]
    assert parse_headers(value) == headers


def test_grace_period_covers_the_pause_and_the_drain():
    spec, container = pod(render({"preStopSeconds": 40}))
    assert container["lifecycle"]["preStop"]["exec"]["command"] == ["sleep", "40"]
    assert spec["terminationGracePeriodSeconds"] > 40 + 25


def test_probes_only_connect_when_the_admin_port_wants_a_certificate():
    manifests = render(ADMIN_BY_CERTIFICATE)
    assert [probe.get("tcpSocket") for probe in probes(manifests)] == [{"port": "admin"}] * 3


@pytest.mark.parametrize("release", ["r" * 53, "a.b"])
def test_any_release_name_makes_valid_service_names(release):
    names = {service["metadata"]["name"] for service in find_all(render({}, release), "Service")}
    assert len(names) == 2
    assert all(len(name) <= 63 and "." not in name for name in names)


def test_only_the_gate_and_the_registry_itself_may_enter_the_registry():
    manifests = render(PRODUCTION)
    policy = find(manifests, "NetworkPolicy", "-registry")
    registry = {"matchLabels": {"app": "schema-registry"}}
    gate = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "data"}},
        "podSelector": find(manifests, "Deployment")["spec"]["selector"],
    }
    assert policy["metadata"]["namespace"] == "kafka"
    assert policy["spec"] == {
        "podSelector": registry,
        "policyTypes": ["Ingress"],
        "ingress": [
            {"ports": [{"port": 8081, "protocol": "TCP"}], "from": [gate]},
            {"from": [{"podSelector": registry}]},
        ],
    }


def test_policy_volume_lists_its_files_only_if_some_are_in_folders():
    def source(**policy):
        spec, _ = pod(render({"policy": policy}))
        return next(volume["configMap"] for volume in spec["volumes"] if volume["name"] == "policy")

    items = [{"key": "root", "path": "policy.yaml"}, {"key": "a", "path": "teams/a.yaml"}]
    assert source(includes={"a.yaml": "version: 1"}) == source() == {"name": "main-compatgate-policy"}
    assert source(existingConfigMap="ours", existingItems=items) == {"name": "ours", "items": items}


def test_the_addresses_of_teams_come_from_a_secret():
    pod = find(render({"notifications": {"existingSecret": "addresses"}}), "Deployment")["spec"]["template"]["spec"]
    assert "--notifications=/etc/compatgate/notifications/notifications.yaml" in pod["containers"][0]["args"]
    assert [volume["secret"]["secretName"] for volume in pod["volumes"] if "secret" in volume] == ["addresses"]


def test_network_policy_keeps_the_admin_port_in_the_namespace_unless_told():
    def sources(values):
        rules = find(render(values), "NetworkPolicy", "main-compatgate")["spec"]["ingress"]
        return {rule["ports"][0]["port"]: rule.get("from") for rule in rules}

    assert sources({"networkPolicy": {"enabled": True}}) == {8081: None, 9081: [{"podSelector": {}}]}
    assert sources(PRODUCTION)[9081] == PRODUCTION["networkPolicy"]["admin"]


def test_monitoring_scrapes_the_admin_service_and_carries_the_rules_and_the_dashboard():
    manifests = render(PRODUCTION)
    monitor = find(manifests, "ServiceMonitor")["spec"]
    wanted_labels = monitor["selector"]["matchLabels"].items()
    [service] = [
        service for service in find_all(manifests, "Service") if wanted_labels <= service["metadata"]["labels"].items()
    ]
    [endpoint] = monitor["endpoints"]
    assert (
        (endpoint["port"], endpoint["scheme"]) == (service["spec"]["ports"][0]["name"], "https") == ("admin", "https")
    )
    assert endpoint["relabelings"][0]["replacement"] == "compatgate/data/main"
    assert find(manifests, "PrometheusRule")["spec"] == load_yaml(DEPLOY / "prometheus/rules.yaml")
    dashboard = find(manifests, "ConfigMap", "-dashboard")["data"]["compatgate.json"]
    assert json.loads(dashboard) == json.loads((DEPLOY / "grafana/dashboards/compatgate.json").read_text())


def test_packaged_chart_holds_the_files_that_it_links_to(tmp_path):
    output_of(tool("helm"), "package", CHART, "--destination", tmp_path)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as archive:
        rules = archive.extractfile("compatgate/files/rules.yaml").read()
    assert rules == (DEPLOY / "prometheus/rules.yaml").read_bytes()


REFUSED = [
    ({"replicaCount": 2}, "needs both upstream.url and database"),
    ({"replicaCount": 2} | UPSTREAM, "needs both upstream.url and database"),
    ({"replicaCount": 2} | DATABASE, "needs both upstream.url and database"),
    (AUTOSCALED, "needs both upstream.url and database"),
    (AUTOSCALED | UPSTREAM, "needs both upstream.url and database"),
    (AUTOSCALED | DATABASE, "needs both upstream.url and database"),
    (UPSTREAM | DATABASE, "set adminToken.existingSecret"),
    (STATELESS | {"upstream": {"url": ""}, "persistence": {"enabled": False}}, "would outlive"),
    (STATELESS | {"autoscaling": {"enabled": True, "minReplicas": 9}}, "minReplicas is above"),
    (STATELESS | AUTOSCALED | {"resources": {"requests": None}}, "needs resources.requests.cpu"),
    ({"tls": {"registry": {"clientCA": {"existingSecret": "ca"}}}}, "needs tls.registry.existingSecret"),
    ({"upstream": {"url": "http://registry", "ca": {"existingSecret": "ca"}}}, "starts with https://"),
    ({"kafka": {"config": {"existingSecret": "kafka"}}}, "needs kafka.bootstrap"),
    (ADMIN_BY_CERTIFICATE | {"serviceMonitor": {"enabled": True}}, "set serviceMonitor.tlsConfig"),
    (UPSTREAM | {"networkPolicy": {"enabled": True}}, "set networkPolicy.registry.podLabels"),
    (
        {"policy": {"text": "subjects: [{match: a, include: a.yaml}]"}},
        "includes a.yaml, which is not in policy.includes",
    ),
    ({"policy": {"includes": {"a.yaml": "subjects: ["}}}, "a.yaml is not a YAML mapping"),
    ({"policy": {"includes": {"../a.yaml": "version: 1"}}}, "must be a relative path"),
    ({"policy": {"includes": {"policy.yaml": "version: 1"}}}, "policy.yaml and policy.text need the same key"),
    ({"policy": {"includes": {"a/b": "version: 1", "a__b": "version: 1"}}}, "a__b and a/b need the same key"),
    ({"policy": {"text": "subjects: ["}}, "policy.text is not a YAML mapping"),
    # values.schema.json refuses the rest.
    ({"replicas": 2}, "replicas"),
    ({"replicaCount": "2"}, "replicaCount"),
    ({"upstream": {"url": "https://user:password@registry"}}, "url"),
    ({"upstream": {"headers": {"X-Groups": "a,b"}}}, "headers"),
    ({"database": {"url": "postgresql://ledger"}}, "url"),
    ({"settings": {"database": "postgresql://ledger"}}, "database"),
    ({"settings": {"max_requests": 10}}, "max_requests"),
    ({"extraEnv": [{"name": "COMPATGATE_UPSTREAM", "value": "http://registry"}]}, "extraEnv"),
]


@pytest.mark.parametrize(("values", "expected_text"), REFUSED)
def test_refuses(values, expected_text):
    result = helm("template", "main", CHART, values=values)
    assert result.returncode == 1
    assert expected_text in result.stderr


def test_settings_cannot_repeat_an_option_that_the_chart_sets():
    _, container = pod(render(PRODUCTION | {"settings": {}, "observe": True}))
    flags = {argument.partition("=")[0] for argument in container["args"][1:]}
    assert "--observe" in flags
    assert flags <= {option.opts[0] for option in serve.params}
    settings = {flag.removeprefix("--"): "x" for flag in flags}
    refusal = helm("template", "main", CHART, values={"settings": settings}).stderr
    assert [name for name in settings if not re.search(f"settings[./]{name}[':]", refusal)] == []


@pytest.mark.parametrize(
    ("values", "expected_text"),
    [
        ({}, "exec deployment/main-compatgate -- cat /data/admin-token"),
        (PRODUCTION, "schema.registry.url=https://main-compatgate.data.svc:8081"),
        (DEPLOYMENTS["throwaway"], "The ledger and every schema will be lost"),
        (UPSTREAM, "does not stop clients from bypassing the gate"),
    ],
)
def test_notes(tmp_path, values, expected_text):
    # Only `helm install` prints notes, and Helm 3 calls the current cluster even for a dry run.
    chart = shutil.copytree(CHART, tmp_path / "chart")
    (chart / "templates/NOTES.txt").rename(chart / "notes")
    (chart / "templates/notes.yaml").write_text('notes: {{ tpl (.Files.Get "notes") . | toJson }}')
    result = helm("template", "main", chart, "--show-only", "templates/notes.yaml", values=values)
    assert expected_text in result.stdout, result.stderr


def test_sign_in_takes_its_secret_from_a_secret_and_needs_the_public_url():
    grants = ["cn=staff,ou=groups=viewer", "{team}-leads=approver:{team}"]
    values = {"oidc": {"issuer": "https://login.example", "clientSecret": {"existingSecret": "oidc"}, "grants": grants}}

    _, container = pod(render(values | {"settings": {"public-url": "https://gate.example"}}))

    options = {"--oidc-issuer=https://login.example", *(f"--oidc-grant={grant}" for grant in grants)}
    assert options <= set(container["args"])
    [secret] = [variable for variable in container["env"] if variable["name"] == "COMPATGATE_OIDC_CLIENT_SECRET"]
    assert secret["valueFrom"]["secretKeyRef"] == {"name": "oidc", "key": "client-secret"}
    assert "settings.public-url" in helm("template", "main", CHART, values=values).stderr
