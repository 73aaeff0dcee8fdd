"""The overview, the lists of decisions, the diff and the scan's report say what really happened."""

import html
import re
import shlex

import pytest

from tests.gate.conftest import POLICY
from tests.gate.test_console import words
from tests.support.gate import Gate, day, fresh
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, optional, order
from tests.support.upstream import error

pytestmark = pytest.mark.integration


def page(gate, path):
    answer = gate.admin.send("GET", path)
    assert answer.status == 200, answer.body
    return answer.body.decode()


def listed_ids(text):
    return [int(decision_id) for decision_id in re.findall(r'href="/decisions/(\d+)"', text)]


def test_the_overview_counts_what_happened(tmp_path, own_upstream):
    async def refuse(request, proceed):
        return (
            error(409, 409, "No.")
            if request.path.endswith("/versions") and request.method == "POST"
            else await proceed()
        )

    with Gate(tmp_path / "gate", "--upstream", own_upstream.url, "--sweep-seconds", 0, policy=POLICY) as gate:
        for subject in ("plain", "watched.a", "held.a", "bypassed"):
            gate.load(subject, FIRST)
        gate.register("plain", BROKEN)
        gate.register("plain", BROKEN)
        gate.register("never", {"type": "nothing"})
        gate.register("held.a", BROKEN | {"x-semver": "2.0.0"})
        gate.load("watched.a", BROKEN)
        own_upstream.direct.load("bypassed", BROKEN, order(fee(4), optional("note")))
        gate.load("bypassed", order(fee(4), optional("note"), optional("fax")))
        assert gate.cli("deprecate", "plain", "fee").returncode == 0
        with own_upstream.misbehaving(refuse):
            assert gate.register("plain", PATCHED).status == 409

        overview = page(gate, "/")
        legend = re.findall(r'class="key (\w+)" href="([^"]+)">(\d+)', overview)
        assert {result: int(count) for result, _, count in legend} == {
            "admitted": 5,
            "held": 1,
            "rejected": 2,
            "let_through": 2,
            "bypassed": 1,
            "registry_refused": 1,
        }
        for _, link, count in legend:
            assert len(listed_ids(page(gate, html.unescape(link)))) == int(count)
        rejections = overview.partition("Recent rejections")[2].partition("</section>")[0]
        assert re.search(r"never register Invalid schema.*\u00d72 plain", words("<main>" + rejections))
        assert "decimal-rescaled 2 2" in words(overview)
        assert 'href="/rules#decimal-rescaled"' in overview
        assert 'id="decimal-rescaled"' in page(gate, "/rules")


def test_a_repeat_moves_a_decision_up_in_the_console_but_not_in_the_api(gate):
    subject = gate.load(fresh(), FIRST)
    held = gate.load(f"held.{subject}", FIRST)
    gate.register(held, BROKEN | {"x-semver": "2.0.0"})
    gate.load(subject, PATCHED)
    gate.register(held, BROKEN | {"x-semver": "2.0.0"})

    newest = [each["id"] for each in gate.admin.get(f"/api/v1/decisions?limit=4&since={day(-1)}")["items"]]

    assert newest == sorted(newest, reverse=True)
    assert listed_ids(page(gate, f"/decisions?q={subject[3:].upper()}")) == [newest[1], newest[0], *newest[2:]]


def test_the_next_page_keeps_the_filters(gate):
    prefix = fresh()
    for index in range(52):
        gate.register(f"{prefix}.{index}", {"type": "nothing"})

    first = page(gate, f"/decisions?q={prefix}&result=rejected&until={day(1)}")
    second = page(gate, html.unescape(re.search(r'rel="next" href="([^"]+)"', first)[1]))

    assert (len(listed_ids(second)), len(set(listed_ids(first + second))), 'rel="next"' in second) == (2, 52, False)


def test_decisions_are_filtered_by_date(gate):
    subject = gate.load(fresh(), FIRST)
    at = gate.decisions(subject)[0]["at"]

    for period, count in {
        f"since={at[:10]}&until={at[:10]}": 1,
        f"since={at}": 1,
        f"until={at}": 0,
        f"since={at[:19]}-01:00": 0,
        f"since={day(2)}": 0,
        f"until={day(-2)}": 0,
        "until=9999-12-31": 1,
    }.items():
        assert len(gate.admin.get(f"/api/v1/decisions?subject={subject}&{period}")["items"]) == count, period
        assert len(listed_ids(page(gate, f"/decisions?subject={subject}&{period}"))) == count, period


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("/api/v1/decisions?since=yesterday", "since: write a date such as"),
        ("/api/v1/decisions?since=2030-01-02&until=2030-01-01", "ends before it begins"),
        ("/decisions?until=2030-13-01", "until: write a date such as"),
        ("/decisions?cursor=nan_1", "start again from its first page"),
    ],
)
def test_a_bad_filter_is_named(gate, path, problem):
    answer = gate.admin.send("GET", path)

    assert (answer.status, problem in answer.body.decode()) == (422, True)


