"""Whether a JSON constraint holds for every value of a writer's alternative, where dimensions cannot tell."""

from collections.abc import Sequence

from compatgate_rules.constraint import FALSE, TRUE, Constraint, all_of, sealed
from compatgate_rules.examples.json_values import counterexample
from compatgate_rules.model import Alternative, Array, Object, Type, is_any
from compatgate_rules.prover import Prover

_ASSUMED_DEPTH = 8


def leaves_undeclared(writer: Object, name: str) -> bool:
    """Under `open_objects: declared`: whether we take it that the writer never sends this property."""
    return writer.declares_some and name not in writer.mentions and all(map(is_any, writer.types_for(name)))


class Inclusion:
    def __init__(self, prover: Prover, *, declared: bool) -> None:
        self.prover = prover
        self.declared = declared
        self._assumed: dict[tuple[tuple[Alternative, ...], ...], Constraint] = {}

    def proves(self, wanted: Constraint, readers: Sequence[Alternative], writer: Alternative) -> bool:
        return self.prover.covers(wanted, self.written(readers, writer)) is True

    def decide(self, wanted: Constraint, readers: Sequence[Alternative], writer: Alternative) -> bool | None:
        """Like `proves`, but False only for a reason. None if there is neither proof nor counterexample."""
        written = self.written(readers, writer)
        answer = self.prover.covers(wanted, written)
        if answer is None and counterexample(self.prover, writer, written, readers, wanted):
            return False
        return answer

    def written(self, readers: Sequence[Alternative], writer: Alternative) -> Constraint:
        """What the writer sends, as far as the policy lets us assume."""
        return all_of(writer.source, self._assume(tuple(readers), (writer,), 0)) if self.declared else writer.source

    def _assume(self, readers: tuple[Alternative, ...], writers: tuple[Alternative, ...], depth: int) -> Constraint:
        """Forbid the optional properties that only the readers declare, here and further down."""
        if depth > _ASSUMED_DEPTH or not readers or not writers:
            return TRUE
        if (readers, writers) not in self._assumed:
            self._assumed[readers, writers] = TRUE
            self._assumed[readers, writers] = self._build(readers, writers, depth)
        return self._assumed[readers, writers]

    def _build(self, readers: tuple[Alternative, ...], writers: tuple[Alternative, ...], depth: int) -> Constraint:
        def below(reading: Sequence[Type], writing: Sequence[Type]) -> Constraint:
            if any(map(is_any, writing)) or {each.shape for each in reading} == {each.shape for each in writing}:
                return TRUE
            sides = (tuple(option for each in side for option in each.alternatives) for side in (reading, writing))
            return self._assume(next(sides), next(sides), depth + 1)

        objects = [each for each in writers if isinstance(each, Object)]
        wanted = [field for each in readers if isinstance(each, Object) for field in each.fields]
        properties: dict[str, Constraint] = {}
        for name in sorted({field.name for field in wanted}) if objects else ():
            fields = [field for field in wanted if field.name == name]
            if any(name in each.by_name for each in objects):
                sent = [kind for each in objects for kind in each.types_for(name)]
                properties[name] = below([field.type for field in fields], sent)
            elif all(leaves_undeclared(each, name) for each in objects) and not any(each.required for each in fields):
                properties[name] = FALSE
        properties = {name: each for name, each in properties.items() if each is not TRUE}
        read, sent = (
            [kind for each in side if isinstance(each, Array) for kind in (*each.prefix, each.items)]
            for side in (readers, writers)
        )
        items = below(read, sent)
        if not properties and items is TRUE:
            return TRUE
        one = {} if items is TRUE else {"items": items}
        return sealed(Constraint(one=one, named={"properties": properties} if properties else {}))
