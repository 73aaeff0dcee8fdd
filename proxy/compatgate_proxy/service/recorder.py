"""Sends a decision to the ledger, the log and the metrics, and ends the remembered answers that it outdates."""

from collections import Counter
from contextlib import suppress

from compatgate_proxy import log
from compatgate_proxy.errors import Unavailable
from compatgate_proxy.ledger import Ledger, decisions
from compatgate_proxy.ledger.decisions import MAY_HAVE_CHANGED_REGISTRY, Decision, DecisionKind, Outcome
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.service.revocations import Revocations
from compatgate_rules.text.wording import clip


class Recorder:
    def __init__(self, ledger: Ledger, metrics: Metrics, revocations: Revocations) -> None:
        self._ledger = ledger
        self._metrics = metrics
        self._revocations = revocations
        self._unwritten_repeats: Counter[tuple[str | None, str]] = Counter()

    async def record_if_possible(self, decision: Decision) -> None:
        """Record and announce a decision whose answer must not depend on the ledger being up.

        That holds for a refusal without a verdict, and for anything in observe mode.
        """
        decision_id = None
        with suppress(Unavailable):
            async with self._ledger.write() as tx:
                decision_id = await decisions.record(tx, decision)
        self.announce(decision, decision_id)

    async def record_repeat(self, decision: Decision) -> None:
        """Count a rejection that was answered from the cache.

        The repeats that arrive during one write share the next, so a flood of them has only one write under way.
        """
        self._count(decision)
        key = decision.dedup_key, decision.policy.revision
        self._unwritten_repeats[key] += 1
        if self._unwritten_repeats[key] > 1:
            return  # Another request is in the loop below, and will write this repeat too.
        try:
            with suppress(Unavailable):
                while times := self._unwritten_repeats[key]:
                    async with self._ledger.write() as tx:
                        await decisions.record(tx, decision, times)
                    self._unwritten_repeats[key] -= times
        finally:
            del self._unwritten_repeats[key]

    def announce(self, decision: Decision, decision_id: int | None) -> None:
        """Write the decision to the log and count it in the metrics. Its id is None if it is not in the ledger."""
        self._revocations.revoke_latest(decision)
        self._count(decision)
        _log(decision, decision_id)

    def _count(self, decision: Decision) -> None:
        enforced = str(decision.enforced).lower()
        if decision.kind is DecisionKind.BYPASS:
            self._metrics.bypassed.count(decision.subject, decision.decision)
        elif decision.kind is DecisionKind.ALTERED:
            self._metrics.altered.count(decision.subject)
        elif decision.kind is DecisionKind.LOST:
            self._metrics.lost.count(decision.subject)
        elif decision.outcome is Outcome.UNCHANGED:
            self._metrics.known.inc()
        elif decision.kind is DecisionKind.REGISTER:
            self._count_registration(decision, enforced)
        else:
            self._metrics.changes.labels(decision.kind, decision.decision, enforced).inc()

    def _count_registration(self, decision: Decision, enforced: str) -> None:
        verdict = decision.verdict
        bump = verdict.bump if verdict else "none"
        findings = verdict.findings if verdict else ()
        self._metrics.registrations.count(decision.subject, decision.decision, bump, enforced)
        for finding in findings:
            self._metrics.findings.labels(finding.rule, finding.action).inc()
        if findings and decision.decision in ("hold", "reject"):
            self._metrics.rejections.count(decision.subject, decision.owner or "", findings[0].rule, enforced)
        # A version that the registry stores after the gate has stopped waiting is not counted later, so it counts now.
        if decision.alert and decision.outcome in MAY_HAVE_CHANGED_REGISTRY:
            self._metrics.alerts.count(decision.subject, decision.owner or "", decision.alert.rules[0])


def _log(decision: Decision, decision_id: int | None) -> None:
    details: dict[str, object]
    if verdict := decision.verdict:
        details = {
            "compatibility": verdict.compatibility,
            "compatible": verdict.compatible,
            "bump": verdict.bump,
            "version": verdict.version,
            "rules": sorted({finding.rule for finding in verdict.findings}),
        }
    else:
        details = {"message": clip(decision.message, 500)}
    log.info(
        "decision",
        id=decision_id,
        subject=decision.subject,
        kind=decision.kind,
        decision=decision.decision,
        enforced=decision.enforced,
        outcome=decision.outcome,
        principal=decision.principal,
        owner=decision.owner,
        approval_id=decision.approval_id,
        registry_version=decision.registry_version,
        schema_id=decision.schema_id,
        policy_revision=decision.policy.revision,
        **details,
    )
