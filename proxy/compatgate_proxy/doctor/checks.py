"""Tries each thing that the gate depends on. One failure does not hide the others."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Literal, NamedTuple

from compatgate_proxy import clock
from compatgate_proxy.config import Config, client_tls, server_tls
from compatgate_proxy.doctor.contradictions import find_contradictions
from compatgate_proxy.doctor.teams import TeamNames
from compatgate_proxy.errors import Refusal, StartError, Unavailable
from compatgate_proxy.events.groups import ConsumerGroupLister
from compatgate_proxy.events.kafka import topic_problem
from compatgate_proxy.events.notifications.address_book import AddressBook
from compatgate_proxy.files import FileError, read_policy
from compatgate_proxy.kafka_settings import client_settings
from compatgate_proxy.ledger import Ledger
from compatgate_proxy.ledger.failures import LedgerDown
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.registry.client import Upstream
from compatgate_proxy.registry.configuration import global_level
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.service.access.single_sign_on import SingleSignOn
from compatgate_rules import Policy
from compatgate_rules.policy.lint import lint_policy
from compatgate_rules.policy.load import alert_sections
from compatgate_rules.records.policy_conditions import condition_warnings

_MIN_TOKEN_LENGTH = 16


class Diagnosis(NamedTuple):
    """One line of the doctor's report."""

    status: Literal["ok", "warn", "fail", "skip"]
    check: str
    """The name of what was tried, such as `registry`."""
    message: str


async def diagnose(config: Config, *, test_notifications: bool = False) -> list[Diagnosis]:
    policy, diagnoses = _check_policy(config.policy, config.encoding)
    teams = TeamNames()
    for checks in (
        _check_registry(config, policy),
        _check_ledger(config, teams),
        _check_kafka(config),
        _check_sign_in(config),
    ):
        diagnoses += [diagnosis async for diagnosis in checks]
    diagnoses += await _check_notifications(config, teams, sends=test_notifications)
    if policy:
        diagnoses += [Diagnosis("warn", "teams", mismatch) for mismatch in teams.mismatches(policy)]
    return [*diagnoses, *_check_alerts(config, policy), *_check_tls(config), *_check_secrets(config)]


def _check_alerts(config: Config, policy: Policy | None) -> Iterator[Diagnosis]:
    if policy and alert_sections(policy) and not (config.notifications or config.webhook_url or config.kafka_bootstrap):
        options = "--notifications, --webhook-url or --kafka-bootstrap"
        message = f"`mode: alert` admits breaks, but no alert is sent without {options}"
        yield Diagnosis("warn", "policy", message)


def _check_policy(path: Path | None, encoding: str) -> tuple[Policy | None, list[Diagnosis]]:
    """Load the policy for the later checks. It is None if it is not valid."""
    try:
        policy = read_policy(path, encoding)
    except FileError as error:
        return None, [Diagnosis("fail", "policy", line) for line in str(error).splitlines()]
    return policy, [Diagnosis("ok", "policy", f"{path} is valid" if path else "the built-in policy applies")]


async def _check_registry(config: Config, policy: Policy | None) -> AsyncIterator[Diagnosis]:
    """Try the registry, and then lint the policy, whose patterns are checked against the registry's subjects."""
    subjects = None
    if config.upstream:
        try:
            tls = client_tls(config.upstream_cert, config.upstream_key, config.upstream_ca)
        except StartError as error:
            yield Diagnosis("fail", "registry", str(error))
            return
        upstream = Upstream(config.upstream, Metrics(), timeout=config.upstream_timeout, tls=tls)
        reader = RegistryReader(upstream, config.upstream_authorization, in_background=True)
        try:
            subjects = await reader.subjects()
            async for diagnosis in _check_upstream(config, policy, reader, subjects):
                yield diagnosis
        except Refusal as refusal:
            yield _explain_refusal(config, refusal)
        finally:
            await upstream.close()
    else:
        yield _check_folder("registry", config.data_dir, "the embedded registry")
    if policy:
        for warning in lint_policy(policy, clock.today(), subjects) + condition_warnings(policy):
            yield Diagnosis("warn", "policy", str(warning))


async def _check_upstream(
    config: Config, policy: Policy | None, reader: RegistryReader, subjects: Sequence[str]
) -> AsyncIterator[Diagnosis]:
    await global_level(reader)  # This fails for a server that is no registry, which would look like an empty one.
    yield Diagnosis("ok", "registry", f"{config.upstream} answers, with {len(subjects)} subjects")
    yield Diagnosis("ok", "credentials", "accepted" if config.upstream_auth else "the registry asks for none")
    if policy is None:
        return
    contradictions = await find_contradictions(reader, policy, subjects, observe=config.observe)
    for contradiction in contradictions:
        yield Diagnosis("warn", "settings", contradiction)
    if not contradictions:
        yield Diagnosis("ok", "settings", "the registry's settings agree with the policy")


def _explain_refusal(config: Config, refusal: Refusal) -> Diagnosis:
    if isinstance(refusal, Unavailable):
        return Diagnosis("fail", "registry", f"{config.upstream}: {refusal.reason}")
    advice = "it refuses COMPATGATE_UPSTREAM_AUTH" if config.upstream_auth else "set COMPATGATE_UPSTREAM_AUTH"
    return Diagnosis("fail", "credentials", f"the registry answers {refusal.status}: {advice}")


