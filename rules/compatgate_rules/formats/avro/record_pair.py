"""Makes the edits to the fields of an Avro record."""

from compatgate_rules.formats.avro.branches import branches_of, is_null, kind_of, named_type_of, with_default_first
from compatgate_rules.formats.avro.type_edits import AvroTypeEdits
from compatgate_rules.formats.avro.type_graph import TypeNode
from compatgate_rules.formats.editing import keywords
from compatgate_rules.formats.editing.keywords import JsonObject, edit_keywords, list_at, position_for, set_key
from compatgate_rules.model.paths import join


class AvroRecordPair:
    """The fields of one record, behind the `RecordPair` protocol."""

    def __init__(self, types: AvroTypeEdits, fields: list[JsonObject], old_fields: list[JsonObject], path: str) -> None:
        self._types = types
        self._counterparts = types.counterparts
        self._plan = types.plan
        self._fields = fields
        self._path = path
        self._new = {field["name"]: field for field in fields}
        self._old = {field["name"]: field for field in old_fields}

    @property
    def new_names(self) -> list[str]:
        return [field["name"] for field in self._fields]

    @property
    def old_names(self) -> list[str]:
        return list(self._old)

    def has_alias(self, name: str, old_name: str) -> bool:
        return old_name in list_at(self._new[name], "aliases")

    def has_same_id(self, name: str, old_name: str) -> bool:
        return keywords.has_same_id(self._new[name], self._old[old_name])

    def has_same_kind(self, name: str, old_name: str) -> bool:
        return not _broad_kinds(self._new[name]).isdisjoint(_broad_kinds(self._old[old_name]))

    def has_other_type(self, name: str) -> bool:
        match _values_of(self._new[name]), _values_of(self._old[name]):
            case [new], [old] if named_type_of(new) and named_type_of(old):
                return not self._counterparts.is_same_type(new, old)
        return False

    def is_required(self, name: str) -> bool:
        return "default" not in self._new[name]

    def make_optional(self, name: str) -> None:
        # Null is the only default that cannot be taken for a real value. Older libraries need its branch first.
        field = self._new[name]
        field["type"] = ["null", *_values_of(field)] if _values_of(field) else "null"
        set_key(field, "default", None, list(field).index("type") + 1)

    def add_alias(self, name: str, old_name: str) -> None:
        field = self._new[name]
        field["aliases"] = [*list_at(field, "aliases"), old_name]

    def withdraw(self, name: str) -> None:
        self._fields.remove(self._new[name])

    def make_successor(self, name: str, successor: str) -> None:
        self.make_optional(name)
        field = self._new[name]
        field["name"] = successor
        for key in keywords.NOT_FOR_A_SUCCESSOR:
            field.pop(key, None)

    def keep(self, old_name: str, successor: str | None) -> None:
        old, path, names = self._old[old_name], join(self._path, old_name), self.new_names
        field = {**old, "type": self._counterparts.adopted(old["type"], path, as_it_was=successor is not None)}
        keywords.deprecate(field, successor, path, self._plan)
        self._fields.insert(names.index(successor) if successor else position_for(old_name, self._old, names), field)

    def edit_field(self, name: str, old_name: str | None) -> None:
        field, path = self._new[name], join(self._path, name)
        keywords.edit_deprecation(field, path, self._plan)
        if old_name is None:
            return
        old, edits_before = self._old[old_name], len(self._plan.made)
        skip = ("name", "type") if name == old_name else ("name", "type", "aliases")
        edit_keywords(field, old, path, self._plan, skip=skip)
        field["type"] = self._types.edited(field["type"], old["type"], path)
        if len(self._plan.made) > edits_before and "default" in field:
            field["type"] = with_default_first(field["type"], field["default"])


def _values_of(field: JsonObject) -> list[TypeNode]:
    return [branch for branch in branches_of(field["type"]) if not is_null(branch)]


def _broad_kinds(field: JsonObject) -> set[str]:
    broader = {"long": "int", "float": "int", "double": "int", "enum": "string", "fixed": "bytes"}
    return {broader.get(kind, kind) for kind in map(kind_of, _values_of(field))}
