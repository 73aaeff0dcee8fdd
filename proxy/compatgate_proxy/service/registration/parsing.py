"""Parses and validates the JSON of a registration or a setting, whichever port it came through.

Whatever two registries could read differently is refused, so that what the gate judges is what the registry stores.
"""

import json
import re
from collections.abc import Collection, Mapping

from pydantic import TypeAdapter, ValidationError

from compatgate_proxy.errors import Invalid, Refusal
from compatgate_proxy.registry.reader import Reference
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_rules import SchemaError
from compatgate_rules.formats import FORMATS, SCHEMA_TYPES
from compatgate_rules.schema import DEFAULT_TYPE
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

_REGISTRATION_KEYS = ("schema", "schemaType", "references", "metadata", "ruleSet", "id", "version")
_TYPES_WRITTEN_IN_JSON = [name for name, schema_format in FORMATS.items() if schema_format.is_written_in_json]
_LARGEST_ENVELOPE = 2**18
"""The most characters around the schema. A string is quick to parse, but many small values stall the event loop."""
_SCHEMA_KEY = re.compile(r'"schema"\s*:\s*(?=")')
_REFERENCES = TypeAdapter(tuple[Reference, ...])


def parse_object(raw: bytes, known_keys: Collection[str]) -> dict[str, Json]:
    try:
        text = raw.decode()
        if len(text) > _LARGEST_ENVELOPE and len(text) - _schema_length(text) > _LARGEST_ENVELOPE:
            reason = f'Apart from the string under "schema", a body may hold {_LARGEST_ENVELOPE} characters.'
            raise Refusal(413, 413, reason)
        document = jsontext.load(text)
    except UnicodeDecodeError:
        raise Refusal(400, 400, "The request body is not UTF-8 text.") from None
    except SchemaError as error:
        raise Refusal(400, 400, f"The request body cannot be read: {error}.") from None
    if not isinstance(document, dict):
        raise Refusal(400, 400, f"The request body must be a JSON object, not {show(document)}.")
    _refuse_keys_in_other_case(document, known_keys)
    return document


def _schema_length(body: str) -> int:
    """Measure the string under "schema" without parsing the rest of the body."""
    key = _SCHEMA_KEY.search(body)
    if key is None:
        return 0
    try:
        _, end = json.JSONDecoder().raw_decode(body, key.end())
    except ValueError:
        end = len(body)  # The full parse will stop at this broken string too, and say what is wrong with it.
    return end - key.end()


def parse_registration(raw: bytes) -> RegistrationBody:
    document = parse_object(raw, _REGISTRATION_KEYS)
    text = _schema_text(document)
    _check_metadata(document)
    schema_type = _schema_type(document.get("schemaType"), text)
    schema_id, version = _whole_number(document, "id"), _whole_number(document, "version")
    return RegistrationBody(
        raw=raw,
        document=document,
        text=text,
        type=schema_type,
        references=_references(document),
        # Clients send id -1 and version 0 when they mean none.
        id=None if schema_id == -1 else schema_id,
        version=None if version == 0 else version,
    )


def _schema_text(document: Mapping[str, Json]) -> str:
    text = document.get("schema")
    if not isinstance(text, str | None):
        raise Invalid(f'"schema" must be the schema as a JSON string, not {show(text)}.')
    if not text or not text.strip():
        raise Invalid('"schema" is missing or blank. Send its text, also when only the metadata changes.')
    return text


def _check_metadata(document: Mapping[str, Json]) -> None:
    for key in ("metadata", "ruleSet"):
        if not isinstance(document.get(key), dict | None):
            raise Invalid(f'"{key}" must be an object, not {show(document[key])}.')
    properties = (document.get("metadata") or {}).get("properties") or {}
    if not isinstance(properties, dict) or any(isinstance(value, dict | list) for value in properties.values()):
        raise Invalid(f'"metadata.properties" must map names to text, not {show(properties)}.')


def _schema_type(stated: Json, text: str) -> str:
    if stated is None:
        return DEFAULT_TYPE
    # Both checks close the same gap. The gate would pass the schema unjudged, as a type that it cannot read, and a
    # lenient registry would then store it as a type that the gate does judge.
    if not isinstance(stated, str) or _is_misspelt_type(stated):
        raise Invalid(f'"schemaType" must be one of {", ".join(SCHEMA_TYPES)}, not {show(stated)}.')
    if stated not in _TYPES_WRITTEN_IN_JSON and text.lstrip().startswith(("{", "[", '"')):
        choices = " or ".join(_TYPES_WRITTEN_IN_JSON)
        raise Invalid(f'"schemaType" is {show(stated)}, but the text is JSON. Use {choices}.')
    return stated


def _is_misspelt_type(stated: str) -> bool:
    return stated not in SCHEMA_TYPES and stated.strip().upper() in (*SCHEMA_TYPES, "")


def _references(document: Mapping[str, Json]) -> tuple[Reference, ...]:
    listed = document.get("references")
    if listed is None or listed == []:
        return ()
    try:
        references = _REFERENCES.validate_python(listed)
    except ValidationError:
        raise Invalid(f'"references" must list objects with name, subject and version, not {show(listed)}.') from None
    for sent, reference in zip(listed, references, strict=True):
        _refuse_keys_in_other_case(sent, Reference.model_fields)
        has_version = reference.version == -1 or 0 < reference.version < 2**31
        if not has_version or reference.subject in ("", ".", ".."):
            raise Invalid(f"the reference {show(sent)} needs a subject, and a version from 1 or -1 for the latest.")
    return references


def _whole_number(document: Mapping[str, Json], key: str) -> int | None:
    value = document.get(key)
    if value is not None and (type(value) is not int or not -1 <= value < 2**31):
        raise Invalid(f'"{key}" must be a whole number, not {show(value)}.')
    return value


def _refuse_keys_in_other_case(document: Mapping[str, Json], known_keys: Collection[str]) -> None:
    for key in document.keys() - known_keys:
        for known in known_keys:
            if known.casefold() == key.casefold():
                raise Refusal(400, 400, f'Some registries read the key {show(key)} and some do not. Write "{known}".')
