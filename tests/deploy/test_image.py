"""The Dockerfile and the Compose file, as far as they can be run without a container engine."""

import json
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from tests.deploy.containers import DEPLOY, IMAGE, Container, MonitorContainer, dockerfile_stages, load_yaml, output_of
from tests.support.gate import environment, eventually
from tests.support.schemas import BROKEN, FIRST, ROOT
from tests.support.tools import tool
from tests.support.upstream import recording_upstream


def copy_instructions():
    """List the sources and then the target of each COPY in the build stage."""
    return [arguments.split() for instruction, arguments in dockerfile_stages()[0] if instruction == "COPY"]


def test_build_context_holds_exactly_what_is_copied():
    lines = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert lines[0] == "*"
    assert {line[1:] for line in lines if line.startswith("!")} == {
        source for *sources, _ in copy_instructions() for source in sources
    }


def test_image_runs_as_a_numbered_user_who_owns_the_data_folder():
    assert IMAGE["USER"] == "10001:10001"
    assert f"-o 10001 -g 10001 -m 0700 {IMAGE['VOLUME']}" in IMAGE["RUN"]


@pytest.mark.integration
def test_build_steps_make_a_gate_that_passes_its_health_check(tmp_path):
    source, home = tmp_path / "src", tmp_path / "opt"
    source.mkdir()
    for *names, target in copy_instructions():
        for name in names:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, source / target)
    build = (
        dict(dockerfile_stages()[0])["RUN"]
        .replace("/opt/compatgate", str(home))
        .replace("python -m", f"{sys.executable} -m")
    )
    output_of("sh", "-c", build, cwd=source)
    shutil.rmtree(source)
    output_of(home / "bin/python", "-c", "import psycopg, confluent_kafka, cel_expr_python")

    [entry] = json.loads(IMAGE["ENTRYPOINT"])
    with Container(tmp_path / "root", [IMAGE["VOLUME"], "/tmp"], program=[str(home / "bin" / entry)]) as gate:
        assert gate.ports == set(map(int, IMAGE["EXPOSE"].split()))
        assert gate.register("orders", FIRST).verdict == (200, "allow", "none", "1.0.0")
        assert "decimal-rescaled" in gate.register("orders", BROKEN).message
        program, *arguments = json.loads(IMAGE["HEALTHCHECK"].partition("CMD")[2])
        address = urlsplit(gate.admin.url).netloc
        check = [home / "bin" / program, *(argument.replace("127.0.0.1:9081", address) for argument in arguments)]
        assert address in check[-1]
        assert subprocess.run(check).returncode == 0
    assert subprocess.run(check, capture_output=True).returncode == 1


@pytest.fixture(scope="module")
def services():
    command = [tool("docker-compose"), "--file", DEPLOY / "compose.yaml", "config", "--format", "json"]
    return json.loads(output_of(*command, env=environment(POSTGRES_PASSWORD="another", MONITOR_TOKEN="")))["services"]


def mounted(service, inside):
    """Return the path in the repository that is mounted at a path inside a service's container."""
    [volume] = [mount for mount in service["volumes"] if f"{inside}/".startswith(f"{mount['target']}/")]
    return ROOT / (volume["source"] + inside.removeprefix(volume["target"]))


