"""The work of each `--refresh-seconds`: choosing the topics, measuring lag and silence, and saying what holds now."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Literal

from confluent_kafka import KafkaException

from compatgate_proxy import log
from compatgate_proxy.errors import Refusal
from compatgate_proxy.live_policy import LivePolicy
from compatgate_proxy.monitor.broker import BrokerProbe
from compatgate_proxy.monitor.clients import error_of
from compatgate_proxy.monitor.member import GroupMember
from compatgate_proxy.monitor.registry_calls import RegistryCalls
from compatgate_proxy.monitor.silence import SilenceWatch, read_cadence
from compatgate_proxy.monitor.status import MonitorPlan, TopicStatus
from compatgate_rules.policy import monitored_topics
from compatgate_rules.records.delivery import cadence_fault


class Refresher:
    def __init__(
        self,
        policy: LivePolicy,
        member: GroupMember,
        probe: BrokerProbe,
        registry: RegistryCalls,
        context: str,
    ) -> None:
        self.kafka_is_up: bool | None = None
        self._policy = policy
        self._member = member
        self._probe = probe
        self._registry = registry
        self._context = context
        self._silence_watch = SilenceWatch(probe)
        self._cadences: dict[str, float | None] = {}
        self._cadences_read_at: dict[str, float] = {}
        self._silences: dict[str, float] = {}
        self._logged_warnings: set[tuple[str, str, str]] = set()

    async def refresh_from_kafka(self) -> None:
        """Look for new topics, and measure lag and silence."""
        try:
            await asyncio.to_thread(self._refresh_from_kafka)
        except KafkaException as exception:
            if self.kafka_is_up is not False:
                log.warning("kafka unavailable", error=error_of(exception).str())
            self.kafka_is_up, self._silences = False, {}
        else:
            if self.kafka_is_up is False:
                log.info("kafka available")
            self.kafka_is_up = True
        self._log_warnings()

    async def refresh_from_registry(self, cadence_seconds: float) -> None:
        """Probe the registry, and read the cadences that are older than `cadence_seconds`."""
        led, plan = self._led_topics(), self._member.plan
        self._cadences = {topic: cadence for topic, cadence in self._cadences.items() if topic in led}
        self._cadences_read_at = {topic: self._cadences_read_at[topic] for topic in self._cadences}
        for topic in led:
            if plan and time.monotonic() > self._cadences_read_at.get(topic, float("-inf")) + cadence_seconds:
                with suppress(Refusal):
                    cadence = await self._registry.call(partial(read_cadence, plan=plan, topic=topic))
                    self._cadences = self._cadences | {topic: cadence}
                    self._cadences_read_at[topic] = time.monotonic()
        # A monitor's credentials need not reach beyond its topics' subjects.
        subject = next((status.subject for status in self._member.statuses), None)
        with suppress(Refusal):
            await self._registry.call(
                lambda reader: reader.version(subject, "latest") if subject else reader.subjects()
            )

    @property
    def outage(self) -> Literal["kafka", "registry"] | None:
        return "kafka" if self.kafka_is_up is False else "registry" if self._registry.is_up is False else None

    def statuses(self) -> list[TopicStatus]:
        return [self._with_cadence(status) for status in self._member.statuses]

    def _led_topics(self) -> set[str]:
        """The group gives partition 0 to exactly one monitor, which therefore speaks for the topic as a whole."""
        return {status.topic for status in self._member.statuses if 0 in status.partitions}

    def _refresh_from_kafka(self) -> None:
        counts = self._probe.partition_counts()
        policy, earlier = self._policy.policy, self._member.plan
        if earlier is None or earlier.policy is not policy or earlier.partition_counts != counts:
            topics = monitored_topics(policy, counts, context=self._context)
            self._member.plan = MonitorPlan(policy, self._context, topics, counts)
        statuses = [status for status in self._member.statuses if status.topic in counts]
        self._member.ends = self._probe.ends(
            (status.topic, number) for status in statuses for number in status.partitions
        )
        promised = [topic for topic, cadence in self._cadences.items() if cadence and topic in counts]
        self._silences = self._silence_watch.measure({topic: counts[topic] for topic in promised})

    def _with_cadence(self, status: TopicStatus) -> TopicStatus:
        cadence = self._cadences.get(status.topic)
        if cadence is None or 0 not in status.partitions:
            return status
        silence = self._silences.get(status.topic)
        fault = None
        # The silence is right in any case, but while the monitor itself is in trouble it blames no producer.
        if silence is not None and status.lag == 0 and self._registry.is_up and status.warns_of_silence:
            fault = cadence_fault(silence, cadence)
        warnings = [fault, *status.warnings] if fault else status.warnings
        return status._replace(cadence=cadence, silence=silence, warnings=warnings)

    def _log_warnings(self) -> None:
        holding = {
            (status.topic, fault.rule.id, fault.path): fault for status in self.statuses() for fault in status.warnings
        }
        for (topic, rule, path), fault in holding.items():
            if (topic, rule, path) not in self._logged_warnings:
                log.warning("warning raised", topic=topic, rule=rule, path=path, message=fault.message)
        for topic, rule, path in self._logged_warnings - holding.keys():
            log.info("warning cleared", topic=topic, rule=rule, path=path)
        self._logged_warnings = set(holding)
