"""Offers the edits that can repair an Avro schema, and makes the chosen ones.

This module edits the definitions of named types. `type_edits` edits their uses, and `record_pair` a record's fields.
"""

from compatgate_rules.formats.avro.counterparts import Counterparts
from compatgate_rules.formats.avro.record_pair import AvroRecordPair
from compatgate_rules.formats.avro.type_edits import SCALAR_KEYS, AvroTypeEdits
from compatgate_rules.formats.avro.type_graph import NamedType, TypeGraph
from compatgate_rules.formats.editing import keywords, kinds
from compatgate_rules.formats.editing.alternatives import edited_values
from compatgate_rules.formats.editing.fields import edit_fields
from compatgate_rules.formats.editing.keywords import edit_keywords, list_at, load_document, set_key
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.schema import Schema
from compatgate_rules.text.rewrite import rewrite_json
from compatgate_rules.text.wording import show


class AvroEditor:
    def edit(self, schema: Schema, stored: Schema, plan: EditPlan) -> str:
        text = schema.text
        new, old = TypeGraph(load_document(text)), TypeGraph(load_document(stored.text))
        _AvroWalk(new, old, plan).run()
        return rewrite_json(text, new.document()) if plan.made else text

    def declare(self, text: str, version: str, plan: EditPlan) -> str:
        return keywords.declare_version(text, plan.terms.version_property, version)


class _AvroWalk:
    def __init__(self, new: TypeGraph, old: TypeGraph, plan: EditPlan) -> None:
        self._plan = plan
        self._new = new
        self._old = old
        self._types = AvroTypeEdits(Counterparts(new, old, plan), plan)

    def run(self) -> None:
        self._new.root = self._types.edited(self._new.root, self._old.root, "")
        for new, old, path in self._types.counterparts.pairs:  # Editing a record adds the types of its fields.
            self._edit_name(new, old, path)
            self._edit_definition(new, old, path)

    def _edit_name(self, new: NamedType, old: NamedType, path: str) -> None:
        if new.name.full == old.name.full or new.definition is None:
            return
        old_name, aliases = show(old.name.full), list_at(new.definition, "aliases")
        is_free = old.name.full not in self._new.named_types
        if is_free and self._plan.offer(Edit(kinds.RESTORE_TYPE_NAME, path, detail=old_name)):
            self._new.rename(new, old.name)
        elif old.name.full not in aliases and self._plan.offer(Edit(kinds.ADD_TYPE_ALIAS, path, detail=old_name)):
            # Without a dot, an alias would be in the type's new namespace.
            alias = f".{old.name.short}" if new.name.namespace and not old.name.namespace else old.name.full
            set_key(new.definition, "aliases", [*aliases, alias], list(new.definition).index("name") + 1)

    def _edit_definition(self, new_type: NamedType, old_type: NamedType, path: str) -> None:
        new, old = new_type.definition, old_type.definition
        if new is None or old is None:
            return
        skip = ("name", "namespace", "fields", "symbols")
        edit_keywords(new, old, path, self._plan, skip=skip, together=[SCALAR_KEYS])
        if new_type.kind == "enum":
            new["symbols"] = edited_values(new["symbols"], old["symbols"], path, self._plan)
        elif new_type.is_record:
            edit_fields(AvroRecordPair(self._types, new["fields"], old["fields"], path), path, self._plan)
