"""`compatgate doctor`."""

import asyncio
import sys

import click

from compatgate_proxy.cli.options import formats
from compatgate_proxy.cli.report import Report
from compatgate_proxy.cli.serve import OPTIONS, configured
from compatgate_proxy.doctor.checks import examine


@click.command(params=list(OPTIONS))
@formats("text", "json")
def doctor(style: str, **options: object) -> None:
    """Try what `serve` would use with the same options: policy, registry, credentials, ledger and Kafka.

    It changes nothing. It also lists where the registry's own settings would contradict the policy.

    Exit status: 0 it would work, perhaps with warnings; 1 something fails.
    """
    results = asyncio.run(examine(configured(options)))
    rows = [[each.status, each.check, each.message] for each in results]
    Report(style).table(["Status", "Check", "Result"], rows).show([each._asdict() for each in results])
    sys.exit(any(each.status == "fail" for each in results))
