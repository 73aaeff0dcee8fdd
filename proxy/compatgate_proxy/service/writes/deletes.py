"""Deletes a subject or a version.

A delete takes history out of every later check, so it follows `actions.delete`, and consumers' pins can stop it.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from compatgate_proxy.errors import Invalid, Refusal
from compatgate_proxy.ledger import Transaction, approvals, version_states
from compatgate_proxy.ledger.decisions import DecisionKind
from compatgate_proxy.ledger.versions import VersionRow
from compatgate_proxy.registry.configuration import resolve_alias
from compatgate_proxy.registry.reader import subject_path, versions_path
from compatgate_proxy.service.approvals import bindings
from compatgate_proxy.service.caller import Caller, ForwardedWrite
from compatgate_proxy.service.history.evidence import gather_evidence
from compatgate_proxy.service.history.reconcile import SubjectState, reconcile
from compatgate_proxy.service.services import Services
from compatgate_proxy.service.writes.delete_terms import DeleteTerms, terms_for_delete
from compatgate_proxy.service.writes.forwarding import RegistryWrite, decide_and_forward
from compatgate_proxy.workers.pool import CheckFailed
from compatgate_rules.evidence import Consumer, Evidence
from compatgate_rules.levels import Action
from compatgate_rules.reports.consumer_matrix import affected_by_rollback
from compatgate_rules.text.wording import show


class _Deletion(NamedTuple):
    """What a delete request means, given the versions that the subject has."""

    subject: str
    number: int | None
    """The version to delete, or None for the whole subject."""
    is_permanent: bool
    stored_numbers: list[int]
    """The numbers of the subject's live and soft-deleted versions."""
    live_rows: list[VersionRow]
    """The rows of the live versions that it deletes."""

    @property
    def target(self) -> str:
        path = subject_path(self.subject) if self.number is None else f"{versions_path(self.subject)}/{self.number}"
        return f"{path}?permanent=true" if self.is_permanent else path

    @property
    def description(self) -> str:
        deletion = "the permanent deletion" if self.is_permanent else "the deletion"
        version = "" if self.number is None else f"version {self.number} of "
        return f"{deletion} of {version}{show(self.subject, 200)}"


async def delete(
    services: Services, caller: Caller, name: str, version: str | None, *, is_permanent: bool
) -> ForwardedWrite:
    """Delete a version, which is a number or "latest", or with None the whole subject."""
    subject, _ = await resolve_alias(caller.reader, name)
    settings = services.policy.for_subject(subject)
    async with services.ledger.lock(subject):
        # Reconciling first numbers a history that predates the gate, so that its numbers are never issued again.
        state = await reconcile(services, caller.reader, subject)
        stored_numbers = sorted({*state.live_rows, *await caller.reader.numbers(subject, deleted=True)})
        deletion = _resolve(state, stored_numbers, version, is_permanent=is_permanent)
        terms = await _terms(services, state, deletion)
        write = RegistryWrite(
            subject=subject,
            kind=DecisionKind.DELETE,
            target=deletion.target,
            description=deletion.description,
            explanation=terms.explanation,
            action=terms.action,
            enforced=settings.enforced,
            owner=settings.owner,
            consumers=terms.consumers,
            against=max(state.live_rows, default=None),
            arguments=(deletion.number, is_permanent),
            binding=bindings.for_delete(state.snapshot, stored_numbers, terms),
            on_commit=partial(_record_deletion, services, deletion),
        )
        try:
            return await decide_and_forward(services, caller, write)
        finally:
            if caller.is_forwarded:
                services.forget_schemas()
                services.revocations.revoke_subject(state.in_ledger)
                if is_permanent and set(stored_numbers) - {row.number for row in state.in_ledger.rows}:
                    services.revocations.revoke_all()  # The ledger lacks the ids of versions deleted before its time.


def _resolve(state: SubjectState, stored_numbers: list[int], version: str | None, *, is_permanent: bool) -> _Deletion:
    """Work out which versions go, or raise the 404 that the registry would answer with."""
    subject = state.snapshot.subject
    if not stored_numbers:
        raise Refusal(404, 40401, f"Subject {show(subject)} not found.")
    number = None
    if version is not None:
        number = max(state.live_rows or stored_numbers) if version == "latest" else int(version)
        if number not in stored_numbers:
            raise Refusal(404, 40402, f"Version {number} of {show(subject)} not found.")
    live_rows = [row for row in state.live_rows.values() if number in (None, row.number)]
    if not live_rows and not is_permanent:
        code = 40404 if number is None else 40406
        raise Refusal(404, code, "It is soft-deleted already. Add permanent=true to remove it.")
    return _Deletion(subject, number, is_permanent, stored_numbers, live_rows)


async def _terms(services: Services, state: SubjectState, deletion: _Deletion) -> DeleteTerms:
    # A registry reuses its numbers, so a number means the live row that has it, or else the newest one.
    rows = {row.number: row for row in state.in_ledger.rows} | dict(state.live_rows)
    numbers = deletion.stored_numbers if deletion.number is None else [deletion.number]
    deleting = [rows[number].semver or "" for number in numbers if number in rows]
    live = [row.semver for _, row in sorted(state.live_rows.items()) if row.semver]
    settings = services.policy.for_subject(deletion.subject)
    stored = (await gather_evidence(services, state.snapshot)).consumers
    consumers = [*settings.consumers, *stored]
    empties_subject = bool(state.live_rows) and len(deletion.live_rows) == len(state.live_rows)
    terms = terms_for_delete(settings, consumers, deleting, live, empties_subject=empties_subject)
    rolls_back = len(state.live_rows) > 1 and deletion.number == max(state.live_rows)
    if not (rolls_back and consumers and terms.action is Action.APPROVE):
        return terms
    return terms.with_rollback(await _affected_by_rollback(services, state, stored))


async def _affected_by_rollback(
    services: Services, state: SubjectState, stored: tuple[Consumer, ...]
) -> frozenset[str] | None:
    """Compare the latest version with the one before it. Return None if that does not tell who is affected."""
    check_input = state.check_input(services, state.snapshot.entries[-2].schema, Evidence(consumers=stored))
    try:
        return await services.workers.run(affected_by_rollback, replace(check_input, history=check_input.history[-1:]))
    except (Invalid, CheckFailed):
        return None


async def _record_deletion(services: Services, deletion: _Deletion, tx: Transaction) -> None:
    for row in deletion.live_rows:
        await version_states.mark_deleted(tx, row, services.lag_deadline())
    await approvals.void_open(tx, deletion.subject)
