"""`migrate ddl` and `migrate views` on `.proto` files, and schemas for them."""

import json

from tests.protobuf.short_schemas import meta, order, run_on

PRICE = meta("field", {"precision": "9", "scale": "2"})


class ProtobufCommands:
    def __init__(self, folder):
        self._folder = folder

    def ddl(self, *history, **options):
        return run_on(self._folder, "migrate ddl", *history, **{"table": "t", "dialect": "duckdb"} | options)

    def views(self, *history, **options):
        options = {"table": "t", "dialect": "duckdb", "view": "v"} | options
        return run_on(self._folder, "migrate views", *history, **options)

    def columns(self, *history, **options):
        plan = json.loads(self.ddl(*history, format="json", **options).stdout)
        return {column["name"]: column["type"] + "?" * column["nullable"] for column in plan["columns"]}


def with_status(*values):
    fields = "Status status = 1; Line line = 2;"
    return order(fields, f"message Line {{ Status was = 1; }} enum Status {{ {'; '.join(values)}; }}")


EVERY_TYPE = order(
    f"""
    int32 small = 1; uint32 count = 2; fixed64 big = 3; optional sint64 maybe = 4; bytes blob = 5; float ratio = 6;
    google.protobuf.Timestamp at = 7; google.protobuf.Duration took = 8; google.type.Date day = 9;
    google.type.TimeOfDay clock = 10; confluent.type.Decimal price = 11 [{PRICE}]; google.type.Decimal rate = 12;
    google.protobuf.Int32Value stars = 13; map<uint32, string> names = 14; map<bool, Line> lines = 15;
    google.protobuf.Struct extra = 16; google.protobuf.Value anything = 17; google.protobuf.Any packed = 18;
    Status status = 19; Order parent = 20; repeated uint64 ids = 21; oneof pay {{ string card = 22; bool cash = 23; }}
    """,
    "message Line { string sku = 1; } enum Status { NEW = 0; }",
)
