"""In alert mode a gate admits a connector's break, alerts those whom it concerns, and checks from that version on."""

import json

import pytest
from aiohttp import web

from tests.rules.connect_tables import CREATED, EXTENDED, RESCALED, column, envelope, json_row, numeric, struct
from tests.support.docs import code_blocks
from tests.support.gate import Gate, day, eventually, fresh
from tests.support.schemas import FIRST, ROOT
from tests.support.upstream import error, load_unread, recording_upstream

POLICY = (
    (ROOT / "examples/cdc/policy.yaml").read_text()
    + """
  - {match: "*", mode: observe} # So only alert mode makes this gate guard anything.
  - {match: "shop.public.*", mode: alert}
  - {match: "cdc.*", mode: alert, owner: dba, compatibility: BACKWARD_TRANSITIVE}
  - match: "cdc.read.*"
    consumers:
      - {id: margin, owner: finance, reads: [after.id, after.fee]}
      - {id: audit, owner: legal, pin: 1.x, reads: [op]}
      - {id: archive}
      - {id: counter, owner: growth, reads: [after.id]}
  - {match: "cdc.notes.*", consumers: [{id: search, owner: web, reads: after.note}]}
  - {match: "cdc.certified.*", require: {certification: true}, consumers: [{id: search, reads: after.note}]}
  - {match: "cdc.pinned.*", actions: {delete: allow}, consumers: [{id: audit, pin: 1.x}]}
"""
)


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with recording_upstream(tmp_path_factory.mktemp("registry")) as running:
        running.direct.load("cdc.predating", CREATED, RESCALED)
        yield running


@pytest.fixture(scope="module")
def receiver(tmp_path_factory):
    async def accept(_request, _proceed):
        return web.Response(status=204)

    with recording_upstream(tmp_path_factory.mktemp("receiver")) as running, running.misbehaving(accept):
        yield running


@pytest.fixture(scope="module")
def gate(tmp_path_factory, registry, receiver):
    options = ("--upstream", registry.url, "--webhook-url", f"{receiver.url}/hook", "--sweep-seconds", 0)
    with Gate(tmp_path_factory.mktemp("alerts"), *options, policy=POLICY, COMPATGATE_WEBHOOK_SECRET="key") as running:
        yield running


def delivered(receiver, subject):
    """Wait for the webhook's first event about the subject, and return the data of all that have come."""

    def events():
        everything = [json.loads(request.body) for request in receiver.seen]
        return [event["data"] for event in everything if event["subject"] == subject]

    return eventually(events)


def baselines(gate, subject):
    rows = gate.admin.get(f"/api/v1/subjects/{subject}/versions")["items"]
    return [row["registry_version"] for row in rows if row["baseline"]]


def test_break_is_admitted_and_the_alert_names_the_owner_and_each_affected_consumer(gate, receiver):
    subject = gate.load(fresh("cdc.read"), CREATED)

    assert gate.register(subject, RESCALED).verdict == (200, "warn", "major", "2.0.0")
    assert gate.register(subject, EXTENDED).verdict == (200, "warn", "patch", "2.0.1")  # The pin is still behind.

    [event] = delivered(receiver, subject)
    assert [decision.get("alert") for decision in gate.decisions(subject)] == [None, event["alert"], None]
    assert (event["owner"], event["compatible"], event["registry_version"]) == ("dba", False, 2)
    assert event["alert"]["consumers"] == [
        {"id": "archive", "owner": None, "rules": ["consumer-reads-unknown"], "paths": []},
        {"id": "audit", "owner": "legal", "rules": ["consumer-pin-exceeded"], "paths": []},
        {"id": "margin", "owner": "finance", "rules": ["consumer-field-affected"], "paths": ["after.fee"]},
    ]
    assert gate.metric("compatgate_alerts_total", subject=subject) == 1
    assert gate.metric("compatgate_alerts_total", subject=subject, owner="dba", rule="decimal-rescaled") == 1
    assert b"decimal-rescaled" in gate.admin.send("GET", f"/decisions/{event['id']}").body


def test_guide_shows_the_event_for_its_example(gate):
    versions = [json.loads((ROOT / f"examples/cdc/orders-v{number}.avsc").read_text()) for number in (1, 2)]
    page = "docs/guides/change-data-capture.md"

    decision = gate.decisions(gate.load("shop.public.orders-value", *versions))[-1]

    assert json.loads(code_blocks(page, "json")[0]).items() <= decision.items()
    assert code_blocks(page, "yaml") == [(ROOT / "examples/cdc/policy.yaml").read_text()]


