"""`compatgate monitor` on a real broker. Most tests share one monitor, which must find their topics by itself."""

import json
import random
import time

import pytest
from confluent_kafka import TopicPartition

from tests.records.monitors import ORDER, SECRET, Monitor, Topics, order
from tests.support.gate import TOKEN, Gate, eventually, fresh
from tests.support.upstream import error, recording_upstream

pytestmark = pytest.mark.integration

POLICY = """
defaults:
  records: {quarantine_topic: "bad.{topic}"}
subjects:
  - {match: "warn.*", owner: shop, records: {monitor: true}}
  - {match: "timed.*", records: {monitor: true, event_time: at}}
  - {match: "split.*", records: {monitor: true, mode: quarantine, clean_topic: "good.{topic}"}}
  - {match: "coerce.*", records: {monitor: true, mode: coerce}}
  - {match: "strict.*", records: {monitor: true, mode: strict, clean_topic: "good.{topic}"}}
"""
BAD = f"{SECRET} without an envelope".encode()
HOUR_MS = 3_600_000


def now_ms():
    return int(time.time() * 1000)


def promising(**contract):
    return ORDER | {"x-contract": contract}


def only(*topics, records="monitor: true"):
    sections = "".join(f"  - {{match: {topic}-value, records: {{{records}}}}}\n" for topic in topics)
    return f"subjects:\n{sections}"


def content(message):
    return message.partition(), message.key(), message.value(), message.timestamp(), message.headers()


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with recording_upstream(tmp_path_factory.mktemp("registry")) as upstream:
        yield upstream


@pytest.fixture(scope="module")
def topics(broker, registry):
    return Topics(broker, registry.direct)


@pytest.fixture(scope="module")
def monitor(tmp_path_factory, broker, registry):
    """It uses TLS and SASL. Its gate is down, which must change nothing else."""
    folder = tmp_path_factory.mktemp("monitor")
    with recording_upstream(folder) as gate:
        gate.fault = lambda *_: answer(503)
        options = ("--admin-url", gate.url)
        with Monitor(folder, broker.client, registry.url, POLICY, *options, COMPATGATE_ADMIN_TOKEN="t") as running:
            yield running
            eventually(lambda: running.metric("report_failures_total"))


async def answer(status):
    return error(status, status, "Not now")


def test_warn_counts_and_needs_no_transactions(monitor, topics):
    topic, schema_id = topics.source("warn", 2)
    topics.write(topic, order(schema_id), None, BAD, order(schema_id)[:-1])
    topics.write(topic, order(schema_id), partition=1)

    monitor.reaches(5, "records_total", topic=topic)

    assert monitor.metric("records_total", topic=topic, result="invalid") == 2
    assert monitor.metric("findings_total", topic=topic, rule="record-undecodable") == 1
    assert monitor.metric("findings_total", topic=topic, rule="record-envelope-invalid") == 1
    assert monitor.metric("transactions_total") == 0
    monitor.reaches(1, "warning", topic=topic, owner="shop", rule="invalid-records-rose")
    assert [monitor.admin.get(path)["status"] for path in ("/healthz", "/readyz")] == ["ok", "ok"]


def test_copies_are_byte_for_byte_and_leave_out_aborted_records(monitor, topics):
    topic, schema_id = topics.source("split", 2, ("good", "bad"))
    headers = [("trace", SECRET.encode()), ("trace", b""), ("none", None)]
    aborting = topics.begin_transaction(topic)
    aborting.produce(topic, order(schema_id, 99), partition=0)
    aborting.flush()
    aborting.abort_transaction(30)
    topics.write(topic, order(schema_id), None, key=b"", timestamp=now_ms() - 5000)
    topics.write(topic, order(schema_id), BAD, b"", partition=1, key=SECRET, headers=headers, timestamp=now_ms() - 77)

    monitor.reaches(5, "copies_total", topic=topic)

    written = list(map(content, topics.read(topic)))
    assert (len(topics.values(f"good.{topic}", 3)), len(topics.values(f"bad.{topic}", 2))) == (3, 2)
    assert list(map(content, topics.read(f"good.{topic}"))) == written[:3]
    for offset, copy in enumerate(topics.read(f"bad.{topic}"), 1):
        assert (*content(copy)[:4], copy.headers()[:3]) == written[2 + offset]
        added = {name.removeprefix("compatgate."): value.decode() for name, value in copy.headers()[3:]}
        assert SECRET not in added.pop("faults")
        assert added == {"rules": "record-envelope-invalid", "topic": topic, "partition": "1", "offset": str(offset)}


