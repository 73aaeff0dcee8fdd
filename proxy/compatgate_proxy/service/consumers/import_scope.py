"""Keeps an editor with teams to those teams' consumers, since changing a consumer can lift its protection."""

from dataclasses import replace

from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import Transaction, consumers
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.approvals.owners import consumer_owners, describe_reach, require_team
from compatgate_proxy.service.services import Services
from compatgate_rules.consumers.imports import ConsumerImport
from compatgate_rules.text.wording import show


async def within_reach(services: Services, source: ConsumerImport, editor: TokenHolder) -> ConsumerImport:
    """Refuse an import that touches another team's consumers, or else return it as it is to be stored.

    A consumer that names no owner gets the editor's one team, which could otherwise never import it again.
    """
    teams = editor.teams_for(Role.EDITOR)
    if teams is None:
        return source
    only_team = min(teams) if len(teams) == 1 else None
    subjects = {subject for subject, _ in source.consumers}
    async with services.ledger.read() as tx:
        covered = await _require_stored_are_own(services, tx, source.name, editor)
        owners = {subject: await consumer_owners(services, tx, subject) for subject in subjects}
    _refuse_if_required(services, source.name, {*source.subjects, *subjects} - covered, editor)
    entries = []
    for subject, consumer in source.consumers:
        # Entries with one id are merged, so a new entry also changes what the policy or another source says.
        if consumer.id in owners[subject]:
            require_team(editor, Role.EDITOR, owners[subject][consumer.id], _describe(consumer.id, subject))
        owner = consumer.owner or owners[subject].get(consumer.id) or only_team
        require_team(editor, Role.EDITOR, owner, _describe(consumer.id, subject))
        entries.append((subject, consumer._replace(owner=owner)))
    return replace(source, consumers=entries)


async def require_removable(services: Services, name: str, editor: TokenHolder) -> None:
    if editor.teams_for(Role.EDITOR) is not None:
        async with services.ledger.read() as tx:
            await _require_stored_are_own(services, tx, name, editor)


async def _require_stored_are_own(services: Services, tx: Transaction, name: str, editor: TokenHolder) -> set[str]:
    """Refuse unless the source has only consumers of the editor's teams. Return the subjects that it covers."""
    stored = next((source for source in await consumers.list_sources(tx) if source.name == name), None)
    if stored is None:
        return set()
    if not stored.consumers:
        _refuse_if_required(services, name, set(stored.subjects), editor)
    for subject in stored.subjects:
        owners = await consumer_owners(services, tx, subject)
        for consumer in await consumers.of_subject(tx, subject):
            if consumer.source == name:
                what = f"{_describe(consumer.id, subject)} in the source {show(name)}"
                require_team(editor, Role.EDITOR, owners.get(consumer.id), what)
                require_team(editor, Role.EDITOR, consumer.owner or owners.get(consumer.id), what)
    return set(stored.subjects)


def _refuse_if_required(services: Services, name: str, subjects: set[str], editor: TokenHolder) -> None:
    """Without this, a producer's team could satisfy `require.sources` with an empty import under that name."""
    for subject in sorted(subjects):
        if name in services.policy.for_subject(subject).require.sources:
            raise Refusal(
                403,
                403,
                f"The policy requires the source {show(name)} for {show(subject, 200)}. Until it covers that "
                f"subject and lists a team's consumers, it takes an editor without teams, "
                f"and {describe_reach(editor, Role.EDITOR)}.",
            )


def _describe(consumer_id: str, subject: str) -> str:
    return f"The consumer {show(consumer_id, 200)} of {show(subject, 200)}"
