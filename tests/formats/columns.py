"""A complete, tiny schema format. It is the worked example of CONTRIBUTING.md, and is not part of the product.

A schema has one line for each column, and may declare its version. Records identify a column by its number:

    version 1.2.0
    1 id text
    2 weight int32
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from types import MappingProxyType

from compatgate_rules import catalog
from compatgate_rules.compare.changes import ChangeFinder
from compatgate_rules.compare.compatibility import CompatibilityChecker
from compatgate_rules.compare.graph import Meanings, PairLink, TypePair
from compatgate_rules.compare.locate import LocatedDifference
from compatgate_rules.compare.pairing import branch_for
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.base import CompareOptions, Normalized, ParsedSchema, RegistryText
from compatgate_rules.formats.decoding import RecordDecoder
from compatgate_rules.formats.files import Neighbours, SourceFile, SourceLocation
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.samples import SampleMaker, edge_numbers
from compatgate_rules.formats.tags import TagEdit
from compatgate_rules.model.encoding import Encoding
from compatgate_rules.model.hashing import seal
from compatgate_rules.model.types import NEVER, Alternative, Field, Integer, Object, String, Type
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json
from compatgate_rules.verdict import Example

# 1. Describe the physical types.
ROW = Encoding("row")
COLUMN_TYPES: dict[str, Alternative] = {
    "text": String(encoding=Encoding("text", is_text=True)),
    "int32": Integer(encoding=Encoding("int32", bits=32, promotes_to=("int64",)), bits=32),
    "int64": Integer(encoding=Encoding("int64", bits=64), bits=64),
}
COLUMN = re.compile(rf"(\d+) (\w+) ({'|'.join(COLUMN_TYPES)})")


# 2. Read a schema into the logical model.
def parse_columns(text: str, options: ParseOptions) -> ParsedSchema:
    fields, properties = [], {}
    for line in significant_lines(text):
        if line.startswith("version "):
            properties["x-semver"] = line.removeprefix("version ")
        elif column := COLUMN.fullmatch(line):
            options.count(1)
            number, name, type_name = column.groups()
            if options.strict and not name.islower():  # A stored version is read anyway, since nobody can correct it.
                raise SchemaError(f"the column name {name!r} is not in lower case")
            column_type = Type(alternatives=(COLUMN_TYPES[type_name],))
            fields.append(Field(name=name, type=column_type, required=False, id=number, id_is_encoded=True))
        else:
            raise SchemaError(f"the line {line!r} is not NUMBER NAME TYPE")
    root = Type(alternatives=(Object(encoding=ROW, fields=tuple(fields), extras=NEVER),))
    seal(root)
    return ParsedSchema(root=root, properties=properties, can_declare=True)


def significant_lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


# 3. Say how a reader resolves a writer.
class ColumnsChecker(CompatibilityChecker):
    def choose_branch(
        self, pair: TypePair, reader: Type, writer: Alternative, meanings: Meanings
    ) -> Alternative | None:
        if chosen := branch_for(reader.alternatives, writer):
            pair.links.append(PairLink(self.pair_of_alternatives(chosen, writer, meanings)))
        return chosen

    def compare_alternatives(
        self, reader: Alternative, writer: Alternative, meanings: Meanings, pair: TypePair
    ) -> None:
        if not (isinstance(reader, Object) and isinstance(writer, Object)):
            self.compare_representation(pair, reader, writer)
            return
        written_by_number = {field.id: field for field in writer.fields}
        for field in reader.fields:
            if written := written_by_number.get(field.id):
                self.link_fields(pair, field, written, writer)
            elif field.name in writer.by_name:  # The column was renumbered, so its stored values are lost.
                pair.differences.append(self.field_conflict(catalog.FIELD_MISSING, field.name, field, None, writer))


class ColumnsComparer:
    def __init__(self, options: CompareOptions) -> None:
        self._options = options

    def find_changes(self, old: Type, new: Type) -> TypePair:
        return ChangeFinder(self._options.version_property).find(old, new)

    def compatibility_checker(self, *, reader_is_new: bool) -> CompatibilityChecker:
        return ColumnsChecker(reader_is_new=reader_is_new)

    def find_example(self, reader: Type, writer: Type, conflict: LocatedDifference) -> Example | None:
        return None  # An example must be checked by a real encoder and decoder, and this format has none.


# 4. Supply values for sample records.
class ColumnsSampleMaker(SampleMaker):
    def scalar_values(self, scalar: Alternative) -> list[Json]:
        return [1, *edge_numbers(scalar)] if isinstance(scalar, Integer) else ["a", ""]


# 5. Say how its schemas are kept in files.
class ColumnsLocator:
    def __init__(self, file: SourceFile) -> None:
        self._file = file

    def locate_field(self, path: str, root: str | None) -> SourceLocation:
        return SourceLocation(self._file, self._file.text.find(f" {path} ") + 1)

    def locate_property(self, name: str) -> SourceLocation:
        return SourceLocation(self._file, max(self._file.text.find("version "), 0))


class ColumnsFiles:
    suffixes: tuple[str, ...] = (".columns",)
    telltale_texts: tuple[str, ...] = ()

    def recognises(self, document: Json, suffix: str) -> bool:
        return False

    def schema_name(self, file: SourceFile) -> str | None:
        return None

    def referenced_files(self, file: SourceFile, neighbours: Neighbours) -> dict[str, SourceFile]:
        return {}

    def reference_subjects(self, file: SourceFile) -> None:
        return None

    def as_descriptor(self, schema: Schema) -> str | None:
        return None

    def field_locator(self, file: SourceFile, referenced_files: Mapping[str, SourceFile]) -> ColumnsLocator:
        return ColumnsLocator(file)


# 6. Put it all behind the `Format` protocol.
class Columns:
    name = "COLUMNS"
    title = "Columns"
    is_written_in_json = False
    has_open_objects = False
    aliases_carry_values = False
    was_unsupported = False
    silent_rules: frozenset[str] = frozenset()
    fixes = MappingProxyType({})
    files = ColumnsFiles()
    editor = None

    def recognises(self, text: str) -> bool:
        return any(map(COLUMN.fullmatch, significant_lines(text)))

    def parse(self, schema: Schema, options: ParseOptions) -> ParsedSchema:
        return parse_columns(schema.text, options)

    def comparer(self, options: CompareOptions) -> ColumnsComparer:
        return ColumnsComparer(options)

    def sample_records(self, root: Type) -> dict[str, Json]:
        maker = ColumnsSampleMaker()
        maker.add_variants(root)
        return maker.records

    def record_decoder(self, schema: Schema, root: Type) -> RecordDecoder:
        raise SchemaError("this format defines no encoding for records")  # They are reported as unchecked.

    def how_to_declare(self, key: str, version: str) -> str:
        return f"Begin the schema with the line `version {version}`."

    def canonical_text(self, schema: Schema) -> str:
        return "\n".join(significant_lines(schema.text))

    def without_client_hints(self, text: str) -> str:
        return text

    def lasting_text(self, text: str) -> str:
        return text

    def normalize(self, schema: Schema) -> Normalized:
        return Normalized(schema.text)

    def registry_key(self, schema: Schema) -> Hashable:
        return self.canonical_text(schema)

    def registry_text(self, text: str) -> RegistryText:
        return RegistryText(text, "\n".join(significant_lines(text)))

    def lookup_text(self, schema: Schema) -> str:
        return self.canonical_text(schema)

    def in_format(self, schema: Schema, requested: str) -> str:
        return schema.text

    def with_tag_edits(self, text: str, edits: Sequence[TagEdit]) -> str:
        return text

    def with_tags_of(self, text: str, previous_text: str) -> str:
        return text
