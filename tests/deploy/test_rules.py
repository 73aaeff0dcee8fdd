"""The alerting and recording rules, evaluated by promtool on invented series."""

import json
import re
from typing import NamedTuple

import pytest

from tests.deploy.containers import DEPLOY, load_yaml, output_of
from tests.support.schemas import ROOT
from tests.support.tools import tool

RULES = DEPLOY / "prometheus/rules.yaml"
ALERTS = {rule["alert"]: rule for group in load_yaml(RULES)["groups"] for rule in group["rules"] if "alert" in rule}
# The labels of two replicas.
A = 'job="compatgate",instance="a"'
B = 'job="compatgate",instance="b"'
ORDERS = 'subject="orders",owner="shop",rule="field-removed"'
REJECTED = f'compatgate_rejections_total{{{A},{ORDERS},enforced="true"}}'
STARTED = f"process_start_time_seconds{{{A}}}"
KNOWN = f"compatgate_known_schemas_total{{{A}}}"
# Values are a minute apart: `1x5` is six samples of 1, `0+2x5` six that rise by 2, and `_x5` five gaps.
RUNNING = {STARTED: "-9000x300", KNOWN: "0x300"}


def latencies(name, labels, slow_share, bounds):
    """Build a histogram that is fast for 20 minutes, after which `slow_share` falls between the two `bounds`."""
    fast = 100 - round(slow_share * 100)
    counts = {bounds[0]: f"0+100x20 {2000 + fast}+{fast}x40", bounds[1]: "0+100x61", "+Inf": "0+100x61"}
    return {f'compatgate_{name}_duration_seconds_bucket{{{labels},le="{le}"}}': values for le, values in counts.items()}


class Scenario(NamedTuple):
    """Some series over time, and what one alert must make of them."""

    alert: str
    description: str
    series: dict[str, str]
    quiet: list[int]
    """The minutes at which the alert does not fire."""
    firing: int | None = None
    """A minute at which the alert fires exactly once, with the summary and labels below."""
    summary: str = ""
    labels: dict[str, str] = {"job": "compatgate"}  # noqa: RUF012


def labelled(**labels):
    return {"job": "compatgate", **labels}