def test_compatible_change_alerts_only_if_it_would_have_been_stopped(gate):
    read, unread = (gate.load(fresh(prefix), EXTENDED, RESCALED) for prefix in ("cdc.notes", "cdc"))

    assert gate.decisions(read)[-1]["alert"]["rules"] == ["consumer-field-affected"]
    assert (gate.decisions(unread)[-1]["decision"], "alert" in gate.decisions(unread)[-1]) == ("warn", False)
    assert baselines(gate, read) == []


def test_alert_names_a_consumer_that_has_not_certified_the_change(gate):
    [consumer] = gate.decisions(gate.load(fresh("cdc.certified"), EXTENDED, RESCALED))[-1]["alert"]["consumers"]

    assert (consumer["id"], consumer["rules"]) == ("search", ["certification-missing", "consumer-field-affected"])


def test_baseline_outlasts_alert_mode(gate):
    subject = gate.load(fresh("cdc"), CREATED, RESCALED)

    gate.change_policy(f"{POLICY}  - {{match: {subject}, mode: enforce}}")

    assert gate.register(subject, EXTENDED).verdict == (200, "allow", "patch", "2.0.1")
    assert gate.register(subject, envelope(numeric("fee", 6))).verdict[:2] == (409, "reject")


def test_break_from_before_the_gate_is_the_baseline(gate):
    assert gate.register("cdc.predating", EXTENDED).verdict == (200, "allow", "patch", "2.0.1")


def test_break_that_bypassed_the_gate_is_reported_by_the_next_version_once(gate, registry):
    subject = registry.direct.load(gate.load(fresh("cdc"), CREATED), RESCALED)

    gate.load(subject, EXTENDED, envelope(numeric("fee", 4), column("note"), column("more")))

    assert [(decision["kind"], "alert" in decision) for decision in gate.decisions(subject)[1:]] == [
        ("bypass", False),
        ("register", True),
        ("register", False),
    ]
    assert baselines(gate, subject) == [3]


def test_dry_runs_predict_the_admission_and_alert_nobody(gate):
    subject = gate.load(fresh("cdc"), CREATED)

    answer = gate.send("POST", f"/compatibility/subjects/{subject}/versions", {"schema": json.dumps(RESCALED)})

    assert answer.json["is_compatible"] is True
    assert ("warn", "decimal-rescaled", "after.fee") in gate.check(subject, RESCALED)
    assert (len(gate.decisions(subject)), gate.metric("compatgate_alerts_total", subject=subject)) == (1, 0)


def test_other_writes_are_guarded_as_under_enforce(gate):
    subject, pinned = gate.load(fresh("cdc"), CREATED), gate.load(fresh("cdc.pinned"), CREATED)

    assert gate.send("DELETE", f"/subjects/{subject}").verdict[:2] == (409, "hold")
    assert gate.send("DELETE", f"/subjects/{pinned}").verdict[:2] == (409, "reject")
    assert gate.send("PUT", f"/config/{subject}", {"alias": "elsewhere"}).verdict[:2] == (409, "hold")
    assert gate.register(subject, envelope(column("note", "Missing"))).error == (422, 42201)
    assert gate.set_level(subject, "NONE").status == 200  # The policy's level still applies.


def test_receipt_with_too_little_notice_is_refused_as_under_enforce(gate):
    subject = gate.load(fresh("cdc"), EXTENDED)

    assert "deprecation-notice-short" in gate.cli("deprecate", subject, "after.note", "--remove-after", day(1)).stderr


def test_break_that_only_some_clients_see_is_refused_because_no_alert_would_name_it(gate):
    def refer(name, subject, version):
        return {"name": name, "subject": subject, "version": version}

    money = gate.load(fresh("cdc"), struct("Money", numeric("fee", 2)), struct("Money", numeric("fee", 4)))
    lines, subject = fresh("cdc"), fresh("cdc")
    gate.load(lines, struct("Line", column("price", "Money")), references=[refer("shop.orders.Money", money, 2)])
    first = refer("shop.orders.Money", money, 1)
    gate.load(subject, struct("Order", column("total", "Money")), references=[first])
    both = struct("Order", column("total", "Money"), column("line", "Line"))

    refused = gate.register(subject, both, references=[first, refer("shop.orders.Line", lines, 1)])

    assert (refused.status, "Refer to one version" in refused.message) == (422, True)