def test_coerce_quarantines_and_keys_with_a_subject_are_checked(monitor, topics):
    topic, schema_id = topics.source("coerce", 1, ("bad",))
    key_id = topics.registry.register(f"{topic}-key", "string").json["id"]
    topics.write(topic, order(schema_id, 1), key=b"\0" + key_id.to_bytes(4) + b"\x02k")
    topics.write(topic, order(schema_id, 2), key=SECRET)

    monitor.reaches(2, "records_total", topic=topic)

    assert topics.values(f"bad.{topic}", 1) == [order(schema_id, 2)]
    [fault] = json.loads(dict(topics.read(f"bad.{topic}")[0].headers())["compatgate.faults"])
    assert (fault["part"], fault["rule"]) == ("key", "record-envelope-invalid")


def test_strict_stops_one_partition_until_the_policy_changes(monitor, topics):
    topic, schema_id = topics.source("strict", 2, ("good", "bad"))
    first, second, other = (order(schema_id, amount) for amount in (1, 2, 3))
    large = [order(schema_id, amount, card="x" * 100_000) for amount in range(30)]  # These make the monitor pause it.
    topics.write(topic, first, BAD, second, *large)
    monitor.reaches(1, "stopped_partitions", topic=topic, reason="invalid-record")
    topics.write(topic, other, partition=1)

    assert topics.values(f"good.{topic}", 2) == [first, other]
    [stop] = monitor.log("partition stopped", topic=topic)
    assert (stop["partition"], stop["offset"]) == (0, 1)
    monitor.reaches(32, "lag_records", topic=topic)

    monitor.policy_file.write_text("subjects: [")
    eventually(lambda: monitor.log("policy not reloaded"))
    topics.write(topic, other, partition=1)
    assert topics.values(f"good.{topic}", 3) == [first, other, other]

    monitor.change_policy(POLICY + f"  - {{match: {topic}-value, records: {{mode: quarantine}}}}\n")
    assert topics.values(f"good.{topic}", 34) == [first, second, *large, other, other]
    assert topics.values(f"bad.{topic}", 1) == [BAD]
    monitor.reaches(0, "stopped_partitions", topic=topic)
    assert monitor.metric("records_total", topic=topic) == 35


def test_a_missing_or_unsuitable_target_is_waited_for_and_never_created(monitor, topics):
    topic, schema_id = topics.source("split", 2)
    topics.write(topic, order(schema_id, 1), BAD, order(schema_id, 2))
    monitor.reaches(1, "stopped_partitions", topic=topic, reason="target-missing")
    assert f"good.{topic}" not in topics.admin.list_topics(timeout=10).topics

    topics.create(f"good.{topic}", 1)
    monitor.reaches(1, "stopped_partitions", topic=topic, reason="target-unsuitable")
    topics.add_partitions(f"good.{topic}", 2)
    eventually(lambda: monitor.log("partition stopped", topic=topic, offset=1, reason="target-missing"))
    assert topics.values(f"good.{topic}", 1) == [order(schema_id, 1)]

    topics.create(f"bad.{topic}", 1)
    assert topics.values(f"good.{topic}", 2) == [order(schema_id, 1), order(schema_id, 2)]
    assert topics.values(f"bad.{topic}", 1) == [BAD]


@pytest.mark.parametrize(
    ("limit", "remedy"),
    [
        ({"max_message_bytes": 2000}, "max.message.bytes=100000"),
        ({"cleanup_policy": "compact"}, "cleanup.policy=delete"),
    ],
)
def test_a_refused_record_stops_only_its_partition_and_is_not_lost(monitor, topics, limit, remedy):
    topic, schema_id = topics.source("split", 2, ("bad",))
    topics.create(f"good.{topic}", 2, **limit)
    small = [order(schema_id, amount) for amount in range(6)]
    refused = order(schema_id, card=SECRET + random.Random(1).randbytes(5000).hex())
    for offset, value in enumerate([*small[:3], refused, small[3]]):
        topics.producer.produce(topic, value, None if value is refused else str(offset), partition=0)
    topics.write(topic, small[4], key="4", partition=1)

    monitor.reaches(1, "stopped_partitions", topic=topic, reason="copy-refused")
    topics.write(topic, small[5], key="5", partition=1)

    assert topics.values(f"good.{topic}", 5) == [*small[:3], *small[4:]]
    assert [stop["offset"] for stop in monitor.log("partition stopped", topic=topic, reason="copy-refused")] == [3]
    topics.configure(f"good.{topic}", *remedy.split("="))
    assert topics.values(f"good.{topic}", 7) == [*small[:3], refused, *small[3:]]


