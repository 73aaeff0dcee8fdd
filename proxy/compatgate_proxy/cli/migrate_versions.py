"""The versions that a view or a table is planned from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from compatgate_proxy.cli import remote
from compatgate_proxy.cli.inputs import Inputs, blaming, readable
from compatgate_rules.case import Stored, Translations
from compatgate_rules.judge import numbered
from compatgate_rules.known import stored_as
from compatgate_rules.model import Type
from compatgate_rules.schema import Schema
from compatgate_rules.tables.layout import record_of


class Versions:
    """NEW and the versions before it, numbered."""

    def __init__(self, new: Path, inputs: Inputs) -> None:
        self._file, self._translations = new, Translations()
        with blaming(new):
            case = inputs.case(inputs.read(new), inputs.subject)
            self._oldest_live = case.history[0].number if case.history else 0
            if inputs.registry:  # the numbers of the live versions go on from theirs
                retired = remote.read(inputs.registry, partial(remote.retired_of, subject=case.subject))
                case = replace(case, history=[*retired, *case.history])
            self.case = case = numbered(case, self._translations)
        # The only file that NEW is held against is the old version, even if the two are equal.
        is_latest = bool(case.history) and stored_as(case) is case.history[-1] and len(inputs.against) != 1
        self.earlier = case.history[:-1] if is_latest else case.history

    @property
    def live(self) -> Sequence[Stored]:
        return [each for each in self.earlier if each.number >= self._oldest_live]

    @property
    def in_table(self) -> Sequence[Stored]:
        """The live ones, and the retired ones since the last that no table could have been made for."""
        start = len(self.earlier) - len(self.live)
        while start and (
            root := self._translations.root_of(self.earlier[start - 1].schema, self.case.settings.meanings)
        ):
            if record_of(root) is None:
                break
            start -= 1
        return self.earlier[start:]

    def root(self, schema: Schema) -> Type:
        is_new = not any(schema is each.schema for each in self.case.history)
        with blaming(self._file):
            return self._translations.of(readable(schema), self.case.settings.meanings, strict=is_new).root
