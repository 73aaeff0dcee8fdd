"""Which cadence the monitor holds a topic to."""

from functools import partial

import click
import pytest

from compatgate_proxy.cli import remote
from compatgate_proxy.monitor.silence import read_cadence
from compatgate_proxy.monitor.status import MonitorPlan
from compatgate_rules import Policy
from compatgate_rules.schema import Limits
from tests.records.commands import order_schema, register


@pytest.mark.integration
def test_the_shortest_cadence_counts_however_many_fields_the_subjects_have_in_all(own_upstream):
    fields = [{"name": f"f{number}", "type": "int"} for number in range(Limits().max_fields // 2)]
    policy = Policy.from_yaml("subjects: [{match: 'shop.*', topic: orders}]")
    plan = MonitorPlan(policy, ".", ["orders"], {"orders": 1})

    def cadence_now():
        with click.Context(click.Command("monitor")):
            return remote.read(own_upstream.url, partial(read_cadence, plan=plan, topic="orders"))

    def promise(subject, cadence):
        register(own_upstream.direct, subject, order_schema(*fields) | {"x-contract": {"cadence": cadence}})

    promise("shop.Paid", "2h")
    promise("shop.Sent", "3h")
    assert cadence_now() == 7200
    promise("shop.Sent", "1h")  # The subjects are read in no fixed order, so each has the shortest once.
    assert cadence_now() == 3600
