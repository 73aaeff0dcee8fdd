"""Checks that a schema states what the policy requires, and that its delivery promises can be read."""

from collections.abc import Iterator
from functools import partial

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Difference, PairLink, PairWalker, TypePair
from compatgate_rules.compare.locate import locate_differences
from compatgate_rules.model import promises
from compatgate_rules.model.describe import describe_type
from compatgate_rules.model.paths import children
from compatgate_rules.model.types import Field, Integer, KeyValues, Number, Object, Type, is_any, is_never
from compatgate_rules.policy import Settings
from compatgate_rules.policy.violations import Violation
from compatgate_rules.text.globs import PathMatcher
from compatgate_rules.text.wording import show

_UNIT_KEYS = ("unit", "currency")


def requirement_violations(settings: Settings, old: Type | None, new: Type) -> Iterator[Violation]:
    """Report what the new version fails to state. A violation is inherited if the latest version has it too."""
    require = settings.require
    yield from _unreadable_promises(old, new)
    if require.owner and not settings.owner and not str(promises.contract_of(new).get("owner", "")).strip():
        was_missing = old is not None and not promises.contract_of(old).get("owner")
        yield Violation(catalog.OWNER_MISSING, "The schema names no owner.", inherited=was_missing)
    if require.documentation and not is_never(new) and not _is_documented(new):
        was_missing = old is not None and not _is_documented(old)
        yield Violation(catalog.DOCUMENTATION_MISSING, "The schema has no documentation.", inherited=was_missing)
    if require.documentation or require.units:
        yield from _field_violations(settings, old, new)


def documentation(field: Field) -> str:
    """Get a field's own documentation, or else that of its type."""
    docs = (field.annotations.doc, *_docs_of(field.type))
    return next((doc.strip() for doc in docs if doc.strip()), "")


def _unreadable_promises(old: Type | None, new: Type) -> Iterator[Violation]:
    old_contract = promises.contract_of(old) if old else {}
    changed = {key: value for key, value in promises.contract_of(new).items() if value != old_contract.get(key)}
    if "" in changed:  # the key under which `contract_of` puts a contract that is not an object
        message = f"The value of {promises.KEY} is {show(changed[''])}, which is not an object."
        yield Violation(catalog.PROMISE_UNREADABLE, message)
    for key in promises.TIMINGS:
        if key in changed and promises.seconds(changed[key]) is None:
            message = f"The value of {key} is {show(changed[key])}, which is not a length of time."
            yield Violation(catalog.PROMISE_UNREADABLE, message)


def _field_violations(settings: Settings, old: Type | None, new: Type) -> Iterator[Violation]:
    """Report the fields that lack documentation, and the numbers that lack a unit which the policy requires."""
    walk = _OmissionWalk(needs_documentation=settings.require.documentation)
    new_omissions = walk.visit(new)
    old_omissions = walk.visit(old) if old else None
    walk.drain()
    unit_patterns = settings.require.units
    matcher = PathMatcher([*unit_patterns, *settings.field_patterns])
    for omission in locate_differences(new_omissions, matcher, old_omissions):
        rule, message = omission.difference.rule, omission.difference.text
        needs_unit = any(index < len(unit_patterns) for index in matcher.matched(omission.place))
        if needs_unit or rule is not catalog.UNIT_MISSING:
            yield Violation(rule, message, omission.path, site=omission.site, inherited=omission.inherited)


class _OmissionWalk(PairWalker):
    """A walk of one schema that notes each missing doc and unit as a difference, so that it is located like one."""

    def __init__(self, *, needs_documentation: bool) -> None:
        super().__init__()
        self._needs_documentation = needs_documentation

    def visit(self, schema_type: Type) -> TypePair:
        return self.pair(schema_type, partial(self._fill, schema_type), is_object=True)

    def _fill(self, schema_type: Type, pair: TypePair) -> None:
        for alternative in schema_type.alternatives:
            if isinstance(alternative, Object) and not alternative.is_built_in:
                for field in alternative.fields:
                    pair.differences.extend(self._omissions(field))
        pair.links += [PairLink(self.visit(child), name) for name, child in children(schema_type)]

    def _omissions(self, field: Field) -> Iterator[Difference]:
        if self._needs_documentation and field.declared and not documentation(field):
            yield Difference(catalog.DOCUMENTATION_MISSING, "The field has no documentation.", names=(field.name,))
        if not _states_unit(field.annotations.meaning) and _holds_number_without_unit(field.type):
            message = f"The field is of type {describe_type(field.type)}, and states no unit."
            yield Difference(catalog.UNIT_MISSING, message, names=(field.name,))


def _docs_of(schema_type: Type) -> list[str]:
    return [schema_type.annotations.doc, *(alternative.annotations.doc for alternative in schema_type.alternatives)]


def _is_documented(schema_type: Type) -> bool:
    return any(doc.strip() for doc in _docs_of(schema_type))


def _states_unit(meaning: KeyValues) -> bool:
    return any(key in _UNIT_KEYS for key, _ in meaning)


def _holds_number_without_unit(field_type: Type) -> bool:
    """Search a type, its array items and its map values. The fields of a record are checked on their own."""
    queue = [field_type]
    for current in queue:
        if is_any(current) or _states_unit(current.annotations.meaning):
            continue
        unitless = tuple(option for option in current.alternatives if not _states_unit(option.annotations.meaning))
        if any(isinstance(option, Integer | Number) for option in unitless):
            return True
        queue += [child for _, child in children(Type(alternatives=unitless), named=False) if child not in queue]
    return False
