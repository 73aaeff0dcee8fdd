"""Makes the edits to the properties of an object in a JSON Schema."""

from compatgate_rules.formats.editing import keywords, kinds
from compatgate_rules.formats.editing.keywords import JsonObject, list_at, object_at, position_for, set_key
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.formats.json_schema.subschemas import DocumentPair, describe_subschema, is_other_scalar, kinds_of
from compatgate_rules.model.paths import join
from compatgate_rules.text.jsontext import Json


class JsonPropertyPair:
    """The properties of one object, behind the `RecordPair` protocol."""

    def __init__(
        self, documents: DocumentPair, plan: EditPlan, owner: JsonObject, old_owner: JsonObject, path: str
    ) -> None:
        self._documents = documents
        self._plan = plan
        self._owner = owner
        self._old_owner = old_owner
        self._path = path
        self._new = object_at(owner, "properties")
        """The properties as the author wrote them."""
        self._old = object_at(old_owner, "properties")

    @property
    def new_names(self) -> list[str]:
        return list(object_at(self._owner, "properties"))

    @property
    def old_names(self) -> list[str]:
        return list(self._old)

    def has_alias(self, name: str, old_name: str) -> bool:
        return any(old_name in list_at(_as_object(self._new[name]), key) for key in keywords.ALIAS_KEYS)

    def has_same_id(self, name: str, old_name: str) -> bool:
        return keywords.has_same_id(_as_object(self._new[name]), _as_object(self._old[old_name]))

    def has_same_kind(self, name: str, old_name: str) -> bool:
        new, old = map(kinds_of, self._documents.targets(self._new[name], self._old[old_name]))
        return not new or not old or not new.isdisjoint(old)

    def has_other_type(self, name: str) -> bool:
        new, old = self._new[name], self._old[name]
        return self._documents.are_unrelated(new, old) or is_other_scalar(*self._documents.targets(new, old))

    def is_required(self, name: str) -> bool:
        return name in _required_by(self._owner)

    def make_optional(self, name: str) -> None:
        if self.is_required(name):
            self._owner["required"] = [other for other in self._owner["required"] if other != name]
            if not self._owner["required"]:  # Draft 4 refuses an empty list.
                del self._owner["required"]

    def add_alias(self, name: str, old_name: str) -> None:
        field = _as_object(self._new[name])
        field["x-aliases"] = [*list_at(field, "x-aliases"), old_name]

    def withdraw(self, name: str) -> None:
        self.make_optional(name)
        del self._owner["properties"][name]

    def make_successor(self, name: str, successor: str) -> None:
        position, field = self.new_names.index(name), self._new[name]
        self.withdraw(name)
        if isinstance(field, dict):
            for key in keywords.NOT_FOR_A_SUCCESSOR:
                field.pop(key, None)
            if field.get("default") is not None:  # It would pass for the value of every stored record.
                del field["default"]
        set_key(self._owner["properties"], successor, field, position)

    def keep(self, old_name: str, successor: str | None) -> None:
        old, path, names = self._old[old_name], join(self._path, old_name), self.new_names
        if successor:
            old = self._documents.apart_from_changed_definition(old)
        field = self._documents.adopted(old, path)
        if field is not False:
            field = _as_object(field)
            keywords.deprecate(field, successor, path, self._plan)
        position = names.index(successor) if successor else position_for(old_name, self._old, names)
        if not isinstance(self._owner.get("properties"), dict):
            self._set_in_old_place("properties", {})
        set_key(self._owner["properties"], old_name, field, position)
        if old_name in _required_by(self._old_owner):
            self._require(old_name)

    def edit_field(self, name: str, old_name: str | None) -> None:
        field, path, plan = self._new[name], join(self._path, name), self._plan
        keywords.edit_deprecation(_as_object(field), path, plan)
        if old_name is None:
            return
        old = self._old[old_name]
        if isinstance(field, dict) and isinstance(old, dict):
            self._documents.pending.append((field, old, path))
        elif field != old and plan.offer(Edit(kinds.RESTORE_TYPE, path, detail=describe_subschema(old))):
            self._owner["properties"][name] = self._documents.adopted(old, path)

    def edit_required(self) -> None:
        """Offer the edits to `required` that go with no added or removed property."""
        required, was_required, plan = _required_by(self._owner), _required_by(self._old_owner), self._plan
        for name in [name for name in required if name not in was_required]:
            if plan.offer(Edit(kinds.MAKE_OPTIONAL, join(self._path, name), name)):
                self.make_optional(name)
        for name in [name for name in was_required if name not in required]:
            is_removed = name in self._old and name not in self._new
            if not is_removed and plan.offer(Edit(kinds.KEEP_REQUIRED, join(self._path, name), name)):
                self._require(name)

    def _require(self, name: str) -> None:
        required = _required_by(self._owner)
        if name not in required:
            required.insert(position_for(name, _required_by(self._old_owner), required), name)
            self._set_in_old_place("required", required)

    def _set_in_old_place(self, keyword: str, value: Json) -> None:
        set_key(self._owner, keyword, value, position_for(keyword, self._old_owner, list(self._owner)))


def _required_by(owner: JsonObject) -> list[str]:
    return [name for name in list_at(owner, "required") if isinstance(name, str)]


def _as_object(schema: Json) -> JsonObject:
    return schema if isinstance(schema, dict) else {}
