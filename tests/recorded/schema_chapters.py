"""The chapters of the scenario that are about which schemas are the same."""

import json

from tests.contract.api import holder, record, reference
from tests.recorded.steps import delete, get, in_context, look_up, put, register

A, B, C = record("a"), record("a", "b"), record("a", "b", "c")
NORMALIZE = "?normalize=true"
TAGS = "confluent:tags"


def with_field(field_type, name="Order", **keys):
    return {"type": "record", "name": name, "fields": [{"name": "f", "type": field_type, **keys}]}


def enum(name, **keys):
    return {"type": "enum", "name": name, "symbols": ["X", "Y"], **keys}


# Each row has two ways to write one Avro schema.
SAME = {
    "dotted-name": (record("a", name="shop.Order"), record("a", namespace="shop")),
    "dotted-name-wins": (record("a", name="shop.Order", namespace="other"), record("a", namespace="shop")),
    "repeated-namespace": (
        with_field(enum("Kind", namespace="shop"), "shop.Order"),
        with_field(enum("Kind"), "shop.Order"),
    ),
    "dotted-inner-name": (with_field(enum("shop.Kind"), "shop.Order"), with_field(enum("Kind"), "shop.Order")),
    "empty-namespace": (record("e", namespace=""), record("e")),
    "null-namespace": (record("n", namespace=None), record("n")),
    "full-name-in-use": (with_field(["null", "shop.Node"], "shop.Node"), with_field(["null", "Node"], "shop.Node")),
    "wrapped-primitive": (with_field({"type": "string"}), with_field("string")),
    "wrapped-items": (
        with_field({"type": "array", "items": {"type": "int"}}),
        with_field({"type": "array", "items": "int"}),
    ),
    "doc-on-primitive": (with_field({"type": "long", "doc": "Ignored."}), with_field("long")),
    "default-order": (with_field("int", order="ascending"), with_field("int")),
    "order-in-capitals": (with_field("int", order="DESCENDING"), with_field("int", order="descending")),
    "no-aliases": (record("x", aliases=[]), record("x")),
    "full-alias": (record(name="shop.Order", aliases=["shop.Old"]), record(name="shop.Order", aliases=["Old"])),
    "repeated-alias": (with_field("int", aliases=["g", "g"]), with_field("int", aliases=["g"])),
    "null-doc": (record("d", doc=None), record("d")),
    "quoted-number": (with_field("float", default="1.5"), with_field("float", default=1.5)),
    "property-on-a-name": (
        with_field(["null", {"type": "Link", "note": 1}], "Link"),
        with_field(["null", "Link"], "Link"),
    ),
    "exponent": ('{"type":"double","step":1e2}', '{"type":"double","step":100.0}'),
    "comment": ('{"type":"fixed", /* why */ "name":"Hash","size":4}', {"type": "fixed", "name": "Hash", "size": 4}),
    "forward-reference": (
        holder() | {"fields": [{"name": "a", "type": "Kind"}, {"name": "b", "type": enum("Kind")}]},
        holder() | {"fields": [{"name": "a", "type": enum("Kind")}, {"name": "b", "type": "Kind"}]},
    ),
}
# Each row has two Avro schemas that are nearly the same.
DIFFERENT = {
    "namespace": (record("a", namespace="shop"), record("a", namespace="depot")),
    "inner-namespace": (with_field(enum("Kind", namespace=""), "shop.Order"), with_field(enum("Kind"), "shop.Order")),
    "doc": (record("a", doc="One."), record("a", doc="Two.")),
    "field-doc": (with_field("int", doc="One."), with_field("int")),
    "default": (with_field("int", default=1), with_field("int", default=2)),
    "null-default": (with_field(["null", "int"], default=None), with_field(["null", "int"])),
    "alias": (record("a", aliases=["Old"]), record("a")),
    "order": (with_field("int", order="ignore"), with_field("int")),
    "field-order": (record("a", "b"), record("b", "a")),
    "branch-order": (with_field(["int", "null"]), with_field(["null", "int"])),
    "enum-default": (enum("Kind", default="X"), enum("Kind")),
    "java-string": (with_field({"type": "string", "avro.java.string": "String"}), with_field("string")),
    "logical-type": (with_field({"type": "int", "logicalType": "date"}), with_field("int")),
}


