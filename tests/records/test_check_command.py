"""`records check` on files, against a registry that can be made to fail."""

import asyncio
import json
import uuid
from functools import partial

import pytest
from confluent_kafka import Producer

from compatgate_proxy.metrics import Metrics
from compatgate_proxy.records.writer_lookup import WriterLookup
from compatgate_proxy.registry.client import Upstream
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_rules import Policy
from compatgate_rules.records.checker import RecordChecker
from tests.records.commands import (
    ORDER,
    ORDER_WITH_NOTE,
    SECRET,
    encoded,
    faults_in,
    framed,
    order_schema,
    register,
    report_of,
    run_check,
    write_records,
)
from tests.records.test_monitor_without_broker import write_header_that_is_not_utf8
from tests.support.gate import fresh
from tests.support.postgres import free_port
from tests.support.upstream import error, load_unread, recording_upstream

ENVELOPE, UNKNOWN, FOREIGN = "record-envelope-invalid", "record-schema-unknown", "record-schema-foreign"
UNDECODABLE = "record-undecodable"


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    with recording_upstream(tmp_path_factory.mktemp("registry")) as running:
        yield running


@pytest.fixture
def registry(upstream):
    return upstream.direct


@pytest.fixture
def topic():
    return fresh("orders")


@pytest.fixture
def good(registry, topic):
    return framed(register(registry, f"{topic}-value"))


@pytest.fixture
def check(upstream, topic, tmp_path):
    def check(records, *options, run=report_of):
        return run(topic, upstream.url, "--file", write_records(tmp_path / "records.jsonl", records), *options)

    return check


@pytest.fixture
def saved(tmp_path):
    def saved(name, document):
        (tmp_path / name).write_text(json.dumps(document))
        return tmp_path / name

    return saved


def unique_order(name="Order"):
    return order_schema(name=name) | {"doc": fresh()}


def test_each_fault_is_found_at_its_offset_and_a_tombstone_is_valid(check, good, registry):
    foreign = framed(register(registry, fresh(), unique_order()))
    records = [good, None, b"", SECRET.encode(), good[:4], framed(2**31), foreign, good[:-1], good + b"\0", good]

    report = check(records)

    assert faults_in(report) == list(enumerate([*[ENVELOPE] * 3, UNKNOWN, FOREIGN, UNDECODABLE, UNDECODABLE], 2))
    assert (report["records"], report["invalid"], report["tombstones"], report["versions"]) == (10, 7, 1, {"1": 2})
    assert report["baselines"] == {}


def test_a_schema_is_named_by_a_guid_or_by_the_last_header(check, good, registry, topic):
    guid = b"\1" + uuid.UUID(registry.get(f"/subjects/{topic}-value/versions/1")["guid"]).bytes

    def with_headers(value, *prefixes, name="__value_schema_id"):
        return {"value": value, "headers": [{"key": name, "value": prefix} for prefix in prefixes]}

    report = check(
        [
            guid + encoded(),
            with_headers(encoded(), guid),
            with_headers(encoded(), b"junk", good[:5]),
            with_headers(good, None),
            with_headers(good, b"junk", name="__key_schema_id"),
            with_headers(None, b"junk"),
            with_headers(good, guid),
            with_headers(good, guid[:9]),
            b"\1" + uuid.uuid4().bytes + encoded(),
        ]
    )

    assert faults_in(report) == [(6, UNDECODABLE), (7, ENVELOPE), (8, UNKNOWN)]
    assert report["versions"] == {"1": 5}


def test_the_record_name_strategies_give_a_topic_its_subjects(check, registry, topic):
    name = fresh().replace(".", "_")
    subjects = {
        f"{topic}-shop.Order": "Order",
        f"shop.{name}": name,
        "other-shop.Order": "Order",
        f"{topic}-x": "Order",
    }

    report = check([framed(register(registry, subject, unique_order(name))) for subject, name in subjects.items()])

    assert faults_in(report) == [(2, FOREIGN), (3, FOREIGN)]
    assert report["versions"] == {f"{topic}-shop.Order/1": 1, f"shop.{name}/1": 1}


def test_a_soft_deleted_version_behind_an_alias_is_valid(check, registry, topic):
    target = fresh()
    record = framed(register(registry, target, unique_order()))
    assert registry.send("PUT", f"/config/{topic}-value", {"alias": target}).status == 200
    assert registry.send("DELETE", f"/subjects/{target}").status == 200

    assert check([record])["versions"] == {"1": 1}


