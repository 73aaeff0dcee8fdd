"""`describe`, `export`, requirements, consumers, deprecations and kits, from `.proto` files."""

import json

import pytest
import yaml

from tests.cli.test_describe_and_export import errors_in
from tests.protobuf.proto_text import proto
from tests.protobuf.short_schemas import meta, order, run_on
from tests.protobuf.sink_commands import EVERY_TYPE
from tests.sql.schemas import view_policy
from tests.support.kits import run_kit

CONTRACT = meta("file", {"x-semver": "1.4.0", "x-contract.owner": "checkout", "x-contract.cadence": "hourly"})
ENDS = {"x-deprecated.remove_after": "2030-01-01", "x-deprecated.replaced_by": "total"}
ORDER = order(
    f"""
    // Names the order.
    string id = 1 [{meta("field", {"x-key": "true"})}];
    uint64 cents = 2 [deprecated = true, {meta("field", ENDS | {"currency": "EUR"})}];
    repeated Line lines = 3;
    map<int32, string> names = 4;
    oneof pay {{ string card = 5 [json_name = "pan"]; }}
    Status status = 6;
    """,
    f"""
    message Line {{ optional int32 n = 1; Line next = 2; }}
    enum Status {{ NEW = 0; SENT = 4; }}
    // Money that goes back.
    message Refund {{ int64 id = 1; }}
    option {CONTRACT};
    """,
)


@pytest.fixture
def findings(tmp_path):
    """Provide a function that checks a history, and returns the findings about one family of rules."""

    def check(prefix, *history, policy=None, today="2027-01-01"):
        policy = {"declare": "never", "compatibility": "NONE"} | (policy or {})
        result = run_on(tmp_path, "check --compatibility NONE", *history, policy=policy, format="json", today=today)
        assert result.exit_code in (0, 1), result.output
        return [finding for finding in json.loads(result.stdout)["findings"] if finding["rule"].startswith(prefix)]

    return check


def located(findings):
    return [(finding["rule"], finding["path"]) for finding in findings]


def test_describe(tmp_path):
    described = json.loads(run_on(tmp_path, "describe", ORDER, format="json").stdout)

    assert (described["version"], described["contract"]) == ("1.4.0", {"owner": "checkout", "cadence": "hourly"})
    assert [(field["message"], field["path"], field["type"], field["facts"]) for field in described["fields"]] == [
        ("Order", "id", "string", ["key", 'default ""', "number 1"]),
        ("Order", "cents", "uint64", ['currency "EUR"', "default 0", "number 2", "deprecated until 2030-01-01"]),
        ("Order", "lines", "repeated message Line", ["default []", "number 3"]),
        ("Order", "lines.n", "int32 or null", ["number 1"]),
        ("Order", "lines.next", "message Line or null", ["number 2"]),
        ("Order", "names", "map<int32, string>", ["default {}", "number 4"]),
        ("Order", "card", "string or null", ["number 5", 'oneof "pay"', 'json_name "pan"']),
        ("Order", "status", "enum Status", ["one of NEW = 0 or SENT = 4", 'default "NEW"', "number 6"]),
        ("Refund", "id", "int64", ["default 0", "number 1"]),
    ]


def test_every_type_has_one_of_the_seven_categories(tmp_path):
    fields = json.loads(run_on(tmp_path, "describe", EVERY_TYPE, format="json").stdout)["fields"]

    categories = {field["path"]: field["categories"] for field in fields}
    assert [categories[path] for path in ("names", "parent", "status", "took", "rate", "stars")] == [
        [category] for category in ("object", "object", "string", "date", "number", "integer")
    ]


def test_export(tmp_path):
    contract = yaml.safe_load(run_on(tmp_path, "export --odcs", ORDER, subject="orders-value").stdout)

    orders, refunds = contract["schema"]
    fields = {field["name"]: field for field in orders["properties"]}
    assert (contract["version"], contract["team"]) == ("1.4.0", [{"username": "checkout", "role": "owner"}])
    assert (contract.get("description"), orders.get("description")) == (None, None)
    assert refunds["description"] == "Money that goes back."
    assert (fields["id"]["primaryKey"], fields["id"]["description"]) == (True, "Names the order.")
    assert [name for name, field in fields.items() if not field.get("required")] == ["card"]
    assert fields["cents"]["logicalTypeOptions"] == {"format": "u64"}
    assert {entry["property"]: entry["value"] for entry in fields["cents"]["customProperties"]} == {
        "currency": "EUR",
        "fieldNumber": 2,
        "deprecated": True,
        "removeAfter": "2030-01-01",
        "replacedBy": "total",
    }


@pytest.mark.parametrize("schema", [ORDER, EVERY_TYPE, proto("message Order {}"), proto("enum Status { NEW = 0; }")])
def test_an_export_is_valid_odcs(tmp_path, schema):
    assert errors_in(json.loads(run_on(tmp_path, "export --odcs", schema, format="json").stdout)) == []


@pytest.mark.parametrize("command", ["describe", "export --odcs"])
def test_imports_are_found_under_an_import_path(tmp_path, command):
    (tmp_path / "vendor").mkdir()
    (tmp_path / "vendor/money.proto").write_text(proto("message Money { int64 cents = 1; }"))
    schema = proto('import "money.proto"; message Order { Money fee = 1; }')

    assert "cents" in run_on(tmp_path, f"{command} -I {tmp_path / 'vendor'}", schema).stdout


