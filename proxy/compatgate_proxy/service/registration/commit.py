"""The end of a registration: forwards it, and records what the registry made of it.

The intent is in the ledger by now. So if the ledger fails here, the client still gets the registry's answer, and
`reconcile` closes the intent later from what the registry shows.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from compatgate_proxy import clock, log
from compatgate_proxy.errors import Refusal, Unavailable
from compatgate_proxy.ledger import Transaction, decisions, version_states
from compatgate_proxy.ledger.decisions import Outcome
from compatgate_proxy.ledger.versions import VersionRow
from compatgate_proxy.registry.client import NotSent, Reply
from compatgate_proxy.registry.history import HistoryEntry
from compatgate_proxy.registry.reader import RegistryVersion, versions_path
from compatgate_proxy.service.caller import Caller, ForwardedWrite
from compatgate_proxy.service.decisions import RecordedDecision
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.history.reconcile import SubjectState, acknowledge_intent, confirm_intent
from compatgate_proxy.service.registration.alterations import is_spelled_alike, report_if_altered
from compatgate_proxy.service.registration.annotations import is_annotated
from compatgate_proxy.service.registration.proposal import Proposal, check_input_for
from compatgate_proxy.service.revocations import id_scope
from compatgate_proxy.service.services import Services
from compatgate_rules import Verdict
from compatgate_rules.evidence import NO_EVIDENCE
from compatgate_rules.formats import FORMATS, is_supported


class AdmittedRegistration(NamedTuple):
    """A registration whose decision and intent are recorded."""

    proposal: Proposal
    state: SubjectState
    """The subject as it was before the intent was added."""
    recorded: RecordedDecision
    intent: VersionRow


async def forward_and_record_outcome(
    services: Services, caller: Caller, admitted: AdmittedRegistration
) -> ForwardedWrite:
    """Forward the registration. Whatever comes of it, the decision is announced and the client gets its headers."""
    commit = _Commit(services, caller, admitted)
    headers = admitted.recorded.headers
    try:
        reply = await commit.run()
    except Refusal as refusal:
        refusal.headers.update(headers)
        raise
    finally:
        services.recorder.announce(commit.decision, admitted.recorded.id)
    # If the registry made no new version, the semantic version in the headers was never issued.
    return ForwardedWrite(reply, {} if commit.decision.outcome is Outcome.UNCHANGED else headers)


class _Commit:
    """One attempt to have the registry store a version. Its `decision` takes on the outcome as soon as it is known."""

    def __init__(self, services: Services, caller: Caller, admitted: AdmittedRegistration) -> None:
        self.decision = admitted.recorded.decision
        self._decision_id = admitted.recorded.id
        self._services = services
        self._caller = caller
        self._proposal = admitted.proposal
        self._state = admitted.state
        self._intent = admitted.intent
        self._subject = admitted.intent.subject
        self._new_version: RegistryVersion | None = None
        may_annotate = self.decision.enforced and self._proposal.body.id is None
        self._annotates = may_annotate and services.policy.for_subject(self._subject).annotate_metadata

    async def run(self) -> Reply:
        """Forward the registration, record the outcome, and return the reply to relay."""
        try:
            reply = await self._caller.forward(versions_path(self._subject) + self._caller.query, self._body())
        except NotSent as error:
            await self._record_not_sent(error)
            raise
        if reply.status == 200 and (schema_id := reply.integer("id")) is not None:
            with suppress(Unavailable):
                await self._record_accepted(schema_id, reply.integer("version"))
            if self.decision.outcome is Outcome.COMMITTED:
                await self._compare_with_judged(reply)
            return reply
        if 300 <= reply.status < 500:
            await self._record_refused(reply)
            return reply
        # After any other answer the intent stays open, because a registry that has answered 500 may still commit.
        if reply.status < 500 or reply.is_error_page:
            raise self._services.upstream.unusable(reply)
        return reply

    def _body(self) -> bytes:
        verdict = self.decision.verdict
        if verdict is None or not self.decision.enforced:
            return self._proposal.body.raw
        annotations = {"version": verdict.version, "bump": verdict.bump, "decision": self.decision.decision}
        return self._proposal.body_to_forward(self._state.snapshot.latest, annotations if self._annotates else None)

    async def _record_not_sent(self, error: NotSent) -> None:
        self.decision = replace(self.decision, outcome=Outcome.FAILED)
        with suppress(Unavailable):
            async with self._services.ledger.write() as tx:
                await self._withdraw_intent(tx)
                await decisions.conclude(tx, self._decision_id, Outcome.FAILED, error.message)

    async def _record_accepted(self, schema_id: int, replied_number: int | None) -> None:
        """Record that the registry has answered with an id. Only newer registries also reply with the number."""
        services = self._services
        if self._proposal.body.id is not None:  # An import can bind an id that is cached to another schema.
            services.forget_schemas()
            services.revocations.revoke(id_scope(schema_id))
        new_version = self._new_version = await self._read_back(schema_id)
        if new_version is None and (old_version := self._old_version_with(schema_id, replied_number)):
            await self._record_unchanged(old_version)
            return
        number = new_version.number if new_version else replied_number
        self.decision = replace(self.decision, outcome=Outcome.COMMITTED, registry_version=number, schema_id=schema_id)
        if new_version:
            entry = HistoryEntry.of(new_version, self._proposal.schema.references)
            services.histories.add(self._caller.reader, self._subject, entry)
        if new_version and self._annotates and not is_annotated(new_version.metadata):
            log.warning("the registry dropped the metadata; `annotate: metadata` has no effect", subject=self._subject)
        async with services.ledger.write() as tx:
            if new_version:
                await confirm_intent(services, tx, self._intent, new_version)
            else:
                await acknowledge_intent(services, tx, self._intent, schema_id, number)

    async def _compare_with_judged(self, reply: Reply) -> None:
        """Use the version that was read back, or else the text that newer registries put in their answer."""
        sent = self._proposal.schema
        if self._new_version:
            stored = replace(sent, text=self._new_version.text, type=self._new_version.type)
        elif isinstance(text := reply.json().get("schema"), str):
            stored = replace(sent, text=text)
        else:
            return
        normalizes = self._caller.wants_normalization or self._state.snapshot.configuration.normalize
        if normalizes or not is_spelled_alike(sent, stored):
            judged = check_input_for(self._services, self._caller, self._state, self._proposal, NO_EVIDENCE)
            await report_if_altered(self._services, self.decision, judged, stored)

    async def _read_back(self, schema_id: int) -> RegistryVersion | None:
        """Read the version that the registration made, or return None if the registry does not show one yet."""
        try:
            latest = await self._caller.reader.version(self._subject, "latest")
        except Refusal:
            return None
        if latest and latest.id == schema_id and latest.number >= self._intent.number and latest.is_of(self._subject):
            return latest
        return None

    def _old_version_with(self, schema_id: int, replied_number: int | None) -> RegistryVersion | None:
        """Find the stored version that the registry answered with, if it took the schema for one that it had."""
        for version, _ in self._state.snapshot.entries:
            if version.id == schema_id:
                return version if replied_number in (None, version.number) else None
        return None

    async def _record_unchanged(self, version: RegistryVersion) -> None:
        self.decision = replace(
            self.decision, outcome=Outcome.UNCHANGED, registry_version=version.number, schema_id=version.id
        )
        async with self._services.ledger.write() as tx:
            await self._withdraw_intent(tx)
            await decisions.conclude_stored(tx, self._decision_id, Outcome.UNCHANGED, version.id, version.number)

    async def _record_refused(self, reply: Reply) -> None:
        """Record the registry's refusal. If its own compatibility check refused, raise that with advice added."""
        self._services.metrics.registry_refusals.inc()
        decision = self.decision = replace(self.decision, outcome=Outcome.REGISTRY_REFUSED)
        code, message = reply.error()
        advice = None
        if decision.verdict and decision.enforced and reply.status == 409:
            advice = _advice_on_registry_check(
                decision.verdict, self._proposal.schema.type, alerts=bool(decision.alert)
            )
            message = f"{message}\n{advice}"
        dedup_key = digest_of(self._subject, self._proposal.digest, self._intent.number, code, decision.principal)
        recorded_message = f"The registry refused it: {message}"
        with suppress(Unavailable):
            async with self._services.ledger.write() as tx:
                if await self._withdraw_intent(tx):
                    await decisions.conclude_refused(tx, self._decision_id, dedup_key, recorded_message)
                else:  # The intent stays and refers to this decision, which therefore keeps a row of its own.
                    await decisions.conclude(tx, self._decision_id, Outcome.REGISTRY_REFUSED, recorded_message)
        if advice:
            raise Refusal(reply.status, code, message)

    async def _withdraw_intent(self, tx: Transaction) -> bool:
        """Remove the intent, unless an earlier attempt at this request may still commit. Tell whether it went."""
        earlier_deadline = max((earlier.unsettled_until for earlier in self._state.earlier_attempts), default=0)
        if earlier_deadline > clock.now():
            await version_states.keep_for_earlier_attempt(tx, self._intent, earlier_deadline)
            return False
        await version_states.withdraw(tx, self._intent)
        return True


def _advice_on_registry_check(verdict: Verdict, schema_type: str, *, alerts: bool) -> str:
    if not is_supported(schema_type):
        return "Compatgate cannot judge this schema type, and the registry's own compatibility check refused it."
    sentences = ["Compatgate admitted this schema, but the registry's own compatibility check refused it."]
    if alerts:
        sentences.append("The registry does not know that the gate's policy says `mode: alert`.")
    elif verdict.compatible is False:
        sentences.append("The registry does not know of the gate's approvals and policy; an approval stays valid.")
    elif FORMATS[schema_type].has_open_objects:
        sentences.append("Registries usually refuse an optional property on an open object.")
    sentences.append(
        f"To let the gate decide, ask the platform team to put `compatibility: {verdict.compatibility}` "
        "for this subject in the gate's policy, and then to set the registry's level for it to NONE."
    )
    return " ".join(sentences)
