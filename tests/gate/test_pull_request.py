"""A held change goes from a pull request to the registry: `check --request-approval`, an approver, and `publish`."""

import json
import re
import sqlite3
from base64 import b64encode
from contextlib import closing

import pytest
from aiohttp import web

from tests.support.docs import code_blocks
from tests.support.gate import Gate, fresh
from tests.support.schemas import BROKEN, FIRST, ID, PATCHED, fee, optional, order
from tests.support.upstream import error

pytestmark = pytest.mark.integration

LINK = "https://git.example/shop/schemas/pull/7?tab=files&w=1"
RESCALED = order(fee(4), declares="2.0.0")
PRICE = {"name": "price", "type": "shop.Money"}


def money(*fields, **properties):
    return {"type": "record", "name": "Money", "namespace": "shop", "fields": list(fields), **properties}


class Checkout:
    """A folder of schema files. The subject of each is a new prefix, followed by the file's name."""

    def __init__(self, gate, folder, policy_section="held"):
        self.gate, self.folder, self.prefix = gate, folder, fresh(policy_section)

    def save(self, **files):
        """Write files, of which `a_avsc` is `a.avsc`, and `b__a_avsc` is `b/a.avsc`."""
        for name, schema in files.items():
            path = self.folder / name.replace("__", "/").replace("_", ".")
            path.parent.mkdir(exist_ok=True)
            path.write_text(schema if isinstance(schema, str) else json.dumps(schema, indent=2))
        return self

    def subject(self, stem="order"):
        return f"{self.prefix}.{stem}"

    def run(self, command, *options, path=".", registry=None):
        target = ("--registry", registry or self.gate.url, "--subject", self.subject("{stem}"))
        return self.gate.cli(command, path, *target, *options, cwd=self.folder)

    def publish(self, **files):
        result = self.save(**files).run("publish")
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def request(self, *options, path="order.avsc"):
        """Request the approval of one file, and return its id."""
        result = self.run("check", "--request-approval", "--format", "json", *options, path=path)
        return json.loads(result.stdout)["approval"]["id"]

    def versions(self, *stems):
        return [self.gate.versions(self.subject(stem)) for stem in stems]


@pytest.fixture
def checkout(proxy, tmp_path):
    return Checkout(proxy, tmp_path)


@pytest.fixture
def held(checkout):
    """A checkout whose `order.avsc` would be held."""
    checkout.gate.load(checkout.subject(), FIRST)
    return checkout.save(order_avsc=RESCALED)


def approval(gate, approval_id):
    return gate.admin.get(f"/api/v1/approvals/{approval_id}")


def approvals_of(gate, subject):
    return gate.admin.get(f"/api/v1/approvals?subject={subject}")["items"]


def decide(gate, approval_id, ruling="approve", reason="the topic is replayed"):
    assert gate.admin.send("POST", f"/api/v1/approvals/{approval_id}/{ruling}", {"reason": reason}).status == 200


def ask(client, subject, schema, **keys):
    return client.send("POST", f"/compatgate/v1/subjects/{subject}/approvals", {"schema": json.dumps(schema), **keys})


def basic(user):
    return "Basic " + b64encode(f"{user}:secret".encode()).decode()


# Requesting an approval


def test_held_change_in_a_shared_type_goes_from_pull_request_to_registry(gate, tmp_path):
    checkout = Checkout(gate, tmp_path)
    checkout.publish(order_avsc=order(PRICE), money_avsc=money(fee()))
    checkout.save(order_avsc=order(PRICE, declares="2.0.0"), money_avsc=money(fee(4), **{"x-semver": "2.0.0"}))

    requested = checkout.run("check", "--request-approval", "--pull-request", LINK)
    ids = re.findall(r"Approval (\w+) is pending", requested.stdout)
    assert (requested.returncode, len(ids)) == (1, 2)
    assert checkout.run("check", "--request-approval").stdout == requested.stdout

    decide(gate, ids[0])
    early = checkout.run("publish")
    assert (early.returncode, f"Approval {ids[1]} is pending" in early.stdout) == (1, True)
    assert checkout.versions("money", "order") == [[1], [1]]

    decide(gate, ids[1])
    checked = checkout.run("check")
    assert (checked.returncode, checked.stdout.count("was approved by")) == (0, 2)

    assert checkout.publish().splitlines() == [
        f"money.avsc: registered (2.0.0, subject {checkout.subject('money')}, registry version 2, approved)",
        f"order.avsc: registered (2.0.0, subject {checkout.subject()}, registry version 2, approved)",
        "2 registered, 0 already stored.",
    ]
    assert [(approval(gate, each)["status"], approval(gate, each)["pull_request"]) for each in ids] == [
        ("spent", LINK)
    ] * 2
    assert checkout.publish().endswith("0 registered, 2 already stored.\n")