GONE = "No replica of the gate answers Prometheus."
REFUSED = "A change to orders was rejected or held by the rule field-removed."
OF_ORDERS = labelled(subject="orders", owner="shop", rule="field-removed")
SCENARIOS = [
    Scenario("Down", "all replicas fail", {f"up{{{A}}}": "1x4 0x9 1x5", f"up{{{B}}}": "0x20"}, [4, 6, 16], 8, GONE),
    Scenario("Down", "its pods vanish", {f"up{{{A}}}": "1x4 stale", 'up{job="compatgate/2"}': "1x20"}, [4], 8, GONE),
    Scenario("Down", "never scraped", {'up{job="other"}': "1x20"}, [1], 3, GONE, {}),
    Scenario(
        "ReplicaDown",
        "one of two, and then both",
        {f"up{{{A}}}": "1x4 0x30", f"up{{{B}}}": "1x19 0x15"},
        [4, 14, 21],
        16,
        "The replica a is down, and others are serving.",
        labelled(instance="a"),
    ),
    Scenario(
        "RegistryDown",
        "a blip, then an outage for one replica",
        {f"compatgate_upstream_up{{{A}}}": "1 0 1 1 1 0x4 1x5", f"compatgate_upstream_up{{{B}}}": "1x15"},
        [1, 3, 6, 11],
        8,
        "The gate cannot reach the registry, so only recent answers are served.",
    ),
    Scenario(
        "StaleAnswers",
        "a blip, then an outage",
        {f'compatgate_stale_answers_total{{{A},route="lookup"}}': "0 0 500x20 510+10x20"},
        [5, 14, 30],
        36,
        "The gate keeps repeating earlier answers, because the registry gives none.",
    ),
    Scenario(
        "LedgerDown",
        "a blip, then an outage",
        {f"compatgate_ledger_up{{{A}}}": "1 0 1 1 1 0x4 1x5"},
        [1, 3, 6, 11],
        8,
        "The gate cannot reach its ledger. Reads and known schemas work; new versions get 503.",
    ),
    Scenario(
        "ServerErrors",
        "failing registrations are not drowned by reads",
        {
            f'compatgate_responses_total{{{A},route="read",status="2xx"}}': "0+9900x50",
            f'compatgate_responses_total{{{A},route="read",status="5xx"}}': "0+100x50",
            f'compatgate_responses_total{{{A},route="register",status="4xx"}}': "0+3x50",
            f'compatgate_responses_total{{{A},route="register",status="5xx"}}': "0x19 1+1x30",
        },
        [19, 25],
        40,
        "25% of register requests fail with 5xx.",
        labelled(route="register"),
    ),
    Scenario(
        "Overloaded",
        "a burst, then steady shedding",
        {f"compatgate_shed_requests_total{{{A}}}": "0 0 500x20 510+10x20"},
        [5, 14, 30],
        36,
        "The gate keeps shedding requests with 503.",
    ),
    Scenario(
        "SlowReads",
        "two in a hundred become slow",
        latencies("request", f'{A},route="read"', 0.02, ("0.5", "1.0")),
        [20, 30],
        50,
        "The p99 of reads is 750ms.",
    ),
    Scenario("SlowReads", "only registrations", latencies("request", f'{A},route="register"', 1, ("0.5", "1.0")), [50]),
    Scenario(
        "SlowChecks",
        "one in ten becomes slow",
        latencies("check", A, 0.1, ("5.0", "10.0")),
        [20, 30],
        55,
        "The p95 of checks is 7.5s.",
    ),
    Scenario(
        "ChecksFailing",
        "the first failure",
        RUNNING | {f'compatgate_worker_failures_total{{{A},cause="died"}}': "_x5 1x30"},
        [4, 22],
        5,
        "A check did not finish (cause: died).",
        labelled(cause="died"),
    ),
    Scenario(
        "PolicyInvalid",
        "a bad file, mended",
        {f"compatgate_policy_valid{{{A}}}": "1x4 0x4 1x5"},
        [4, 6, 11],
        8,
        "The policy file is bad. The last good one is in force, but a replica that restarts will not come up.",
    ),
    Scenario(
        "PolicyDiffers",
        "a change that arrives three minutes apart, then one that misses a replica for a while",
        {
            f'compatgate_policy_info{{{A},fingerprint="1"}}': "1x4 stale",
            f'compatgate_policy_info{{{B},fingerprint="1"}}': "1x7 stale",
            f'compatgate_policy_info{{{A},fingerprint="2"}}': "_x5 1x14 stale",
            f'compatgate_policy_info{{{B},fingerprint="2"}}': "_x8 1x26 stale",
            f'compatgate_policy_info{{{A},fingerprint="3"}}': "_x20 1x20",
            f'compatgate_policy_info{{{B},fingerprint="3"}}': "_x35 1x5",
            'compatgate_policy_info{job="compatgate/2",instance="c",fingerprint="4"}': "1x40",
        },
        [4, 7, 16, 29, 36],
        31,
        "The replicas have 2 different policies, so a verdict depends on which one is asked.",
    ),
    Scenario(
        "EventsStuck",
        "two replicas see one outbox, and one keeps an old value",
        {
            f'compatgate_events_waiting{{{A},sink="kafka"}}': "0x4 7x19 0x10",
            f'compatgate_events_waiting{{{B},sink="kafka"}}': "0x4 7x30",
            f"compatgate_ledger_up{{{A}}}": "1x35",
            f"compatgate_ledger_up{{{B}}}": "1x22 0x12",
        },
        [4, 19, 26],
        21,
        "Events for kafka have been waiting for 15 minutes; now 7.",
        labelled(sink="kafka"),
    ),
    Scenario(
        "NotificationsStuck",
        "one team's address is dead for a while",
        {
            f'compatgate_notifications_waiting{{{A},team="finance"}}': "0x4 3x19 0x10",
            f'compatgate_notifications_waiting{{{A},team="shop"}}': "0x4 1 0x30",
            f"compatgate_ledger_up{{{A}}}": "1x35",
        },
        [4, 19, 26],
        21,
        "Notifications for finance have been waiting for 15 minutes; now 3.",
        labelled(team="finance"),
    ),
    Scenario(
        "NotificationFileInvalid",
        "a bad file, mended",
        {f"compatgate_notification_file_invalid{{{A}}}": "0x4 1x4 0x5"},
        [4, 6, 11],
        8,
        "The file of addresses is bad. The last good one is in use, but a replica that restarts will not come up.",
    ),
    Scenario(
        "Bypassed",
        "the first version",
        RUNNING | {f'compatgate_bypassed_versions_total{{{A},subject="orders",decision="reject"}}': "_x5 1x90"},
        [4, 67],
        5,
        "A version of orders bypassed the gate, whose decision would have been reject.",
        labelled(subject="orders", decision="reject"),
    ),
    Scenario(
        "Altered",
        "the first version",
        RUNNING | {f'compatgate_altered_versions_total{{{A},subject="orders"}}': "_x5 1x90"},
        [4, 67],
        5,
        "The registry stored a version of orders that differs in meaning from the one that was judged.",
        labelled(subject="orders"),
    ),
    Scenario(
        "VersionsLost",
        "the first version",
        RUNNING | {f'compatgate_lost_versions_total{{{A},subject="orders"}}': "_x5 1x90"},
        [4, 67],
        5,
        "The registry has lost versions, so the records that carry their ids cannot be read.",
        labelled(),
    ),
    Scenario("ChangeRefused", "the first", RUNNING | {REJECTED: "_x5 1x30"}, [4, 22], 5, REFUSED, OF_ORDERS),
    Scenario("ChangeRefused", "a later one", RUNNING | {REJECTED: "_ 1x28 2x5"}, [29], 30, REFUSED, OF_ORDERS),
    Scenario("ChangeRefused", "only observed", RUNNING | {REJECTED.replace("true", "false"): "_x5 1x30"}, [5, 10]),
    Scenario(
        "ChangeAdmitted",
        "the first",
        RUNNING | {f"compatgate_alerts_total{{{A},{ORDERS}}}": "_x5 1x90"},
        [4, 67],
        5,
        "A change to orders was admitted in alert mode, despite the rule field-removed.",
        OF_ORDERS,
    ),
    Scenario(
        "RegistryRefuses",
        "once",
        RUNNING | {f"compatgate_registry_refusals_total{{{A}}}": "0x4 1x30"},
        [4, 22],
        5,
        "The registry refused a version that the gate had admitted.",
    ),
    Scenario(
        "ApprovalsWaiting",
        "two replicas see one queue, and one keeps an old value",
        {
            f"compatgate_approvals_waiting{{{A}}}": "0x4 2x249 0x10",
            f"compatgate_approvals_waiting{{{B}}}": "0x4 2x260",
            f"compatgate_ledger_up{{{A}}}": "1x265",
            f"compatgate_ledger_up{{{B}}}": "1x250 0x14",
        },
        [4, 240, 256],
        246,
        "Approvals have been waiting for four hours; now 2.",
    ),
]
MONITOR = 'job="record-monitor",instance="a"'
OTHER_MONITOR = 'job="record-monitor",instance="b"'


