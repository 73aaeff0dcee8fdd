"""Our Avro verdicts against Apache Avro's Java parser and checker, on generated pairs."""

import json
import os
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import pytest

from compatgate_rules import Schema, SchemaError
from tests.oracle.java import ask_java
from tests.rules.avro_build import judged
from tests.rules.avro_damage import damage
from tests.rules.avro_drafts import Author, spell

pytestmark = pytest.mark.integration

PAIRS = int(os.environ.get("COMPATGATE_TEST_PAIRS", "30000"))
STRICTER_RULES = (
    "decimal-rescaled",
    "time-unit-changed",
    "time-zone-changed",
    "logical-type-changed",
    "meaning-changed",
    "lossy-promotion",
    "range-exceeded",
    "constraint-unmet",
    "alias-ambiguous",
)
# Java's checker has these too, so each counts as a reason only in the situation that the docs give.
STRICTER_SITUATIONS = ("default-unusable", "io.debezium.data.Enum")
STRICTER_PARSING = ("is defined twice", "appears twice in one object", "but connect.name says", "define the type first")


class Outcome(NamedTuple):
    reader: str
    writer: str
    java: str
    java_says: str
    ours: str
    reasons: frozenset[str]


def pairs() -> list[tuple[str, str]]:
    random, found = Random(1), {}
    while len(found) < PAIRS:
        author = Author(random, contentious=random.random() < 0.5)
        old = author.create()
        writer, reader = random.sample([old, author.edit(old)], 2)
        schema = spell(reader, backwards=random.random() < 0.2, terse=random.random() < 0.5)
        if random.random() < 0.4:
            found[damage(random, schema), json.dumps(spell(writer))] = None
        elif spell(reader) != spell(writer):
            found[json.dumps(schema), json.dumps(spell(writer))] = None
    return list(found)


def our_word(reader: str, writer: str) -> tuple[str, frozenset[str]]:
    try:
        # The metadata keeps a reader that is only spelt differently from passing as the stored version.
        verdict = judged(Schema(writer), Schema(reader, metadata={"role": "reader"}))
    except SchemaError as error:
        return "invalid", frozenset(words for words in STRICTER_PARSING if words in error.reason) or frozenset(
            [error.reason]
        )
    if verdict.compatible:
        return "compatible", frozenset()
    reasons = {each.rule for each in verdict.findings if each.direction and each.action == "reject"}
    if any(each.rule == "default-unusable" for each in verdict.findings) and "field-missing" in reasons:
        reasons ^= {"field-missing", "default-unusable"}
    if "value-refused" in reasons and "io.debezium.data.Enum" in reader:
        reasons ^= {"value-refused", "io.debezium.data.Enum"}
    return "incompatible", frozenset(reasons)


def parts(text: str) -> list[Any]:
    found = [json.loads(text)]
    for each in found:
        found += each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
    return found


def java_crashes_on_a_valid_schema(outcome: Outcome) -> bool:
    """Two faults in Java, where it gives no verdict and the specification allows the schema."""
    if outcome.java == "throws" and "matches multiple fields" in outcome.java_says:
        name = outcome.java_says.partition("Reader record field ")[2].split()[0]
        fields = (each for each in parts(outcome.reader) if isinstance(each, dict) and each.get("name") == name)
        return any(name in each.get("aliases", ()) for each in fields)
    return outcome.java == "invalid" and "Schema fields not set yet" in outcome.java_says


@pytest.fixture(scope="module")
def outcomes() -> list[Outcome]:
    asked = pairs()
    answers = (answer.partition(" ")[::2] for answer in ask_java(asked))
    return [Outcome(*pair, *answer, *our_word(*pair)) for pair, answer in zip(asked, answers, strict=True)]


def shortest(found: list[Outcome]) -> list[Outcome]:
    return sorted(found, key=lambda each: len(each.reader + each.writer))[:3]


def test_the_pairs_are_a_healthy_mix(outcomes: list[Outcome]) -> None:
    counts = Counter((each.java, each.ours) for each in outcomes)
    print(*sorted(counts.items()), sep="\n")

    assert len(outcomes) >= 20_000
    assert all(counts[word, word] > len(outcomes) / 6 for word in ("compatible", "incompatible", "invalid"))


def test_we_accept_nothing_that_java_refuses(outcomes: list[Outcome]) -> None:
    accepted = [each for each in outcomes if each.ours == "compatible" and each.java != "compatible"]
    parsed = [each for each in outcomes if each.ours != "invalid" and each.java == "invalid"]

    assert shortest([each for each in accepted + parsed if not java_crashes_on_a_valid_schema(each)]) == []


def test_we_are_stricter_only_for_listed_reasons(outcomes: list[Outcome]) -> None:
    refused = [each for each in outcomes if each.java == "compatible" and each.ours == "incompatible"]
    unparsed = [each for each in outcomes if each.java != "invalid" and each.ours == "invalid"]
    print(*Counter(reason for each in refused + unparsed for reason in each.reasons).most_common(), sep="\n")

    assert shortest([each for each in refused if not each.reasons <= {*STRICTER_RULES, *STRICTER_SITUATIONS}]) == []
    assert shortest([each for each in unparsed if not each.reasons <= {*STRICTER_PARSING}]) == []


def test_the_docs_give_each_listed_reason() -> None:
    page = (Path(__file__).parents[2] / "docs/avro.md").read_text()
    section = page.partition("## Differences from Java")[2].partition("\n## ")[0]

    assert [each for each in (*STRICTER_RULES, *STRICTER_SITUATIONS, *STRICTER_PARSING) if each not in section] == []