def test_approval_of_files_is_spent_by_javas_spelling(checkout, upstream):
    # The misspelt key gets a warning where the type is inlined, and none where it is a reference.
    note = {"name": "note", "type": "string", "dfault": "x"}
    gate, subject = checkout.gate, checkout.subject()
    gate.load(subject, order({"name": "price", "type": money(fee(), note)}, namespace="shop"))
    checkout.save(order_avsc=order(PRICE, declares="2.0.0", namespace="shop"), money_avsc=money(fee(4), note))
    upstream.seen.clear()

    approval_id = checkout.request()
    decide(gate, approval_id)

    assert upstream.writes() == []
    inlined = {"fields": [fee(4), note | {"type": {"type": "string"}}], "name": "Money", "type": "record"}
    javas = {"x-semver": "2.0.0", "name": "shop.Order", "type": "record", "fields": [ID, PRICE | {"type": inlined}]}
    assert gate.register(subject, javas).verdict == (200, "allow", "major", "2.0.0")
    assert approval(gate, approval_id)["status"] == "spent"


def test_approval_is_spent_by_a_class_that_java_generated_with_string_fields(held):
    decide(held.gate, held.request())
    generated = RESCALED | {"fields": [ID | {"type": {"type": "string", "avro.java.string": "String"}}, fee(4)]}

    assert held.gate.register(held.subject(), generated).verdict == (200, "allow", "major", "2.0.0")


def test_approval_covers_neither_other_files_nor_other_metadata(proxy):
    subject = proxy.load(fresh("held"), order({"name": "price", "type": money(fee())}))
    new = order(PRICE, declares="2.0.0")

    def status(shared_type, **keys):
        return ask(proxy, subject, new, files={"shop.Money": json.dumps(shared_type)}, **keys).json["approval"]

    decide(proxy, status(money(fee(4)))["id"])

    assert status(money(fee(4)))["status"] == "approved"
    assert status(money(fee(5)))["status"] == "pending"
    assert status(money(fee(4), doc="edited"))["status"] == "pending"
    for keys in ({"properties": {"a": "b"}}, {"tags": {"Order.id": ["PII"]}}, {"sensitive": ["a"]}):
        assert status(money(fee(4)), metadata=keys)["status"] == "pending"
    assert status(money(fee(4)), ruleSet={"domainRules": [{"name": "r", "type": "CEL"}]})["status"] == "pending"


def test_approval_does_not_cover_another_document_that_claims_a_references_id(proxy):
    uri = "https://schemas.example/code.json"
    subject = proxy.load(fresh("held"), {"properties": {"code": {"maxLength": 100}}}, schemaType="JSON")
    new = {"properties": {"code": {"$ref": uri}}, "x-semver": "2.0.0"}

    def approval_with(longest):
        files = {uri: json.dumps({"maxLength": 50}), "other": json.dumps({"$id": uri, "maxLength": longest})}
        return ask(proxy, subject, new, schemaType="JSON", files=files).json["approval"]

    decide(proxy, approval_with(99)["id"])

    assert (approval_with(99)["status"], approval_with(1)["status"]) == ("approved", "pending")