def of_monitors(**labels):
    return {"job": "record-monitor", **labels}


def warning_scenario(alert, rule, summary):
    """One of two monitors warns from minute 5 to minute 10, and another rule's warning holds all the time."""
    topic = 'topic="orders",owner="shop"'
    series = {
        f'compatgate_monitor_warning{{{MONITOR},{topic},rule="{rule}"}}': "0x4 1x5 0x5",
        f'compatgate_monitor_warning{{{OTHER_MONITOR},{topic},rule="{rule}"}}': "0x16",
        f'compatgate_monitor_warning{{{MONITOR},{topic},rule="another"}}': "1x16",
    }
    return Scenario(
        alert, "one of two monitors", series, [4, 12], 8, summary, of_monitors(topic="orders", owner="shop")
    )


SCENARIOS += [
    warning_scenario(
        "CadenceMissed", "cadence-missed", "The topic orders has had no record for longer than its promised cadence."
    ),
    warning_scenario("RecordsLate", "records-late", "Records arrive on orders later than its schema allows."),
    warning_scenario(
        "InvalidRecordsRising", "invalid-records-rose", "The share of invalid records on orders has risen."
    ),
    warning_scenario(
        "MagnitudeShifted", "magnitude-shifted", "A numeric field on orders has jumped by about a power of ten."
    ),
    Scenario(
        "PartitionStopped",
        "a brief stop, then one on each of two monitors",
        {
            f'compatgate_monitor_stopped_partitions{{{MONITOR},topic="orders",reason="fault"}}': "1 1 0x2 1x9 0x5",
            f'compatgate_monitor_stopped_partitions{{{OTHER_MONITOR},topic="orders",reason="fault"}}': "0x4 2x9 0x5",
        },
        [1, 8, 16],
        11,
        "The monitor has stopped on 3 of the partitions of orders (reason: fault).",
        of_monitors(topic="orders", reason="fault"),
    ),
    *(
        Scenario(
            "MonitorPaused",
            f"a blip, then an outage of {name}",
            {
                f"compatgate_monitor_{down}_up{{{MONITOR}}}": "1 0 1x2 0x9 1x5",
                f"compatgate_monitor_{up}_up{{{MONITOR}}}": "1x20",
                f"compatgate_monitor_{down}_up{{{OTHER_MONITOR}}}": "1x20",
            },
            [1, 8, 16],
            11,
            f"A monitor cannot reach {name}, so records are waiting to be checked.",
            of_monitors(waiting_for=name),
        )
        for down, up, name in (("kafka", "registry", "Kafka"), ("registry", "kafka", "the registry"))
    ),
    Scenario(
        "MonitorLagging",
        "far behind on one topic, but only seconds on a busy one and a few records on an idle one",
        {
            f'compatgate_monitor_lag_records{{{MONITOR},topic="orders"}}': "0x9 50000x19 0x5",
            f'compatgate_monitor_records_total{{{MONITOR},topic="orders",result="valid"}}': "0+600x35",
            f'compatgate_monitor_lag_records{{{MONITOR},topic="busy"}}': "50000x35",
            f'compatgate_monitor_records_total{{{MONITOR},topic="busy",result="valid"}}': "0+6000000x35",
            f'compatgate_monitor_lag_records{{{MONITOR},topic="idle"}}': "3x35",
            f'compatgate_monitor_records_total{{{MONITOR},topic="idle",result="valid"}}': "0x35",
        },
        [9, 22, 32],
        27,
        "The monitor is 50k records behind on orders.",
        of_monitors(topic="orders"),
    ),
    Scenario(
        "MonitorDown",
        "one fails, and then the other vanishes",
        {f"up{{{MONITOR}}}": "1x4 0x9 stale", f"up{{{OTHER_MONITOR}}}": "1x14 stale", f"up{{{A}}}": "1x200"},
        [4, 14, 18],
        180,
        "No monitor answers Prometheus, so no record is checked or copied.",
        of_monitors(),
    ),
    Scenario("MonitorDown", "none is deployed", {f"up{{{A}}}": "1x20"}, [15]),
    Scenario("Down", "only the monitor", {f"up{{{A}}}": "1x20", f"up{{{MONITOR}}}": "0x20"}, [15]),
    Scenario(
        "MonitorReportsFailing",
        "a gate's restart, then a revoked token",
        {f"compatgate_monitor_report_failures_total{{{MONITOR}}}": "0 0 2x20 4+2x20"},
        [5, 14, 30],
        36,
        "The gate does not take a monitor's reports, so owners are not notified.",
        of_monitors(),
    ),
]
# Each case gives some series, and the number of rejections that the recording rules must count in them.
COUNTS = {
    "a first event": (RUNNING | {REJECTED: "_x5 1x30"}, 1),
    "several before the first scrape": (RUNNING | {REJECTED: "_x5 3x5 4x20"}, 4),
    "failed scrapes": (RUNNING | {REJECTED: "_x5 2 stale _x10 3x15"}, 3),
    "a pod that is gone": ({STARTED: "0x5 stale", KNOWN: "0x5 stale", REJECTED: "_x5 1 stale"}, 1),
    "a restart that comes back at the same value": (
        {STARTED: "-9000x9 600x20", KNOWN: "0x30", REJECTED: "_x5 1x4 1x20"},
        2,
    ),
    "a restart, and the next event much later": (
        {STARTED: "-9000x9 600x20", KNOWN: "0x30", REJECTED: "_x5 2x4 stale _x14 1x5"},
        3,
    ),
    "a new pod's event before its first scrape": ({STARTED: "_x5 280x25", KNOWN: "_x5 0x25", REJECTED: "_x5 1x25"}, 1),
    "not what an old process counted before Prometheus came": (RUNNING | {REJECTED: "40x9 41x20"}, 1),
    "two replicas": (
        {
            name.replace(A, replica): values
            for name, values in (RUNNING | {REJECTED: "_x5 1x30"}).items()
            for replica in (A, B)
        },
        2,
    ),
}


