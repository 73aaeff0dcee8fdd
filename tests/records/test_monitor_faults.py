"""Copies are exactly once, whatever happens to a monitor. COMPATGATE_TEST_KILLS and COMPATGATE_TEST_SEED go further."""

import os
import random
import signal
import threading
from contextlib import contextmanager
from itertools import count

import pytest
from confluent_kafka import TopicPartition

from tests.records.monitors import SECRET, Monitor, Topics, order
from tests.support.gate import Client, eventually, fresh
from tests.support.peers import embedded_registry

pytestmark = pytest.mark.integration

KILLS = int(os.environ.get("COMPATGATE_TEST_KILLS", 5))
SEED = int(os.environ.get("COMPATGATE_TEST_SEED", 19))
OPEN_STEPS = ("copied", "offsets-sent")


class Pipeline:
    """A source topic with both of its targets, and all that has been written to it."""

    def __init__(self, folder, broker, registry, partitions):
        self.topics = Topics(broker, registry)
        self.topic, self._schema_id = self.topics.source("pipeline", partitions, ("good", "bad"))
        self.written = {"good": [], "bad": []}
        self._folder, self._partitions, self.group = folder, partitions, fresh("group")
        self._numbers, self._random = count(), random.Random(SEED)

    def monitor(self, faults=None):
        records = "{monitor: true, mode: quarantine, clean_topic: 'good.{topic}', quarantine_topic: 'bad.{topic}'}"
        policy = f"subjects: [{{match: {self.topic}*, records: {records}}}]"
        # A live monitor that misses these time-outs is replaced too, which must do no harm either.
        impatient = {"session.timeout.ms": 1000, "transaction.timeout.ms": 1500}
        addresses = (self.topics.kafka | impatient, self.topics.registry.url)
        return Monitor(self._folder / fresh(), *addresses, policy, group=self.group, faults=faults)

    def write(self, records):
        for _ in range(records):
            number, partition = next(self._numbers), self._random.randrange(self._partitions)
            target = "bad" if self._random.random() < 0.2 else "good"
            value = order(self._schema_id, at=number) + (SECRET.encode() if target == "bad" else b"")
            self.topics.producer.produce(self.topic, value, partition=partition)
            self.written[target].append((partition, value))
        assert self.topics.producer.flush(30) == 0

    @contextmanager
    def flowing(self):
        done = threading.Event()

        def keep_writing():
            while not done.wait(0.05):
                self.write(10)

        writer = threading.Thread(target=keep_writing)
        writer.start()
        try:
            yield
        finally:
            done.set()
            writer.join()

    def copies(self, target, isolation="read_committed"):
        return [(copy.partition(), copy.value()) for copy in self.topics.read(f"{target}.{self.topic}", isolation)]

    def expect_each_record_once_and_in_order(self):
        """Return how many copies were aborted."""
        self.write(10 * self._partitions)  # Any duplicate would stand before the copies of these.
        aborted = 0
        for target, written in self.written.items():
            eventually(lambda target=target, written=written: set(self.copies(target)) >= set(written), 60)
            assert self.copies(target) == sorted(written, key=lambda record: record[0])
            aborted += len(self.copies(target, "read_uncommitted")) - len(written)
        return aborted


@pytest.fixture
def new_pipeline(tmp_path, broker):
    with embedded_registry(tmp_path / "registry.db") as registry:
        yield lambda partitions: Pipeline(tmp_path, broker, Client(registry.url), partitions)


def test_two_monitors_that_are_killed_copy_each_record_exactly_once(new_pipeline):
    pipeline, choices = new_pipeline(4), random.Random(SEED)
    # Chance would seldom hit the steps of a transaction, so only the last of these kills comes at any moment.
    kills = [*((step, "SIGKILL") for step in (*OPEN_STEPS, "committed")), ("committing", 0.001), ("checked", None)]
    deaths = [
        [[choices.randint(2, 5), step, fault or choices.uniform(0, 0.3)]]
        for step, fault in choices.sample((kills * KILLS)[:KILLS], KILLS)
    ]
    started = [pipeline.monitor(deaths.pop()) for _ in range(2)]
    running = list(started)

    try:
        with pipeline.flowing():
            for _ in range(KILLS):
                dead = eventually(lambda: next((one for one in running if one.process.poll() is not None), None), 90)
                assert dead.process.poll() == -signal.SIGKILL, dead.log_file.read_text()
                running.remove(dead)
                running.append(pipeline.monitor(deaths.pop() if deaths else None))
                started.append(running[-1])
        aborted = pipeline.expect_each_record_once_and_in_order()
    finally:
        for monitor in running:
            monitor.process.kill()

    print(f"{KILLS} kills, {sum(map(len, pipeline.written.values()))} records, {aborted} aborted copies")
    assert aborted >= sum(len(monitor.log("fault", step=step)) for monitor in started for step in OPEN_STEPS) >= 2
    assert not any(SECRET in monitor.log_file.read_text() for monitor in started)


def test_a_transaction_whose_outcome_is_unknown_is_neither_repeated_nor_lost(new_pipeline):
    pipeline = new_pipeline(1)

    with pipeline.monitor([[1, "offsets-sent", "time-out"], [2, "committed", "time-out"]]) as monitor:
        pipeline.write(20)
        eventually(lambda: len(monitor.log("fault")) == 2)

        assert pipeline.expect_each_record_once_and_in_order() > 0


def test_a_monitor_that_wakes_after_it_was_replaced_is_fenced(new_pipeline):
    pipeline = new_pipeline(1)
    pipeline.write(20)

    with pipeline.monitor([[1, "checked", "SIGSTOP"]]) as frozen:
        eventually(lambda: frozen.log("fault"))
        with pipeline.monitor() as successor:
            successor.reaches(20, "copies_total")
            frozen.process.send_signal(signal.SIGCONT)
            eventually(lambda: frozen.log("transaction failed"))

        assert pipeline.expect_each_record_once_and_in_order() > 0


def test_a_rebalance_during_a_dead_monitors_transaction_keeps_the_offset(new_pipeline):
    """librdkafka falls back on `auto.offset.reset` here, as if the group had never committed an offset."""
    pipeline = new_pipeline(1)
    pipeline.topics.write(pipeline.topic, b"copied long ago")
    pipeline.write(10)
    earlier = pipeline.topics.group_client(pipeline.group)
    earlier.commit(offsets=[TopicPartition(pipeline.topic, 0, 1)], asynchronous=False)
    dead = pipeline.topics.begin_transaction(pipeline.group)
    dead.send_offsets_to_transaction([TopicPartition(pipeline.topic, 0, 5)], earlier.consumer_group_metadata(), 30)
    earlier.close()

    with pipeline.monitor() as monitor:
        eventually(lambda: monitor.log("partitions assigned"))
        other = pipeline.topics.create(f"{pipeline.topic}.other")
        eventually(lambda: f'lag_records{{topic="{other}"' in monitor.admin.send("GET", "/metrics").body.decode())
        dead.abort_transaction(30)

        pipeline.expect_each_record_once_and_in_order()
