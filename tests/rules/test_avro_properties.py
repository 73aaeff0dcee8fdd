"""What must hold for any Avro schema and any edit. COMPATGATE_TEST_EXAMPLES sets how many are tried."""

import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random
from typing import Any

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compatgate_rules import Schema, SchemaError, Verdict
from tests.rules.avro_build import judged
from tests.rules.avro_drafts import Author, Draft, spell, with_references
from tests.rules.avro_records import accepts, assert_reads_back, value_of

seeded = settings(
    max_examples=int(os.environ.get("COMPATGATE_TEST_EXAMPLES", "250")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
# Seeds do not shrink, but they cover far more distinct schemas per second than drawing each choice does.
randoms = st.integers(0, 2**64).map(Random)


def edited(random: Random, *, contentious: bool = False) -> tuple[Draft, Draft]:
    author = Author(random, contentious=contentious)
    old = author.create()
    return old, author.edit(old)


def fresh(schema: Any, **references: str) -> Schema:
    """Metadata makes it a new version, even where the text is a stored one's."""
    return Schema(json.dumps(schema), references=references, metadata={"release": "next"})


@seeded
@given(randoms)
def test_what_is_called_compatible_reads_back_equal(random: Random) -> None:
    old, new = edited(random)

    for level, writer, reader in (("BACKWARD", old, new), ("FORWARD", new, old)):
        if judged(spell(old), fresh(spell(new)), level=level).compatible:
            for _ in range(3):
                assert_reads_back(writer, reader, value_of(writer, writer.root, random))


@seeded
@given(randoms)
def test_an_example_is_a_record_of_the_writer(random: Random) -> None:
    old, new = edited(random)

    for finding in judged(spell(old), spell(new), level="FULL").findings[:10]:
        if finding.direction and finding.rule not in ("meaning-changed", "alias-ambiguous"):
            assert finding.example
        if finding.example:
            writer = old if finding.direction == "backward" else new
            assert accepts(writer, writer.root, finding.example.written)
            assert finding.example.error or finding.example.read != finding.example.written


@seeded
@given(randoms)
def test_forward_is_backward_mirrored(random: Random) -> None:
    def unreadable(verdict: Verdict) -> set[tuple[str, str]]:
        # Stating a meaning is harmless and removing it is not, so that rule knows which schema is the newer.
        return {(each.rule, each.path) for each in verdict.findings if each.direction and "meaning" not in each.rule}

    old, new = map(spell, edited(random, contentious=True))

    assert unreadable(judged(old, fresh(new), level="FORWARD")) == unreadable(judged(new, fresh(old), level="BACKWARD"))


@seeded
@given(randoms)
def test_a_schema_is_compatible_with_itself(random: Random) -> None:
    _, draft = edited(random)
    before = spell(draft)
    for named in draft.named:
        for each in (named, *named.get("fields", ())):
            each["doc"] = "Edited."

    for after in (before, spell(draft)):
        verdict = judged(before, fresh(after), level="FULL_TRANSITIVE")
        assert (verdict.decision, verdict.compatible, verdict.bump) == ("allow", True, "patch")


@seeded
@given(randoms)
def test_spelling_changes_no_verdict(random: Random) -> None:
    def shuffled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: shuffled(value[key]) for key in random.sample(list(value), len(value))}
        return list(map(shuffled, value)) if isinstance(value, list) else value

    def respelt(draft: Draft) -> Schema:
        if random.random() < 0.3:
            schema, references = with_references(draft)
            return fresh(schema, **references)
        moved = fresh(shuffled(spell(draft, backwards=random.random() < 0.5, terse=True)))
        try:
            judged(moved)
        except SchemaError as error:
            if "define the type first" not in error.reason:
                raise
            return fresh(shuffled(spell(draft)))
        return moved

    old, new = edited(random)
    stored = respelt(old)

    verdict = judged(Schema(stored.text, references=stored.references), respelt(new), level="FULL")

    assert verdict.to_dict() == judged(spell(old), fresh(spell(new)), level="FULL").to_dict()


def verdicts(count: int) -> str:
    random, lines = Random(0), []
    for _ in range(count):
        author = Author(random, contentious=True)
        drafts = [author.create()]
        drafts += (author.edit(drafts[-1]) for _ in range(3))
        verdict = judged(*map(spell, drafts), level="FULL_TRANSITIVE")
        lines.append(json.dumps([verdict.to_dict(), verdict.message]))
    return "\n".join(lines)


def test_verdicts_are_the_same_bytes_in_every_process() -> None:
    count = seeded.max_examples // 2
    program = f"from tests.rules.test_avro_properties import verdicts; print(verdicts({count}), end='')"
    here = verdicts(count)

    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        run = subprocess.run(
            [sys.executable, "-c", program], cwd=Path(__file__).parents[2], env=environment, capture_output=True
        )
        assert run.stdout.decode().splitlines() == here.splitlines(), run.stderr.decode()
