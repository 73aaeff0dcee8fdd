"""Protobuf schemas in files. A schema imports another file by its path from a root folder."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from compatgate_rules.deferred import deferred
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.files import AmbiguousReferenceError, FieldLocator, Neighbours, SourceFile
from compatgate_rules.schema import Limits, Schema
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

if TYPE_CHECKING:
    from compatgate_rules.formats.protobuf import locator
    from compatgate_rules.formats.protobuf.reading import built_in, loader, source
    from compatgate_rules.formats.protobuf.writing import descriptors
else:  # A check of another format needs none of these.
    built_in = deferred("compatgate_rules.formats.protobuf.reading.built_in")
    descriptors = deferred("compatgate_rules.formats.protobuf.writing.descriptors")
    loader = deferred("compatgate_rules.formats.protobuf.reading.loader")
    locator = deferred("compatgate_rules.formats.protobuf.locator")
    source = deferred("compatgate_rules.formats.protobuf.reading.source")


class ProtobufFiles:
    suffixes: tuple[str, ...] = (".proto",)
    telltale_texts: tuple[str, ...] = ()

    def recognises(self, document: Json, suffix: str) -> bool:
        return False

    def schema_name(self, file: SourceFile) -> str | None:
        """Name the first message, as Confluent's `RecordNameStrategy` does, or else the first enum."""
        try:
            definition = source.read_file(file.text, Limits().max_depth)
        except SchemaError:
            return None
        first = next(definition.types(), None)
        return f"{definition.package}.{first.name}".removeprefix(".") if first else None

    def referenced_files(self, file: SourceFile, neighbours: Neighbours) -> dict[str, SourceFile]:
        files_by_import: dict[str, SourceFile] = {}
        queue = [file]
        for importer in queue:
            for path in _imported_paths(importer.text):
                imported = neighbours.below_root(importer, path)
                if imported is None:
                    continue
                if path not in files_by_import:
                    files_by_import[path] = imported
                    queue.append(imported)
                elif imported.text != files_by_import[path].text:
                    both = f"{imported.path} and {files_by_import[path].path}"
                    raise AmbiguousReferenceError(
                        f"{importer.path}: the import {show(path)} would name both {both}; "
                        "choose the root folder with --import-path"
                    )
        return files_by_import

    def reference_subjects(self, file: SourceFile) -> Mapping[str, str] | None:
        return {path: path for path in _imported_paths(file.text)}

    def as_descriptor(self, schema: Schema) -> str | None:
        return descriptors.serialize(loader.load_stored(schema))

    def field_locator(self, file: SourceFile, referenced_files: Mapping[str, SourceFile]) -> FieldLocator:
        return locator.ProtobufLocator(file, referenced_files)


@lru_cache(maxsize=4096)
def _imported_paths(text: str) -> tuple[str, ...]:
    """List the imports that need a file. Many schemas of a folder import the same file, so the answer is kept."""
    try:
        imports = source.read_file(text, Limits().max_depth).imports
    except SchemaError:
        return ()  # Parsing the schema reports it.
    return tuple(imported.path for imported in imports if not built_in.is_built_in(imported.path))
