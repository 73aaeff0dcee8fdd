"""Checks that names are well formed, and that no two clash in a scope or in JSON."""

import re
from collections.abc import Iterator

from compatgate_rules.formats.protobuf.reading.definitions import (
    Definition,
    EnumDefinition,
    EnumValueDefinition,
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
)
from compatgate_rules.formats.protobuf.reading.faults import FileFaults
from compatgate_rules.formats.protobuf.reading.names import usual_json_name
from compatgate_rules.formats.protobuf.reading.validation.wording import described, noun_for
from compatgate_rules.text.wording import show, with_article

_SPELLING = "may hold only letters, digits and _, and no digit first"


def names_in(scope: FileDefinition | MessageDefinition) -> Iterator[Definition]:
    """Yield what has a name in the scope. An enum's values belong to the scope around the enum."""
    yield from (*scope.oneofs, *scope.fields) if isinstance(scope, MessageDefinition) else scope.services
    yield from (*scope.messages, *scope.enums, *scope.extensions)
    for enum in scope.enums:
        yield from enum.values


def check_names(members: list[Definition], owner: Definition | None, faults: FileFaults) -> None:
    first_users: dict[str, Definition] = {}
    for member in members:
        name = member.name
        if not (name.isidentifier() and name.isascii()):
            faults.refuse(f"the name of {described(member, owner)} {_SPELLING}", member.at)
        first = first_users.setdefault(name, member)
        if first is not member:
            other = (
                with_article(noun_for(first)) if noun_for(first) != noun_for(member) else f"another {noun_for(first)}"
            )
            reason = f"{described(member, owner)} has the same name as {other}"
            if isinstance(member, EnumValueDefinition):
                reason += ", and the values of an enum share the scope that is around it"
            elif any(isinstance(user, MessageDefinition) and user.is_map_entry for user in (first, member)):
                reason += ", since each map defines a message that is named after it"
            faults.refuse(reason, max(member.at, first.at))


def check_package(file: FileDefinition, imports: list[FileDefinition], faults: FileFaults) -> None:
    """Check the package's name, and the names that the file adds to it against those of the other files."""
    if file.package and not all(part.isidentifier() and part.isascii() for part in file.package.split(".")):
        faults.refuse(f"each part of the package {show(file.package)} {_SPELLING}", file.package_at)
    own = {member.name: member for member in names_in(file)}
    for other in imports:
        names = [member.name for member in names_in(other)]
        if other.package == file.package:
            clashes = names
        elif part := _next_part(other.package, file.package):
            clashes = [part]
        else:
            clashes = []
            if _next_part(file.package, other.package) in names:
                faults.refuse(
                    f"the package {show(file.package)} uses a name that {show(other.name)} defines", file.package_at
                )
        for name in clashes:
            if name in own:
                faults.refuse(f"{described(own[name])} has a name that {show(other.name)} defines too", own[name].at)


def _next_part(package: str, outer: str) -> str | None:
    prefix = f"{outer}." if outer else ""
    return package.removeprefix(prefix).partition(".")[0] if package.startswith(prefix) else None


def check_json_names(message: MessageDefinition, faults: FileFaults, *, is_best_effort: bool) -> None:
    """Check the names that fields have in JSON. In proto2, only those that are stated must differ."""
    by_usual_name: dict[str, FieldDefinition] = {}
    by_name: dict[str, FieldDefinition] = {}
    for field in message.fields:
        stated = field.json_name
        if is_best_effort and stated is None:
            continue
        name = usual_json_name(field.name)
        first = field if is_best_effort else by_usual_name.setdefault(name, field)
        if first is field:
            name = name if stated is None else stated
            first = by_name.setdefault(name, field)
        if first is not field and first.name != field.name:
            reason = f"{described(field, message)} is called {show(name)} in JSON, as {show(first.name)} is"
            faults.refuse(reason, field.at)
        if stated and ("\0" in stated or (stated.startswith("[") and stated.endswith("]"))):
            faults.refuse(f"{described(field, message)} cannot have the JSON name {show(stated)}", field.at)


def check_generated_names(enum: EnumDefinition, faults: FileFaults) -> None:
    """Check the names that values have in the languages that drop the enum's name from their front."""
    prefix = enum.name.replace("_", "").lower()
    first_users: dict[str, EnumValueDefinition] = {}
    for value in enum.values:
        name = usual_json_name("_" + _without_prefix(value.name.lower(), prefix))
        first = first_users.setdefault(name, value)
        if first.name != value.name and first.number != value.number:
            reason = f"{described(value, enum)} is called {show(name)} in generated code, as {show(first.name)} is"
            faults.refuse(reason, value.at)


def _without_prefix(name: str, prefix: str) -> str:
    if not name.replace("_", "").startswith(prefix):
        return name
    return re.sub(rf"\A(?:_*+[^_]){{{len(prefix)}}}_*+", "", name) or name
