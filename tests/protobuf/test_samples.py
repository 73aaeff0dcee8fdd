"""Sample records and examples are written in Protobuf's JSON mapping, so a consumer can load them."""

from google.protobuf import json_format

from compatgate_rules import Schema
from compatgate_rules.formats import FORMATS, parse
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.values.round_trip import RecordType
from compatgate_rules.schema import Limits
from tests.protobuf.verdict_table import ROWS, file

EVERY_TYPE = file("""
import "google/protobuf/any.proto";
import "google/protobuf/field_mask.proto";
message Order {
  float weight = 1; uint64 serial = 2; bytes token = 3; map<bool, Order> children = 4; repeated Kind kinds = 5;
  google.protobuf.Timestamp at = 6; google.protobuf.Duration took = 7; google.type.Date day = 8;
  google.type.TimeOfDay time = 9; confluent.type.Decimal fee = 10; google.protobuf.BytesValue note = 11;
  google.protobuf.Struct extra = 12; google.protobuf.Value any_value = 13; google.protobuf.Any payload = 14;
  google.protobuf.FieldMask mask = 15;
  oneof payment { string card = 16; int32 voucher = 17; }
  string email = 18 [(buf.validate.field).string.email = true];
}
message Refund { int32 amount = 1 [(buf.validate.field).int32 = {gt: 100, lt: 200}]; }
enum Kind { UNKNOWN = 0; GIFT = 1; }
""")


def load_samples(text):
    root = parse(Schema(text, "PROTOBUF"), ParseOptions(True, (), Limits())).root
    messages = {message.name.short: message for message in root.alternatives}
    return {
        name: json_format.ParseDict(
            record, RecordType(root, messages.get(name.partition("-")[0], root.alternatives[0])).new_record()
        )
        for name, record in FORMATS["PROTOBUF"].sample_records(root).items()
    }


def test_samples_cover_each_root_and_each_member_of_a_oneof_within_the_rules():
    samples = load_samples(EVERY_TYPE)

    orders = [record for name, record in samples.items() if name.startswith("Order-")]
    assert {order.WhichOneof("payment") for order in orders} == {"card", "voucher", None}
    assert {order.email for order in orders} == {"a@example.com"}
    assert 2**64 - 1 in {order.serial for order in orders}
    assert {record.amount for name, record in samples.items() if name.startswith("Refund-")} >= {101, 199}


def test_every_kind_of_schema_has_samples_that_load():
    for row in ROWS:
        samples = load_samples(row.new)

        assert samples, row.name
        assert all(record.IsInitialized() for record in samples.values()), row.name