def test_an_id_is_read_in_the_context_of_the_subject(check, upstream, registry, topic, tmp_path):
    context = fresh()
    register(registry, fresh())
    record = framed(register(registry, f":.{context}:{topic}-shop.Order", ORDER_WITH_NOTE), encoded(ORDER_WITH_NOTE))

    async def as_confluent(request, proceed):
        return error(404, 40403, "Schema not found") if request.path.endswith("-value") else await proceed()

    with upstream.misbehaving(as_confluent):
        assert check([record], "--context", context)["invalid"] == 0
    assert report_of(topic, f"{upstream.url}/contexts/.{context}", "--file", tmp_path / "records.jsonl")["invalid"] == 0
    assert check([record])["invalid"] == 1


def test_keys_are_checked_if_they_have_a_subject_or_on_request(check, good, registry, topic):
    records = [{"key": b"plain", "value": good}, {"key": None, "value": good}]
    assert check(records)["invalid"] == 0
    assert check(records, "--keys")["invalid"] == 1
    key = framed(register(registry, f"{topic}-key", "long"), b"\2")

    report = check([*records, {"key": key, "value": good}, {"key": key[:-1], "value": None}])

    assert [(finding["offset"], finding["part"]) for finding in report["findings"]] == [(0, "key"), (3, "key")]
    assert report["key_versions"] == {"1": 1}
    assert check(records, "--no-keys")["invalid"] == 0


def test_the_policy_sets_the_actions_and_names_further_subjects(check, registry, topic, saved):
    schema = order_schema(*({"name": name, "type": {"type": "string", "logicalType": "uuid"}} for name in "abc"))
    schema_id, foreign_id = register(registry, f"{topic}.named", schema), register(registry, fresh(), unique_order())
    fields = [
        {"match": "a", "rules": {"record-value-invalid": "allow"}},
        {"match": "b", "rules": {"record-value-invalid": "warn"}},
    ]
    section = {"match": f"{topic}.n*", "topic": topic, "rules": {FOREIGN: "warn"}, "fields": fields}
    valid = dict.fromkeys("abc", str(uuid.uuid4()))
    records = [framed(schema_id, encoded(schema, **valid | {name: SECRET})) for name in "abc"]
    records += [framed(foreign_id), framed(foreign_id, b"\1")]

    report = check(records, "--policy", saved("policy.yaml", {"version": 1, "subjects": [section]}))

    found = [(finding["offset"], finding["path"], finding["action"]) for finding in report["findings"]]
    assert found[:4] == [(1, "b", "warn"), (2, "c", "reject"), (3, "", "warn"), (4, "", "warn")]
    assert (faults_in(report)[4:], report["invalid"]) == ([(4, UNDECODABLE)], 2)


def test_a_record_whose_schema_cannot_be_read_is_not_valid(check, registry, topic):
    load_unread(registry, f"{topic}-value")

    report = check([framed(registry.get(f"/subjects/{topic}-value/versions/1")["id"])])

    assert (faults_in(report), report["invalid"]) == ([(0, "record-unchecked")], 1)


@pytest.mark.parametrize(
    ("status", "route"),
    [(401, "/ids/"), (403, "deleted=true&"), (429, "/ids/"), (500, "deleted=true&"), ("page", "/ids/")],
)
def test_a_registry_that_fails_condemns_nothing(check, good, upstream, status, route):
    async def fail(request, proceed):
        if route not in request.path:
            return await proceed()
        response = error(404 if status == "page" else status, 1, "Not now")
        response.headers["Retry-After"] = "1000"
        if status == "page":
            response.body = b"<html>Not found</html>"
        return response

    with upstream.misbehaving(fail):
        result = check([good], run=run_check)

    assert (result.exit_code, result.stdout) == (2, "")
    assert upstream.url in result.stderr


def test_a_dead_registry_is_an_error_even_if_no_record_names_a_schema(tmp_path):
    file = write_records(tmp_path / "records.jsonl", [None])

    result = run_check("orders", f"http://127.0.0.1:{free_port()}", "--file", file)

    assert result.exit_code == 2
    assert "cannot be reached" in result.stderr


@pytest.mark.integration
@pytest.mark.parametrize("route", ["/schemas/ids/", "/versions?deleted=true&subject="])
def test_a_lagging_follower_is_asked_again(check, good, upstream, route):
    refusals = [error(404, 40403, "Schema not found") for _ in range(2)]

    async def lag(request, proceed):
        return refusals.pop() if route in request.path and refusals else await proceed()

    with upstream.misbehaving(lag):
        assert check([good], "--lag-seconds", 2)["invalid"] == 0
    assert not refusals


