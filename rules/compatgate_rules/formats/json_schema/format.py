"""JSON Schema behind the `Format` protocol."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

from compatgate_rules.deferred import deferred
from compatgate_rules.formats.base import CompareOptions, Comparer, FormatFix, Normalized, ParsedSchema, RegistryText
from compatgate_rules.formats.editing.plan import SchemaEditor
from compatgate_rules.formats.files import FileSupport
from compatgate_rules.formats.json_based import Language, declare_at_top_level, possible_languages, text_identity
from compatgate_rules.formats.json_schema.canonical import canonical_text
from compatgate_rules.formats.json_schema.files import JsonSchemaFiles
from compatgate_rules.formats.json_schema.fixes import FIXES
from compatgate_rules.formats.json_schema.tags import taggable_parts
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.tags import TagEdit, edit_tags, propagate_tags
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json

if TYPE_CHECKING:
    from compatgate_rules.formats.decoding import RecordDecoder
    from compatgate_rules.formats.json_schema import comparer, editor, parser, samples
    from compatgate_rules.formats.json_schema.decoding import decoder
else:  # These bring in jsonschema-rs and referencing, which a check of another format does not need.
    comparer = deferred("compatgate_rules.formats.json_schema.comparer")
    decoder = deferred("compatgate_rules.formats.json_schema.decoding.decoder", in_servers=False)
    editor = deferred("compatgate_rules.formats.json_schema.editor")
    parser = deferred("compatgate_rules.formats.json_schema.parser")
    samples = deferred("compatgate_rules.formats.json_schema.samples")


class JsonSchema:
    name = "JSON"
    title = "JSON Schema"
    is_written_in_json = True
    has_open_objects = True
    aliases_carry_values = False
    was_unsupported = False
    silent_rules: frozenset[str] = frozenset()
    fixes: Mapping[str, FormatFix] = FIXES
    files: FileSupport = JsonSchemaFiles()

    @property
    def editor(self) -> SchemaEditor:
        return editor.JsonEditor()

    def recognises(self, text: str) -> bool:
        return Language.JSON_SCHEMA in possible_languages(text)

    def parse(self, schema: Schema, options: ParseOptions) -> ParsedSchema:
        return parser.read_json_schema(schema, options)

    def comparer(self, options: CompareOptions) -> Comparer:
        return comparer.JsonComparer(options)

    def sample_records(self, root: Type) -> dict[str, Json]:
        return samples.sample_records(root)

    def record_decoder(self, schema: Schema, root: Type) -> "RecordDecoder":
        return decoder.JsonRecordDecoder(schema, root)

    def how_to_declare(self, key: str, version: str) -> str:
        return declare_at_top_level(key, version)

    def canonical_text(self, schema: Schema) -> str:
        return canonical_text(schema)

    def without_client_hints(self, text: str) -> str:
        return text

    def lasting_text(self, text: str) -> str:
        return text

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

    def in_format(self, schema: Schema, requested: str) -> str:
        return schema.text

    def with_tag_edits(self, text: str, edits: Sequence[TagEdit]) -> str:
        return edit_tags(text, edits, taggable_parts)

    def with_tags_of(self, text: str, previous_text: str) -> str:
        return propagate_tags(text, previous_text, taggable_parts)