def test_a_file_without_a_message_has_no_fields(tmp_path):
    enums = proto("enum Status { NEW = 0; }")

    assert "No record can have this schema" in run_on(tmp_path, "describe", enums).stdout
    exported = run_on(tmp_path, "export --odcs", enums)
    assert ("schema" in yaml.safe_load(exported.stdout), "describes no fields" in exported.stderr) == (False, True)


def test_requirements_are_advised_in_protobuf_and_can_be_met(findings):
    policy = {"require": {"owner": True, "documentation": True, "units": ["*"]}}
    unit, owner = meta("field", {"unit": "g"}), meta("file", {"x-contract.owner": "TEAM"})
    fields = f"""
        int32 weight = 1 [{unit}]; // Net.
        google.protobuf.Any more = 2; // Nobody can document the fields of a built-in message.
        google.type.Money paid = 3; // Nor give them units.
    """

    missing = findings("", order("int32 weight = 1;"), policy=policy)

    assert {finding["rule"] for finding in missing} == {"owner-missing", "documentation-missing", "unit-missing"}
    assert all("(confluent." in finding["fix"] for finding in missing)
    assert findings("", proto(f"option {owner};\n// An order.\nmessage Order {{\n{fields}\n}}"), policy=policy) == []


def test_an_unreadable_promise_is_advised_in_protobuf(findings):
    [finding] = findings("promise", order("", f"option {meta('file', {'x-contract.cadence': 'often'})};"))

    assert 'key: "x-contract.cadence"' in finding["fix"]


def reading(*reads, **keys):
    return {"consumers": [{"id": "margin", "owner": "finance", "reads": reads, **keys}]}


PAYMENT = 'string id = 1; oneof pay { string card_number = 2 [json_name = "pan"]; bool cash = 3; }'


@pytest.mark.parametrize("read", ["card_number", "cardNumber", "pan", "pay", "pay.card_number", "shop.Order.pan"])
@pytest.mark.parametrize(
    ("before", "after"),
    [("card_number", "token"), ("= 2", "= 9"), ('string card_number = 2 [json_name = "pan"];', "")],
    ids=["renamed", "renumbered", "removed"],
)
def test_a_consumer_is_found_by_any_name_of_the_field(findings, read, before, after):
    history = order(PAYMENT), order(PAYMENT.replace(before, after))

    assert located(findings("consumer", *history, policy=reading(read))) == [("consumer-field-affected", "card_number")]


REFUND = "message Refund { bool full = 1; }"
NESTED = order("Line line = 1; string id = 2;", f"message Line {{ Kind kind = 1; }} enum Kind {{ A = 0; }} {REFUND}")


@pytest.mark.parametrize(
    ("before", "after", "affected"),
    [
        ("A = 0", "B = 0", ["line.kind"]),
        ("line =", "item =", ["line.kind"]),
        ("full", "whole", ["full"]),
        (REFUND, "", ["line.kind", "id", "full"]),
    ],
    ids=["enum value renamed", "parent renamed", "in another message", "message removed"],
)
def test_who_is_affected(findings, before, after, affected):
    history, reads = (NESTED, NESTED.replace(before, after)), ["line.kind", "id", "full"]

    assert [read for read in reads if findings("consumer-field-affected", *history, policy=reading(read))] == affected


def test_a_view_covers_a_rename_once_it_names_its_message(findings):
    history = [order(f"string {name} = 1;", "message Refund { bool x = 1; }") for name in ("id", "key")]

    def gaps(**keys):
        [view] = view_policy()["views"]
        return findings("consumer", *history, policy=reading("id", via="v", pin="1.x") | {"views": [view | keys]})

    assert any("with `message` in the policy's view" in finding["message"] for finding in gaps())
    assert gaps(message="Order") == []
    assert any('has no "id"' in finding["message"] for finding in gaps(message="Refund"))


@pytest.mark.parametrize("params", [ENDS, {"x-deprecated": '{"remove_after": "2030-01-01"}'}], ids=["dotted", "JSON"])
@pytest.mark.parametrize(("later", "verb"), [("reserved 2;", "removed"), ("int64 total = 2;", "renamed")])
def test_a_deprecated_field_must_stay_until_its_date(findings, params, later, verb):
    history = order(f"int64 cents = 2 [{meta('field', params)}];"), order(later)

    [finding] = findings("removed-early", *history)

    assert f"The field was {verb}, but its deprecation window runs until 2030-01-01" in finding["message"]
    assert findings("removed-early", *history, today="2030-01-02") == []


def test_the_advice_for_an_undated_deprecation_can_be_pasted(findings):
    old = order("int64 cents = 2;")

    [finding] = findings("deprecation", old, order("int64 cents = 2 [deprecated = true];"))

    options = finding["fix"][finding["fix"].index("[") : finding["fix"].rindex("]") + 1]
    dated = order(f"int64 cents = 2 {options};", "// Imports the (confluent.field_meta) option.")
    assert (finding["rule"], findings("deprecation", old, dated)) == ("deprecation-undated", [])


def test_a_kit_has_records_for_each_read_and_runs(tmp_path):
    new = ORDER.replace("int32 n", "int64 n").replace("1.4.0", "2.0.0").replace("SENT", "SHIPPED")
    policy = reading("status", "lines.n", "pay", "names", "cents", pin=">=1,<3")

    result = run_on(tmp_path, "migrate kit", ORDER, new, policy=policy, output=str(tmp_path / "kit"))

    assert result.exit_code == 0, result.output
    kit = json.loads((tmp_path / "kit/margin/kit.json").read_text())
    assert [read["sampled"] for read in kit["reads"]] == [["cents"], ["lines.n"], ["names"], ["card"], ["status"]]
    assert run_kit(tmp_path / "kit").returncode == 0
