"""A decision goes to three places: the ledger, the log and the metrics."""

from contextlib import suppress

from compatgate_proxy import log
from compatgate_proxy.errors import Unavailable
from compatgate_proxy.ledger import Ledger, decisions
from compatgate_proxy.ledger.decisions import Decision
from compatgate_proxy.metrics import Metrics
from compatgate_rules.jsontext import clip


class Recorder:
    def __init__(self, ledger: Ledger, metrics: Metrics) -> None:
        self._ledger = ledger
        self._metrics = metrics

    async def record_if_possible(self, decision: Decision, *, is_repeat: bool = False) -> None:
        """For an answer that must not wait on the ledger's health: a refusal, or anything in observe mode."""
        id = None
        with suppress(Unavailable):
            async with self._ledger.write() as tx:
                id = await decisions.record(tx, decision)
        self.count(decision)
        if not is_repeat:
            self.log(decision, id)

    def announce(self, decision: Decision, id: int) -> None:
        """For one that is already in the ledger."""
        self.count(decision)
        self.log(decision, id)

    def log(self, decision: Decision, id: int | None) -> None:
        verdict = decision.verdict
        keys = ("subject", "kind", "decision", "enforced", "outcome", "principal", "owner", "approval_id")
        fields = {key: getattr(decision, key) for key in (*keys, "registry_version", "schema_id")}
        if verdict:
            fields |= {key: getattr(verdict, key) for key in ("compatibility", "compatible", "bump", "version")}
            fields["rules"] = sorted({finding.rule for finding in verdict.findings})
        else:
            fields["message"] = clip(decision.message, 500)
        log.info("decision", id=id, **fields)

    def count(self, decision: Decision) -> None:
        metrics, verdict, enforced = self._metrics, decision.verdict, str(decision.enforced).lower()
        if decision.kind == "bypass":
            metrics.bypassed.count(decision.subject, decision.decision)
        elif decision.kind != "register":
            metrics.changes.labels(decision.kind, decision.decision, enforced).inc()
        else:
            metrics.registrations.count(
                decision.subject, decision.decision, verdict.bump if verdict else "none", enforced
            )
            for finding in verdict.findings if verdict else ():
                metrics.findings.labels(finding.rule, finding.action).inc()
            if verdict and verdict.findings and decision.decision in ("hold", "reject"):
                metrics.rejections.count(decision.subject, decision.owner or "", verdict.findings[0].rule, enforced)
