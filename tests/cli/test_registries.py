"""The commands that read a registry or ask a gate: check, scan, policy init, doctor and history."""

import base64
import json
import re

import pytest
from aiohttp import web

from tests.support.gate import Gate, fresh
from tests.support.postgres import free_port
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, optional, order
from tests.support.upstream import error, load_unread, recording_upstream

pytestmark = pytest.mark.integration

HEADERS = "COMPATGATE_REGISTRY_HEADERS"
HOSTILE = "<script>alert(1)</script>*"
MONEY = {"type": "record", "name": "Money", "fields": [fee()]}


@pytest.fixture(scope="module")
def filled_registry(tmp_path_factory):
    with recording_upstream(tmp_path_factory.mktemp("filled")) as running:
        direct = running.direct
        direct.load("healthy", FIRST, PATCHED)
        direct.load("undeclared", PATCHED, FIRST)
        direct.load("rescaled", FIRST, BROKEN, order(fee(4), optional("note")))
        direct.set_level("rescaled", "FULL_TRANSITIVE")
        direct.load(HOSTILE, order(optional("n", "int")), order(optional("n")))
        direct.set_level(HOSTILE, "NONE")
        direct.load("open", {"type": "object", "properties": {"a": {}}}, schemaType="JSON")
        load_unread(direct, "thrift")
        direct.set_level("thrift", "NONE")
        yield running


@pytest.fixture
def registry(filled_registry):
    filled_registry.seen.clear()
    yield filled_registry
    filled_registry.fault = None
    assert [(method, path) for method, path in filled_registry.writes() if "/compatgate/" not in path] == []


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    policy = """
    subjects:
      - {match: "read.*", consumers: [{id: margin, reads: [note]}]}
      - {match: held, actions: {major: approve}}
    """
    with Gate(tmp_path_factory.mktemp("gate"), policy=policy) as running:
        yield running


def test_check_against_a_plain_registry_uses_its_level_and_numbers(cli, registry):
    def check(schema, options=""):
        result = cli(f"check new --registry {registry.url} --subject rescaled --format json {options}", new=schema)
        verdict = json.loads(result.stdout)
        return verdict["decision"], verdict["compatibility"], [finding["against"] for finding in verdict["findings"]]

    patched = order(fee(4), optional("note"), optional("n", "int"))

    assert check(patched) == ("reject", "FULL_TRANSITIVE", [1, 1])
    assert check(patched, "--compatibility backward") == ("allow", "BACKWARD", [])
    assert check(FIRST) == ("allow", "FULL_TRANSITIVE", [])  # it is stored


@pytest.mark.parametrize(
    "schema", [order(fee(), declares="2.0.0"), order(fee(4), optional("note")), FIRST | {"doc": "x"}]
)
def test_check_at_a_gate_is_the_verdict_of_the_registration(cli, gate, schema, request):
    subject = gate.load(f"read.{request.node.callspec.id}", FIRST, PATCHED)

    verdict = json.loads(cli(f"check new --registry {gate.url} --subject {subject} --format json", new=schema).stdout)

    gate.register(subject, schema)
    assert verdict.pop("repair")
    assert verdict.items() <= gate.decisions(subject)[-1].items()
    assert verdict["decision"] == "reject"


def test_a_gate_judges_sibling_files_that_are_not_registered_yet(cli, save, gate):
    uses = order({"name": "price", "type": "Money"})
    gate.load("money", MONEY)
    gate.load("order", uses, references=[{"name": "Money", "subject": "money", "version": 1}])
    command = f"check . --registry {gate.url} --subject {{stem}} --format json"

    save({"order.avsc": uses, "money.avsc": MONEY})
    verdicts = json.loads(cli(command).stdout)
    assert [(verdict["bump"], verdict["version"]) for verdict in verdicts] == [("none", "1.0.0")] * 2
    save({"money.avsc": MONEY | {"fields": [fee(4)]}})
    assert [verdict["findings"][0]["path"] for verdict in json.loads(cli(command).stdout)] == ["fee", "price.fee"]


def test_a_schema_that_is_stored_with_its_named_types_inside_is_known(cli, save, gate):
    gate.load("inline", order({"name": "price", "type": MONEY}))
    save({"inline.avsc": order({"name": "price", "type": "Money"}), "money.avsc": MONEY})

    assert "already stored" in cli(f"check inline.avsc --registry {gate.url} --subject inline").stdout


