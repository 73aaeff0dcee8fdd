"""Adds a repair to the verdict of a dry run. A registration gets none, because its client could not use it."""

from collections.abc import Mapping
from dataclasses import replace

from compatgate_proxy.service.services import Services
from compatgate_proxy.workers import jobs
from compatgate_proxy.workers.pool import CheckFailed
from compatgate_rules import Repair, Verdict
from compatgate_rules.check_input import CheckInput


async def with_repair(
    services: Services, verdict: Verdict, check_input: CheckInput, renames: Mapping[str, str]
) -> Verdict:
    """Search in a job of its own, so that the caller gets the verdict even if the search runs out of time."""
    if verdict.admitted and not renames:
        return verdict
    try:
        return await services.workers.run(jobs.repair_schema, check_input, verdict, renames)
    except CheckFailed as failure:
        return replace(verdict, repair=Repair(reason=f"The gate stopped its search, because {failure.reason}."))