def spellings():
    for name, (first, second) in SAME.items():
        steps = [register(name, first), look_up(name, second), register(name, second)]
        steps += [register(f"{name}-2", second), look_up(f"{name}-2", first)]
        yield from (step.labelled(name) if name == "forward-reference" else step for step in steps)
    for name, (first, second) in DIFFERENT.items():
        yield from (register(f"other-{name}", first), look_up(f"other-{name}", second))
    yield register("aliases", record("a", aliases=["One", "Two"]))
    yield look_up("aliases", record("a", aliases=["Two", "One"]))
    yield register("properties", record("a", one=1, two=2))
    yield look_up("properties", record("a", two=2, one=1))
    yield register("empty-doc", record("z", doc=""))
    yield look_up("empty-doc", record("z")).labelled("finds-more")
    yield register("whole-number", with_field("double", default=1))
    yield look_up("whole-number", with_field("double", default=1.0)).labelled("finds-more")


EVENT = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
PROTO = 'syntax = "proto3";\npackage shop;\n\nmessage Order {\n  string id = 1;\n}\n'
LOOSE_PROTO = '// An order.\nsyntax="proto3"; package shop; message Order { /* The key. */ string id=1; }'

NESTED_FIRST = 'syntax = "proto3"; message A { enum Kind { X = 0; } message B {} Kind kind = 1; } message C {}'
NESTED_LAST = 'syntax = "proto3"; message A { Kind kind = 1; enum Kind { X = 0; } message B {} } message C {}'
OTHER_ORDER = NESTED_LAST.replace(" message C {}", "").replace(";", "; message C {}", 1)

OTHER_FORMATS = in_context(
    "formats",
    register("json", EVENT, schemaType="JSON"),
    look_up("json", json.dumps(EVENT, indent=2), schemaType="JSON"),
    look_up("json", EVENT | {"title": "Event"}, schemaType="JSON"),
    look_up("json", json.dumps(EVENT, sort_keys=True), schemaType="JSON").labelled("finds-more"),
    register("sorted", EVENT | {"title": "Event"}, NORMALIZE, schemaType="JSON"),
    look_up("sorted", {"title": "Event"} | EVENT, NORMALIZE, schemaType="JSON"),
    register("proto", LOOSE_PROTO, schemaType="PROTOBUF"),
    look_up("proto", PROTO, schemaType="PROTOBUF"),
    register("proto", PROTO, schemaType="PROTOBUF"),
    register("proto-2", PROTO, schemaType="PROTOBUF"),
    look_up("proto", PROTO.replace("id = 1", "id = 2"), schemaType="PROTOBUF"),
    look_up("proto", PROTO.replace("package shop;", "") + "package shop;", schemaType="PROTOBUF"),
    register("nested", NESTED_FIRST, schemaType="PROTOBUF"),
    look_up("nested", NESTED_LAST, schemaType="PROTOBUF"),
    look_up("nested", OTHER_ORDER, schemaType="PROTOBUF"),
    register("qualified", NESTED_LAST, NORMALIZE, schemaType="PROTOBUF").labelled("protobuf-type-names"),
    look_up("qualified", NESTED_LAST.replace("Kind kind", ".A.Kind kind"), NORMALIZE, schemaType="PROTOBUF").labelled(
        "protobuf-type-names"
    ),
    get("/schemas/ids/1"),
    get("/schemas/ids/3"),
)