def test_a_registry_outage_pauses_and_condemns_nothing(monitor, topics, registry):
    topic, first_id = topics.source("split", 1, ("good", "bad"), promising(cadence="1s"))
    topics.write(topic, order(first_id))
    monitor.reaches(1, "records_total", topic=topic)
    second_id = topics.registry.register(f"{topic}-value", promising(cadence="1s") | {"doc": topic}).json["id"]
    rebalances = len(monitor.log("partitions revoked"))

    registry.fault = lambda *_: answer(500)
    try:
        topics.write(topic, order(second_id))
        monitor.reaches(1, "stopped_partitions", topic=topic, reason="registry")
        for status in (401, 403, 429, 503):
            registry.fault = lambda *_, status=status: answer(status)
            registry.seen.clear()
            eventually(lambda: any(f"/schemas/ids/{second_id}" in request.path for request in registry.seen))
            eventually(lambda: monitor.metric("silence_seconds", topic=topic) > 1)
            assert monitor.metric("warning", topic=topic, rule="cadence-missed") == 0
            assert monitor.metric("records_total", topic=topic) == 1
            assert monitor.metric("registry_up") == 0
            assert monitor.admin.get("/readyz") == {"status": "degraded", "waiting_for": "registry"}
    finally:
        registry.fault = None

    assert topics.values(f"good.{topic}", 2) == [order(first_id), order(second_id)]
    assert topics.read(f"bad.{topic}", "read_uncommitted") == []
    assert len(monitor.log("partitions revoked")) == rebalances


def test_an_id_on_which_the_registry_fails_stops_only_its_partition(monitor, topics, registry):
    topic, good_id = topics.source("warn", 2)
    failing_id = topics.registry.register(f"{topic}-value", ORDER | {"doc": topic}).json["id"]

    with registry.misbehaving(lambda asked, proceed: answer(500) if f"/ids/{failing_id}" in asked.path else proceed()):
        topics.producer.produce(topic, order(failing_id), partition=0)
        topics.write(topic, order(good_id), order(good_id), partition=1)
        monitor.reaches(2, "records_total", topic=topic)

    monitor.reaches(3, "records_total", topic=topic, result="valid")


def test_lateness_is_measured_from_the_event_time_and_not_by_the_lag(monitor, topics):
    topic, schema_id = topics.source("timed", schema=promising(allowed_lateness="15m"))
    long_ago = now_ms() - 5 * HOUR_MS
    topics.write(topic, order(schema_id, at=long_ago - 60_000), timestamp=long_ago)
    monitor.reaches(1, "timed_records_total", topic=topic, result="on_time")
    assert monitor.metric("warning", topic=topic) == 0

    topics.write(topic, order(schema_id, at=now_ms() - HOUR_MS))

    monitor.reaches(1, "warning", topic=topic, rule="records-late")
    assert monitor.metric("timed_records_total", topic=topic, result="late") == 1


def test_without_an_event_time_lateness_is_the_time_in_transit(monitor, topics):
    topic, schema_id = topics.source("warn", schema=promising(allowed_lateness="15m"))

    def is_measured():
        topics.write(topic, order(schema_id))
        return monitor.metric("timed_records_total", topic=topic, result="on_time")

    eventually(is_measured)
    assert monitor.metric("warning", topic=topic) == 0
    topics.write(topic, order(schema_id), timestamp=now_ms() - HOUR_MS)

    monitor.reaches(1, "warning", topic=topic, rule="records-late")


def test_a_change_from_pence_to_pounds_is_a_warning(monitor, topics):
    topic, schema_id = topics.source("warn")
    amounts = random.Random(7)
    topics.write(topic, *(order(schema_id, amounts.randrange(100_000, 300_000)) for _ in range(200)))
    topics.write(topic, *(order(schema_id, amounts.randrange(1000, 3000)) for _ in range(200)))

    [warning] = eventually(lambda: monitor.log("warning raised", topic=topic))

    assert (warning["rule"], warning["path"]) == ("magnitude-shifted", "amount")
    assert monitor.metric("warning", topic=topic, rule="magnitude-shifted") == 1