def test_approval_without_a_content_digest_wins_over_a_later_one_for_another_spelling(held):
    gate, subject = held.gate, held.subject()
    old = gate.register(subject, RESCALED)
    gate.approve(old)
    with closing(sqlite3.connect(gate.folder / "data/ledger.db")) as ledger, ledger:
        ledger.execute("UPDATE approvals SET content = NULL WHERE id = ?", [old.approval])  # As release 0.1.0 left it.

    assert gate.register(subject, RESCALED | {"namespace": ""}).verdict[1] == "hold"

    assert held.request() == old.approval
    held.publish()
    assert approval(gate, old.approval)["status"] == "spent"


def test_denial_is_shown_and_holds_for_every_spelling(held):
    approval_id = held.request()
    decide(held.gate, approval_id, "deny", "finance reads this\x1b[2J")

    checked = held.run("check", "--request-approval")

    assert (checked.returncode, "order.avsc: reject" in checked.stdout) == (1, True)
    assert re.search(rf"Approval {approval_id} was denied by \S+: finance reads this\\x1b", checked.stdout)
    respelt = held.gate.register(held.subject(), RESCALED | {"namespace": ""})
    assert (respelt.verdict[1], respelt.approval) == ("reject", approval_id)


def test_approvers_see_the_link_and_the_owner_hears_of_the_request_once(held):
    gate, approval_id = held.gate, held.request()
    held.request("--pull-request", LINK)
    held.request("--pull-request", "https://elsewhere.example/")

    [_, decision] = gate.decisions(held.subject())
    assert (decision["decision"], decision["outcome"], decision["approval_id"]) == ("hold", "stopped", approval_id)
    assert LINK in gate.cli("approvals", "show", approval_id).stdout
    assert LINK in gate.cli("approvals", "list", "--subject", held.subject()).stdout
    for page in (f"/approvals/{approval_id}", f"/decisions/{decision['id']}"):
        assert f'<a href="{LINK.replace("&", "&amp;")}" rel="noopener' in gate.admin.send("GET", page).body.decode()


@pytest.mark.parametrize(
    "link",
    [
        "javascript:alert(1)",
        "//git.example/7",
        'https://git.example/"><script>',
        "https://git.example/7\n",
        "https://git.example:hidden@elsewhere.example/",
        "https://git.example\\.elsewhere.example/",
        "https://g\u0456t.example/",
        "https://git.example/" + "7" * 1000,
        7,
    ],
    ids=lambda link: repr(link)[:30],
)
def test_only_a_plain_web_link_is_taken(proxy, tmp_path, link):
    checkout = Checkout(proxy, tmp_path).save(order_avsc=RESCALED)

    answer = ask(proxy, checkout.subject(), RESCALED, pull_request=link)
    result = checkout.run("check", "--request-approval", "--pull-request", link)

    assert (answer.status, "http or https URL" in answer.message) == (400, True)
    assert (result.returncode, "--pull-request takes an http or https URL" in result.stderr) == (2, True)
    assert "hidden" not in answer.message + result.stderr


def test_new_push_voids_only_the_callers_own_pending_request(proxy):
    subject = proxy.load(fresh("held"), FIRST)

    def push(user, doc):
        answer = ask(proxy.as_user(basic(user)), subject, RESCALED | {"doc": doc}, pull_request=LINK)
        return answer.json["approval"]["id"]

    decide(proxy, approved := push("ci", "first"))
    ids = [approved, push("ci", "second"), push("ci", "third"), push("stranger", "fourth")]

    assert [approval(proxy, each)["status"] for each in ids] == ["approved", "void", "pending", "pending"]
    assert approval(proxy, ids[2])["requested_by"] == ["ci"]