NULLABLE = ["null", "string"]
# Each row has a field's type and its default.
DEFAULTS = [
    (NULLABLE, "a"),
    (NULLABLE, None),
    (["string", "null"], None),
    (["string", "null"], "a"),
    (["null", "int"], 1),
    (["int", "string"], "a"),
    (["string", "int"], 1),
    (["int", "double"], 1.5),
    (["int", "long"], 2**40),
    (["null", "boolean"], True),
    (["null", enum("Kind")], "X"),
    (["null", {"type": "array", "items": "int"}], []),
    (["null", {"type": "map", "values": "int"}], {}),
    ("bytes", "\u00ff\u0100"),
    ({"type": "fixed", "name": "Flag", "size": 1}, "\u20ac"),
    ("float", 0.1),
    ("float", 0.123456789012),
]


def normalization():
    for index, (field_type, default) in enumerate(DEFAULTS):
        subject, schema = f"default-{index}", with_field(field_type, f"Order{index}", default=default)
        yield from (register(subject, schema, NORMALIZE), look_up(subject, schema, NORMALIZE), look_up(subject, schema))
    yield register("whole", with_field("double", default=1), NORMALIZE)
    yield register("no-namespace", with_field(enum("Kind", namespace=""), "shop.Order"), NORMALIZE)
    dropped = with_field(NULLABLE, default="a")
    yield put("/config/configured", compatibility="NONE", normalize=True)
    yield register("configured", dropped, "?normalize=false")
    yield from (register("configured", dropped), look_up("configured", dropped), get("/subjects/configured/versions/1"))
    yield put("/config/later", compatibility="NONE")
    yield from (register("later", dropped), look_up("later", dropped, NORMALIZE), register("later", dropped, NORMALIZE))
    yield register("nested", with_field({"type": "array", "items": NULLABLE}, default=["a"]), NORMALIZE)


MONEY, ITEM = record("cents", name="shop.Money"), record("count", name="shop.Item")
WIDER_MONEY = record("cents", "scale", name="shop.Money")
TO_MONEY, TO_ITEM = reference("shop.Money", "money"), reference("shop.Item", "item")
PRICE, TO_PRICE = with_field("shop.Money", "shop.Price"), reference("shop.Price", "price")
INLINED_PRICE = with_field(MONEY, "shop.Price")
BASKET = record(name="shop.Basket") | {"fields": [{"name": "a", "type": "Money"}, {"name": "b", "type": "Item"}]}