def test_a_decision_links_only_to_a_subject_that_exists(gate):
    live, deleted, never = gate.load(fresh(), FIRST), gate.load(fresh("free"), FIRST), fresh()
    gate.send("DELETE", f"/subjects/{deleted}")
    gate.register(never, {"type": "nothing"})

    for subject in (live, deleted, never):
        for path in (f"/decisions/{gate.decisions(subject)[0]['id']}", f"/decisions?q={subject}"):
            assert (f'href="/subjects/{subject}"' in page(gate, path)) == (subject == live)


def test_the_diff_of_a_version_that_cannot_be_read_shows_the_texts(gate):
    subject = fresh("watched")
    gate.set_level(subject, "NONE")
    for field_type in ("Undefined", "int32"):
        text = f'syntax = "proto3";\nmessage Order {{\n  {field_type} id = 1;\n}}\n'
        gate.send("POST", f"/subjects/{subject}/versions", {"schema": text, "schemaType": "PROTOBUF"})

    diff = words(page(gate, f"/subjects/{subject}/diff"))

    assert "not compared, because version 1 is invalid or too large to read" in diff
    assert ("- Undefined id = 1; + int32 id = 1;" in diff, "No field differs" in diff) == (True, False)
    assert "the same version" in page(gate, f"/subjects/{subject}/diff?from=1&to=1")


def test_the_diff_puts_breaks_first(gate):
    old, new = order(optional("gone"), fee()), order(optional("added", "int"), fee(4))

    diff = words(page(gate, f"/subjects/{gate.load(fresh('watched'), old, new)}/diff"))

    assert re.search(r"fee .* breaks BACKWARD .* gone .* major .* added .* patch", diff)


def avro_union(amount_type):
    card = {"type": "record", "name": "Card", "fields": [{"name": "amount", "type": amount_type}]}
    bank = {"type": "record", "name": "Bank", "fields": [{"name": "amount", "type": "int"}]}
    return order({"name": "payment", "type": [card, bank]})


def json_union(amount_type):
    def branch(kind, json_type):
        properties = {"kind": {"const": kind}, "amount": {"type": json_type}}
        return {"type": "object", "properties": properties, "required": ["kind"]}

    return {"oneOf": [branch("card", {"int": "integer"}.get(amount_type, amount_type)), branch("bank", "integer")]}


@pytest.mark.parametrize(
    ("union", "schema_type", "changed", "unchanged"),
    [(avro_union, "AVRO", "Card", "Bank"), (json_union, "JSON", 'kind = "card"', 'kind = "bank"')],
)
def test_the_diff_names_the_branch_of_a_union(gate, union, schema_type, changed, unchanged):
    subject = gate.load(fresh("watched"), union("int"), union("string"), schemaType=schema_type)

    changes, _, rest = words(page(gate, f"/subjects/{subject}/diff")).partition(" unchanged ")

    assert re.search(rf"amount in the branch {changed} int.* string", changes)
    assert (unchanged in changes, f"amount in the branch {unchanged}" in rest) == (False, True)


def test_the_scan_ranks_its_subjects_and_gives_commands_that_run(gate):
    prefix = fresh("watched") + ".a.name.that.is.much.longer.than.a.column.of.sixty.characters"
    gate.load(f"{prefix}.a", FIRST, PATCHED)
    loud = gate.load(f"{prefix}.b", FIRST, order(fee(), {"name": "total", "type": "int"}))
    earlier = gate.load(f"{prefix}.c", FIRST, BROKEN, order(fee(4), optional("note")))
    latest = gate.load(f"{prefix}.d it's", FIRST, BROKEN)
    scan = ("scan", "--registry", gate.url, "--subject", f"{prefix}.*")

    table, _, steps = gate.cli(*scan).stdout.partition("What to do first")

    assert all(f"{prefix}.{letter} " in table for letter in "abcd")
    assert re.findall(r"^\d\. (.*?): Version", steps, re.MULTILINE) == [latest, earlier, loud]
    commands = re.findall(r"Next: compatgate (.*)", steps)
    assert (steps.count("Fix: "), commands[-1]) == (4, f"serve --upstream {gate.url} --observe")
    assert "decimal(9, 4)" in gate.cli(*shlex.split(commands[0])).stdout
    assert commands[0] in html.unescape(gate.cli(*scan, "--format", "html").stdout)