def test_an_id_that_was_foreign_before_gets_time_to_reach_a_follower(good, upstream, topic):
    checker = RecordChecker.for_topic(Policy(), topic)
    lookup = WriterLookup(checker, lag_seconds=0.5)

    async def invalid_after(refusals):
        async def lag(request, proceed):
            is_refused = "/versions?" in request.path and "/schemas/ids/" in request.path and refusals
            return refusals.pop() if is_refused else await proceed()

        client, batch = Upstream(upstream.url, Metrics(), timeout=30), checker.split([good])
        with upstream.misbehaving(lag):
            await lookup.resolve(RegistryReader(client, {}), batch)
        await client.close()
        return checker.check(batch).invalid

    assert asyncio.run(invalid_after([error(404, 40403, "Schema not found") for _ in range(20)])) == {0}
    assert asyncio.run(invalid_after([error(404, 40403, "Schema not found")])) == set()


@pytest.mark.parametrize(("can_list", "rule"), [(True, UNKNOWN), (False, "record-unchecked")])
def test_many_distinct_ids_cost_few_calls_and_hide_no_good_record(check, good, upstream, topic, can_list, rule):
    by_record_name = framed(register(upstream.direct, f"{topic}-shop.Order", unique_order()))

    async def answer(request, proceed):
        return await proceed() if can_list or "/schemas?" not in request.path else error(403, 40301, "Denied")

    upstream.seen.clear()
    with upstream.misbehaving(answer):
        report = check(
            [*(framed(10**6 + n, b"") for n in range(500)), good, *[by_record_name] * 2], "--max-findings", 2
        )

    assert (report["invalid"], report["versions"]) == (500, {"1": 1, f"{topic}-shop.Order/1": 2})
    assert report["counts"][0]["rule"] == rule
    assert report["findings_omitted"] == 500 - len(report["findings"]) == 500 - 2 * len(report["counts"])
    assert len(upstream.seen) < 35


def test_values_are_shown_only_on_request(check, good, registry, topic):
    schema = order_schema(
        {"name": "ref", "type": {"type": "string", "logicalType": "uuid"}, "default": str(uuid.uuid4())}
    )
    records = [good, good[:-1], framed(register(registry, f"{topic}-value", schema), encoded(schema, ref=SECRET))]
    as_text = partial(check, records, run=run_check)

    cut, invalid = check(records, "--show-values")["findings"]

    assert (cut["bytes"], invalid["value"]["ref"]) == (len(good) - 1, SECRET)
    assert SECRET in as_text("--show-values").stdout
    assert SECRET not in as_text().stdout
    assert "2 of 3 records are invalid" in as_text().stdout
    assert "record-value-invalid at ref\n  partition 0, offset 2: " in as_text().stdout


def test_a_proposal_is_replayed_and_changes_no_verdict(check, good, registry, topic, saved):
    records = [good, None, framed(register(registry, f"{topic}-value", ORDER_WITH_NOTE), encoded(ORDER_WITH_NOTE))]
    requires_note = saved("new.avsc", order_schema({"name": "note", "type": "string"}))

    report = check(records, "--schema", requires_note)
    text = check([*records, good[:-1]], "--schema", saved("same.avsc", ORDER), run=run_check)
    other_format = check(records, "--schema", saved("new.json", {"type": "object", "properties": {}}))
    invalid = check(records, "--schema", saved("bad.avsc", order_schema({"name": "x", "type": "lng"})), run=run_check)

    assert (report["replay"], report["invalid"]) == ({"replayed": 2, "failed": 1}, 0)
    assert faults_in(report) == [(0, "record-unreadable-by-proposal")]
    assert text.exit_code == 1
    assert "0 of 2 records would fail with the proposed schema. Not replayed: 1 record" in text.stdout
    assert other_format["replay"] == {"replayed": 2, "failed": 2}
    assert invalid.exit_code == 2
    assert "bad.avsc" in invalid.stderr


