"""Lists Kafka's consumer groups by topic.

A group reads a topic if it has committed offsets there, or if one of its members is assigned a partition of it.
"""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from compatgate_proxy.errors import Unavailable
from compatgate_proxy.ledger import Ledger, observed
from compatgate_proxy.own_reads import MONITOR_GROUP
from compatgate_rules.text.wording import printable

_TIMEOUT_SECONDS = 20
_GROUPS_PER_BATCH = 50
_MAX_GROUP_ID_LENGTH = 200


class ConsumerGroupLister:
    """A Kafka admin client that finds out which consumer groups read which topics."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        # The Kafka client is an optional dependency, so it is imported only when it is used.
        import confluent_kafka
        from confluent_kafka.admin import AdminClient

        self._kafka = confluent_kafka
        self._admin = AdminClient(dict(settings))

    async def refresh(self, ledger: Ledger) -> None:
        """Store a new listing in the ledger, unless another replica is already doing so.

        An incomplete listing is never stored. The last complete one then stays in the ledger, and becomes stale.
        """
        async with ledger.lock_if_free(":groups:") as is_acquired:
            if is_acquired:
                groups = await self.listed()
                async with ledger.write() as tx:
                    await observed.replace_groups(tx, groups)

    async def listed(self) -> set[tuple[str, str]]:
        """Return a `(topic, group id)` pair for every topic that a group reads, or raise `Unavailable`."""
        try:
            return await self._list_groups_by_topic()
        except self._kafka.KafkaException as error:
            raise Unavailable(f"Kafka does not list its consumer groups ({error.args[0].name()})") from None
        finally:
            self._admin.poll(0)  # The client passes its log lines to our logger only when it is polled.

    async def _list_groups_by_topic(self) -> set[tuple[str, str]]:
        listing = await _wait_for(self._admin.list_consumer_groups(request_timeout=_TIMEOUT_SECONDS))
        if listing.errors:
            raise self._kafka.KafkaException(listing.errors[0])
        group_ids = sorted({group.group_id for group in listing.valid if not group.group_id.startswith(MONITOR_GROUP)})
        pairs: set[tuple[str, str]] = set()
        for start in range(0, len(group_ids), _GROUPS_PER_BATCH):
            batch = group_ids[start : start + _GROUPS_PER_BATCH]
            topics_per_group = await asyncio.gather(*map(self._topics_read_by, batch))
            for group_id, topics in zip(batch, topics_per_group, strict=True):
                pairs |= {(topic, printable(group_id[:_MAX_GROUP_ID_LENGTH])) for topic in topics}
        return pairs

    async def _topics_read_by(self, group_id: str) -> set[str]:
        return await self._topics_with_offsets(group_id) | await self._assigned_topics(group_id)

    async def _topics_with_offsets(self, group_id: str) -> set[str]:
        request = [self._kafka.ConsumerGroupTopicPartitions(group_id)]
        futures = self._admin.list_consumer_group_offsets(request, request_timeout=_TIMEOUT_SECONDS)
        offsets = await _wait_for(futures[group_id])
        return {partition.topic for partition in offsets.topic_partitions or ()}

    async def _assigned_topics(self, group_id: str) -> set[str]:
        try:
            futures = self._admin.describe_consumer_groups([group_id], request_timeout=_TIMEOUT_SECONDS)
            description = await _wait_for(futures[group_id])
        except self._kafka.KafkaException as error:
            if error.args[0].code() == self._kafka.KafkaError.GROUP_ID_NOT_FOUND:
                return set()  # The group has ended since it was listed.
            raise
        assignments = [member.assignment for member in description.members if member.assignment]
        return {partition.topic for assignment in assignments for partition in assignment.topic_partitions}


async def _wait_for(future: Future[Any]) -> Any:
    # The future is shielded, because the Kafka client fails when it completes a future that was cancelled.
    return await asyncio.shield(asyncio.wrap_future(future))