def test_pending_requests_of_a_subject_are_bounded(held):
    gate, subject = held.gate, held.subject()
    ids = [ask(gate, subject, RESCALED | {"doc": str(number)}).json["approval"]["id"] for number in range(20)]

    refused = held.run("check", "--request-approval")

    assert (refused.returncode, "limit of 20" in refused.stdout) == (2, True)
    assert len(approvals_of(gate, subject)) == 20
    assert ask(gate, subject, RESCALED | {"doc": "0"}).json["approval"]["id"] == ids[0]
    decide(gate, ids[0], "deny")
    assert held.request() not in ids


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize("keys", [{}, {"files": {}}])
def test_caller_whom_the_registry_refuses_opens_nothing(proxy, upstream, status, keys):
    subject = proxy.load(fresh("held"), FIRST)

    async def guard(request, proceed):
        is_refused = request.path.startswith(f"/subjects/{subject}") and request.headers["Authorization"] != basic("ci")
        return error(status, status, "Not yours") if is_refused else await proceed()

    with upstream.misbehaving(guard):
        refused = ask(proxy.as_user(basic("stranger")), subject, RESCALED, **keys)
        assert (refused.status, approvals_of(proxy, subject), len(proxy.decisions(subject))) == (status, [], 1)
        assert ask(proxy.as_user(basic("ci")), subject, RESCALED, **keys).json["approval"]["status"] == "pending"


@pytest.mark.parametrize(
    ("section", "schema", "status", "note"),
    [("held", PATCHED, 0, ""), ("plain", BROKEN, 1, "cannot lift a rejection"), ("watched", BROKEN, 1, "observe mode")],
)
def test_nothing_is_opened_for_a_schema_that_is_not_held(proxy, tmp_path, section, schema, status, note):
    checkout = Checkout(proxy, tmp_path, section).save(order_avsc=schema)
    subject = proxy.load(checkout.subject(), FIRST)

    result = checkout.run("check", "--request-approval", "--pull-request", "")

    assert (result.returncode, note in result.stderr) == (status, True)
    assert "approval" not in ask(proxy, subject, schema).json
    assert approvals_of(proxy, subject) == []


def test_plain_check_opens_nothing_and_says_how_to(held):
    assert "--request-approval" in held.run("check").stderr
    assert approvals_of(held.gate, held.subject()) == []


def test_version_that_bypassed_the_gate_earlier_does_not_void_the_approval(held, upstream):
    upstream.direct.load(held.subject(), FIRST | {"doc": "registered directly"})
    decide(held.gate, held.request())

    assert held.gate.register(held.subject(), RESCALED).status == 200


def test_approved_schema_does_not_pass_if_the_registry_would_refuse_it(held, upstream):
    async def stricter(request, proceed):
        refusal = web.json_response({"is_compatible": False, "messages": ["TYPE_MISMATCH"]})
        return refusal if request.path.startswith("/compatibility") else await proceed()

    decide(held.gate, held.request())
    with upstream.misbehaving(stricter):
        result = held.run("check")

    assert (result.returncode, "reject[registry-refuses]" in result.stdout) == (1, True)


def test_request_needs_a_gate_and_its_own_verdict(held, upstream):
    def message(result):
        assert result.returncode == 2
        return result.stderr

    assert "plain registry" in message(held.run("check", "--request-approval", registry=upstream.direct.url))
    assert "leave out --policy" in message(held.run("check", "--request-approval", "--compatibility", "NONE"))
    assert "goes with --request-approval" in message(held.run("check", "--pull-request", LINK))
    assert "needs --registry" in message(held.gate.cli("check", "order.avsc", "--request-approval", cwd=held.folder))


def test_link_in_every_format_and_the_limit_of_the_gate(tmp_path):
    options = ("--public-url", "https://gate.example", "--max-pending-approvals", 1)
    policy = "defaults: {actions: {incompatible: approve, unsupported: approve}}"
    with Gate(tmp_path / "gate", *options, policy=policy) as gate:
        checkout = Checkout(gate, tmp_path).save(order_avsc=RESCALED, event_proto='syntax = "proto3"; message E {}')
        gate.load(checkout.subject(), FIRST)
        approval_id = checkout.request()

        for style in ("text", "json", "markdown", "github", "junit", "sarif"):
            output = checkout.run("check", "--format", style, path="order.avsc").stdout
            assert f"https://gate.example/approvals/{approval_id}" in output, style

        other = gate.load("other", FIRST)
        assert "max-pending-approvals" in ask(gate, other, RESCALED).message
        decide(gate, approval_id)
        decide(gate, checkout.request(path="event.proto"))
        assert "registered" in checkout.run("publish", path="event.proto").stdout
        assert "1 already stored" in checkout.run("publish", path="event.proto").stdout


