"""Small questions about the branches of a type in a `TypeGraph`. A type that is no union has one branch."""

from compatgate_rules.formats.avro.type_graph import NamedType, NameUse, TypeNode
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

_KINDS_BY_DEFAULT = {
    type(None): ("null",),
    bool: ("boolean",),
    int: ("int", "long", "float", "double"),
    float: ("float", "double"),
    str: ("string", "bytes", "enum", "fixed"),
    list: ("array",),
    dict: ("record", "error", "map"),
}
"""The Avro types whose default may be each kind of JSON value. `bool` comes before `int`, of which it is a subclass."""


def branches_of(node: TypeNode) -> list[TypeNode]:
    return node if isinstance(node, list) else [node]


def named_type_of(branch: TypeNode) -> NamedType | None:
    if isinstance(branch, dict):
        return named_type_of(branch["type"])
    return branch.named if isinstance(branch, NameUse) else None


def kind_of(branch: TypeNode) -> str:
    """Return the Avro type, such as `long` or `record`. It is empty for a name that a referenced schema defines."""
    match branch:
        case NameUse():
            return branch.named.kind
        case str():
            return branch
        case {"type": inner}:
            return kind_of(inner)
    return ""


def is_null(branch: TypeNode) -> bool:
    return kind_of(branch) == "null"


def with_default_first(node: TypeNode, default: Json) -> TypeNode:
    """Start a union with a branch that can hold its default, because older libraries look at no other."""
    if not isinstance(node, list):
        return node
    kinds = next(kinds for json_type, kinds in _KINDS_BY_DEFAULT.items() if isinstance(default, json_type))
    if default is not None:
        kinds += ("",)  # A type from a referenced schema may be anything but null.
    first = next((index for index, branch in enumerate(node) if kind_of(branch) in kinds), 0)
    return [*node[first : first + 1], *node[:first], *node[first + 1 :]]


def describe_branch(branch: TypeNode) -> str:
    if named := named_type_of(branch):
        return show(named.name.full)
    if isinstance(branch, dict) and "logicalType" in branch:
        return show({key: branch[key] for key in ("type", "logicalType", "precision", "scale") if key in branch}, 120)
    return kind_of(branch)
