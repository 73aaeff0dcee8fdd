"""Random Protobuf schemas and random edits to them. It shares no code with the product.

Each field and enum value has an identity that no edit changes, so a test can tell what a reader should get.
"""

import copy
import itertools
from dataclasses import dataclass, field

INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in (32, 64)]
SCALARS = [*INTEGERS, "bool", "string", "bytes", "float", "double"]
WELL_KNOWN = [f"google.protobuf.{name}" for name in ("Timestamp", "Duration", "Int32Value", "Int64Value")]
LABELS = ["implicit", "explicit", "explicit", "repeated", "expanded", "required", "map"]
_IMPORTS = {".Timestamp": "timestamp", ".Duration": "duration", "Value": "wrappers"}


@dataclass
class Member:
    """A field or an enum value."""

    identity: int
    name: str
    number: int
    type: str | int = ""
    """A scalar's or a well-known type's name, or the position of a type in the file."""
    label: str = ""
    key: str = "string"
    oneof: str = ""
    delimited: bool = False
    default: bool = False


@dataclass
class Declared:
    """A message or an enum."""

    name: str
    is_enum: bool = False
    is_closed: bool = False
    members: list[Member] = field(default_factory=list)
    removed: list[Member] = field(default_factory=list)


class Evolution:
    def __init__(self, random):
        self.random = random
        self._counter = itertools.count(1)

    def first_version(self):
        types = [Declared("Root"), Declared("Inner"), Declared("Leaf"), Declared("Kind", is_enum=True)]
        types[3].is_closed = self.random.random() < 0.4
        types[3].members = [Member(next(self._counter), f"V{number}", number) for number in range(3)]
        for position, message in enumerate(types[:3]):
            # Each type is used by the one before it, so that the first message is the only root.
            message.members.append(Member(next(self._counter), f"next{position}", 15, position + 1, "explicit"))
            for number in range(1, self.random.randint(3, 5)):
                message.members.append(self._new_member(message, number))
        return types

    def next_version(self, types):
        """Make one to three edits. No member gets two, since a new name and a new number at once make a new member."""
        types = copy.deepcopy(types)
        owners = self.random.sample(types, self.random.choice([1, 1, 2, 3]))
        for owner in owners:
            edits = [self._add, self._remove, self._restore, self._reuse, self._rename, self._renumber, self._swap]
            edits += [self._rename_type]
            edits += (
                [self._close] if owner.is_enum else [self._retype, self._retype, self._relabel, self._move, self._tweak]
            )
            editable = [member for member in owner.members if member.number not in (0, 15)]
            self.random.choice(edits if editable else [self._add])(owner, self.random.choice(editable or [None]))
        return types

    def _new_member(self, owner, number):
        identity = next(self._counter)
        if owner.is_enum:
            return Member(identity, f"N{identity}", number)
        member = Member(identity, f"f{identity}", number, self._type(), self.random.choice(LABELS))
        member.oneof = self.random.choice(["", "", "", "left", "right"])
        return member

    def _type(self):
        return self.random.choice([*SCALARS, "int32", "int64", "string", *WELL_KNOWN, 2, 3, 3])

    def _fresh_number(self, owner):
        return max(15, *(member.number for member in (*owner.members, *owner.removed))) + next(self._counter)

    def _add(self, owner, _):
        owner.members.append(self._new_member(owner, self._fresh_number(owner)))

    def _remove(self, owner, member):
        owner.members.remove(member)
        owner.removed.append(member)

    def _free(self, owner):
        return [old for old in owner.removed if all(old.number != member.number for member in owner.members)]

    def _restore(self, owner, member):
        for old in self._free(owner)[:1]:
            owner.removed.remove(old)
            owner.members.append(old)
            return
        self._remove(owner, member)

    def _reuse(self, owner, member):
        for old in self._free(owner)[:1]:
            identity = next(self._counter)
            owner.members.append(Member(identity, f"R{identity}", old.number, old.type, old.label))
            return
        self._remove(owner, member)

    def _rename(self, _, member):
        member.name = f"{member.name[0]}{next(self._counter)}x"

    def _renumber(self, owner, member):
        member.number = self._fresh_number(owner)

    def _swap(self, owner, member):
        other = self.random.choice([other for other in owner.members if other.number not in (0, 15)])
        member.number, other.number = other.number, member.number

    def _rename_type(self, owner, _):
        owner.name += "X"

    def _close(self, owner, _):
        owner.is_closed = not owner.is_closed

    def _retype(self, _, member):
        is_near = member.type in INTEGERS and self.random.random() < 0.7
        member.type = self.random.choice(INTEGERS[:6]) if is_near else self._type()

    def _relabel(self, _, member):
        member.label = self.random.choice(LABELS)

    def _move(self, _, member):
        member.oneof = self.random.choice(["", "left", "right"])

    def _tweak(self, _, member):
        member.delimited, member.default = self.random.random() < 0.5, self.random.random() < 0.5
        member.key = self.random.choice(["string", "int32", "int64"])


def as_text(types):
    body = "".join(_enum(declared) if declared.is_enum else _message(declared, types) for declared in types)
    imports = "".join(f'import "google/protobuf/{file}.proto";\n' for name, file in _IMPORTS.items() if name in body)
    return f'edition = "2023";\n{imports}{body}'


def _enum(enum):
    values = "".join(f"  {member.name} = {member.number};\n" for member in enum.members)
    return f"enum {enum.name} {{\n  option features.enum_type = {'CLOSED' if enum.is_closed else 'OPEN'};\n{values}}}\n"


def _message(message, types):
    lines = [_field(member, types) for member in message.members if not member.oneof]
    for oneof in ("left", "right"):
        if members := [_field(member, types) for member in message.members if member.oneof == oneof]:
            lines.append(f"oneof {oneof} {{ {' '.join(members)} }}")
    return f"message {message.name} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _field(member, types):
    """Write a field, without those of its settings that its type does not allow."""
    target = types[member.type] if isinstance(member.type, int) else None
    type_name = target.name if target else member.type
    is_message = member.type in WELL_KNOWN or bool(target and not target.is_enum)
    label = "explicit" if member.oneof else member.label
    options = []
    if label == "implicit" and not is_message and not (target and target.is_closed):
        options.append("features.field_presence = IMPLICIT")
    elif label == "required" and not (target and is_message):
        options.append("features.field_presence = LEGACY_REQUIRED")
    elif label == "expanded":
        options.append("features.repeated_field_encoding = EXPANDED")
    elif label == "explicit" and member.default and member.type in INTEGERS:
        options.append("default = 3")
    if member.delimited and is_message and label != "map":
        options.append("features.message_encoding = DELIMITED")
    if label == "map":
        type_name = f"map<{member.key}, {type_name}>"
    elif label in ("repeated", "expanded"):
        type_name = f"repeated {type_name}"
    listed = f" [{', '.join(options)}]" if options else ""
    return f"{type_name} {member.name} = {member.number}{listed};"
