"""The JSON Schema of the policy file, with which editors complete and check it."""

from compatgate_rules.policy.file import ROOT_ONLY_KEYS, ROOT_ONLY_RECORD_KEYS, PolicyFile
from compatgate_rules.text.jsontext import Json

_GENERATED_KEYWORDS = ("title", "default")
"""The keywords that pydantic makes up from the models, and that would mislead an editor's user."""


def editor_schema(*, is_team_file: bool = False) -> Json:
    schema = _for_editors({"$schema": "https://json-schema.org/draft/2020-12/schema", **PolicyFile.model_json_schema()})
    if is_team_file:
        schema["description"] = "A team's file, which a Compatgate policy includes."
        for section in ("Defaults", "SubjectSection"):
            for key in ROOT_ONLY_KEYS:
                schema["$defs"][section]["properties"].pop(key, None)
        for key in ROOT_ONLY_RECORD_KEYS:
            del schema["$defs"]["RecordsSection"]["properties"][key]
    return schema


def _for_editors(node: Json) -> Json:
    if isinstance(node, list):
        return [_for_editors(item) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {
        keyword: _for_editors(value)
        for keyword, value in node.items()
        if keyword not in (*_GENERATED_KEYWORDS, "properties")
    }
    if node.get("type") in ("array", "object"):
        schema["type"] = [node["type"], "null"]  # The loader takes an empty key for an absent one.
    if properties := node.get("properties"):
        # These keys are the policy's own, so one that is called "default" stays.
        schema["properties"] = {key: _for_editors(value) for key, value in properties.items()}
    return schema