def promtool_test(folder, series, **checks):
    input_series = [{"series": name, "values": values} for name, values in series.items()]
    test = {"rule_files": [str(RULES)], "tests": [{"interval": "1m", "input_series": input_series, **checks}]}
    test["group_eval_order"] = [group["name"] for group in load_yaml(RULES)["groups"]]
    (folder / "test.json").write_text(json.dumps(test))
    return output_of(tool("promtool"), "test", "rules", folder / "test.json")


def test_every_alert_is_seen_firing_and_quiet():
    assert {f"Compatgate{scenario.alert}" for scenario in SCENARIOS if scenario.firing and scenario.quiet} == set(
        ALERTS
    )


def test_docs_give_every_alert_with_its_severity_and_runbook():
    rows = re.findall(r"^\| `(Compatgate\w+)` \| (\w+) \| .* \| (.*) \|$", (ROOT / "docs/alerts.md").read_text(), re.M)
    documented = {name: (severity, re.sub('[`"]', "", runbook)) for name, severity, runbook in rows}
    assert documented == {
        name: (rule["labels"]["severity"], rule["annotations"]["runbook"].replace('"', ""))
        for name, rule in ALERTS.items()
    }


@pytest.mark.integration
def test_configuration_and_rules_are_well_formed():
    report = output_of(tool("promtool"), "check", "config", DEPLOY / "prometheus/prometheus.yml")
    assert f"SUCCESS: {len(ALERTS) + 2} rules found" in report


@pytest.mark.integration
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: f"{scenario.alert}: {scenario.description}")
def test_alert(tmp_path, scenario):
    rule = ALERTS[f"Compatgate{scenario.alert}"]
    expected = {minute: [] for minute in scenario.quiet}
    if scenario.firing:
        annotations = rule["annotations"] | {"summary": scenario.summary}
        expected[scenario.firing] = [{"exp_labels": scenario.labels | rule["labels"], "exp_annotations": annotations}]
    checks = [
        {"alertname": rule["alert"], "eval_time": f"{minute}m", "exp_alerts": alerts}
        for minute, alerts in expected.items()
    ]
    assert "SUCCESS" in promtool_test(tmp_path, scenario.series, alert_rule_test=checks)


@pytest.mark.integration
@pytest.mark.parametrize(("series", "count"), COUNTS.values(), ids=COUNTS)
def test_counts_exactly(tmp_path, series, count):
    query = 'sum(sum_over_time(compatgate:increments{counter="rejections"}[1h]))'
    check = {"expr": query, "eval_time": "30m", "exp_samples": [{"labels": "{}", "value": count}]}
    assert "SUCCESS" in promtool_test(tmp_path, series, promql_expr_test=[check])
