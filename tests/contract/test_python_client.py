"""Confluent's Python client and its serializers, unmodified."""

import json
from collections.abc import Iterator

import pytest
from confluent_kafka.schema_registry import (
    Metadata,
    MetadataProperties,
    Schema,
    SchemaReference,
    SchemaRegistryClient,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tests.contract.api import Api, holder, record
from tests.support.peers import Feature

A, B = Schema(json.dumps(record("a"))), Schema(json.dumps(record("a", "b")))


@pytest.fixture
def client(api: Api) -> Iterator[SchemaRegistryClient]:
    with SchemaRegistryClient({"url": api.peer.url}) as opened:
        yield opened


@pytest.fixture
def other(api: Api) -> Iterator[SchemaRegistryClient]:
    """A second client, whose empty cache makes it ask the registry."""
    with SchemaRegistryClient({"url": api.peer.url}) as opened:
        yield opened


def test_a_subject_from_start_to_end(client: SchemaRegistryClient, other: SchemaRegistryClient, subject: str) -> None:
    name = f"{subject}/é"
    first = client.register_schema(name, A)
    client.set_compatibility(name, "FULL")

    assert other.get_compatibility(name) == "FULL"
    assert other.test_compatibility(name, B)
    second = client.register_schema(name, B)
    assert other.lookup_schema(name, A).schema_id == first
    assert other.get_latest_version(name).schema_id == second
    assert other.get_versions(name) == [1, 2]
    assert other.delete_subject(name) == [1, 2]
    with pytest.raises(SchemaRegistryError) as refusal:
        other.get_versions(name)
    assert (refusal.value.http_status_code, refusal.value.error_code) == (404, 40401)


def test_avro_with_a_reference(client: SchemaRegistryClient, other: SchemaRegistryClient, subject: str) -> None:
    client.register_schema(f"{subject}-item", Schema(json.dumps(record("a", name="Item"))))
    references = [SchemaReference("Item", f"{subject}-item", 1)]
    schema = Schema(json.dumps(holder("Item", name=subject)), "AVRO", references)
    context = SerializationContext(subject, MessageField.VALUE)

    message = AvroSerializer(client, schema)({"item": {"a": 7}}, context)

    assert AvroDeserializer(other)(message, context) == {"item": {"a": 7}}
    other.clear_caches()
    assert AvroSerializer(other, schema, conf={"auto.register.schemas": False})({"item": {"a": 7}}, context) == message


def test_json_schema(client: SchemaRegistryClient, other: SchemaRegistryClient, subject: str) -> None:
    text = json.dumps({"title": "Order", "type": "object", "properties": {"a": {"type": "integer"}}})
    context = SerializationContext(subject, MessageField.VALUE)

    message = JSONSerializer(text, client)({"a": 7}, context)

    assert JSONDeserializer(None, schema_registry_client=other)(message, context) == {"a": 7}


def test_metadata_and_guids(api: Api, client: SchemaRegistryClient, other: SchemaRegistryClient, subject: str) -> None:
    api.needs(Feature.METADATA, Feature.GUIDS, Feature.FULL_RESPONSE)
    metadata = Metadata(None, MetadataProperties({"major": "1"}), None)

    registered = client.register_schema_full_response(subject, Schema(A.schema_str, metadata=metadata))

    assert other.get_schema_by_guid(registered.guid).metadata.properties == metadata.properties
    assert other.get_latest_with_metadata(subject, {"major": "1"}).schema_id == registered.schema_id
