"""Laws that hold for the repair of any schema. Other libraries judge the results, wherever one can."""

import io
import json
import re
import shlex
import warnings
from contextlib import suppress
from dataclasses import replace
from datetime import date
from random import Random
from typing import Any, NamedTuple

import avro.errors
import avro.io
import avro.schema
import fastavro

from compatgate_rules import Policy, Schema, SchemaError, Verdict, check
from compatgate_rules.verdict import Repair
from tests.rules import json_generators, json_unions
from tests.rules.avro_author import FIELD_NAMES, Author
from tests.rules.avro_damage import damage, nested_values
from tests.rules.avro_drafts import Draft, spell, with_references
from tests.rules.avro_records import decode, encode, value_of
from tests.rules.json_laws import is_valid, pair
from tests.rules.json_spellings import in_older_draft, shuffled, with_definitions_moved
from tests.rules.json_values import likely_value

TODAY = date(2027, 1, 1)
LEVELS = ("BACKWARD", "FORWARD", "FULL", "BACKWARD_TRANSITIVE", "FORWARD_TRANSITIVE", "FULL_TRANSITIVE")
STRICT = Policy.from_yaml("defaults: {open_objects: strict}")
_HARMLESS_FIELD = {"name": "harmless", "type": {"type": "array", "items": "null"}, "default": [], "doc": "New."}


class Attempt(NamedTuple):
    """The versions of a subject, of which the last is to be registered."""

    versions: list[Schema]
    level: str
    policy: Policy | None = None

    def verdict(self, text: str, **options: Any) -> Verdict:
        *history, new = self.versions
        options |= {"compatibility": self.level, "policy": self.policy, "today": TODAY}
        return check(replace(new, text=text), history, **options)

    def repair(self, random: Random) -> Repair | None:
        """Ask for a repair, answer its questions at random, and assert what holds for every repair."""
        text, renames = self.versions[-1].text, {}
        try:
            verdict = self.verdict(text)
        except SchemaError:
            return None
        repair = self.verdict(text, fix=True).repair
        assert (repair is None) == verdict.admitted
        while repair and (options := re.findall(r"If .*? add `--rename (.*?)`;", repair.reason or "")):
            for old, new in (shlex.split(option)[0].split("=") for option in options):
                assert old not in renames, "It asks a question that has been answered."
                renames[old] = random.choice([new, new, ""])
            repair = self.verdict(text, renames=renames).repair
        if repair and repair.schema:
            again = self.verdict(repair.schema, fix=True, renames=renames)
            assert again.admitted
            assert again.repair is None
            assert repair.steps
            assert repair.version == again.version
            removed = {change.path for change in again.changes if change.rule.endswith("field-removed")}
            assert not any(new and old in removed for old, new in renames.items())
        elif repair:
            assert repair.reason.endswith(".")
        return repair


def outcome(repair: Repair | None) -> str:
    return "needless" if repair is None else "repaired" if repair.schema else "refused"


def avro_is_repaired_soundly(random: Random) -> Repair | None:
    drafts = Author(random).history(edits=random.randint(1, 3))
    _add_harmless_field(drafts[-1])
    terse, level = random.random() < 0.5, random.choice(LEVELS)
    documents = [spell(draft, terse=terse) for draft in drafts]
    repair = Attempt([_schema(random, document, "AVRO") for document in documents], level).repair(random)
    if repair and repair.schema:
        repaired = json.loads(repair.schema)
        fastavro.parse_schema(repaired)
        assert not re.search(r'"(type|items|values|symbols)": \[\]', json.dumps(repaired))
        if all(draft.root == drafts[0].root == 0 for draft in drafts) and "fields" in drafts[0].named[0]:
            assert _HARMLESS_FIELD in nested_values(repaired)
        if not level.startswith("FORWARD") and repaired not in documents:
            for draft in drafts[0 if "TRANSITIVE" in level else -2 : -1]:
                _assert_reads(spell(draft), repaired, value_of(draft, draft.root, random))
    return repair


def _add_harmless_field(draft: Draft) -> None:
    if draft.avro_type(draft.root) == "record":
        draft.definition(draft.root)["fields"].append(dict(_HARMLESS_FIELD))


