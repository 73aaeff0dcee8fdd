"""The console, the scan, deprecations, certification and the audit bundle for Protobuf subjects, on a running gate."""

import json

import pytest
from aiohttp import web

from tests.gate.test_console import words
from tests.gate.test_console_check import check, decision_in, form_in
from tests.protobuf.compiler import compile_text, encoded, run_protoc
from tests.protobuf.gate_schemas import register
from tests.protobuf.short_schemas import meta, order
from tests.support.gate import Gate, day, eventually, fresh
from tests.support.kits import run_kit
from tests.support.upstream import recording_upstream

pytestmark = pytest.mark.integration

POLICY = """
defaults: {declare: never}
subjects:
  - match: "watched.*"
    mode: observe
  - match: "certified.*"
    require: {certification: true}
    consumers: [{id: margin, owner: finance, pin: ">=1,<3", reads: [status]}]
"""
CONSUMER = """

def consume(record):
    from google.protobuf.json_format import ParseDict
    from new_pb2 import Order, Status

    assert Status.Name(ParseDict(record, Order()).status) in ("NEW", "GONE")
"""
FIRST = order("string id = 1; int64 cents = 2;")


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with Gate(tmp_path_factory.mktemp("gate"), policy=POLICY) as running:
        yield running


def load(registry, subject, *texts):
    registry.set_level(subject, "NONE" if subject.startswith("watched") else "BACKWARD")
    for text in texts:
        answer = register(registry, subject, text)
        assert answer.status == 200, answer.body
    return subject


def page(gate, path):
    answer = gate.admin.send("GET", path)
    assert answer.status == 200, answer.body
    return answer.body.decode()


def test_the_diff_shows_numbers_renames_and_the_message_of_each_field(gate):
    refund = "message Refund { int32 id = 1; }"
    old, new = order("string id = 1; int64 cents = 2;", refund), order("string key = 1; int64 cents = 3;", refund)

    diff = words(page(gate, f"/subjects/{load(gate, fresh('watched'), old, new)}/diff"))

    assert "cents in the branch Order int64 · default 0 · number 2 int64 · default 0 · number 3 breaks" in diff
    assert 'The field "id" was renamed to "key"' in diff
    assert "1 unchanged" in diff


def test_a_registry_that_keeps_descriptors_is_shown_as_text(tmp_path):
    texts = [FIRST, order("string id = 1; int64 cents = 2 [deprecated = true]; string note = 3;")]
    descriptors = {number: encoded(compile_text(text)[-1]) for number, text in enumerate(texts, 1)}

    async def answer_with_descriptors(_request, proceed):
        response = await proceed()
        document = json.loads(response.body)
        for entry in document if isinstance(document, list) else [document]:
            if isinstance(entry, dict) and "schema" in entry:
                entry["schema"] = descriptors[entry.get("version", 2)]
        return web.json_response(document, status=response.status)

    with recording_upstream(tmp_path) as upstream, upstream.misbehaving(answer_with_descriptors):
        subject = load(upstream.direct, fresh(), *texts)
        with Gate(tmp_path, "--upstream", upstream.url, policy=POLICY) as gate:
            listed = eventually(lambda: gate.cli("deprecations").stdout.count("cents"))
            diff, form = page(gate, f"/subjects/{subject}/diff"), form_in(page(gate, f"/check?subject={subject}"))

    assert (listed, "optional-field-added" in words(diff)) == (1, True)
    assert "int64 cents = 2 [deprecated = true];" in form["schema"]


@pytest.mark.parametrize("chosen", ["", "PROTOBUF"])
def test_the_check_page_judges_and_repairs_a_pasted_file(gate, chosen):
    subject = load(gate, fresh(), FIRST)

    checked = check(gate, subject, "// Orders.\n" + FIRST.replace("= 2", "= 3"), type=chosen)

    assert (decision_in(checked), "field-renumbered" in checked) == ("reject", True)
    assert "// Orders.\n" in checked.partition('id="repaired"')[2].partition("</textarea>")[0]
    assert "line 3" in words(check(gate, subject, order("").replace("message", "mesage"), type=chosen))


def test_the_check_page_detects_protobuf_for_a_new_subject_and_in_a_body(gate):
    assert "Type PROTOBUF" in words(check(gate, fresh(), FIRST))
    assert "Type PROTOBUF" in words(check(gate, fresh(), {"schema": FIRST, "schemaType": "PROTOBUF"}))


def test_the_scan_counts_what_a_registry_lets_through_as_silent(gate):
    changes = ("string id = 1; int64 cents = 2;", "int64 cents = 2;", "string memo = 1; int32 cents = 2;")
    subject = load(gate, fresh("watched"), *map(order, changes))
    gate.set_level(subject, "BACKWARD_TRANSITIVE")

    [scan] = gate.cli_json("scan", "--registry", gate.url, "--subject", subject)["subjects"]

    assert {(found["rule"], found["silent"]) for found in scan["breaks"]} == {
        ("number-reused", True),
        ("range-exceeded", True),
    }


def test_a_deprecation_is_kept_listed_and_audited(gate):
    marked = order(f"string id = 1; int64 cents = 2 [{meta('field', {'x-deprecated.remove_after': day(200)})}];")
    subject = load(gate, fresh(), FIRST, marked)
    assert gate.cli("deprecate", subject, "id").returncode == 0

    refused = register(gate, subject, order("string key = 1; reserved 2;"))

    assert (refused.status, refused.message.count("[removed-early]")) == (409, 2)
    assert f"cents running {day(200)}" in words(page(gate, f"/subjects/{subject}"))
    bundle = gate.folder / "bundle"
    assert gate.cli("audit", "export", "--subject", subject, "--output", bundle).returncode == 0
    assert gate.cli("audit", "verify", bundle).returncode == 0
    assert "removed-early" in (bundle / "decisions.jsonl").read_text()
    assert day(200) in (bundle / "versions.jsonl").read_text()


def test_a_consumer_certifies_with_its_generated_class(gate):
    old, new = (order("Status status = 1;", f"enum Status {{ NEW = 0; {name} = 1; }}") for name in ("SENT", "GONE"))
    subject = load(gate, fresh("certified"), old)
    options = (gate.file("new.proto", new), "--subject", subject)
    assert "certification-missing" in register(gate, subject, new).message

    assert gate.cli("migrate", "kit", *options, "--output", "kit").returncode == 0
    folder = gate.folder / "kit/margin"
    run_protoc(gate.folder, f"--python_out={folder}", "new.proto")
    with (folder / "test_margin.py").open("a") as tests:
        tests.write(CONSUMER)
    assert run_kit(gate.folder / "kit").returncode == 0
    assert gate.cli("migrate", "certify", *options, "--junit", "results.xml").returncode == 0

    assert register(gate, subject, new).status == 200
