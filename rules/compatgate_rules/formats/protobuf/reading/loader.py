"""Reads a schema with its imports, links it, and validates it if it is new."""

import sys

from compatgate_rules.formats.json_based import DEEPEST_STORED
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.reading.definitions import NOWHERE, LinkedSchema
from compatgate_rules.formats.protobuf.reading.faults import FileFaults
from compatgate_rules.formats.protobuf.reading.imports import FileSet
from compatgate_rules.formats.protobuf.reading.options_codec import resolve_options
from compatgate_rules.formats.protobuf.reading.source import is_blank, read_file
from compatgate_rules.formats.protobuf.reading.validation.file import validate
from compatgate_rules.schema import Limits, Schema


def load(schema: Schema, options: ParseOptions) -> LinkedSchema:
    """Return the schema with every name resolved, or raise `SchemaError`."""
    file = read_file(schema.text, options.limits.max_depth)
    faults = FileFaults(schema.text, options)
    files = FileSet(schema.references, options)
    linked = files.link(file, faults)
    if faults.strict:
        if is_blank(schema.text):  # protoc accepts this, but it is far more often what a failed export leaves.
            faults.refuse("it is empty, or has only comments", NOWHERE)
        validate(linked, faults)
    resolve_options(linked, [*files.share_references(linked), file], options.limits.max_depth)
    return linked


def load_stored(schema: Schema) -> LinkedSchema:
    """Load leniently, and without the operator's limits, which must not change a fingerprint or stop a consumer."""
    return load(schema, ParseOptions(False, (), Limits(DEEPEST_STORED, sys.maxsize)))
