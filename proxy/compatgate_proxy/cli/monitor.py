"""`compatgate monitor`."""

from functools import partial
from pathlib import Path

import click

from compatgate_proxy import log
from compatgate_proxy.cli import remote
from compatgate_proxy.cli.clients.admin import AdminClient
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.options import FILE, context_option, encoding_option, kafka_config_option, registry_option
from compatgate_proxy.config import Address, parse_address
from compatgate_proxy.errors import StartError
from compatgate_proxy.kafka_settings import client_settings
from compatgate_proxy.own_reads import MONITOR_GROUP

_REGISTRY_TIMEOUT_SECONDS = 10


def _not_blank(text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it is empty")
    return text


def _seconds(text: str) -> float:
    seconds = float(text)
    if not 0.1 <= seconds <= 300:
        raise click.BadParameter("expected from 0.1 to 300 seconds")
    return seconds


@click.command()
@click.option(
    "--kafka-bootstrap",
    envvar="COMPATGATE_KAFKA_BOOTSTRAP",
    type=_not_blank,
    required=True,
    metavar="BROKERS",
    help="The Kafka brokers.",
)
@kafka_config_option
@registry_option(required=True, envvar="COMPATGATE_REGISTRY")
@context_option(envvar="COMPATGATE_MONITOR_CONTEXT")
@click.option(
    "--policy",
    "policy_file",
    envvar="COMPATGATE_POLICY",
    type=FILE,
    required=True,
    help="The policy file, which names the topics. It is read again when it changes.",
)
@encoding_option
@click.option(
    "--group",
    envvar="COMPATGATE_MONITOR_GROUP",
    type=_not_blank,
    default=MONITOR_GROUP,
    show_default=True,
    metavar="NAME",
    help="The consumer group. Monitors with the same one share the partitions.",
)
@click.option(
    "--listen",
    envvar="COMPATGATE_MONITOR_LISTEN",
    type=parse_address,
    default="127.0.0.1:9082",
    show_default=True,
    metavar="HOST:PORT",
    help="Where /metrics, /healthz and /readyz are served.",
)
@click.option(
    "--refresh-seconds",
    envvar="COMPATGATE_MONITOR_REFRESH_SECONDS",
    type=_seconds,
    default="10",
    show_default=True,
    metavar="N",
    help="How often to look for new topics, apply a changed policy, and measure lag and silence.",
)
@click.option("--admin-url", envvar="COMPATGATE_ADMIN_URL", metavar="URL", help="Report to this gate's admin port.")
@click.option("--token-file", type=FILE, help="A file with the token for that gate. By default COMPATGATE_ADMIN_TOKEN.")
def monitor(
    *,
    kafka_bootstrap: str,
    kafka_config: Path | None,
    registry: str,
    context: str,
    policy_file: Path,
    encoding: str,
    group: str,
    listen: Address,
    refresh_seconds: float,
    admin_url: str | None,
    token_file: Path | None,
) -> None:
    """Check the records of the policy's topics continuously, and copy them as its modes say."""
    try:
        kafka = client_settings(kafka_bootstrap, kafka_config, encoding)
        # Only now is the Kafka client, which is optional, known to be installed.
        from compatgate_proxy.monitor.app import MonitorConfig, run_monitor

        gate = AdminClient(admin_url, token_file).connection if admin_url else None
        config = MonitorConfig(kafka, group, policy_file, encoding, context, listen, refresh_seconds, gate)
        log.start()
        remote.read(registry, partial(run_monitor, config), _REGISTRY_TIMEOUT_SECONDS, is_patient=False)
    except StartError as error:
        raise Failure(str(error)) from None
