"""Every query of the dashboard and the alerts, on a real Prometheus that scrapes two replicas and a monitor."""

import json
import math
import re
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlencode, urlsplit

import pytest
from confluent_kafka import Producer

from tests.deploy.containers import DEPLOY, load_yaml
from tests.records import monitors
from tests.support.gate import Client, Gate, eventually
from tests.support.postgres import free_port
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, order
from tests.support.tools import tool
from tests.support.upstream import error, recording_upstream

DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/compatgate.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}
RULES = [rule for group in load_yaml(DEPLOY / "prometheus/rules.yaml")["groups"] for rule in group["rules"]]
_, JOB, MONITOR_JOB = DASHBOARD["templating"]["list"]
VARIABLES = {"$job": JOB["allValue"], "$__range": "6h", "$__interval": "10m", "$__rate_interval": "10m"}
VARIABLES["$monitor"] = MONITOR_JOB["allValue"]
POLICY = """
version: 1
defaults: {declare: never}
subjects:
  - {match: "payments.*", owner: payments-team, actions: {incompatible: approve}}
  - {match: "shop.*", owner: shop-team}
  - {match: "sandbox.*", owner: lab, mode: observe}
"""
MONITOR_POLICY = """
subjects:
  - {match: clicks-value, owner: web, records: {monitor: true, mode: strict, clean_topic: clean-clicks}}
  - {match: views-value, owner: web, records: {monitor: true}}
"""


class Prometheus(Client):
    def api(self, path, **query):
        return self.get(f"/api/v1/{path}?{urlencode(query)}")["data"]

    def values(self, query):
        """Run a query. Each result is keyed by the values of its labels, in the order of the labels' names."""
        values = {}
        for series in self.api("query", query=query)["result"]:
            labels = series["metric"]
            values[tuple(labels[name] for name in sorted(labels))] = float(series["value"][1])
        return values

    def panel(self, title):
        return self.values(expand(PANELS[title]["targets"][0]["expr"]))

    def alerts(self):
        return {
            (alert["labels"]["alertname"], alert["annotations"]["summary"]) for alert in self.api("alerts")["alerts"]
        }


def expand(query):
    """Fill in Grafana's variables."""
    return re.sub(r"\$\w+", lambda match: VARIABLES[match[0]], query)


