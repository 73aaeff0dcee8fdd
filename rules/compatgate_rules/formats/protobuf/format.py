"""Protobuf behind the `Format` protocol."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

from compatgate_rules import catalog
from compatgate_rules.deferred import deferred
from compatgate_rules.formats.base import CompareOptions, Comparer, FormatFix, Normalized, ParsedSchema, RegistryText
from compatgate_rules.formats.editing.plan import SchemaEditor
from compatgate_rules.formats.files import FileSupport
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.files import ProtobufFiles
from compatgate_rules.formats.protobuf.fixes import FIXES
from compatgate_rules.formats.tags import TagEdit
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json

if TYPE_CHECKING:
    from compatgate_rules.formats.decoding import RecordDecoder
    from compatgate_rules.formats.protobuf import mapping
    from compatgate_rules.formats.protobuf.comparison import comparer
    from compatgate_rules.formats.protobuf.decoding import decoder
    from compatgate_rules.formats.protobuf.editing import editor
    from compatgate_rules.formats.protobuf.examples import samples
    from compatgate_rules.formats.protobuf.reading import source
    from compatgate_rules.formats.protobuf.registry import canonical, forms, normalization, tags
else:  # A check of another format needs none of these.
    canonical = deferred("compatgate_rules.formats.protobuf.registry.canonical")
    comparer = deferred("compatgate_rules.formats.protobuf.comparison.comparer")
    decoder = deferred("compatgate_rules.formats.protobuf.decoding.decoder", in_servers=False)
    editor = deferred("compatgate_rules.formats.protobuf.editing.editor")
    mapping = deferred("compatgate_rules.formats.protobuf.mapping")
    forms = deferred("compatgate_rules.formats.protobuf.registry.forms")
    normalization = deferred("compatgate_rules.formats.protobuf.registry.normalization")
    samples = deferred("compatgate_rules.formats.protobuf.examples.samples")
    source = deferred("compatgate_rules.formats.protobuf.reading.source")
    tags = deferred("compatgate_rules.formats.protobuf.registry.tags")


class Protobuf:
    name = "PROTOBUF"
    title = "Protobuf"
    is_written_in_json = False
    has_open_objects = False
    aliases_carry_values = False
    was_unsupported = True
    silent_rules = frozenset(
        rule.id
        for rule in (
            catalog.FIELD_RENUMBERED,
            catalog.ENUM_RENUMBERED,
            catalog.NUMBER_REUSED,
            catalog.RANGE_EXCEEDED,
            catalog.DEFAULT_REPLACES_ZERO,
        )
    )
    fixes: Mapping[str, FormatFix] = FIXES
    files: FileSupport = ProtobufFiles()

    @property
    def editor(self) -> SchemaEditor:
        return editor.ProtobufEditor()

    def recognises(self, text: str) -> bool:
        return not text.lstrip().startswith(("{", "[", '"')) and source.looks_like_protobuf(text)

    def parse(self, schema: Schema, options: ParseOptions) -> ParsedSchema:
        return mapping.parse_protobuf(schema, options)

    def comparer(self, options: CompareOptions) -> Comparer:
        return comparer.ProtobufComparer(options)

    def sample_records(self, root: Type) -> dict[str, Json]:
        return samples.sample_records(root)

    def record_decoder(self, schema: Schema, root: Type) -> "RecordDecoder":
        return decoder.ProtobufRecordDecoder(root)

    def how_to_declare(self, key: str, version: str) -> str:
        option = f'option (confluent.file_meta) = {{params: [{{key: "{key}", value: "{version}"}}]}};'
        return f'Import "confluent/meta.proto", and write `{option}` at the top level of the file.'

    def canonical_text(self, schema: Schema) -> str:
        return canonical.canonical_text(schema)

    def without_client_hints(self, text: str) -> str:
        return text

    def lasting_text(self, text: str) -> str:
        return forms.lasting_text(text)

    def normalize(self, schema: Schema) -> Normalized:
        return normalization.normalize(schema)

    def registry_key(self, schema: Schema) -> Hashable:
        return canonical.registry_key(schema)

    def registry_text(self, text: str) -> RegistryText:
        return forms.registry_text(text)

    def lookup_text(self, schema: Schema) -> str:
        return canonical.lookup_text(schema)

    def in_format(self, schema: Schema, requested: str) -> str:
        return forms.serialized(schema) if requested == "serialized" else schema.text

    def with_tag_edits(self, text: str, edits: Sequence[TagEdit]) -> str:
        return tags.with_tag_edits(text, edits)

    def with_tags_of(self, text: str, previous_text: str) -> str:
        return tags.with_tags_of(text, previous_text)