def test_console_shows_the_mode(gate):
    subject = gate.load(fresh("cdc"), CREATED)

    for page in ("/subjects", f"/subjects/{subject}"):
        assert b">alert<" in gate.admin.send("GET", page).body


def test_break_that_the_registry_refuses_is_no_alert(gate, registry):
    subject = gate.load(fresh("cdc"), CREATED)

    async def refuse(request, proceed):
        return error(409, 409, "Incompatible") if request.is_registration else await proceed()

    with registry.misbehaving(refuse):
        refused = gate.register(subject, RESCALED)

    assert "`mode: alert`" in refused.message
    assert "set the registry's level for it to NONE" in refused.message
    assert ("alert" in gate.decisions(subject)[-1], baselines(gate, subject)) == (False, [])
    assert gate.metric("compatgate_alerts_total", subject=subject) == 0


def test_alert_survives_a_lost_answer(gate, registry, receiver):
    subject = gate.load(fresh("cdc.read"), CREATED)

    async def store_and_fail(request, proceed):
        answer = await proceed()
        return error(500, 50001, "Store error") if request.is_registration else answer

    with registry.misbehaving(store_and_fail):
        assert gate.register(subject, RESCALED).status == 500
    gate.load(subject, EXTENDED)

    [event] = delivered(receiver, subject)
    assert (event["outcome"], len(event["alert"]["consumers"]), baselines(gate, subject)) == ("committed", 3, [2])


@pytest.mark.integration
def test_scan_counts_the_break_and_checks_from_it_on(gate, registry):
    subject = registry.direct.load(fresh("cdc"), CREATED, RESCALED, EXTENDED)

    report = gate.cli_json("scan", "--registry", registry.url, "--subject", subject, "--policy", gate.policy_file)

    assert [version["decision"] for version in report["subjects"][0]["versions"]] == ["allow", "warn", "allow"]
    assert (report["summary"]["breaks"], report["summary"]["refused"]) == (1, 0)


@pytest.mark.integration
def test_policy_init_proposes_alert_mode_and_doctor_says_what_is_left_to_do(gate, own_upstream):
    direct = own_upstream.direct
    direct.load("avro-value", CREATED)
    direct.load("avro-key", struct("Key", {"name": "id", "type": "long"}))
    direct.load("json-value", json_row(id="integer"), schemaType="JSON")
    direct.set_level("json-value", "NONE")
    direct.load("json-key", {"type": "integer", "connect.type": "int64"}, schemaType="JSON")
    direct.load("handwritten-value", FIRST)
    direct.load("handwritten-key", "long")
    direct.load("avro", FIRST)

    gate.cli("policy", "init", "--registry", own_upstream.url, "--output", "first.yaml")

    def stated(subject):
        values = gate.cli_json("policy", "explain", subject, "--policy", "first.yaml")
        return tuple(value["value"] for value in values if value["key"] in ("mode", "compatibility"))

    assert {stated(subject) for subject in ("avro-value", "avro-key", "json-value", "json-key")} == {
        ("alert", "BACKWARD")
    }
    assert {stated(subject) for subject in ("handwritten-value", "handwritten-key", "avro")} == {
        ("enforce", "BACKWARD")
    }
    assert "a rejection would only stop the connector" in (gate.folder / "first.yaml").read_text()

    load_unread(direct, "thrift")
    policy = gate.file("edited.yaml", (gate.folder / "first.yaml").read_text() + "\n  - {match: thrift, mode: alert}")
    rows = gate.cli_json("doctor", "--upstream", own_upstream.url, "--policy", policy)
    warnings = "\n".join(row["message"] for row in rows if row["status"] == "warn")
    assert (
        "would refuse it. Put the level in the policy, and set the registry's to NONE: avro-key, avro-value" in warnings
    )
    assert "neither admits a break nor alerts anyone: thrift" in warnings
    assert "no alert is sent without --notifications, --webhook-url" in warnings
    assert "no `owner` to alert" in warnings


@pytest.mark.integration
def test_observing_sends_no_alert_but_moves_the_baseline(tmp_path, database):
    with Gate(tmp_path, "--observe", "--database", database, policy=POLICY) as observing:
        subject = observing.load(fresh("cdc"), CREATED, RESCALED)

        assert ("alert" in observing.decisions(subject)[-1], baselines(observing, subject)) == (False, [2])
