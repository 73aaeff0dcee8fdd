"""Asks for repairs as a producer would, and has protoc compile them."""

import re
import shlex
from datetime import date

from compatgate_rules import Schema, check
from compatgate_rules.formats.protobuf.reading.built_in_files.confluent import FILES as CONFLUENT_FILES
from tests.protobuf.compiler import ProtocError, compile_text

TODAY = date(2027, 1, 10)
VALIDATE = """syntax = "proto2"; package buf.validate; import "google/protobuf/descriptor.proto";
message Bounds { optional int64 gt = 1; optional int64 gte = 2; optional int64 lt = 3; optional int64 lte = 4; }
message Text { optional uint64 min_len = 1; optional uint64 max_len = 2; optional string pattern = 3; }
message Rules { optional bool required = 1; optional Bounds int32 = 2; optional Text string = 3; }
extend google.protobuf.FieldOptions { optional Rules field = 1159; }
"""
"""As much of protovalidate as the tests use."""


def as_schema(value):
    return value if isinstance(value, Schema) else Schema(value, "PROTOBUF")


def judge(new, history, level, **options):
    return check(as_schema(new), [*map(as_schema, history)], compatibility=level, today=TODAY, fix=True, **options)


def repair_confirming_renames(new, history, level, **options):
    """Return the repair, and the renames that it asked about."""
    renames, repair = {}, judge(new, history, level, **options).repair
    while repair and (questions := re.findall(r"add `--rename ([^`]*)`;", repair.reason or "")):
        renames |= dict(shlex.split(question)[0].split("=") for question in questions)
        repair = judge(new, history, level, renames=renames, **options).repair
    return repair, renames


def assert_compiles(schema):
    schema = as_schema(schema)
    try:
        compile_text(schema.text, {**CONFLUENT_FILES, "buf/validate/validate.proto": VALIDATE, **schema.references})
    except ProtocError as error:
        raise AssertionError(f"{error}\n{schema.text}") from None
