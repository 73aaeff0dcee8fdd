"""Small questions about the branches of a type in a `TypeGraph`. A type that is no union has one branch."""

from compatgate_rules.formats.avro.type_graph import NamedType, NameUse, TypeNode
from compatgate_rules.text.wording import show


def branches_of(node: TypeNode) -> list[TypeNode]:
    return node if isinstance(node, list) else [node]


def named_type_of(branch: TypeNode) -> NamedType | None:
    if isinstance(branch, dict):
        return named_type_of(branch["type"])
    return branch.named if isinstance(branch, NameUse) else None


def kind_of(branch: TypeNode) -> str:
    """Return the Avro type, such as `long` or `record`. It is empty for a name that a referenced schema defines."""
    match branch:
        case NameUse(named=NamedType(definition={"type": str(kind)})) | str(kind):
            return kind
        case {"type": inner}:
            return kind_of(inner)
    return ""


def is_null(branch: TypeNode) -> bool:
    return kind_of(branch) == "null"


def describe_branch(branch: TypeNode) -> str:
    if named := named_type_of(branch):
        return show(named.name.full)
    if isinstance(branch, dict) and "logicalType" in branch:
        return show({key: branch[key] for key in ("type", "logicalType", "precision", "scale") if key in branch}, 120)
    return kind_of(branch)
