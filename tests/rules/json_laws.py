"""What must hold for any schema and any edit. Validators judge the original documents, never our translation."""

from collections.abc import Callable
from random import Random
from typing import Any

import jsonschema
import jsonschema_rs

from tests.rules import json_generators as generate
from tests.rules.json_builders import changes, conflicts, judge

_FORMATS = jsonschema.FormatChecker(["date", "ipv4"])


def is_valid(schema: Any) -> Callable[[Any], bool]:
    return jsonschema.validators.validator_for(schema)(schema, format_checker=_FORMATS).is_valid


def pair(random: Random) -> tuple[dict[str, Any], dict[str, Any]]:
    old = generate.document(random)
    return old, generate.edited(random, old)


def compatible_means_readable(random: Random) -> None:
    old, new = pair(random)
    verdict = judge(old, new, "FULL", "strict")
    values = [generate.value(random, side, side) for side in (old, new) for _ in range(60)]
    for direction, reader, writer in (("backward", new, old), ("forward", old, new)):
        reads, writes = is_valid(reader), is_valid(writer)
        for finding in verdict.findings:
            if finding.direction == direction and finding.example:
                assert writes(finding.example.written), (old, new, finding)
                assert not reads(finding.example.written), (old, new, finding)
        if not conflicts(verdict, direction):
            # The fast validator finds suspects, and the one that the gate does not use confirms them.
            quick = [
                jsonschema_rs.validator_for(each, validate_formats=True, offline=True) for each in (writer, reader)
            ]
            suspects = [each for each in values if quick[0].is_valid(each) and not quick[1].is_valid(each)]
            lost = [each for each in (*suspects, *values[::15]) if writes(each) and not reads(each)]
            assert not lost, (old, new, direction, lost[0])


def forward_mirrors_backward(random: Random) -> None:
    old, new = pair(random)
    subject = random.choice(["strict", "declared"])
    backward, forward = judge(old, new, "BACKWARD", subject), judge(new, old, "FORWARD", subject)
    assert conflicts(backward, "backward") == conflicts(forward, "forward"), (old, new, subject)


def declared_only_ever_admits_more(random: Random) -> None:
    old, new = pair(random)
    assert judge(old, new, "BACKWARD").compatible or not judge(old, new, "BACKWARD", "strict").compatible, (old, new)


def a_new_description_is_a_compatible_patch(random: Random) -> None:
    old = generate.document(random)
    new = generate.shuffled(random, old)
    for node in generate.subschemas(new):
        if node is new or random.random() < 0.5:
            node["description"] = "Reworded."
    verdict = judge(old, new, "FULL", "strict")
    assert (verdict.compatible, verdict.bump) == (True, "patch"), (old, new)


def _respelt(random: Random, schema: dict[str, Any]) -> dict[str, Any]:
    moved = generate.with_definitions_moved(random, generate.shuffled(random, schema))
    return generate.in_older_draft(moved, random.choice(["7", "2019"]))


def another_spelling_is_a_compatible_patch(random: Random) -> None:
    old = generate.document(random)
    new = _respelt(random, old) | {"$comment": "Respelt."}
    verdict = judge(old, new, "FULL", "strict")
    assert (verdict.compatible, verdict.bump) == (True, "patch"), (old, new)


def spelling_changes_no_verdict(random: Random) -> None:
    old, new = pair(random)
    new["$comment"] = "Edited."
    others = _respelt(random, old), _respelt(random, new)
    one, other = judge(old, new, "BACKWARD", "strict"), judge(*others, "BACKWARD", "strict")
    assert one.compatible == other.compatible, (old, new, others)


def a_break_is_major_at_any_level(random: Random) -> None:
    old, new = pair(random)
    verdict = judge(old, new, "NONE", "strict")
    if verdict.bump != "major" and not any("-field-added" in each for each in changes(verdict)):
        assert not any(each.example for each in judge(old, new, "BACKWARD", "strict").findings), (old, new)


LAWS = [
    compatible_means_readable,
    forward_mirrors_backward,
    declared_only_ever_admits_more,
    a_new_description_is_a_compatible_patch,
    another_spelling_is_a_compatible_patch,
    spelling_changes_no_verdict,
    a_break_is_major_at_any_level,
]
