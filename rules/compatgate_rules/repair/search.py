"""Chooses the edits that remove a schema's rejections, and no more than those."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from itertools import chain
from typing import NamedTuple

from compatgate_rules.formats.editing.kinds import Effort
from compatgate_rules.formats.editing.plan import Edit
from compatgate_rules.model.paths import is_within

MOST_TRIALS = 200
"""How many candidates one search may judge. Each costs about as much as a check."""
_FEW_EDITS = 6
"""Up to this number of edits, it is cheap to try the repair without each one."""


class Candidate(NamedTuple):
    """The outcome of making some edits."""

    text: str
    offered: Sequence[Edit]
    made: Sequence[Edit]
    rejected_paths: Sequence[str]
    """The paths of the rejections that are left."""


class EditSearch:
    """Raises the effort at each rejected path until nothing is rejected, and then drops the edits that did not help."""

    def __init__(self, try_edits: Callable[[Set[Edit]], Candidate]) -> None:
        self._try_edits = try_edits
        self._trials: dict[frozenset[Edit], Candidate] = {}
        self._edits_by_path: dict[str, dict[Edit, None]] = {}
        self._edits_by_likely_path: dict[str, dict[Edit, None]] = {}
        """The same edits, each under its own path and under that of its successor."""
        self._efforts: dict[str, Effort] = {}
        self._rejected_paths: set[str] = set()

    def run(self) -> Candidate | None:
        candidate = self._try(set())
        while candidate.rejected_paths:
            self._rejected_paths.update(candidate.rejected_paths)
            for edit in candidate.offered:
                self._edits_by_path.setdefault(edit.path, {})[edit] = None
                for path in (edit.path, _successor_path(edit)):
                    self._edits_by_likely_path.setdefault(path, {})[edit] = None
            # An edit can bring more edits to light at its own path, as a restored reference does with its definition.
            if frozenset(self._chosen()) in self._trials and not self._raise_efforts(candidate.rejected_paths):
                return None
            if len(self._trials) >= MOST_TRIALS:
                return None
            candidate = self._try(self._chosen())
        return self._trimmed(candidate)

    def _trimmed(self, candidate: Candidate) -> Candidate:
        smaller = self._without_needless(candidate, self._doubtful(candidate.made))
        # Dropping one edit can make another needless, as a default is once the type that it needs has gone.
        is_worth_repeating = smaller is not candidate and len(smaller.made) <= _FEW_EDITS
        return self._trimmed(smaller) if is_worth_repeating else smaller

    def _doubtful(self, made: Sequence[Edit]) -> list[Edit]:
        """List the edits that may be needless, starting with those that take most away from the author.

        The only edit at a rejected path has almost surely helped. Trusting it saves most trials where there are many.
        """
        edits_per_path = Counter(edit.path for edit in made)

        def is_trusted(edit: Edit) -> bool:
            is_only_cure = edits_per_path[edit.path] == 1 and edit.path in self._rejected_paths
            return is_only_cure and edit.kind.effort is not Effort.UNDO

        doubtful = made if len(made) <= _FEW_EDITS else [edit for edit in made if not is_trusted(edit)]
        return sorted(doubtful, key=lambda edit: -edit.kind.effort)

    def _try(self, edits: Set[Edit]) -> Candidate:
        key = frozenset(edits)
        if key not in self._trials:
            self._trials[key] = self._try_edits(edits)
        return self._trials[key]

    def _chosen(self) -> set[Edit]:
        """At each path, take the edits of the effort that it has reached, and those that only keep something."""
        return {
            edit
            for path, effort in self._efforts.items()
            for edit in self._edits_by_path[path]
            if edit.kind.effort in (Effort.KEEP, effort)
        }

    def _raise_efforts(self, rejected_paths: Sequence[str]) -> bool:
        """Take the next step for each rejection, and tell whether there was any."""
        raised = {path: effort for rejected in rejected_paths for path, effort in self._next_step(rejected)}
        self._efforts |= raised
        return bool(raised)

    def _next_step(self, rejected_path: str) -> Iterable[tuple[str, Effort]]:
        """Raise the effort at the paths that are most likely to cause a rejection, and that have more to offer."""
        options = self._options(self._edits_by_likely_path.get(rejected_path, ()), rejected_path)
        if not options:  # Ranking every edit for every rejection is slow, so the likeliest are looked at first.
            options = self._options(chain.from_iterable(self._edits_by_path.values()), rejected_path)
        best = min(options)[:2] if options else None
        return [(path, effort) for distance, effort, path in options if (distance, effort) == best]

    def _options(self, edits: Iterable[Edit], rejected_path: str) -> list[tuple[tuple[int, int], Effort, str]]:
        untried = (edit for edit in edits if edit.kind.effort > self._efforts.get(edit.path, 0))
        return [(_distance(edit, rejected_path), edit.kind.effort, edit.path) for edit in untried]

    def _without_needless(self, candidate: Candidate, suspects: Sequence[Edit]) -> Candidate:
        """Drop the suspects all at once if possible, and otherwise half by half."""
        suspects = [edit for edit in suspects if edit in candidate.made]
        if not suspects or len(self._trials) >= MOST_TRIALS:
            return candidate
        smaller = self._try(set(candidate.made) - set(suspects))
        if not smaller.rejected_paths:  # The editor makes the edits that it finds necessary even if they are dropped.
            return smaller if len(smaller.made) < len(candidate.made) else candidate
        if len(suspects) > 1:
            middle = len(suspects) // 2
            for half in (suspects[:middle], suspects[middle:]):
                candidate = self._without_needless(candidate, half)
        return candidate


def _successor_path(edit: Edit) -> str:
    return edit.path.removesuffix(edit.name) + edit.successor if edit.successor else edit.path


def _distance(edit: Edit, rejected_path: str) -> tuple[int, int]:
    """Rank how likely an edit is to bear on a rejection. The lowest comes first."""
    successor_path = _successor_path(edit)
    if rejected_path in (edit.path, successor_path):
        return 0, 0
    if edit.path.rpartition(".")[2] == rejected_path.rpartition(".")[2]:  # It may be another path to a shared type.
        return 1, 0
    if is_within(rejected_path, edit.path) or is_within(rejected_path, successor_path):
        return 2, -len(edit.path)
    return (3, 0) if is_within(edit.path, rejected_path) else (4, 0)