@pytest.mark.parametrize("id_keys", [{}, {"$id": "https://example.com/o.json"}])
def test_stored_references_are_known_until_they_swap(cli, save, gate, id_keys):
    parts, subject = {"a.json": {"type": "string"}, "b.json": {"type": "integer"}}, fresh()
    uses = id_keys | {"type": "object", "properties": {name[0]: {"$ref": name} for name in parts}}
    references = [
        {"name": name, "subject": gate.load(fresh(), part, schemaType="JSON"), "version": 1}
        for name, part in parts.items()
    ]
    gate.load(subject, uses, schemaType="JSON", references=references)
    command = f"check o.json --registry {gate.url} --subject {subject}"

    save({"o.json": uses, **parts})
    assert "already stored" in cli(command).stdout
    save(dict(zip(parts, reversed(parts.values()), strict=True)))
    assert "reject[type-mismatch]" in cli(command).stdout


def test_check_passes_once_a_hold_is_approved(cli, gate):
    dropped, command = order(fee(), declares="2.0.0"), f"check new --registry {gate.url} --subject held"
    gate.load("held", PATCHED)
    assert cli(command, new=dropped).exit_code == 1

    gate.approve(gate.register("held", dropped))

    assert (cli(command).exit_code, "approved" in cli(command).stdout) == (0, True)


def test_check_tells_when_the_registry_itself_would_refuse(cli, registry):
    async def stricter(request, proceed):
        refusal = web.json_response({"is_compatible": False, "messages": ["PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL"]})
        return refusal if request.path.startswith("/compatibility") else await proceed()

    registry.fault = stricter
    added = {"type": "object", "properties": {"a": {}, "b": {"type": "string"}}}

    result = cli(f"check new --registry {registry.url} --subject open", new=added)

    assert result.exit_code == 1
    assert "reject[registry-refuses]" in result.stdout
    assert "OPEN_CONTENT" in result.stdout


@pytest.mark.parametrize(("status", "expected"), [(500, 2), (422, 2), (403, 2), (200, 2), (404, 0)])
def test_a_registry_that_cannot_say_whether_it_agrees_is_no_pass(cli, registry, status, expected):
    async def failing(request, proceed):
        return error(status, status, "no") if request.path.startswith("/compatibility") else await proceed()

    registry.fault = failing

    result = cli(f"check new --registry {registry.url} --subject healthy", new=PATCHED | {"doc": "more"})

    assert result.exit_code == expected


def test_a_wrong_base_path_is_no_empty_registry(cli, gate):
    assert "base path" in cli(f"scan --registry {gate.url}/apis").stderr
    assert cli(f"check new --registry {gate.url}/apis --subject a", new=FIRST).exit_code == 2


def test_credentials_are_sent_and_never_shown(cli, registry, monkeypatch):
    async def guard(request, proceed):
        is_known = request.headers.get("Authorization") == "Basic " + base64.b64encode(b"ci:hidden").decode()
        return await proceed() if is_known else error(401, 401, "Unauthorized")

    registry.fault = guard
    refused = cli(f"check new --registry {registry.url} --subject healthy", new=PATCHED)
    in_url = cli(f"scan --registry {registry.url.replace('//', '//ci:hidden@')} --format json")
    monkeypatch.setenv("COMPATGATE_REGISTRY_AUTH", "ci:hidden")

    assert (refused.exit_code, "Set COMPATGATE_REGISTRY_AUTH" in refused.stderr) == (2, True)
    assert (in_url.exit_code, "hidden" in in_url.output) == (0, False)
    assert cli(f"check new --registry {registry.url} --subject healthy").exit_code == 0


@pytest.mark.parametrize(
    "command",
    [
        "check new --subject healthy --registry",
        "history healthy --registry",
        "policy init --output new.yaml --registry",
        "scan --subject healthy --registry",
        "doctor --upstream",
    ],
)
def test_extra_headers_are_sent(cli, registry, monkeypatch, command):
    async def route(request, proceed):
        sent = [request.headers.get(name) for name in ("target-sr-cluster", "Confluent-Identity-Pool-Id", "X-Key")]
        return await proceed() if sent == ["lsrc-1", "pool-1", "a: b"] else error(401, 401, "Unauthorized")

    registry.fault = route
    assert cli(f"{command} {registry.url}", new=PATCHED).exit_code != 0
    monkeypatch.setenv(HEADERS, "target-sr-cluster: lsrc-1, Confluent-Identity-Pool-Id:pool-1\r\nX-Key: a: b\n")
    assert cli(f"{command} {registry.url}").exit_code == 0