def test_the_output_of_kcat_is_read_byte_for_byte(upstream, good, topic, tmp_path):
    payload = json.dumps(good.decode("latin-1"), ensure_ascii=False).encode("latin-1")
    line = b'{"topic":"%s","partition":2,"offset":%d,"headers":["a","b"],"key":null,"payload":%s}\n'
    file = tmp_path / "kcat.json"
    file.write_bytes(line % (topic.encode(), 7, payload) + line % (topic.encode(), 8, b'"text"'))

    report = report_of(topic, upstream.url, "--file", file)

    assert max(good) > 127
    assert (faults_in(report), report["partitions"]) == (
        [(8, ENVELOPE)],
        [{"partition": 2, "records": 2, "invalid": 1}],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it has no records"),
        (f'{{"value": null}}\n{{"value": "{SECRET}', "line 2: expected a whole JSON object"),
        (f'{{"value": "{SECRET}"}}', '"value" is not base64'),
        (f'{{"payload": {{"customer": "{SECRET}"}}}}', "without -s"),
        ('\ufeff{"payload": "a"}', "saved again as text"),
        ('{"data": "AA=="}', 'expected either "payload"'),
        ('{"value": null, "topic": "other"}', "another topic"),
        ('{"value": null, "offset": -1}', "Kafka offset"),
        ('{"value": null, "headers": [1]}', 'expected "headers"'),
    ],
)
def test_a_bad_file_is_an_error_that_quotes_nothing(upstream, tmp_path, text, cause):
    (tmp_path / "records.jsonl").write_text(text)

    result = run_check("orders", upstream.url, "--file", tmp_path / "records.jsonl")

    assert result.exit_code == 2
    assert cause in result.stderr
    assert SECRET not in result.output


def test_a_change_of_unit_is_a_warning(check, registry, topic):
    schema_id = register(registry, f"{topic}-value")
    amounts = [(1200 + 700 * (n % 7)) // (100 if n >= 60 else 1) for n in range(100)]

    report = check([framed(schema_id, encoded(amount=amount)) for amount in amounts])

    [finding] = report["findings"]
    assert (finding["rule"], finding["path"], finding["offset"]) == ("magnitude-shifted", "amount", 60)
    assert (finding["power_of_ten"], finding["version"], report["invalid"]) == (-2, 1, 0)


@pytest.mark.integration
def test_a_topic_on_the_mock_cluster_is_read_to_its_end(upstream, good, topic):
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [mock] = producer.list_topics(timeout=30).brokers.values()
    for offset in range(20_000):
        producer.produce(topic, good[:-1] if offset == 19_000 else good, partition=1)
    assert producer.flush(30) == 0

    report = report_of(topic, upstream.url, "--kafka-bootstrap", f"{mock.host}:{mock.port}")

    assert (report["records"], report["versions"]) == (20_000, {"1": 19_999})
    assert faults_in(report) == [(19_000, UNDECODABLE)]


@pytest.mark.integration
def test_a_record_whose_headers_cannot_be_read_is_no_pass(registry, upstream):
    cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [mock] = cluster.list_topics("orders", timeout=30).brokers.values()
    good = framed(register(registry, "orders-value"))
    for _ in range(100):  # The client's error comes differently once Python has optimized the call.
        cluster.produce("orders", good, partition=0, headers={"name": "value"})
    assert cluster.flush(30) == 0
    write_header_that_is_not_utf8(mock, good)

    report = report_of("orders", upstream.url, "--kafka-bootstrap", f"{mock.host}:{mock.port}")

    assert (faults_in(report), report["invalid"], report["baselines"]) == ([(100, "record-unchecked")], 1, {})


def test_each_protobuf_message_needs_a_subject_even_if_it_is_registered_later(registry, upstream, topic, check):
    money = {"schemaType": "PROTOBUF", "schema": 'syntax = "proto3"; message Money { int64 units = 1; }'}
    assert registry.send("POST", f"/subjects/{topic}.money/versions", money).status == 200
    events = {
        "schemaType": "PROTOBUF",
        "schema": 'syntax = "proto3"; import "money.proto"; message Paid { Money sum = 1; } message Sent {}',
        "references": [{"name": "money.proto", "subject": f"{topic}.money", "version": 1}],
    }
    schema_id = registry.send("POST", f"/subjects/{topic}-Paid/versions", events).json["id"]
    paid, sent, neither = (framed(schema_id, payload) for payload in (b"\0\x0a\2\x08\7", b"\2\2", b"\2\4"))
    checker = RecordChecker.for_topic(Policy(), topic)
    lookup = WriterLookup(checker, lag_seconds=0)

    async def invalid_among(*records):
        client = Upstream(upstream.url, Metrics(), timeout=30)
        batch = checker.split(records)
        await lookup.resolve(RegistryReader(client, {}), batch)
        await client.close()
        return checker.check(batch).invalid

    assert faults_in(check([paid, sent, neither])) == [(1, FOREIGN), (2, ENVELOPE)]
    assert asyncio.run(invalid_among(paid, sent)) == {1}
    assert registry.send("POST", f"/subjects/{topic}-Sent/versions", events).json["id"] == schema_id
    assert asyncio.run(invalid_among(paid, sent)) == set()
