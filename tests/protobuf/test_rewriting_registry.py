"""The gate in front of a registry that stores another text than the descriptor that it was sent.

Each stored text is Confluent 8.3.1's answer to that descriptor.
"""

import json

import pytest

from tests.protobuf.compiler import compile_files, encoded
from tests.protobuf.gate_schemas import load, look_up, register
from tests.support.gate import Gate, fresh
from tests.support.upstream import error, recording_upstream

pytestmark = pytest.mark.integration

POLICY = """
defaults: {compatibility: FULL_TRANSITIVE}
subjects: [{match: "stamped.*", annotate: metadata}]
"""
RULES_PATH = "buf/validate/validate.proto"
RULES = """syntax = "proto2";
package buf.validate;
import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions { optional FieldRules field = 1159; }
message FieldRules { optional StringRules string = 14; }
message StringRules { optional uint64 min_len = 2; }
"""
NOTE = 'string note = 9 [json_name = "note"];'
SENT_AND_STORED = {
    "validation rules": (
        f'syntax = "proto3"; import "{RULES_PATH}"; '
        "message Parcel { string id = 1 [(buf.validate.field).string.min_len = 1]; %s }",
        f'syntax = "proto3";\n\nimport "{RULES_PATH}";\n\n'
        f'message Parcel {{\n  string id = 1 [json_name = "id"];\n%s}}\n',
        NOTE,
    ),
    "edition": (
        'edition = "2023"; message Parcel { string id = 1; %s }',
        '\nmessage Parcel {\n  optional string id = 1 [json_name = "id"];\n%s}\n',
        f"optional {NOTE}",
    ),
    "edition with features": (
        'edition = "2023"; option features.field_presence = IMPLICIT; message Parcel { string id = 1; %s }',
        "\noption features = {\n  field_presence: IMPLICIT\n};\n\n"
        'message Parcel {\n  optional string id = 1 [json_name = "id"];\n%s}\n',
        f"optional {NOTE}",
    ),
}


@pytest.fixture(scope="module")
def fronted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rewriting")
    with (
        recording_upstream(folder) as upstream,
        Gate(folder, "--upstream", upstream.url, "--sweep-seconds", 0, policy=POLICY) as gate,
    ):
        load(gate, "rules", RULES)
        yield gate, upstream


@pytest.fixture(scope="module", params=SENT_AND_STORED)
def stored_by_descriptor(request):
    """Give two versions, of which the second adds a field."""
    sent, stored, stored_note = SENT_AND_STORED[request.param]
    return {
        encoded(compile_files({RULES_PATH: RULES, "parcel.proto": sent % added})[-1]): stored % stored_added
        for added, stored_added in (("", ""), (NOTE, f"  {stored_note}\n"))
    }


def rewriting(stored_by_descriptor, *, loses_answer=False):
    async def answer(request, proceed):
        body = request.body
        for descriptor, text in stored_by_descriptor.items():
            body = body.replace(json.dumps(descriptor).encode(), json.dumps(text).encode())
        response = await proceed(body=body)
        return error(500, 50002, "Timed out") if loses_answer and request.is_registration else response

    return answer


REFERENCES = [{"name": RULES_PATH, "subject": "rules", "version": 1}]


def test_a_producer_adds_a_field_and_both_versions_restart(fronted, stored_by_descriptor):
    (gate, upstream), subject = fronted, fresh("stamped")

    with upstream.misbehaving(rewriting(stored_by_descriptor)):
        ids = load(gate, subject, *stored_by_descriptor, references=REFERENCES)

        assert load(gate, subject, *stored_by_descriptor, references=REFERENCES) == ids
        assert [look_up(gate, subject, sent, references=REFERENCES).json["id"] for sent in stored_by_descriptor] == ids
    assert gate.numbers(subject) == [(1, "1.0.0", "live"), (2, "1.0.1", "live")]


def test_a_version_whose_answer_was_lost_is_no_bypass(fronted, stored_by_descriptor):
    (gate, upstream), subject = fronted, fresh()
    first, second = stored_by_descriptor

    with upstream.misbehaving(rewriting(stored_by_descriptor, loses_answer=True)):
        assert register(gate, subject, first, references=REFERENCES).status == 500
    with upstream.misbehaving(rewriting(stored_by_descriptor)):
        load(gate, subject, second, references=REFERENCES)

    assert gate.numbers(subject) == [(1, "1.0.0", "live"), (2, "1.0.1", "live")]
    assert "bypass" not in {decision["kind"] for decision in gate.decisions(subject)}


@pytest.mark.parametrize("stored_by_descriptor", ["validation rules"], indirect=True)
def test_dropped_validation_rules_are_reported(fronted, stored_by_descriptor):
    (gate, upstream), subject = fronted, fresh()

    with upstream.misbehaving(rewriting(stored_by_descriptor)):
        load(gate, subject, next(iter(stored_by_descriptor)), references=REFERENCES)

    [altered] = [decision for decision in gate.decisions(subject) if decision["kind"] == "altered"]
    assert "constraint-loosened" in altered["message"]