@pytest.mark.parametrize("command", ["scan --registry", "doctor --upstream"])
@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ("a: b, key=hidden", "entry 2 is not a header"),
        ("a: hidden\rb: c", "entry 1 is not a header"),
        ("a:", "entry 1 is not a header"),
        ("a: hidden, A: b", "the header A is given twice"),
        ("Authorization: hidden", "Compatgate sets the header Authorization itself"),
    ],
)
def test_bad_extra_headers_are_named_but_not_shown(cli, registry, monkeypatch, command, headers, cause):
    monkeypatch.setenv(HEADERS, headers)

    refused = cli(f"{command} {registry.url}")

    assert (refused.exit_code, f"{HEADERS}: {cause}" in refused.stderr, "hidden" in refused.output) == (2, True, False)


def test_scan(cli, registry):
    report = json.loads(cli(f"scan --registry {registry.url} --format json").stdout)

    by_name = {scan["subject"]: scan for scan in report["subjects"]}
    assert [(version["version"], version["decision"]) for version in by_name["rescaled"]["versions"]] == [
        ("1.0.0", "allow"),
        ("2.0.0", "reject"),
        ("2.0.1", "reject"),
    ]
    assert [
        (stored_break["registry_version"], stored_break["rule"], stored_break["silent"])
        for name in ("rescaled", HOSTILE)
        for stored_break in by_name[name]["breaks"]
    ] == [
        (2, "decimal-rescaled", True),
        (2, "type-mismatch", False),
    ]
    counts = ("subjects", "versions", "refused", "refused_only_as_undeclared", "silent_breaks", "subjects_on_none")
    assert [report["summary"][key] for key in counts] == [6, 11, 4, 2, 1, 2]


