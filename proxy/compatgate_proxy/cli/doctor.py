"""`compatgate doctor`: whether `serve` would work with the same options."""

import asyncio
import sys

import click

from compatgate_proxy.cli.options import format_option
from compatgate_proxy.cli.output.report import Report
from compatgate_proxy.cli.serve import CONFIG_OPTIONS, config_from_options
from compatgate_proxy.doctor.checks import diagnose


@click.command(params=list(CONFIG_OPTIONS))
@click.option("--test-notifications", is_flag=True, help="Send a test message to every address in --notifications.")
@format_option("text", "json")
def doctor(style: str, test_notifications: bool, **options: object) -> None:
    """Try what `serve` would use with the same options: policy, registry, credentials, ledger, Kafka and addresses.

    It changes nothing. It also lists where the registry's own settings would contradict the policy.

    Exit status: 0 it would work, perhaps with warnings; 1 something fails.
    """
    diagnoses = asyncio.run(diagnose(config_from_options(options), test_notifications=test_notifications))
    report = Report(style).table(["Status", "Check", "Result"], diagnoses)
    report.show([diagnosis._asdict() for diagnosis in diagnoses])
    sys.exit(1 if any(diagnosis.status == "fail" for diagnosis in diagnoses) else 0)
