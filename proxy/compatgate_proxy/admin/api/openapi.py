"""The OpenAPI document, which is generated from the declarations of the operations."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from compatgate_proxy.admin.api.operations import OPERATIONS, PREFIX, Context, Operation, operation
from compatgate_proxy.admin.api.params import Params
from compatgate_proxy.admin.api.shapes import JSON_SHAPES, UNSERIALISED, ErrorJson
from compatgate_proxy.ledger.tokens import Role
from compatgate_rules.levels import Action, Bump
from compatgate_rules.text.jsontext import Json

COMPONENT_NAMES = {
    # Verdicts, decisions and approvals
    "ApprovalJson": "Approval",
    "AttachedReplayJson": "AttachedReplay",
    "ChangeJson": "Change",
    "DecisionJson": "Decision",
    "ErrorJson": "Error",
    "ExampleJson": "Example",
    "FindingJson": "Finding",
    "RulingJson": "Ruling",
    "SignOffJson": "SignOff",
    "VerdictJson": "Verdict",
    # Versions and tokens
    "ChangelogEntry": "Entry",
    "IssuedVersion": "Version",
    "Removed": "Named",
    "TokenHolder": "Token",
    "VersionState": "State",
    # Consumers, deprecations and migrations
    "CaseResultInput": "CaseResult",
    "CertificationReceipt": "Assessment",
    "CertificationReport": "Certified",
    "ConsumerInput": "FoundConsumer",
    "ConsumerListing": "Consumer",
    "ConsumerMatrix": "Matrix",
    "ConsumerStatus": "Position",
    "DeprecationReceipt": "Receipt",
    "DueDeprecation": "Deprecation",
    "FieldReader": "Reader",
    "ImportResult": "Imported",
    "ImportedSource": "Source",
    "MatrixRow": "Cell",
    "MigrationStatus": "Migration",
    "RetiredVersion": "Retired",
    "RetirementPlan": "Retirement",
}
"""The published name of a component, by the name of its class, where the two differ.

Generated clients are named after the components, so a published name must outlive the renaming of its class.
"""

_SHAPE_NAMES = {python_type.__name__: shape.__name__ for python_type, shape in JSON_SHAPES.items()}
"""The fields of these classes are not their JSON, so the document describes their shapes in their place."""

_WORD_ENUMS = {enum.__name__: [str(member) for member in enum] for enum in (Action, Bump)}
"""These enums are ordered numbers in Python, but words in JSON."""

_REF_PREFIX = "#/components/schemas/"


@operation("GET", "/openapi.json", Role.VIEWER)
async def get_openapi(context: Context, params: Params) -> dict[str, Any]:
    """Get this document."""
    return openapi_document()


@cache
def openapi_document() -> dict[str, Json]:
    schemas = _TypeSchemas()
    paths: dict[str, dict[str, Json]] = {}
    for declared in OPERATIONS:
        methods = paths.setdefault(PREFIX + declared.path, {})
        methods[declared.method.lower()] = _describe_operation(declared, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Compatgate admin API", "version": version("compatgate")},
        "security": [{"token": []}],
        "paths": _publish_references(paths),
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": _publish_references(schemas.components()),
        },
    }


class _SchemaGenerator(GenerateJsonSchema):
    """A generator that ignores the defaults of dataclasses. They are answers, and an answer has every key."""

    def dataclass_field_schema(self, schema: Any) -> dict[str, Json]:
        return {key: value for key, value in super().dataclass_field_schema(schema).items() if key != "default"}

    def field_is_required(self, field: Any, total: bool) -> bool:
        return field["type"] == "dataclass-field" or super().field_is_required(field, total)


class _TypeSchemas:
    """The JSON Schemas of all the types that the operations name. They refer to each other by class name."""

    def __init__(self) -> None:
        self._params_types = [declared.params_type for declared in OPERATIONS]
        answer_types = [declared.answer_type for declared in OPERATIONS]
        types: list[Any] = [ErrorJson, *JSON_SHAPES.values(), *self._params_types, *answer_types]
        self._by_type, shared = TypeAdapter.json_schemas(
            [(python_type, "validation", TypeAdapter(python_type)) for python_type in types],
            ref_template=_REF_PREFIX + "{model}",
            schema_generator=_SchemaGenerator,
        )
        self._by_class_name: dict[str, Json] = shared["$defs"]

    def of_answer(self, answer_type: Any) -> Json:
        return self._by_type[answer_type, "validation"]

    def of_params(self, params_type: type[Params]) -> Json:
        return self._by_class_name[params_type.__name__]

    def components(self) -> dict[str, Json]:
        """List the schemas by published name. Parameters are left out, since each operation spells out its own."""
        left_out = {*_SHAPE_NAMES, *_WORD_ENUMS, *(shape.__name__ for shape in (*self._params_types, *UNSERIALISED))}
        components = {}
        for class_name, schema in self._by_class_name.items():
            if class_name not in left_out:
                title = COMPONENT_NAMES.get(schema["title"], schema["title"])
                components[_published_name(class_name)] = schema | {"title": title}
        return dict(sorted(components.items()))


def _published_name(class_name: str) -> str:
    if page := re.fullmatch(r"Page_(\w+)_", class_name):  # pydantic's name for `Page[Item]`
        return f"Page_{_published_name(page[1])}_"
    class_name = _SHAPE_NAMES.get(class_name, class_name)
    return COMPONENT_NAMES.get(class_name, class_name)


def _publish_references(node: Json) -> Json:
    """Point every `$ref` at its component's published name, and spell out the enums that are words."""
    if isinstance(node, list):
        return [_publish_references(item) for item in node]
    if not isinstance(node, dict):
        return node
    published = {key: _publish_references(value) for key, value in node.items()}
    if "$ref" not in published:
        return published
    class_name = published.pop("$ref").removeprefix(_REF_PREFIX)
    if class_name in _WORD_ENUMS:
        return {"enum": _WORD_ENUMS[class_name], "type": "string"} | published
    return {"$ref": _REF_PREFIX + _published_name(class_name)} | published


def _describe_operation(declared: Operation, schemas: _TypeSchemas) -> dict[str, Json]:
    params_schema = schemas.of_params(declared.params_type)
    description = {
        "operationId": declared.handler.__name__,
        "summary": declared.handler.__doc__,
        "description": f"Needs the role {declared.role}.",
        "parameters": _describe_url_parameters(declared, params_schema),
    }
    if declared.has_body:
        description["requestBody"] = _describe_body(declared, params_schema)
    description["responses"] = {
        str(declared.status): {"description": "Done.", **_json_content(schemas.of_answer(declared.answer_type))},
        "default": {"description": "Refused, or failed.", **_json_content(schemas.of_answer(ErrorJson))},
    }
    return description


def _describe_url_parameters(declared: Operation, params_schema: Json) -> Json:
    return [
        {
            "name": name,
            "in": "path" if name in declared.path_parameters else "query",
            "required": name in params_schema.get("required", []),
            "schema": schema,
        }
        for name, schema in params_schema.get("properties", {}).items()
        if name in declared.path_parameters or not declared.has_body
    ]


def _describe_body(declared: Operation, params_schema: Json) -> Json:
    properties = params_schema.get("properties", {})
    in_body = {name: schema for name, schema in properties.items() if name not in declared.path_parameters}
    body = {
        "type": "object",
        "properties": in_body,
        "additionalProperties": False,
        "required": [name for name in params_schema.get("required", []) if name in in_body],
    }
    return {"required": True, **_json_content(body)}


def _json_content(schema: Json) -> dict[str, Json]:
    return {"content": {"application/json": {"schema": schema}}}
