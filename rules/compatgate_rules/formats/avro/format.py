"""Avro behind the `Format` protocol."""

import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from compatgate_rules.compare.graph import TypePair
from compatgate_rules.compare.locate import LocatedDifference
from compatgate_rules.deferred import deferred
from compatgate_rules.formats.avro.canonical import canonical_text, lookup_text
from compatgate_rules.formats.avro.changes import AvroChangeFinder
from compatgate_rules.formats.avro.compatibility import AvroChecker
from compatgate_rules.formats.avro.files import AvroFiles
from compatgate_rules.formats.avro.fixes import FIXES
from compatgate_rules.formats.avro.java_strings import without_java_strings
from compatgate_rules.formats.avro.normalization import normalize
from compatgate_rules.formats.avro.parser import parse_avro
from compatgate_rules.formats.avro.tags import taggable_parts
from compatgate_rules.formats.base import CompareOptions, FormatFix, Normalized, ParsedSchema, RegistryText
from compatgate_rules.formats.editing.plan import SchemaEditor
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.formats.files import FileSupport
from compatgate_rules.formats.json_based import Language, declare_at_top_level, possible_languages, text_identity
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.tags import TagEdit, edit_tags, propagate_tags
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json
from compatgate_rules.verdict import Example

if TYPE_CHECKING:
    from compatgate_rules.formats.avro import editor, examples, samples
    from compatgate_rules.formats.avro.decoding import decoder
    from compatgate_rules.formats.decoding import RecordDecoder
else:  # An admitted change needs no repair, and no record from fastavro.
    editor = deferred("compatgate_rules.formats.avro.editor")
    examples = deferred("compatgate_rules.formats.avro.examples")
    samples = deferred("compatgate_rules.formats.avro.samples")
    decoder = deferred("compatgate_rules.formats.avro.decoding.decoder", in_servers=False)

_WRAPPED_NAME = re.compile(r'\{"type":("[^"]*")\}')


class AvroComparer:
    def __init__(self, options: CompareOptions) -> None:
        self._options = options

    def find_changes(self, old: Type, new: Type) -> TypePair:
        return AvroChangeFinder(self._options.version_property).find(old, new)

    def compatibility_checker(self, *, reader_is_new: bool) -> AvroChecker:
        return AvroChecker(reader_is_new=reader_is_new)

    def find_example(self, reader: Type, writer: Type, conflict: LocatedDifference) -> Example | None:
        with suppress(NoExample, RecursionError):
            return examples.avro_example(reader, conflict.difference, conflict.value_steps())
        return None


class Avro:
    name = "AVRO"
    title = "Avro"
    is_written_in_json = True
    has_open_objects = False
    aliases_carry_values = True
    was_unsupported = False
    silent_rules: frozenset[str] = frozenset()
    fixes: Mapping[str, FormatFix] = FIXES
    files: FileSupport = AvroFiles()

    @property
    def editor(self) -> SchemaEditor:
        return editor.AvroEditor()

    def recognises(self, text: str) -> bool:
        return Language.AVRO in possible_languages(text)

    def parse(self, schema: Schema, options: ParseOptions) -> ParsedSchema:
        return parse_avro(schema, options)

    def comparer(self, options: CompareOptions) -> AvroComparer:
        return AvroComparer(options)

    def sample_records(self, root: Type) -> dict[str, Json]:
        return samples.sample_records(root)

    def record_decoder(self, schema: Schema, root: Type) -> "RecordDecoder":
        return decoder.AvroRecordDecoder(root)

    def how_to_declare(self, key: str, version: str) -> str:
        return declare_at_top_level(key, version)

    def canonical_text(self, schema: Schema) -> str:
        return canonical_text(schema)

    def without_client_hints(self, text: str) -> str:
        return without_java_strings(text)

    def lasting_text(self, text: str) -> str:
        return text

    def normalize(self, schema: Schema) -> Normalized:
        return normalize(schema)

    def registry_key(self, schema: Schema) -> Hashable:
        # A named type carries its own name, so the name of the reference that brings it does not matter.
        return jsontext.spelling(schema.text), *sorted(map(jsontext.spelling, schema.references.values()))

    def registry_text(self, text: str) -> RegistryText:
        if "/" in text:
            text = jsontext.strip_comments(text)
        identity = text_identity(text)
        wrapped = _WRAPPED_NAME.fullmatch(identity)  # {"type": "int"} is the same schema as "int".
        return RegistryText(text, wrapped[1] if wrapped else identity)

    def lookup_text(self, schema: Schema) -> str:
        return lookup_text(schema)

    def in_format(self, schema: Schema, requested: str) -> str:
        return schema.text

    def with_tag_edits(self, text: str, edits: Sequence[TagEdit]) -> str:
        return edit_tags(text, edits, taggable_parts)

    def with_tags_of(self, text: str, previous_text: str) -> str:
        return propagate_tags(text, previous_text, taggable_parts)