REFERENCES = in_context(
    "references",
    put("/config", compatibility="NONE"),
    register("money", MONEY),
    register("item", ITEM),
    register("price", PRICE, references=[TO_MONEY]),
    look_up("price", PRICE, references=[TO_MONEY]),
    look_up("price", with_field("Money", "shop.Price"), references=[TO_MONEY]),
    look_up("price", PRICE, references=[TO_MONEY | {"version": -1}]),
    look_up("price", INLINED_PRICE),
    look_up("price", INLINED_PRICE, NORMALIZE),
    register("price", INLINED_PRICE),
    look_up("price", with_field(MONEY | {"doc": "Changed."}, "shop.Price")),
    register("inlined", INLINED_PRICE),
    look_up("inlined", PRICE, references=[TO_MONEY]),
    register("offer", with_field("shop.Price", "shop.Offer"), references=[TO_PRICE]),
    look_up("offer", with_field(INLINED_PRICE, "shop.Offer")),
    look_up("offer", with_field(PRICE, "shop.Offer"), references=[TO_MONEY]),
    register("union", ["shop.Money", "shop.Item"], references=[TO_MONEY, TO_ITEM]),
    look_up("union", [MONEY, ITEM]),
    register("basket", BASKET, NORMALIZE, references=[TO_MONEY, TO_ITEM, TO_MONEY]),
    look_up("basket", BASKET, NORMALIZE, references=[TO_MONEY, TO_ITEM]),
    look_up("basket", BASKET, references=[TO_ITEM, TO_MONEY]),
    look_up("basket", BASKET, references=[TO_MONEY, TO_ITEM]),
    register("money", WIDER_MONEY),
    look_up("price", PRICE, references=[TO_MONEY | {"version": 2}]),
    register("price", PRICE, references=[TO_MONEY | {"version": -1}]),
    look_up("price", INLINED_PRICE),
    register("price", PRICE, references=[TO_MONEY | {"version": 9}]),
    register("price", PRICE, references=[reference("shop.Money", "missing")]),
    look_up("price", PRICE, references=[reference("shop.Money", "missing")]),
    get("/subjects/money/versions/1/referencedby"),
    get("/subjects/money/versions/latest/referencedby"),
    get("/subjects/money/versions/1/referencedby?offset=1&limit=1"),
    get("/subjects/offer/versions/1/referencedby"),
    get("/schemas/ids/3"),
    delete("/subjects/money/versions/1"),
    delete("/subjects/money"),
    delete("/subjects/price/versions/2"),
    get("/subjects/money/versions/2/referencedby"),
    delete("/subjects/money/versions/2"),
    delete("/subjects/money/versions/2?permanent=true"),
    look_up("price", with_field(WIDER_MONEY, "shop.Price"), "?deleted=true"),
    register("late", PRICE, references=[TO_MONEY | {"version": 2}]),
    register("money", WIDER_MONEY),
    get("/subjects/money/versions?deleted=true"),
    register("own", record(name="Part")),
    register("own", holder("Part"), references=[reference("Part", "own")]),
    delete("/subjects/own"),
    delete("/subjects/own?permanent=true"),
    register("event", EVENT, schemaType="JSON"),
    register("envelope", {"$ref": "event.json"}, schemaType="JSON", references=[reference("event.json", "event")]),
    look_up("envelope", {"$ref": "event.json"}, schemaType="JSON", references=[reference("event.json", "event")]),
    look_up("envelope", EVENT, schemaType="JSON"),
    register("a-money", MONEY),
    register("by-subject", BASKET, NORMALIZE, references=[TO_ITEM, reference("shop.Money", "a-money")]),
    register("two-imports", with_field("shop.Price", "shop.Offer"), references=[TO_MONEY | {"version": 3}, TO_PRICE]),
    look_up("two-imports", with_field(INLINED_PRICE, "shop.Offer")),
    look_up("two-imports", with_field(with_field(WIDER_MONEY, "shop.Price"), "shop.Offer")),
)


def properties(**values):
    return {"properties": values}


METADATA = in_context(
    "metadata",
    register("s", A, metadata=properties(owner="sales", tier="1")),
    look_up("s", A),
    register("s", A),
    register("s", B),
    register("s", C, metadata=properties(owner="audit") | {"tags": {"Order.a": ["PII", "KEY"]}}),
    look_up("s", A),
    look_up("s", A, metadata=properties(tier="1", owner="sales")),
    look_up("s", A, metadata=properties(owner="sales")),
    register("s", "", metadata=properties(owner="legal")),
    get("/subjects/s/metadata?key=owner&value=sales"),
    get("/subjects/s/metadata?key=owner&value=sales&key=tier&value=2"),
    get("/subjects/missing/metadata?key=owner&value=sales"),
    register("s", C, metadata={}).labelled("empty-metadata"),
    look_up("s", C).labelled("empty-metadata"),
    register("unquoted", A, metadata=properties(tier=1, share=0.5, public=True)),
    register("empty", "", metadata=properties(owner="legal")),
    register("dotted", record("a", name="shop.Order"), metadata=properties(owner="sales")),
    look_up("dotted", record("a", namespace="shop")),
    look_up("dotted", record("a", namespace="shop"), metadata=properties(owner="audit")),
)

