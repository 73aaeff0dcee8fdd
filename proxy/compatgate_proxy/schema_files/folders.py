"""Which files of a folder are schemas, and which subject each is for."""

from pathlib import Path, PurePath

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.siblings import avro_names
from compatgate_proxy.schema_files.text import SchemaFile
from compatgate_proxy.schema_files.trees import Tree

_TYPES = ("record", "error", "enum", "fixed", "map", "array", "object", "string", "integer", "number", "boolean")
_KEYWORDS = {"enum", "$ref", "$defs", "definitions", "oneOf", "anyOf", "allOf"}
_OTHER_FORMATS = {"openapi", "swagger", "asyncapi", "apiVersion"}
_SIGNS = ("json-schema.org", '"properties"', "\ntype: object", '"fields"')


def schemas_in(tree: Tree, folder: Path) -> list[Path]:
    return [each for each in tree.below(folder) if is_schema(tree, each)]


def stem_of(path: PurePath) -> str:
    return path.stem.removesuffix(".schema")


def subject_of(pattern: str, file: SchemaFile) -> str:
    if (name := name_of(file)) is None and "{name}" in pattern:
        raise FileError(f"{file.path}: {{name}} needs a named record, or a title")
    return placed(pattern, file.path).replace("{name}", str(name))


def placed(pattern: str, path: PurePath) -> str:
    """As much of the subject as the path tells."""
    return pattern.replace("{stem}", stem_of(path)).replace("{dir}", Path(path).resolve().parent.name)


def name_of(file: SchemaFile) -> str | None:
    title = file.document.get("title") if isinstance(file.document, dict) else None
    name = next((name for name, body in avro_names(file.document) if body), title)
    return name if isinstance(name, str) else None


def is_schema(tree: Tree, path: Path) -> bool:
    """One that is broken must be reported, not passed over."""
    if path.suffix.lower() == ".avsc" or path.stem.endswith(".schema"):
        return True
    try:
        document = tree.file(path).document
    except FileError:
        try:
            return any(sign in f"\n{tree.text(path)}" for sign in _SIGNS)
        except FileError:
            return True
    if isinstance(document, list):  # an Avro union
        names = (each.get("type") if isinstance(each, dict) and "fields" in each else each for each in document)
        return path.suffix.lower() == ".json" and any(each in ("null", "record") for each in names)
    if not isinstance(document, dict) or document.keys() & _OTHER_FORMATS:
        return False
    members = document["properties"].values() if isinstance(document.get("properties"), dict) else ()
    is_typed = any(isinstance(each, dict) and each.keys() & {"type", "const", *_KEYWORDS} for each in members)
    is_object = is_typed and all(isinstance(each, dict | bool) for each in members)
    if isinstance(document.get("$schema"), str):  # on other files it names the schema that they follow
        return "json-schema.org" in document["$schema"] or (is_object and document.get("type") == "object")
    kinds = document["type"] if isinstance(document.get("type"), list) else [document.get("type")]
    return is_object or any(each in _TYPES for each in kinds) or bool(document.keys() & _KEYWORDS)