async def _check_ledger(config: Config, teams: TeamNames) -> AsyncIterator[Diagnosis]:
    try:
        ledger = Ledger(config.ledger_url)
    except StartError as error:
        yield Diagnosis("fail", "ledger", str(error))
        return
    try:
        yield await _inspect_ledger(ledger, teams)
    except StartError as error:
        yield Diagnosis("fail", "ledger", str(error))
    except LedgerDown as error:
        yield Diagnosis("fail", "ledger", f"{ledger}: {error.detail}")
    finally:
        await ledger.close()


async def _inspect_ledger(ledger: Ledger, teams: TeamNames) -> Diagnosis:
    if not ledger.is_shared:
        sqlite_file = Path(str(ledger))
        if not await asyncio.to_thread(sqlite_file.exists):  # Connecting would create the file.
            return _check_folder("ledger", sqlite_file.parent, str(ledger))
    if stored_format := await ledger.stored_format():
        await teams.read_ledger(ledger, stored_format)
        return Diagnosis("ok", "ledger", f"{ledger} has format {stored_format}")
    return Diagnosis("ok", "ledger", f"{ledger} is empty, and the gate will create its tables")


async def _check_kafka(config: Config) -> AsyncIterator[Diagnosis]:
    if not config.kafka_bootstrap:
        yield Diagnosis("skip", "kafka", "without --kafka-bootstrap, there are no events and no consumer groups")
        return
    try:
        settings = client_settings(config.kafka_bootstrap, config.kafka_config, config.encoding)
        if problem := await asyncio.to_thread(topic_problem, settings, config.kafka_topic, config.upstream_timeout):
            yield Diagnosis("fail", "kafka", problem)
            return
        yield Diagnosis("ok", "kafka", f"{config.kafka_bootstrap} has the topic {config.kafka_topic}")
        if config.groups_seconds:
            groups = {group for _, group in await ConsumerGroupLister(settings).listed()}
            yield Diagnosis("ok", "kafka", f"{len(groups)} consumer groups can be seen")
    except StartError as error:
        yield Diagnosis("fail", "kafka", str(error))
    except Unavailable as error:
        yield Diagnosis("warn", "kafka", error.reason)


async def _check_notifications(config: Config, teams: TeamNames, *, sends: bool) -> list[Diagnosis]:
    if not config.notifications:
        return [Diagnosis("fail" if sends else "skip", "notifications", "without --notifications, no team is told")]
    try:
        addresses = AddressBook(config.notifications, config.encoding)
    except StartError as error:
        return [Diagnosis("fail", "notifications", str(error))]
    teams.addresses = addresses
    diagnoses = []
    if not addresses.of_team(None):
        diagnoses.append(Diagnosis("warn", "notifications", "without `fallback`, a team with no address is not told"))
    failures = await asyncio.gather(*(address.send_test() for address in addresses)) if sends else repeat(None)
    success = "a test message was sent" if sends else "well formed; --test-notifications tries it"
    for address, failure in zip(addresses, failures, strict=False):
        result = f"{address.team}, {address.name}: {failure or success}"
        diagnoses.append(Diagnosis("fail" if failure else "ok", "notifications", result))
    return diagnoses


async def _check_sign_in(config: Config) -> AsyncIterator[Diagnosis]:
    try:
        if single_sign_on := SingleSignOn.if_configured(config):
            await single_sign_on.provider.authorization_request()
            message = f"{config.oidc_issuer} answers; it must allow the redirect URI {single_sign_on.redirect_uri}"
            yield Diagnosis("ok", "sign-in", message)
    except (StartError, Refusal) as error:
        yield Diagnosis("fail", "sign-in", str(error))


def _check_tls(config: Config) -> Iterator[Diagnosis]:
    for option, cert, key, client_ca in (
        ("tls", config.tls_cert, config.tls_key, config.tls_client_ca),
        ("admin-tls", config.admin_tls_cert, config.admin_tls_key, config.admin_tls_client_ca),
    ):
        try:
            if server_tls(option, cert, key, client_ca):
                yield Diagnosis("ok", "tls", f"{cert} loads")
        except StartError as error:
            yield Diagnosis("fail", "tls", str(error))


def _check_secrets(config: Config) -> Iterator[Diagnosis]:
    if config.admin_token and len(config.admin_token.get_secret_value().strip()) < _MIN_TOKEN_LENGTH:
        yield Diagnosis("warn", "credentials", f"COMPATGATE_ADMIN_TOKEN is shorter than {_MIN_TOKEN_LENGTH} characters")
    if config.webhook_url and not config.webhook_secret:
        yield Diagnosis("fail", "credentials", "--webhook-url needs COMPATGATE_WEBHOOK_SECRET")


def _check_folder(check: str, folder: Path, content: str) -> Diagnosis:
    """Tell whether the gate could write `content` into a folder, which it would create if need be."""
    nearest_existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if nearest_existing.is_dir() and os.access(nearest_existing, os.W_OK):
        return Diagnosis("ok", check, f"{content}: {folder} can be written")
    return Diagnosis("fail", check, f"{content}: {nearest_existing} is not a folder that can be written")
