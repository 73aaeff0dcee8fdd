"""Schemas with every kind of option. protoc accepts each, given `OPTION_FILES`."""

OPTION_FILES = {
    "confluent/meta.proto": """
        syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
        message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
        extend google.protobuf.FileOptions { Meta file_meta = 1088; }
        extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
        extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
        extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
        extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }""",
    "buf/validate/validate.proto": """
        package buf.validate; import "google/protobuf/descriptor.proto"; import "google/protobuf/duration.proto";
        extend google.protobuf.FieldOptions { optional FieldRules field = 1159; }
        extend google.protobuf.OneofOptions { optional OneofRules oneof = 1159; }
        message OneofRules { optional bool required = 1; }
        message FieldRules {
          optional FloatRules float = 1; optional Int32Rules int32 = 3; optional StringRules string = 14;
          optional RepeatedRules repeated = 18; optional DurationRules duration = 21;
          optional bool required = 25; optional Ignore ignore = 27;
        }
        enum Ignore { IGNORE_UNSPECIFIED = 0; IGNORE_IF_ZERO_VALUE = 1; }
        message FloatRules { optional float lt = 2; optional float gt = 4; }
        message Int32Rules { optional int32 gt = 4; repeated int32 in = 6; }
        message StringRules { optional uint64 min_len = 2; optional string pattern = 6; extensions 1000 to max; }
        message RepeatedRules { optional FieldRules items = 4; }
        message DurationRules { optional google.protobuf.Duration lt = 3; }""",
    "validate/validate.proto": """
        package validate; import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions { optional FieldRules rules = 1071; }
        message FieldRules { optional SInt64Rules sint64 = 8; optional MessageRules message = 17; }
        message SInt64Rules { optional sint64 gte = 5; optional bool ignore_empty = 8; }
        message MessageRules { optional bool required = 2; }""",
    "acme/options.proto": """
        package acme; import "google/protobuf/descriptor.proto";
        enum Level { LOW = 0; HIGH = 1; }
        message Owner {
          optional string team = 1; repeated sint32 floors = 2 [packed = true]; optional bytes key = 3;
          optional double share = 4; optional Owner deputy = 5; optional group Desk = 6 { optional fixed32 seat = 1; }
          map<string, Level> levels = 7; extensions 100 to 200;
        }
        extend Owner { optional uint64 budget = 100; }
        extend google.protobuf.FieldOptions { optional Level level = 50001; repeated string labels = 50002; }
        extend google.protobuf.MessageOptions { optional Owner owner = 50001; }
        extend google.protobuf.MethodOptions { optional int64 timeout = 50001; }
        extend google.protobuf.FieldOptions { optional string draft = 50003 [retention = RETENTION_SOURCE]; }""",
}

STANDARD = """
    syntax = "proto2"; package shop;
    option java_package = "com.shop"; option optimize_for = CODE_SIZE; option java_multiple_files = true;
    message Order {
      option deprecated = true;
      reserved 20, 21, 30 to 39; reserved "old";
      message First {}
      required int64 id = 2 [jstype = JS_STRING, json_name = "ID"];
      oneof payment { string card = 3; Kind kind = 4; }
      map<string, Order> related_orders = 1;
      message Second {}
      repeated sint32 steps = 5 [packed = true, deprecated = true];
      optional string note = 6 [default = "a \\"b\\"\\n\\\\ é"];
      optional float rate = 7 [default = 0.1];
      optional double ceiling = 8 [default = -inf];
      optional Kind fallback = 9 [default = WEB];
      optional uint64 big = 10 [default = 0xFFFFFFFFFFFFFFFF];
      extensions 100 to max;
    }
    enum Kind { option allow_alias = true; reserved -3 to -1; SHOP = 0; ONLINE = 1; WEB = 1 [deprecated = true]; }
    extend Order { optional bool is_gift = 100 [default = true]; }
    service Orders { rpc Watch(Order) returns (stream Order) { option idempotency_level = IDEMPOTENT; } }"""

META = """
    syntax = "proto3"; package shop; import "confluent/meta.proto"; import "google/protobuf/timestamp.proto";
    option (confluent.file_meta).params = { key: "x-semver" value: "1.2.0" };
    message Parcel {
      option (confluent.message_meta) = { doc: "A parcel." tags: ["PII", "EU"] };
      optional int32 weight = 1 [(confluent.field_meta) = {
        params: [{ key: "unit", value: "g" }, { key: "basis", value: "net" }, { key: "empty", value: "" }]
      }];
      google.protobuf.Timestamp at = 2 [(confluent.field_meta).tags = "PII", (confluent.field_meta).doc = ""];
      map<int32, Size> sizes = 3 [(confluent.field_meta) = {}];
      int32 _weight = 4 [json_name = "w"];
    }
    enum Size { option (confluent.enum_meta).doc = "Size."; SMALL = 0 [(confluent.enum_value_meta).doc = "S"]; }"""

VALIDATED = r"""
    syntax = "proto3"; package shop;
    import "buf/validate/validate.proto"; import "validate/validate.proto"; import "google/protobuf/duration.proto";
    message Parcel {
      float weight = 1 [(buf.validate.field).float.gt = 0.1, (buf.validate.field).float.lt = 30];
      repeated int32 zones = 2 [(buf.validate.field).repeated.items.int32 = { gt: -5, in: [1, 2] }];
      string code = 3 [(buf.validate.field) = { ignore: IGNORE_IF_ZERO_VALUE string { pattern: "^\\d+$" } }];
      google.protobuf.Duration wait = 4 [(buf.validate.field).duration.lt = { seconds: 0, nanos: 5 }];
      sint64 balance = 5 [(validate.rules).sint64 = { gte: -9, ignore_empty: true }];
      oneof to {
        option (buf.validate.oneof).required = true;
        Parcel next = 6 [(validate.rules).message.required = true];
      }
    }"""

CUSTOM = r"""
    syntax = "proto3"; package acme.shop; import "acme/options.proto";
    message Parcel {
      option (owner) = {
        team: "depot" floors: [-1, 2] key: "\377\0" share: 1 deputy { deputy { team: "x" } } Desk { seat: 4 }
        levels { key: "b" value: HIGH } levels { key: "a" value: LOW } [acme.budget]: 18446744073709551615
      };
      string id = 1 [(level) = HIGH, (acme.labels) = "a", (.acme.labels) = "b"];
    }
    service Parcels { rpc Get(Parcel) returns (Parcel) { option (timeout) = -1; } }"""

EDITION = """
    edition = "2023"; package shop;
    option features.field_presence = IMPLICIT;
    message Parcel {
      int32 weight = 1 [features.field_presence = LEGACY_REQUIRED];
      Parcel next = 2 [features.message_encoding = DELIMITED];
      repeated int32 zones = 3 [features.repeated_field_encoding = EXPANDED];
      map<string, string> notes = 4 [features.utf8_validation = NONE];
      string code = 5;
      reserved old;
    }
    enum Size { option features.enum_type = CLOSED; LARGE = 2; SMALL = 1; }"""

GROUPS = r"""
    message Page {
      message First {}
      repeated group Line = 1 { optional bytes mark = 1 [default = "\377\"'\\\0a"]; }
      oneof end { group Footer = 2 { optional int32 number = 1; } }
      message Last {}
      extensions 10;
    }
    extend Page { optional group Stamp = 10 {} }"""

SAMPLES = {
    "standard": STANDARD,
    "meta": META,
    "validated": VALIDATED,
    "custom": CUSTOM,
    "edition": EDITION,
    "groups": GROUPS,
}
