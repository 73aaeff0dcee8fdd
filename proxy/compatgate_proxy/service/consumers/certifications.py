"""Stores the results of a kit's tests as certifications."""

from collections.abc import Sequence
from dataclasses import asdict

from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import certifications, decisions
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.approvals.owners import require_team
from compatgate_proxy.service.decisions import certification_decision
from compatgate_proxy.service.services import Services
from compatgate_rules.check_input import CheckInput
from compatgate_rules.consumers.inventory import consumers_of, describe_dispute
from compatgate_rules.migration.results import CaseResult, CertificationReceipt, CertificationReport, assess
from compatgate_rules.text.wording import listing, show


async def certify(
    services: Services, check_input: CheckInput, results: Sequence[CaseResult], consumer_id: str | None, by: TokenHolder
) -> CertificationReport:
    """Store a pass or a failure for the consumer with this id, or else for each consumer that has a result.

    A pass lifts the consumer's protection, so it must come from the consumer's team and not from the subject's.
    """
    subject = check_input.subject
    assessment = await services.workers.run(assess, check_input, results, consumer_id)
    if not assessment.consumers:
        raise Refusal(422, 422, _why_nothing_was_assessed(assessment.affected, consumer_id))
    known = {consumer.id: consumer for consumer in consumers_of(check_input)}
    for consumer in assessment.consumers:
        entry = known[consumer.id]
        cause = f"Because {describe_dispute(entry)}, the" if entry.disputed_owners else "The"
        require_team(by, Role.EDITOR, entry.team, f"{cause} consumer {show(consumer.id, 200)}")
    receipts, decisions_by_id = [], {}
    async with services.ledger.write() as tx:
        for consumer in assessment.consumers:
            await certifications.store(tx, subject, assessment.certifications[consumer.id], assessment.fingerprints)
            message = f"{consumer.id} {'passed' if consumer.passed else 'failed'} its tests of {assessment.version}."
            decision = certification_decision(services, subject, by.name, message, passed=consumer.passed)
            decision_id = await decisions.record(tx, decision)
            decisions_by_id[decision_id] = decision
            receipts.append(CertificationReceipt(**asdict(consumer), receipt=decision_id))
    services.rejections.forget()
    for decision_id, decision in decisions_by_id.items():
        services.recorder.announce(decision, decision_id)
    return CertificationReport(
        subject=subject, version=assessment.version, consumers=tuple(receipts), uncertified=assessment.uncertified
    )


def _why_nothing_was_assessed(affected: Sequence[str], consumer_id: str | None) -> str:
    if not affected:
        return "This schema affects no consumer, so there is nothing to certify."
    if consumer_id:
        return f"This schema does not affect {show(consumer_id, 200)}. It affects {listing(affected, ', ')}."
    return (
        "None of these results is from this schema's kit. If the schema, or a consumer's reads, pin or view, has "
        "changed since, make the kit again. Otherwise check in pytest's output that it could load the kit's test file."
    )
