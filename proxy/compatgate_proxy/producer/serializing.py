"""Calls one of confluent-kafka's serializers. Only this module reads private attributes of that library."""

from copy import copy, deepcopy
from types import SimpleNamespace
from typing import Any, NamedTuple
from uuid import UUID

from confluent_kafka.serialization import SerializationContext, SerializationError

from compatgate_proxy.own_reads import CHECK_PARAMETER, CHECK_VALUE
from compatgate_rules.records.envelope import SchemaId

_MODULES_OF_OUTAGES = ("httpx", "httpcore", "authlib")
_CLASSES_OF_OUTAGES = ("SchemaRegistryError", "OAuthTokenError", "OSError", "MemoryError")
_SETTINGS_THAT_RUN_RULES = ("_use_latest_version", "_use_latest_with_metadata", "_use_schema_id")


class Serialized(NamedTuple):
    """What a serializer made of one value."""

    data: bytes | None
    headers: list[tuple[str, Any]]
    """The record's headers, followed by those that the serializer added."""
    refusal: Exception | None = None
    """Why it made no bytes. The text of this error may quote the value."""


def serialize(serializer: Any, value: object, context: SerializationContext) -> Serialized:
    """Leave the value and the context as they are. Raise the serializer's error if the value is not its cause."""
    headers = header_list(context.headers)
    try:
        # The transforms of a `ruleSet` write into the value.
        given = _copied(value) if runs_rules(serializer) else value
        return Serialized(serializer(given, SerializationContext(context.topic, context.field, headers)), headers)
    except Exception as error:
        if _is_outage(error):
            raise
        return Serialized(None, header_list(context.headers), error)


def header_list(headers: Any) -> list[tuple[str, Any]]:
    return list(headers.items() if isinstance(headers, dict) else headers or ())


def add_new_headers(serialized: Serialized, context: SerializationContext) -> None:
    """Give the caller's context the headers that the serializer would have added to it."""
    added = serialized.headers[len(context.headers or ()) :]
    if isinstance(context.headers, dict):
        context.headers.update(added)
    elif isinstance(context.headers, list):
        context.headers.extend(added)
    elif added:
        raise SerializationError("The serializer puts the schema's id in a header, so pass a list as `headers`.")


def last_schema_id(serializer: Any) -> SchemaId | None:
    """Name the schema that the serializer tried. It has no public way to say that when it makes no bytes."""
    tried = getattr(serializer, "_schema_id", None)
    if tried is None or tried.id is None:
        return UUID(str(tried.guid)) if tried and tried.guid else None
    return int(tried.id)


def writes_as_given(serializer: Any, value: object) -> bool:
    """Tell whether the value is a dict that the serializer does not first pass through the user's `to_dict`."""
    return isinstance(value, dict) and getattr(serializer, "_to_dict", None) is None


def runs_rules(serializer: Any) -> bool:
    """Tell whether it takes its schema from the registry. Only then does it run the schema's `ruleSet`."""
    return any(getattr(serializer, name, None) for name in _SETTINGS_THAT_RUN_RULES)


def marking_its_reads(client: Any) -> Any:
    """Copy a registry client for reading, so that a gate does not take the producer for a consumer of the schema.

    The copy shares the client's cache and connections. The client has no public way to add to one call's query.
    """

    def get(url: str, query: dict[str, Any] | None = None) -> Any:
        return client._rest_client.get(url, {**(query or {}), CHECK_PARAMETER: CHECK_VALUE})

    marking = copy(client)
    marking._rest_client = SimpleNamespace(get=get)
    return marking


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        duplicate = copy(value)
        duplicate.update((key, _copied(member)) for key, member in value.items())
        return duplicate
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    return deepcopy(value) if hasattr(value, "CopyFrom") else value


def _is_outage(error: BaseException | None) -> bool:
    """Tell an error of the registry or the network by name, because importing the registry's client is slow."""
    while error is not None:
        for kind in type(error).__mro__:
            if kind.__name__ in _CLASSES_OF_OUTAGES or kind.__module__.startswith(_MODULES_OF_OUTAGES):
                return True
        error = error.__cause__
    return False
