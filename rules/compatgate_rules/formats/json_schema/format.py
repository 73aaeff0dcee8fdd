"""JSON Schema behind the `Format` protocol."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress

from compatgate_rules.compare.graph import TypePair
from compatgate_rules.compare.locate import LocatedDifference
from compatgate_rules.formats.base import CompareOptions, FormatFix, Normalized, ParsedSchema, RegistryText
from compatgate_rules.formats.editing.plan import SchemaEditor
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.formats.files import FileSupport
from compatgate_rules.formats.json_based import Language, possible_languages, text_identity
from compatgate_rules.formats.json_schema.canonical import canonical_text
from compatgate_rules.formats.json_schema.changes import JsonChangeFinder
from compatgate_rules.formats.json_schema.compatibility import JsonChecker
from compatgate_rules.formats.json_schema.editor import JsonEditor
from compatgate_rules.formats.json_schema.examples import json_example
from compatgate_rules.formats.json_schema.files import JsonSchemaFiles
from compatgate_rules.formats.json_schema.fixes import FIXES
from compatgate_rules.formats.json_schema.inclusion import InclusionChecker
from compatgate_rules.formats.json_schema.parser import read_json_schema
from compatgate_rules.formats.json_schema.samples import sample_records
from compatgate_rules.formats.json_schema.tags import taggable_parts
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.tags import TagEdit, edit_tags, propagate_tags
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json
from compatgate_rules.verdict import Example


class JsonComparer:
    """Both comparisons and the search for examples share one prover, and so its compiled schemas."""

    def __init__(self, options: CompareOptions) -> None:
        self._options = options
        self._inclusion = InclusionChecker(declared_objects=options.declared_objects)

    def find_changes(self, old: Type, new: Type) -> TypePair:
        return JsonChangeFinder(self._inclusion, self._options.version_property).find(old, new)

    def compatibility_checker(self, *, reader_is_new: bool) -> JsonChecker:
        return JsonChecker(self._inclusion, reader_is_new=reader_is_new)

    def find_example(self, reader: Type, writer: Type, conflict: LocatedDifference) -> Example | None:
        steps = [link.value_step for link in conflict.visit.route() if link.value_step]
        with suppress(NoExample, RecursionError):
            return json_example(self._inclusion, reader, writer, conflict.difference, steps)
        return None


class JsonSchema:
    name = "JSON"
    title = "JSON Schema"
    is_written_in_json = True
    has_open_objects = True
    aliases_carry_values = False
    fixes: Mapping[str, FormatFix] = FIXES
    files: FileSupport = JsonSchemaFiles()
    editor: SchemaEditor | None = JsonEditor()

    def recognises(self, text: str) -> bool:
        return Language.JSON_SCHEMA in possible_languages(text)

    def parse(self, schema: Schema, options: ParseOptions) -> ParsedSchema:
        return read_json_schema(schema, options)

    def comparer(self, options: CompareOptions) -> JsonComparer:
        return JsonComparer(options)

    def sample_records(self, root: Type) -> dict[str, Json]:
        return sample_records(root)

    def canonical_text(self, schema: Schema) -> str:
        return canonical_text(schema)

    def normalize(self, schema: Schema) -> Normalized:
        return Normalized(schema.text)  # The registry only sorts the keys, and keeps every digit of a number.

    def registry_key(self, schema: Schema) -> Hashable:
        # A `$ref` finds its target by the reference's name, so the names count.
        references = sorted((name, jsontext.spelling(text)) for name, text in schema.references.items())
        return jsontext.spelling(schema.text), *references

    def registry_text(self, text: str) -> RegistryText:
        return RegistryText(text, text_identity(text))

    def lookup_text(self, schema: Schema) -> str:
        return text_identity(schema.text)

    def with_tag_edits(self, text: str, edits: Sequence[TagEdit]) -> str:
        return edit_tags(text, edits, taggable_parts)

    def with_tags_of(self, text: str, previous_text: str) -> str:
        return propagate_tags(text, previous_text, taggable_parts)
