"""Gets every revision of the policy into the ledger, without making a reload wait for the ledger."""

from compatgate_proxy import clock
from compatgate_proxy.ledger import Ledger, policy_revisions
from compatgate_proxy.ledger.policy_revisions import NewRevision
from compatgate_proxy.live_policy import LivePolicy, LoadedPolicy


class PolicyLog:
    def __init__(self, ledger: Ledger, policy: LivePolicy) -> None:
        self._ledger = ledger
        self._unstored: dict[str, NewRevision] = {}
        self._note(policy.loaded)
        policy.on_reload.append(self._note)

    def unstored(self, revision_id: str) -> NewRevision | None:
        """Return the revision if it still waits for `flush`. A decision must then store it in its own transaction."""
        return self._unstored.get(revision_id)

    async def flush(self) -> None:
        for revision in list(self._unstored.values()):
            async with self._ledger.write() as tx:
                await policy_revisions.store(tx, revision)
            self._unstored.pop(revision.id, None)

    def _note(self, loaded: LoadedPolicy) -> None:
        self._unstored.setdefault(loaded.fingerprint, NewRevision(loaded.fingerprint, loaded.files, clock.now()))
