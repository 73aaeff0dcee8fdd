"""Deleting a subject or a version takes history out of every later check, so it follows `actions.delete`."""

from aiohttp import web

from compatgate_proxy.errors import Refusal
from compatgate_proxy.gate.bookkeeping import settle
from compatgate_proxy.gate.call import Call
from compatgate_proxy.gate.guarded import Write, carry_out
from compatgate_proxy.gate.services import Services
from compatgate_proxy.ledger import Transaction, approvals, versions
from compatgate_proxy.ledger.versions import State
from compatgate_proxy.registry.history import resolve_alias
from compatgate_proxy.registry.reader import subject_path
from compatgate_rules.jsontext import show

_WHY = "Later versions would no longer be checked against it, while its records may still be read (actions.delete)."


async def delete(services: Services, call: Call, name: str, version: str | None) -> web.Response:
    subject, _ = await resolve_alias(call.reader, name)
    settings = services.policy.for_subject(subject)
    is_permanent = call.flag("permanent")
    async with services.ledger.lock(subject):
        # Settling first numbers a history that predates the gate, so that its numbers are never given again.
        standing = await settle(services, call.reader, subject)
        live = sorted(standing.rows)
        stored = sorted({*live, *await call.reader.numbers(subject, deleted=True)})
        if not stored:
            raise Refusal(404, 40401, f"Subject {show(subject)} not found.")
        number = None if version is None else int(version) if version != "latest" else max(live or stored)
        if number is not None and number not in stored:
            raise Refusal(404, 40402, f"Version {number} of {show(subject)} not found.")
        doomed = [row for row in standing.rows.values() if number in (None, row.number)]
        if not doomed and not is_permanent:
            raise Refusal(
                404, 40406 if number else 40404, "It is soft-deleted already. Add permanent=true to remove it."
            )

        async def on_commit(tx: Transaction) -> None:
            for row in doomed:
                await versions.change(tx, row, state=State.DELETED, unsettled_until=services.lag_deadline())
            await approvals.void_open(tx, subject)

        path = subject_path(subject) + (f"/versions/{number}" if number else "")
        which = f"version {number} of " if number else ""
        write = Write(
            subject=subject,
            kind="delete",
            target=path + "?permanent=true" * is_permanent,
            what=f"the {'permanent ' * is_permanent}deletion of {which}{show(subject, 200)}",
            why=_WHY,
            action=settings.actions["delete"],
            enforced=settings.enforced,
            owner=settings.owner,
            against=max(live, default=None),
            request=(number, is_permanent),
            state=(standing.survey.state[1:], stored),
            on_commit=on_commit,
        )
        try:
            return await carry_out(services, call, write)
        finally:
            if call.is_forwarded:
                services.forget_schemas()
