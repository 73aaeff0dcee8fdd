"""A rejection leads to a registered schema in one step: `check --fix`, the gate's check route and the console."""

import json
import re
from decimal import Decimal

import pytest
from aiohttp import web
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tests.support.docs import code_blocks
from tests.support.gate import fresh
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, order

ORDER = """\
{
  // Orders, as the shop publishes them.
  "type": "record",
  "name": "Order",
  "fields": [
    {"name": "id", "type": "string"},
    {"name": "qty", "type": "int"},
    {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}
  ]
}
"""


def check(gate, folder, subject, *options, command="check"):
    return gate.cli(command, "order.avsc", "--registry", gate.url, "--subject", subject, *options, cwd=folder)


def ask(gate, subject, schema, query=""):
    return gate.send("POST", f"/compatgate/v1/subjects/{subject}/check{query}", {"schema": json.dumps(schema)})


def test_rename_and_rescaled_decimal_take_one_fix_each_and_a_held_change_one_approval(gate, tmp_path):
    topic, file = fresh("shop"), tmp_path / "order.avsc"
    subject, context = f"{topic}-value", SerializationContext(topic, MessageField.VALUE)
    client = SchemaRegistryClient({"url": gate.url})

    def edit(old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def schema_text():
        return re.sub("//.*", "", file.read_text())  # The Python client takes no comments.

    def register():
        return gate.register(subject, json.loads(schema_text()))

    file.write_text(ORDER)
    stored_record = AvroSerializer(client, schema_text())({"id": "a", "qty": 3, "fee": Decimal("12.34")}, context)

    edit('"qty"', '"quantity"')
    rejection = register()
    assert rejection.verdict[:2] == (409, "reject")
    suggested = re.search(r"`compatgate check (--fix --rename \S+)`", rejection.message)[1].split()
    assert check(gate, tmp_path, subject, *suggested).returncode == 0
    assert register().verdict == (200, "allow", "major", "2.0.0")

    edit('"scale": 2', '"scale": 4')
    assert register().verdict[:2] == (409, "reject")
    assert check(gate, tmp_path, subject, "--fix").returncode == 0
    assert register().verdict == (200, "allow", "patch", "2.0.1")

    assert "// Orders, as the shop publishes them." in file.read_text()
    read = AvroDeserializer(client, schema_text())(stored_record, context)
    assert read == {"id": "a", "quantity": 3, "fee": Decimal("12.34"), "fee_v2": None}

    held = fresh("held")
    assert check(gate, tmp_path, held, command="publish").returncode == 0
    edit('"name": "id", "type": "string"', '"name": "id", "type": "long"')
    edit('"2.0.0"', '"3.0.0"')
    as_written = file.read_text()
    not_fixed = check(gate, tmp_path, held, "--fix")
    assert (not_fixed.returncode, file.read_text()) == (1, as_written)
    assert "--request-approval" in not_fixed.stdout

    approval = re.search(r"Approval (\w+) is pending", check(gate, tmp_path, held, "--request-approval").stdout)[1]
    assert gate.cli("approvals", "approve", approval, "--reason", "the topic is replayed").returncode == 0
    assert check(gate, tmp_path, held).returncode == 0
    assert check(gate, tmp_path, held, command="publish").returncode == 0
    assert [version for _, version, _ in gate.numbers(held)] == ["2.0.0", "3.0.0"]


def test_the_gates_level_and_consumers_decide_the_repair(proxy, tmp_path):
    subject = proxy.load(fresh("payments"), FIRST)
    (tmp_path / "order.avsc").write_text(json.dumps(order(fee() | {"name": "charge"})))

    assert check(proxy, tmp_path, subject, "--fix", "--rename", "fee=charge").returncode == 0

    fields = json.loads((tmp_path / "order.avsc").read_text())["fields"]
    assert [(field["name"], "x-deprecated" in field, "aliases" in field) for field in fields] == [
        ("id", False, False),
        ("fee", True, False),
        ("charge", False, False),
    ]
    assert proxy.versions(subject) == [1]


def test_repair_that_the_registry_would_refuse_is_not_written(proxy, upstream, tmp_path):
    subject = proxy.load(fresh(), FIRST)
    (tmp_path / "order.avsc").write_text(json.dumps(BROKEN))

    async def refuse(request, proceed):
        if request.path.startswith("/compatibility/"):
            return web.json_response({"is_compatible": False, "messages": ["a rule of the registry"]})
        return await proceed()

    with upstream.misbehaving(refuse):
        result = check(proxy, tmp_path, subject, "--fix")

    assert (result.returncode, json.loads((tmp_path / "order.avsc").read_text())) == (1, BROKEN)
    assert re.search("Not repaired: The repaired schema would be refused too.*a rule of the registry", result.stdout)


def test_check_route_has_the_repair_and_the_ledger_keeps_no_repair(proxy):
    subject = proxy.load(fresh(), FIRST)

    repair = ask(proxy, subject, BROKEN).json["repair"]

    assert (repair["version"], repair["reason"], [step["path"] for step in repair["steps"]]) == ("1.0.1", None, ["fee"])
    assert "repair" not in ask(proxy, subject, PATCHED).json
    assert "`compatgate check --fix`" in proxy.register(subject, BROKEN).message
    assert "repair" not in proxy.decisions(subject)[-1]
    assert proxy.register(subject, json.loads(repair["schema"])).verdict == (200, "allow", "patch", "1.0.1")


def test_check_route_names_a_malformed_rename(proxy):
    answer = ask(proxy, fresh(), FIRST, "?rename=fee")

    assert (answer.error, "write OLD=NEW" in answer.message) == ((400, 400), True)


@pytest.mark.parametrize("way", [0, 1], ids=["in-the-model", "in-the-metadata"])
def test_guide_to_generated_schemas_declares_a_major_version(gate, way):
    topic = fresh("generated")
    subject = f"{topic}-value"
    old = {"title": "Order", "type": "object", "properties": {"id": {"type": "string"}, "fax": {"type": "string"}}}
    gate.load(subject, old | {"required": ["id"]}, schemaType="JSON")
    without_fax = json.dumps(old | {"properties": {"id": {"type": "string"}}, "required": ["id"]})
    code = code_blocks("docs/guides/generated-schemas.md", "python")[way]
    names = {"__name__": "guide", "schema_text": without_fax}

    exec(code.replace("http://127.0.0.1:8081", gate.url).replace("orders-value", subject), names)
    serializer = JSONSerializer(names["schema_text"], SchemaRegistryClient({"url": gate.url}))
    serializer({"id": "a"}, SerializationContext(topic, MessageField.VALUE))

    assert [version for _, version, _ in gate.numbers(subject)] == ["1.0.0", "2.0.0"]