@contextmanager
def prometheus_for(folder, gates, monitor):
    config = load_yaml(DEPLOY / "prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    for job, servers in zip(config["scrape_configs"], (gates, [monitor]), strict=True):
        job["static_configs"] = [{"targets": [urlsplit(server.admin.url).netloc for server in servers]}]
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    with (folder / "prometheus.log").open("w") as log:
        process = subprocess.Popen([tool("prometheus"), f"--web.listen-address={address}"], cwd=folder, stderr=log)
    prometheus = Prometheus(f"http://{address}")

    def has_scraped():
        assert process.poll() is None, (folder / "prometheus.log").read_text()
        with suppress(ConnectionError):
            is_ready = prometheus.send("GET", "/-/ready").status == 200
            return is_ready and prometheus.values("sum(up)") == {(): len(gates) + 1}

    try:
        eventually(has_scraped, 90)
        yield prometheus
    finally:
        process.kill()
        process.wait()


def send_traffic(gate_a, gate_b, registry):
    """Cause the decisions that EXPECTED counts, and one failed request."""
    gate_a.load("shop.orders", FIRST, PATCHED)
    assert [gate.register("shop.orders", BROKEN).status for gate in (gate_a, gate_a, gate_b)] == [409] * 3
    gate_b.load("shop.carts", FIRST, PATCHED)

    async def store_another_scale(request, proceed):
        return await proceed(body=request.body.replace(b'scale\\": 2', b'scale\\": 3'))

    with registry.misbehaving(store_another_scale):
        gate_b.load("shop.carts", order(fee(), doc="A cart."))
    assert gate_a.register(gate_a.load("stray", FIRST), order(fee(), {"name": "new", "type": "int"})).status == 409
    assert gate_b.register(gate_b.load("payments.refunds", FIRST), BROKEN).verdict[:2] == (409, "hold")
    assert gate_a.register(gate_a.load("sandbox.trial", FIRST), BROKEN).verdict[:2] == (200, "reject")

    async def lose_one_subject(request, proceed):
        return error(404, 40401, "Subject not found") if "/subjects/stray" in request.path else await proceed()

    with registry.misbehaving(lose_one_subject):
        eventually(lambda: gate_a.log("decision", kind="lost") or gate_b.log("decision", kind="lost"))
    assert gate_a.send("DELETE", "/subjects/stray").verdict[:2] == (409, "hold")
    registry.direct.load("shop.orders", BROKEN)
    assert gate_a.get("/schemas/ids/1") == gate_b.get("/schemas/ids/1")

    async def fail_one_subject(request, proceed):
        return error(500, 50001, "Store error") if "unlucky" in request.path else await proceed()

    with registry.misbehaving(fail_one_subject):
        assert gate_a.register("unlucky", FIRST).status >= 500
    eventually(lambda: gate_a.log("decision", kind="bypass") or gate_b.log("decision", kind="bypass"))


def write_records(broker, schema_id):
    """Give each of the monitor's topics three good records and then a bad one."""
    producer = Producer({"bootstrap.servers": broker})
    producer.list_topics("clean-clicks", timeout=30)  # The mock broker creates a topic that it is asked about.
    for topic in ("clicks", "views"):
        for value in (*[monitors.order(schema_id)] * 3, b"no envelope"):
            producer.produce(topic, value, partition=0)
    assert producer.flush(30) == 0


@pytest.fixture(scope="module")
def watched(tmp_path_factory, postgres, broker):
    """Give a Prometheus that has scraped two replicas after their traffic, one of the replicas, and the registry."""
    folder = tmp_path_factory.mktemp("watched")
    with ExitStack() as stack:
        registry = stack.enter_context(recording_upstream(folder / "registry"))
        options = ["--upstream", registry.url, "--database", postgres.new_database(), "--kafka-bootstrap", broker]
        # The registry refuses the webhook's calls, so those events stay in the outbox.
        options += ["--webhook-url", f"{registry.url}/hook", "--sweep-seconds", 1, "--lag-seconds", 1]
        gate_a = stack.enter_context(Gate(folder / "a", *options, policy=POLICY, COMPATGATE_WEBHOOK_SECRET="key"))
        gate_b = stack.enter_context(Gate(folder / "b", *options, policy=POLICY, COMPATGATE_WEBHOOK_SECRET="key"))
        # The monitor has a registry of its own, whose subjects the gates' sweep does not count as having bypassed it.
        schemas = stack.enter_context(recording_upstream(folder / "schemas"))
        for subject in ("clicks-value", "views-value"):
            schema_id = schemas.direct.register(subject, monitors.ORDER | {"x-contract": {"cadence": "1h"}}).json["id"]
        write_records(broker, schema_id)
        kafka = monitors.on_mock_broker(broker)
        monitor = stack.enter_context(monitors.Monitor(folder / "monitor", kafka, schemas.url, MONITOR_POLICY))
        prometheus = stack.enter_context(prometheus_for(folder, [gate_a, gate_b], monitor))
        send_traffic(gate_a, gate_b, registry)
        monitor.reaches(3, "copies_total")
        monitor.reaches(1, "warning")
        # A share of invalid records needs records to have been counted between two scrapes.
        producer = Producer({"bootstrap.servers": broker})
        producer.produce("views", b"no envelope", partition=0)
        assert producer.flush(30) == 0
        monitor.reaches(2, "records_total", topic="views", result="invalid")
        eventually(lambda: [gate.metric("compatgate_approvals_waiting") for gate in (gate_a, gate_b)] == [2, 2])
        eventually(lambda: not any(gate.metric("compatgate_events_waiting", sink="kafka") for gate in (gate_a, gate_b)))
        # Wait for a scrape of the final values, and then for the recording rules to see that scrape.
        settled = time.time()
        eventually(lambda: prometheus.values(f"min(timestamp(up)) > {settled + 1}"))
        scraped = time.time()
        eventually(lambda: prometheus.values(f"min(timestamp(compatgate:counters)) > {scraped + 1}"))
        yield prometheus, gate_a, registry


@pytest.fixture
def prometheus(watched):
    return watched[0]


def test_panels_are_distinct_and_do_not_overlap():
    panels = DASHBOARD["panels"]
    assert len({panel["id"] for panel in panels}) == len({panel["title"] for panel in panels}) == len(panels)
    boxes = [panel["gridPos"] for panel in panels]
    cells = [(box["x"] + x, box["y"] + y) for box in boxes for x in range(box["w"]) for y in range(box["h"])]
    assert len(set(cells)) == len(cells)
    assert max(x for x, _ in cells) == 23


def test_every_panel_follows_the_chosen_source_and_gate():
    assert {panel["datasource"]["uid"] for panel in PANELS.values()} == {"${datasource}"}
    queries = [target["expr"] for panel in PANELS.values() for target in panel["targets"]]
    assert all(re.search(r'job=~"\$(job|monitor)"', query) for query in queries)


@pytest.mark.integration
@pytest.mark.parametrize("title", PANELS)
def test_panel_has_data_with_the_labels_that_it_shows(prometheus, title):
    panel, now = PANELS[title], time.time()
    assert panel["targets"]
    for target in panel["targets"]:
        query = expand(target["expr"])
        if target.get("instant"):
            results = prometheus.api("query", query=query)["result"]
        else:
            results = prometheus.api("query_range", query=query, start=now - 60, end=now, step=5)["result"]
        assert results, query
        columns = [name for step in panel.get("transformations", ()) for name in step["options"]["indexByName"]]
        shown = {*re.findall(r"{{(\w+)}}", target.get("legendFormat", "")), *columns} - {"Time", "Value"}
        for series in results:
            assert shown <= series["metric"].keys()
            assert math.isfinite(float((series.get("value") or series["values"][-1])[1]))


@pytest.mark.integration
@pytest.mark.parametrize(
    ("variable", "job"), [(JOB, "compatgate"), (MONITOR_JOB, "record-monitor")], ids=["gate", "monitor"]
)
def test_variable_finds_its_job(prometheus, variable, job):
    selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
    assert prometheus.api(f"label/{label}/values", **{"match[]": selector}) == [job]


EXPECTED = {
    "Replicas": {(): 2},
    "Registry": {(): 1},
    "Ledger": {(): 1},
    "Policy": {(): 1},
    "Waiting approvals": {(): 2},
    "Approvals over time": {(): 2},
    "Rejected": {(): 4},
    "Would be refused": {(): 1},
    "Bypassed": {(): 1},
    "By subject": {("shop.orders",): 3, ("stray",): 1, ("payments.refunds",): 1},
    "By owner": {("shop-team",): 3, ("(no owner)",): 1, ("payments-team",): 1},
    "By rule": {("decimal-rescaled",): 4, ("field-missing",): 1},
    "Would be refused (observe mode)": {("lab", "decimal-rescaled", "sandbox.trial"): 1},
    "Decisions": {("allow",): 8, ("hold",): 1, ("reject",): 5},
    "Bumps": {("patch",): 2, ("major",): 2},
    "Deletes and settings": {("hold", "true", "delete"): 1},
    "Bypassed versions": {("reject", "shop.orders"): 1},
    "Altered versions": {("shop.carts",): 1},
    "Lost versions": {("stray",): 1},
    "Findings in records": {("record-envelope-invalid", "views"): 2},
    "Warnings about topics": {("invalid-records-rose", "views"): 1},
    "Stopped partitions": {("invalid-record", "clicks"): 1},
    "Monitor lag": {("clicks",): 1, ("views",): 0},
    "Monitors": {(): 1},
}


@pytest.mark.integration
@pytest.mark.parametrize("title", EXPECTED)
def test_panel_shows_what_happened(prometheus, title):
    assert prometheus.panel(title) == EXPECTED[title]


@pytest.mark.integration
def test_outbox_is_counted_once(watched):
    prometheus, gate, _ = watched
    waiting = gate.metric("compatgate_events_waiting", sink="webhook")
    assert waiting > 0
    assert prometheus.panel("Outbox") == {("kafka",): 0, ("webhook",): waiting}


@pytest.mark.integration
def test_rules_evaluate_on_metrics_that_the_gate_has(watched):
    prometheus, gate, _ = watched
    loaded = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
    assert [(rule["health"], rule.get("lastError")) for rule in loaded] == [("ok", None)] * len(RULES)

    exposed = gate.admin.send("GET", "/metrics").body.decode()
    text = "".join(rule["expr"] for rule in RULES)
    recorded = re.search(r"compatgate_\(([\w|]+)\)_total", text)[1].split("|")
    assert set(re.findall(r'counter="(\w+)"', text)) <= set(recorded)
    assert [counter for counter in recorded if f"# TYPE compatgate_{counter}_total counter" not in exposed] == []
    selectors = set(re.findall(r'(?<!")compatgate_\w+(?:{[^}]*})?', text))
    assert selectors
    assert [selector for selector in selectors if not prometheus.values(selector)] == []


@pytest.mark.integration
def test_alerts_follow_what_happens(watched):
    prometheus, gate, registry = watched

    def active():
        """Name the alerts that are pending or firing."""
        return {name.removeprefix("Compatgate") for name, _ in prometheus.alerts()}

    usual = {"Altered", "Bypassed", "ChangeRefused", "ApprovalsWaiting", "EventsStuck", "VersionsLost"}
    usual |= {"InvalidRecordsRising", "PartitionStopped"}
    # Whether one failure is over 5%, or a request slow, depends on the machine.
    eventually(lambda: active() - {"ServerErrors", "SlowReads", "SlowChecks"} == usual)
    assert {summary for name, summary in prometheus.alerts() if name == "CompatgateChangeRefused"} == {
        "A change to shop.orders was rejected or held by the rule decimal-rescaled.",
        "A change to payments.refunds was rejected or held by the rule decimal-rescaled.",
        "A change to stray was rejected or held by the rule field-missing.",
    }

    registry.stop()
    gate.policy_file.write_text("version: [")
    try:
        eventually(lambda: {"RegistryDown", "PolicyInvalid"} <= active())
        assert prometheus.panel("Registry") == prometheus.panel("Policy") == {(): 0}
    finally:
        registry.start()
        gate.policy_file.write_text(POLICY)
    eventually(lambda: not {"RegistryDown", "PolicyInvalid"} & active())