CONFIGURED_METADATA = in_context(
    "configured-metadata",
    put("/config/s", defaultMetadata=properties(owner="nobody", tier="3"), overrideMetadata=properties(zone="eu")),
    register("s", A),
    register("s", A),
    look_up("s", A),
    register("s", B, metadata=properties(owner="sales", zone="us")),
    register("s", B, metadata=properties(owner="sales", zone="us")),
    look_up("s", B, metadata=properties(owner="sales", zone="us")),
    look_up("s", B, metadata=properties(owner="sales", zone="eu", tier="3")),
    look_up("s", B),
    look_up("s", A),
    look_up("s", A, metadata={}),
    put("/config/s", overrideMetadata=properties(zone="asia")),
    get("/config/s"),
    look_up("s", B, metadata=properties(owner="sales")),
    register("s", B, metadata=properties(owner="sales")),
    register("s", B),
    put("/mode/s", mode="READONLY"),
    register("s", B),
    get("/schemas"),
    put("/config", overrideMetadata=properties(zone="eu")),
    register("inherits", A),
    put("/config/own", compatibility="FULL"),
    register("own", A),
)

COMPARE_AND_SET = in_context(
    "compare-and-set",
    register("s", A, version=2),
    register("s", A, version=1),
    register("s", A, version=1),
    look_up("s", A),
    register("s", A),
    register("s", B, version=2, metadata=properties(owner="sales")),
    register("s", B, version=2, metadata=properties(owner="sales")),
    register("s", B, version=2, id=2, metadata=properties(owner="sales")),
    look_up("s", B, metadata=properties(owner="sales")),
    look_up("s", B),
    register("s", B, version=-1, metadata=properties(owner="sales")),
    register("s", B),
    register("s", B),
    register("s", C, metadata={"properties": {"confluent:version": "9"}}),
    get("/subjects/s/versions"),
    register("t", A),
    register("t", A, version=-1),
    look_up("t", A, metadata={"properties": {"confluent:version": "1"}}),
    look_up("t", A, metadata={"properties": {"confluent:version": "2"}}),
    register("t", B),
    register("t", A, version=-1),
    delete("/subjects/t/versions/3"),
    register("t", C, version=3),
    register("t", C, version=4),
    register("dotted", record("a", name="shop.Order")),
    register("dotted", record("a", namespace="shop"), version=-1),
)

TAGGED = A | {TAGS: ["INTERNAL"], "fields": [A["fields"][0] | {TAGS: ["PII"]}]}
TAGGED_EVENT = EVENT | {"properties": {"id": {"type": "string", TAGS: ["PII"]}}}
TITLED_EVENT = EVENT | {"title": "Event"}

INLINE_TAGS = in_context(
    "tags",
    put("/config", compatibility="NONE"),
    register("s", TAGGED, propagateSchemaTags=True),
    register("s", A, propagateSchemaTags=True),
    register("s", B, propagateSchemaTags=True),
    register("s", B, propagateSchemaTags=True),
    look_up("s", B),
    look_up("s", B, propagateSchemaTags=True),
    register("s", C | {TAGS: ["DRAFT"]}, propagateSchemaTags=True),
    register("s", record("b"), propagateSchemaTags=True),
    register("s", B),
    register("s", C, propagateSchemaTags=True),
    register("nested", with_field(["null", {"type": "array", "items": TAGGED}], "shop.Box")),
    register("nested", with_field(["null", {"type": "array", "items": B}], "shop.Box"), propagateSchemaTags=True),
    register("json", TAGGED_EVENT, schemaType="JSON"),
    register("json", TITLED_EVENT, schemaType="JSON", propagateSchemaTags=True),
    register("json", TITLED_EVENT, schemaType="JSON", propagateSchemaTags=True),
    look_up("json", TITLED_EVENT, schemaType="JSON"),
    put("/mode/s", mode="READONLY"),
    register("s", C, propagateSchemaTags=True),
    register("s", C),
)

CHAPTERS = {
    "spellings": in_context("spellings", *spellings()),
    "other formats": OTHER_FORMATS,
    "normalization": in_context("normalization", *normalization()),
    "references": REFERENCES,
    "metadata": METADATA,
    "configured metadata": CONFIGURED_METADATA,
    "compare-and-set": COMPARE_AND_SET,
    "tags": INLINE_TAGS,
}