def _assert_reads(writer: Any, reader: Any, value: Any) -> None:
    data = encode(writer, value)
    with suppress(TypeError):  # This is a crash and no refusal: fastavro fails on some uses of a type by name.
        decode(writer, data, reader)
    with warnings.catch_warnings(action="ignore"):  # It warns of the logical types that it does not know.
        schemas = [avro.schema.parse(json.dumps(schema)) for schema in (writer, reader)]
    if _is_within_reach_of_apache_avro(writer, reader):
        avro.io.DatumReader(*schemas).read(avro.io.BinaryDecoder(io.BytesIO(data)))


def _is_within_reach_of_apache_avro(writer: Any, reader: Any) -> bool:
    """Apache's Python reader compares namespaces, and lacks aliases, enum defaults and some promotions."""
    objects = [value for value in nested_values(reader) if isinstance(value, dict)]
    uses_what_it_lacks = any(
        "aliases" in value or {"symbols", "default"} <= value.keys() or isinstance(value.get("values"), list)
        for value in objects
    )
    may_promote_text = {"string", "bytes"} <= set(re.findall(r"\w+", json.dumps([writer, reader])))
    return not uses_what_it_lacks and not may_promote_text and _names_in(writer) <= _names_in(reader)


def _names_in(schema: Any) -> set[tuple[str, str]]:
    definitions = (value for value in nested_values(schema) if isinstance(value, dict) and "name" in value)
    return {(value.get("namespace"), value["name"]) for value in definitions if value["name"][0] not in FIELD_NAMES}


def odd_avro_is_repaired_or_refused(random: Random) -> Repair | None:
    """Use what libraries disagree about: references, forward uses of names, and versions with mistakes."""
    drafts = Author(random, contentious=True).history(edits=random.randint(1, 3))
    versions = []
    for draft in drafts:
        match random.choice(["references", "backwards", "damaged", "damaged", "plain"]):
            case "references":
                document, references = with_references(draft)
                versions.append(Schema(json.dumps(document), references=references))
            case "damaged":
                versions.append(Schema(damage(random, spell(draft))))
            case spelling:
                versions.append(_schema(random, spell(draft, backwards=spelling == "backwards"), "AVRO"))
    return Attempt(versions, random.choice(LEVELS)).repair(random)


def json_is_repaired_soundly(random: Random) -> Repair | None:
    documents = _json_history(random)
    documents[-1] = documents[-1] | {"description": "New."}
    level, policy = random.choice(LEVELS), random.choice([None, STRICT])
    repair = Attempt([_schema(random, document, "JSON") for document in documents], level, policy).repair(random)
    if repair and repair.schema:
        old, repaired = documents[-2], json.loads(repair.schema)
        assert repaired["description"] == "New."
        if policy is STRICT:
            writer, reader = (repaired, old) if level.startswith("FORWARD") else (old, repaired)
            values = filter(is_valid(writer), (likely_value(random, writer, writer) for _ in range(10)))
            assert all(map(is_valid(reader), values))
    return repair


def odd_json_is_repaired_or_refused(random: Random) -> Repair | None:
    """Spell each version in another way, and give some of them a keyword of the wrong shape."""
    documents = []
    for document in _json_history(random):
        respelt = random.choice([shuffled, with_definitions_moved])(random, document)
        respelt = json.loads(json.dumps(in_older_draft(respelt, random.choice(["7", "2019"]))))
        if random.random() < 0.5:
            node = random.choice(list(json_generators.subschemas(respelt)))
            node[random.choice([*node, *_ODD_KEYWORDS])] = random.choice(_ODD_VALUES)
        documents.append(respelt)
    return Attempt([_schema(random, document, "JSON") for document in documents], random.choice(LEVELS)).repair(random)


_ODD_KEYWORDS = ("properties", "required", "allOf", "anyOf", "type", "enum", "$defs", "x-aliases", "x-deprecated")
_ODD_VALUES = (None, True, False, 1, "a", "#", [], {}, ["a"], [1], [{}], [["a"]], {"a": 1}, {"a": None}, {"a": []})


def _json_history(random: Random) -> list[dict[str, Any]]:
    if random.random() < 0.1:
        return list(pair(random, json_unions))
    documents = [json_generators.document(random)]
    for _ in range(random.randint(1, 2)):
        documents.append(json_generators.edited(random, documents[-1]))
    return documents


def _schema(random: Random, document: Any, schema_type: str) -> Schema:
    return Schema(json.dumps(document, indent=random.choice([None, 2, "\t"])), schema_type)