# Publishing


def test_publish_registers_referenced_files_first_and_only_what_changed(checkout, upstream):
    currency = {"type": "enum", "name": "shop.Currency", "symbols": ["EUR"]}
    in_currency = {"name": "currency", "type": "Currency"}
    checkout.save(order_avsc=order(PRICE), money_avsc=money(in_currency), unit_avsc=currency)

    dry_run = checkout.run("publish", "--dry-run", path="order.avsc")
    assert re.findall(r"(\w+)\.avsc: would be registered \(1\.0\.0", dry_run.stdout) == ["unit", "money", "order"]
    assert (dry_run.returncode, upstream.writes()) == (0, [])

    checkout.publish()
    assert checkout.publish(money_avsc=money(in_currency, optional("note"))).endswith(
        "2 registered, 1 already stored.\n"
    )
    assert checkout.gate.get(f"/subjects/{checkout.subject()}/versions/2")["references"] == [
        {"name": "shop.Currency", "subject": checkout.subject("unit"), "version": 1},
        {"name": "shop.Money", "subject": checkout.subject("money"), "version": 2},
    ]
    upstream.seen.clear()
    assert checkout.publish().endswith("0 registered, 3 already stored.\n")
    assert upstream.writes() == []


@pytest.mark.parametrize(
    "id_keys", [{}, pytest.param({"$id": "https://shop.example/o"}, marks=pytest.mark.integration)]
)
def test_json_schemas_in_several_folders_are_approved_and_published(checkout, id_keys):
    def save(code_type, version):
        declared = {"x-semver": version}
        return checkout.save(
            order_json={"type": "object", "properties": {"price": {"$ref": "lib/money.json"}}, **declared, **id_keys},
            lib__money_json={"type": "object", "properties": {"code": {"$ref": "code.json"}}, **declared},
            lib__code_json={"type": code_type, **declared},
        )

    save("string", "1.0.0").publish()
    assert checkout.gate.get(f"/subjects/{checkout.subject('code')}/versions/1")["schemaType"] == "JSON"

    for approval_id in re.findall(
        r"Approval (\w+)", save("integer", "2.0.0").run("check", "--request-approval").stdout
    ):
        decide(checkout.gate, approval_id)

    assert checkout.publish().count("registry version 2, approved") == 3


@pytest.mark.parametrize(
    ("files", "status", "cause"),
    [
        ({"order_avsc": BROKEN}, 1, "reject[decimal-rescaled]"),
        ({"order_avsc": "{"}, 2, "error: order.avsc"),
        ({"order_avsc": order(PRICE)}, 2, "shop.Money"),
        ({"old__fine_avsc": FIRST}, 2, "has the same subject"),
        ({"a_json": {"$ref": "b.json"}, "b_json": {"items": {"$ref": "a.json"}}}, 2, "itself through b.json"),
    ],
)
def test_one_bad_file_stops_publish_before_it_writes(proxy, upstream, tmp_path, files, status, cause):
    checkout = Checkout(proxy, tmp_path, "plain").save(fine_avsc=FIRST, **files)
    upstream.direct.load(checkout.subject(), FIRST)

    result = checkout.run("publish")

    assert (result.returncode, upstream.writes()) == (status, [])
    assert cause in result.stdout
    assert result.stdout.endswith("Nothing was registered.\n")


def test_publish_that_was_cut_short_is_finished_by_the_next_run(checkout, upstream):
    async def refuse_order(request, proceed):
        is_refused = request.is_registration and checkout.subject() in request.path
        return error(403, 403, "No writes to this subject") if is_refused else await proceed()

    with upstream.misbehaving(refuse_order):
        stopped = checkout.save(order_avsc=order(PRICE), money_avsc=money(fee())).run("publish")

    assert (stopped.returncode, "money.avsc: registered" in stopped.stdout) == (2, True)
    assert "order.avsc: No writes to this subject" in stopped.stderr
    assert checkout.publish().endswith("1 registered, 1 already stored.\n")
    assert checkout.versions("money", "order") == [[1], [1]]


