"""Avro's named types: which names are legal, and which definition a name stands for."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from compatgate_rules.errors import SchemaError
from compatgate_rules.model.hashing import fill_in
from compatgate_rules.model.types import Type, TypeName
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

NAMED_KINDS = ("record", "error", "enum", "fixed")
"""The values of `type` that define a named type."""


def is_name(text: str) -> bool:
    """Tell whether Avro's Java parser takes the text as a name without dots."""
    if text.isascii():
        return text.isidentifier()
    return all(map(_is_name_character, text)) and not text[0].isdecimal()


def _is_name_character(character: str) -> bool:
    # Java tests one UTF-16 unit at a time, so it refuses letters beyond the Basic Multilingual Plane.
    return character <= "\uffff" and (character.isalpha() or character.isdecimal() or character == "_")


def name_of(written: str, source: Mapping[str, Json], namespace: str, aliases: list[str]) -> TypeName:
    """Work out the name of a type whose definition `source` calls it `written`, inside `namespace`."""
    short = written
    if "." in written:
        namespace, _, short = written.rpartition(".")
    elif isinstance(source.get("namespace"), str):
        namespace = source["namespace"]
    full_aliases = {alias.removeprefix(".") if "." in alias else qualified(alias, namespace) for alias in aliases}
    return TypeName(namespace, short, tuple(sorted(full_aliases)))


def qualified(name: str, namespace: str) -> str:
    return name if "." in name or not namespace else f"{namespace}.{name}"


class _ForwardUse(NamedTuple):
    """A use of a name that was not defined yet."""

    written: str
    full_name: str
    path: str
    strict: bool


class NamedTypes:
    """The named types of one schema. A name that is used before its definition gets a placeholder type."""

    def __init__(self) -> None:
        self.defined: dict[str, Type] = {}
        self._placeholders: dict[Type, _ForwardUse] = {}

    def use(self, name: str, namespace: str, path: str, *, strict: bool) -> Type:
        full_name = qualified(name, namespace)
        if full_name in self.defined:
            return self.defined[full_name]
        # From inside a namespace, Java finds a type that has no namespace only once its definition is complete.
        if strict and name in self.defined and self.defined[name].alternatives:
            return self.defined[name]
        placeholder = Type()
        self._placeholders[placeholder] = _ForwardUse(name, full_name, path, strict)
        return placeholder

    def resolve_placeholders(self, refuse: Callable[[str, str], None]) -> None:
        """Complete every placeholder, once the whole schema has been read."""
        for placeholder, use in self._placeholders.items():
            target = self.defined.get(use.full_name)
            if target is None:
                reason = f"the type {show(use.written)} is not defined here or in a reference"
                target = self.defined.get(use.written.removeprefix("."))
                if target is None:
                    raise SchemaError(reason, use.path)
                if use.strict:
                    refuse(reason, use.path)
            fill_in(placeholder, alternatives=target.alternatives)

    def strict_placeholders(self) -> list[Type]:
        """List the placeholders in the text that is read strictly."""
        return [placeholder for placeholder, use in self._placeholders.items() if use.strict]
