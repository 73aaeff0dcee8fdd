"""Runs `compatgate` with a real Kafka producer that meets a fault at a chosen step of a chosen transaction.

The first argument is JSON: a list of [the transaction's number, the step, the fault]. A fault is "time-out", the name
of a signal, or the seconds after which the process is killed.
"""

import json
import os
import signal
import sys
import threading

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException

from compatgate_proxy.cli import main

FAULTS = {step: (number, fault) for number, step, fault in json.loads(sys.argv.pop(1))}


class FaultyProducer(confluent_kafka.Producer):
    transactions = 0

    def begin_transaction(self):
        FaultyProducer.transactions += 1
        self._reach("checked")
        super().begin_transaction()

    def send_offsets_to_transaction(self, *arguments):
        self._reach("copied")
        self.flush(10)  # As can happen by chance, the copies reach the broker before the offsets do.
        super().send_offsets_to_transaction(*arguments)
        self._reach("offsets-sent")

    def commit_transaction(self, *arguments):
        self._reach("committing")
        super().commit_transaction(*arguments)
        self._reach("committed")

    def _reach(self, step):
        # A rebalance can fail the chosen transaction before this step, and then a later one meets the fault.
        if step not in FAULTS or self.transactions < FAULTS[step][0]:
            return
        _, fault = FAULTS.pop(step)
        if isinstance(fault, float):
            threading.Timer(fault, os.kill, (os.getpid(), signal.SIGKILL)).start()
            return
        self.flush(10)  # The copies must be on the broker, or there would be nothing to abort.
        print(json.dumps({"event": "fault", "step": step}), file=sys.stderr, flush=True)
        if fault == "time-out":
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, retriable=True))
        os.kill(os.getpid(), signal.Signals[fault])


confluent_kafka.Producer = FaultyProducer
main()