def test_publish_leaves_a_version_that_a_producer_registered_with_its_types_inlined(checkout):
    checkout.gate.load(checkout.subject(), order({"name": "price", "type": money(fee())}))

    checkout.publish(order_avsc=order(PRICE), money_avsc=money(fee()))

    assert checkout.versions("money", "order") == [[1], [1]]


def test_publish_registers_an_edit_that_changes_only_the_bytes_on_the_wire(checkout):
    inlined = {"name": "price", "type": money(fee())}
    checkout.gate.load(checkout.subject(), order(inlined, {"name": "n", "type": ["null", "int"]}))

    checkout.publish(order_avsc=order(PRICE, {"name": "n", "type": ["int", "null"]}), money_avsc=money(fee()))

    assert checkout.versions("money", "order") == [[1], [1, 2]]


def test_publish_recognises_a_version_whose_text_the_registry_has_rewritten(checkout):
    reference = {"name": "shop.Money", "subject": checkout.gate.load(checkout.subject("money"), money(fee()))}
    with_short_name = order(PRICE | {"type": "Money"}, namespace="shop")
    checkout.gate.load(checkout.subject(), with_short_name, references=[reference | {"version": 1}])

    assert "2 already stored" in checkout.publish(order_avsc=order(PRICE, namespace="shop"), money_avsc=money(fee()))


def test_wrapper_that_refers_to_the_latest_version_is_checked_against_the_file(checkout):
    reference = {"name": "shop.Money", "subject": checkout.subject("money"), "version": -1}
    wrapper = {"schema": json.dumps(order(PRICE)), "references": [reference]}
    checkout.publish(cart_avsc=wrapper, money_avsc=money(fee()))

    result = checkout.save(money_avsc=money(fee(4))).run("publish")

    assert "[decimal-rescaled] price.fee" in result.stdout
    assert checkout.versions("money", "cart") == [[1], [1]]


@pytest.mark.parametrize("section", ["annotated", "watched"])
def test_publish_can_be_run_again_where_the_gate_annotates_or_observes(proxy, tmp_path, section):
    checkout = Checkout(proxy, tmp_path, section)
    checkout.publish(order_avsc=order(PRICE), money_avsc=money(fee()))

    assert checkout.publish().endswith("0 registered, 2 already stored.\n")


def test_observe_mode_does_not_stop_publish(proxy, tmp_path):
    checkout = Checkout(proxy, tmp_path, "watched")
    checkout.publish(order_avsc=FIRST)

    assert "registry version 2, reject in observe mode" in checkout.publish(order_avsc=BROKEN)


def test_publish_to_a_plain_registry_applies_the_built_in_policy(checkout, upstream):
    def publish(**files):
        return checkout.save(**files).run("publish", registry=upstream.direct.url)

    assert publish(order_avsc=order(PRICE), money_avsc=money(fee())).returncode == 0
    assert "2 already stored" in publish().stdout
    rejected = publish(money_avsc=money(fee(4)))
    assert (rejected.returncode, "plain registry" in rejected.stderr) == (1, True)


def test_declared_version_is_the_same_in_an_environment_that_skipped_some(tmp_path):
    page = "docs/guides/several-environments.md"
    [policy], [release] = code_blocks(page, "yaml"), code_blocks(page, "json")
    drafts = [order(declares="1.0.0"), order(optional("note"), declares="1.0.1")]
    with Gate(tmp_path / "dev", policy=policy) as dev, Gate(tmp_path / "prod", policy=policy) as prod:
        checkout = Checkout(dev, tmp_path / "schemas")

        def publish(gate, schema):
            return checkout.save(order_avsc=schema).run("publish", registry=gate.url)

        for gate, schema in [(dev, drafts[0]), (prod, drafts[0]), (dev, drafts[1]), (dev, release), (prod, release)]:
            assert publish(gate, schema).returncode == 0

        assert dev.numbers(checkout.subject())[-1] == (3, "1.0.2", "live")
        assert prod.numbers(checkout.subject())[-1] == (2, "1.0.2", "live")
        assert "version-undeclared" in publish(prod, json.loads(release) | {"doc": "The version is stale."}).stdout