@pytest.mark.integration
def test_compose_publishes_on_loopback_and_hides_the_stores(services):
    published = {(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", ())}
    assert published == {(name, "127.0.0.1") for name in ("gate", "kafka", "prometheus", "grafana")}
    assert {name for name, service in services.items() if "stores" not in service["networks"]} == {
        "prometheus",
        "grafana",
    }
    assert list(services["registry"]["networks"]) == ["stores"]


@pytest.mark.integration
def test_compose_services_use_the_right_addresses_and_paths(services):
    gate = services["gate"]["environment"]
    kafka = services["kafka"]["environment"]
    registry = services["registry"]["environment"]
    postgres = services["postgres"]["environment"]
    assert gate["COMPATGATE_UPSTREAM"] == registry["SCHEMA_REGISTRY_LISTENERS"].replace("0.0.0.0", "registry")
    assert f"://{gate['COMPATGATE_KAFKA_BOOTSTRAP']}," in kafka["KAFKA_ADVERTISED_LISTENERS"]
    assert registry["SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS"].endswith(gate["COMPATGATE_KAFKA_BOOTSTRAP"])
    database = "postgresql://{POSTGRES_USER}:{POSTGRES_PASSWORD}@postgres:5432/{POSTGRES_DB}".format(**postgres)
    assert gate["COMPATGATE_DATABASE"] == database

    job, monitor_job = load_yaml(mounted(services["prometheus"], "/etc/prometheus/prometheus.yml"))["scrape_configs"]
    assert job["static_configs"] == [{"targets": ["gate:9081"]}]
    monitor = services["monitor"]["environment"]
    assert monitor_job["static_configs"] == [
        {"targets": [monitor["COMPATGATE_MONITOR_LISTEN"].replace("0.0.0.0", "monitor")]}
    ]
    assert monitor["COMPATGATE_REGISTRY"] == gate["COMPATGATE_UPSTREAM"]
    assert all(monitor[name] == gate[name] for name in ("COMPATGATE_KAFKA_BOOTSTRAP", "COMPATGATE_POLICY"))
    grafana = services["grafana"]
    [source] = load_yaml(mounted(grafana, "/etc/grafana/provisioning/datasources/prometheus.yaml"))["datasources"]
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"
    [provider] = load_yaml(mounted(grafana, "/etc/grafana/provisioning/dashboards/compatgate.yaml"))["providers"]
    home = mounted(grafana, grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert list(mounted(grafana, provider["options"]["path"]).iterdir()) == [home]


@pytest.mark.integration
def test_gate_runs_with_the_compose_settings(services, tmp_path, postgres, broker):
    service = services["gate"]
    with recording_upstream(tmp_path / "registry") as registry:
        peers = {"UPSTREAM": registry.url, "DATABASE": postgres.new_database(), "KAFKA_BOOTSTRAP": broker}
        peers = {f"COMPATGATE_{name}": value for name, value in peers.items()}
        assert peers.keys() <= service["environment"].keys()
        mounts = [*(volume["target"] for volume in service["volumes"]), *service["tmpfs"]]
        gate = Container(tmp_path / "root", mounts, variables=service["environment"] | peers)
        policy = service["environment"]["COMPATGATE_POLICY"]
        shutil.copy(mounted(service, policy), gate.path(policy))
        with gate:
            assert gate.ports == {port["target"] for port in service["ports"]}
            gate.use_first_token()
            gate.approve(gate.register(gate.load("payments.orders", FIRST), BROKEN | {"x-semver": "2.0.0"}))
            assert registry.direct.versions("payments.orders") == [1]
            eventually(lambda: gate.metric("compatgate_events_published_total", sink="kafka") >= 3)


@pytest.mark.integration
def test_monitor_runs_with_the_compose_settings_and_passes_its_health_check(services, tmp_path, broker):
    service = services["monitor"]
    with recording_upstream(tmp_path / "registry") as registry:
        peers = {"COMPATGATE_REGISTRY": registry.url, "COMPATGATE_KAFKA_BOOTSTRAP": broker}
        mounts = [*(volume["target"] for volume in service["volumes"]), *service["tmpfs"], IMAGE["VOLUME"]]
        variables = service["environment"] | peers
        assert not variables["COMPATGATE_ADMIN_URL"]
        monitor = MonitorContainer(tmp_path / "root", mounts, service["command"], variables)
        shutil.copy(mounted(service, variables["COMPATGATE_POLICY"]), monitor.path(variables["COMPATGATE_POLICY"]))
        with monitor:
            script, address = service["healthcheck"]["test"][-1], urlsplit(monitor.admin.url).netloc
            check = [sys.executable, "-c", script.replace("127.0.0.1:9082", address)]
            assert address in check[-1]
            eventually(lambda: subprocess.run(check).returncode == 0)
