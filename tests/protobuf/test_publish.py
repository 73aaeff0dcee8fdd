"""`compatgate publish` of `.proto` files, after which Confluent's Python serializer finds its schema.

Behind the gate is the registry at COMPATGATE_TEST_REGISTRY, or else an embedded one.
"""

from functools import partial

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import message_factory
from google.protobuf.descriptor_pool import DescriptorPool

from tests.protobuf.compiler import compile_files
from tests.support.gate import Gate, fresh
from tests.support.peers import configured_registry

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    upstream = ("--upstream", registry.url) if (registry := configured_registry()) else ()
    with Gate(tmp_path_factory.mktemp("gate"), *upstream) as running:
        yield running


class Checkout:
    """An order imports money, which imports a currency. Each checkout has its own paths, since those are subjects."""

    def __init__(self, gate, folder):
        self.gate, self.folder, self.name = gate, folder, fresh("p").replace(".", "_").replace("-", "_")
        self.currency, self.money, self.order = (f"{self.name}/{stem}.proto" for stem in ("currency", "money", "order"))
        self.texts = {
            self.currency: 'syntax = "proto3";\n// ISO 4217.\nenum Currency { NONE = 0; EUR = 1; }\n',
            self.money: f'syntax = "proto3";\nimport "{self.currency}";\n'
            "message Money { int64 cents = 1; Currency currency = 2; }\n",
            self.order: f'syntax = "proto3";\npackage shop;\nimport "{self.money}";\n'
            'import "google/protobuf/timestamp.proto";\n'
            "message Order { map<string, Money> totals = 1; google.protobuf.Timestamp placed = 2; }\n",
        }

    def publish(self, path=None, *options):
        (self.folder / self.name).mkdir(exist_ok=True)
        for name, text in self.texts.items():
            (self.folder / name).write_text(text)
        options += ("--registry", self.gate.url, "--subject", "{dir}.{stem}-value")
        return self.gate.cli("publish", path or self.order, *options, cwd=self.folder)

    def latest(self, subject):
        return SchemaRegistryClient({"url": self.gate.url}).get_latest_version(subject)

    def sends_and_reads_back(self, *, normalize=False):
        pool = DescriptorPool()
        for file in compile_files(self.texts):
            for message in file.message_type:  # The code that protoc generates has no JSON names.
                for field in (*message.field, *(field for entry in message.nested_type for field in entry.field)):
                    field.ClearField("json_name")
            pool.AddSerializedFile(file.SerializeToString())
        order_class = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))
        order = order_class(totals={"net": {"cents": 1250, "currency": "EUR"}})
        client = SchemaRegistryClient({"url": self.gate.url})
        context = SerializationContext(f"{self.name}.order", MessageField.VALUE)
        settings = {"auto.register.schemas": False, "normalize.schemas": normalize}
        record = ProtobufSerializer(order_class, client, settings)(order, context)
        return ProtobufDeserializer(order_class, {}, client)(record, context) == order


@pytest.fixture
def checkout(gate, tmp_path):
    return Checkout(gate, tmp_path)


@pytest.mark.parametrize("option", ["", "--as-descriptor", "--normalize"])
def test_a_producer_finds_what_was_published_also_after_an_import_changes(checkout, option):
    if not option and configured_registry():
        pytest.skip("Confluent's registry does not find a text by its descriptor")
    publish, normalize = partial(checkout.publish, None, *option.split()), option == "--normalize"

    assert "3 registered, 0 already stored" in publish().stdout
    references = checkout.latest(f"{checkout.name}.order-value").schema.references
    assert [(found.name, found.subject, found.version) for found in references] == [(checkout.money, checkout.money, 1)]
    assert checkout.sends_and_reads_back(normalize=normalize)
    assert "0 registered, 3 already stored" in publish().stdout

    checkout.texts[checkout.currency] = checkout.texts[checkout.currency].replace("}", "USD = 2; }")

    assert "3 registered" in publish().stdout
    assert checkout.sends_and_reads_back(normalize=normalize)


def test_a_file_that_is_named_and_imported_has_both_subjects(checkout):
    assert "5 registered" in checkout.publish(checkout.name).stdout
    assert checkout.latest(checkout.money).schema_id == checkout.latest(f"{checkout.name}.money-value").schema_id


def test_a_break_in_an_import_stops_everything(checkout):
    checkout.publish()
    checkout.texts[checkout.currency] = checkout.texts[checkout.currency].replace("}", "USD = 2; }")
    checkout.texts[checkout.money] = checkout.texts[checkout.money].replace("cents = 1", "cents = 3")

    result = checkout.publish()

    assert (result.returncode, f"{checkout.money}:3:" in result.stdout) == (1, True)
    assert checkout.latest(checkout.currency).version == 1


def test_an_import_without_a_file_stops_everything(checkout):
    checkout.texts[checkout.order] += 'import "buf/validate/validate.proto";\n'

    result = checkout.publish()

    assert (result.returncode, 'No file was found for "buf/validate/validate.proto"' in result.stdout) == (2, True)