def test_silence_is_of_the_whole_topic_and_outlasts_a_restart(tmp_path, registry, topics):
    """No test waits for the cadence: the records' own timestamps say that it has passed."""
    schema = promising(cadence="1h")
    silent, alive = (topics.source("cadence", 2, schema=schema)[0] for _ in range(2))
    behind, schema_id = topics.source("cadence", 2, ("good",), schema)
    for topic in (silent, alive, behind):
        topics.write(topic, order(schema_id), BAD, timestamp=now_ms() - 3 * HOUR_MS)
    for topic in (alive, behind):
        topics.write(topic, order(schema_id), partition=1)
    aborting = topics.begin_transaction(silent)
    for _ in range(100):
        aborting.produce(silent, order(schema_id), partition=0)
    aborting.flush()
    aborting.abort_transaction(30)
    policy = only(silent, alive) + f"  - {{match: {behind}-value, records: "
    policy += "{monitor: true, mode: strict, clean_topic: 'good.{topic}'}}\n"
    group = fresh("group")

    def start(name):
        return Monitor(tmp_path / name, topics.kafka, registry.url, policy, group=group)

    def expect_one_silent_topic(*monitors):
        def total(name, **labels):
            return sum(monitor.metric(name, **labels) for monitor in monitors)

        eventually(lambda: all(monitor.metric("partitions") == 6 / len(monitors) for monitor in monitors))
        eventually(lambda: total("warning", topic=silent, rule="cadence-missed") == 1)
        eventually(lambda: 3 * 3600 <= total("silence_seconds", topic=silent) < 4 * 3600)
        for topic in (alive, behind):
            eventually(lambda topic=topic: 0 < total("silence_seconds", topic=topic) < 3600)
        warnings = [entry for monitor in monitors for entry in monitor.log("warning raised", rule="cadence-missed")]
        assert {warning["topic"] for warning in warnings} <= {silent}

    first, second = start("first"), start("second")
    with first, second:
        expect_one_silent_topic(first, second)
    with start("restarted") as restarted:
        expect_one_silent_topic(restarted)
        topics.write(silent, order(schema_id), partition=1, timestamp=now_ms() - 3 * HOUR_MS)
        eventually(lambda: 0 < restarted.metric("silence_seconds", topic=silent) < 3600)
        assert restarted.metric("warning", rule="cadence-missed") == 0


def test_the_gate_hears_of_a_stop_and_an_operator_can_skip_only_that_record(tmp_path, registry, topics):
    topic, schema_id = topics.source("skipped", 2, ("good",))
    topics.write(topic, order(schema_id, 0), partition=1)
    kafka = topics.kafka | {"auto.offset.reset": "latest"}
    policy = only(topic, records="monitor: true, mode: strict, clean_topic: 'good.{topic}'")

    with Gate(tmp_path / "gate", "--upstream", registry.url) as gate:
        options = (kafka, registry.url, policy, "--admin-url", gate.admin.url)
        with Monitor(tmp_path, *options, COMPATGATE_ADMIN_TOKEN=TOKEN) as monitor:
            eventually(lambda: f'lag_records{{topic="{topic}"' in monitor.admin.send("GET", "/metrics").body.decode())
            topics.write(topic, order(schema_id, 1), BAD, order(schema_id, 2))
            monitor.reaches(1, "stopped_partitions", reason="invalid-record")
            page = f"/subjects/{topic}-value"
            eventually(lambda: "record-envelope-invalid" in gate.admin.send("GET", page).body.decode())
            assert monitor.metric("report_failures_total") == 0

    operator = topics.group_client(monitor.group)
    assert operator.committed([TopicPartition(topic, 0)], 30)[0].offset == 1
    operator.commit(offsets=[TopicPartition(topic, 0, 2)], asynchronous=False)
    operator.close()
    topics.write(topic, order(schema_id, 3), partition=1)  # No record of this partition has been copied yet.
    with Monitor(tmp_path, kafka, registry.url, policy, group=monitor.group):
        assert topics.values(f"good.{topic}", 3) == [order(schema_id, amount) for amount in (1, 2, 3)]