def test_scan_under_a_policy_as_a_table_and_as_a_page(cli, registry, tmp_path):
    policy = "defaults: {declare: never, actions: {inherited: warn}}"

    table = cli(f"scan --registry {registry.url} --policy p --subject 're*' --subject undeclared", p=policy).stdout
    cli(f"scan --registry {registry.url} --format html --output scan.html")

    assert re.search(r"rescaled +AVRO +FULL_TRANSITIVE +3 +2.0.1 +1 +1 +decimal-rescaled", table)
    assert "1 versions would have been held or rejected" in table
    page = (tmp_path / "scan.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert not re.search(r'<script|<link|src=|url\(|href="[^#]', page)


def test_scan_counts_a_version_that_the_gate_would_call_invalid(cli, own_upstream, gate):
    invalid = order(fee(), {"name": "note", "type": "string", "default": None})
    own_upstream.direct.load("s", FIRST, invalid)

    report = json.loads(cli(f"scan --registry {own_upstream.url} --format json").stdout)

    version = report["subjects"][0]["versions"][1]
    assert (version["decision"], version["refused"], version["findings"][0]["path"]) == ("reject", True, "note")
    assert {"rule": "schema-invalid", "count": 1} in report["summary"]["rules"]
    assert gate.register(fresh(), invalid).status == 422


def test_a_scan_of_a_misspelt_subject_is_no_clean_result(cli, registry):
    result = cli(f"scan --registry {registry.url} --subject helthy")

    assert (result.exit_code, 'no subject matches "helthy"' in result.stderr) == (2, True)


def test_one_unreadable_subject_does_not_hide_the_others(cli, registry):
    async def broken(request, proceed):
        return error(500, 50001, "store error") if "/healthy/" in request.path else await proceed()

    registry.fault = broken
    result = cli(f"scan --registry {registry.url}")

    assert result.exit_code == 2
    assert "healthy could not be read" in result.stdout
    assert "rescaled" in result.stdout
    assert "level is unknown" in cli(f"policy init --registry {registry.url}").stderr
    assert "cannot be reached" in cli(f"scan --registry http://127.0.0.1:{free_port()}").stderr


def test_policy_init_copies_the_levels_and_unfreezes_a_broken_subject(cli, registry):
    patch = f"check new --registry {registry.url} --subject rescaled"
    assert cli(patch, new=order(fee(4), optional("note"), doc="x")).exit_code == 1

    cli(f"policy init --registry {registry.url} --output policy.yaml")

    def stated(subject):
        values = json.loads(cli(f"policy explain '{subject}' --format json").stdout)
        return [value["value"] for value in values if value["key"] in ("compatibility", "actions.inherited")]

    assert [stated(subject) for subject in ("healthy", "rescaled", HOSTILE)] == [
        ["BACKWARD", "reject"],
        ["FULL_TRANSITIVE", "warn"],
        ["NONE", "warn"],
    ]
    assert cli(f"{patch} --policy policy.yaml").exit_code == 0
    assert (
        'did you mean "healthy"'
        in cli(f"policy check p --registry {registry.url}", p="subjects: [{match: helthy}]").stdout
    )


def doctor_rows(result):
    return [(row["status"], row["check"], row["message"]) for row in json.loads(result.stdout)]


def test_doctor_lists_contradictions_and_changes_nothing(cli, registry, tmp_path):
    policy = "subjects: [{match: healthy, actions: {incompatible: approve}}, {match: rescaled, baseline: 2}]"

    result = cli(f"doctor --upstream {registry.url} --policy p --format json", p=policy)

    warnings = {message.rpartition(": ")[2]: message for status, _, message in doctor_rows(result) if status == "warn"}
    assert (result.exit_code, sorted(warnings)) == (0, sorted([HOSTILE, "healthy", "open", "rescaled", "thrift"]))
    assert "the registry's BACKWARD would refuse it" in warnings["healthy"]
    assert "cannot read THRIFT" in warnings["thrift"]
    assert [file.name for file in tmp_path.iterdir()] == ["p"]


def test_doctor_says_where_the_only_check_of_an_unread_format_falls_short(cli, own_upstream):
    direct = own_upstream.direct
    load_unread(direct, "thrift")
    direct.send("PUT", "/config/thrift", {"compatibilityGroup": "major"})
    direct.send("PUT", "/mode/thrift?force=true", {"mode": "IMPORT"})
    direct.send("PUT", f"/config/{direct.load('renamed', FIRST)}", {"alias": "thrift/versions"})

    result = cli(f"doctor --upstream {own_upstream.url} --policy p --format json", p="defaults: {compatibility: FULL}")

    warnings = " ".join(message for status, _, message in doctor_rows(result) if status == "warn")
    for gap in ("mode is IMPORT", "compatibilityGroup", "BACKWARD applies and not the policy's FULL", "route: renamed"):
        assert gap in warnings


def test_doctor_names_everything_that_fails(cli, registry):
    async def refusing(request, proceed):
        return error(401, 401, "Unauthorized")

    registry.fault = refusing
    nobody = f"127.0.0.1:{free_port()}"
    options = f"--database postgresql://gate:hidden@{nobody}/x --kafka-bootstrap {nobody} --upstream-timeout 0.5"

    result = cli(f"doctor --upstream {registry.url} --policy p --tls-cert p {options} --format json", p="mode: x")

    failed = [check for status, check, _ in doctor_rows(result) if status == "fail"]
    assert (result.exit_code, failed) == (1, ["policy", "credentials", "ledger", "kafka", "tls"])
    assert "hidden" not in result.output


def test_doctor_reads_a_running_gates_ledger(cli, gate):
    assert "has format 2" in cli(f"doctor --data-dir {gate.folder / 'data'}").stdout


def test_history(cli, gate, registry):
    gate.load("changelog", FIRST, PATCHED, order(fee(), declares="3.0.0"))

    entries = gate.cli_json("history", "changelog")

    assert [
        (entry["version"], entry["bump"], [change["rule"] for change in entry["changes"]]) for entry in entries
    ] == [
        ("3.0.0", "major", ["optional-field-removed"]),
        ("1.0.1", "patch", ["optional-field-added"]),
        ("1.0.0", "none", []),
    ]
    markdown = cli(f"history healthy --registry {registry.url} --format markdown").stdout
    assert markdown.startswith(
        '## 1.0.1 (patch, registry version 2)\n\n- patch: note: The optional field "note", a string or null, was added.'
    )
    assert "decimal(9, 2)" in cli(f"describe --registry {registry.url} --subject rescaled --version 1.0.0").stdout
    assert 'no subject "nothing"' in cli(f"history nothing --registry {registry.url}").stderr
