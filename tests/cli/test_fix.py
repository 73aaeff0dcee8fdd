"""`check --fix` and `--diff` on files: what is written, what is left alone, and what each output format shows."""

import codecs
import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.gate import COMMAND, environment
from tests.support.git import commit, git
from tests.support.schemas import BROKEN, FIRST, fee, optional, order

OLD = """{
\t"type": "record", "name": "Order", "doc": "Заказ",
\t"fields": [
\t\t{"name": "id", "type": "string"}
\t]
}"""
NEW = OLD.replace('"string"}', '"string"},\n\t\t{"name": "qty", "type": "int"} /* per line */')
FIXED = NEW.replace('"type": "int"', '"type": ["null", "int"], "default": null')
CHECK = "check new.avsc --against old.avsc --today 2027-01-10"


def test_fix_writes_the_edit_says_what_the_code_must_do_and_changes_nothing_the_second_time(cli):
    first = cli(f"{CHECK} --fix", old_avsc=OLD, new_avsc=NEW + "\n// The end.\n")
    second = cli(f"{CHECK} --fix")

    assert (first.exit_code, second.exit_code) == (0, 0)
    assert Path("new.avsc").read_text() == FIXED + "\n// The end.\n"
    assert "Repaired:\n  qty: Made the field optional.\n    your code: Write it in every new record" in first.stdout
    assert "Repaired" not in second.stdout


def test_without_fix_nothing_is_written_and_the_edit_is_offered(cli):
    result = cli(CHECK, old_avsc=OLD, new_avsc=NEW)

    assert (result.exit_code, Path("new.avsc").read_text()) == (1, NEW)
    assert "`compatgate check --fix` would make these edits:\n  qty: Made the field optional." in result.stdout


@pytest.mark.parametrize(
    ("mark", "encoding", "line_end", "option"),
    [
        (codecs.BOM_UTF8, "utf-8", "\r\n", ""),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n", ""),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n", ""),
        (b"", "cp1251", "\r", "--encoding cp1251"),
        (b"", "utf-16-le", "\n", "--encoding utf-16-le"),
    ],
)
def test_file_keeps_its_encoding_its_byte_order_mark_and_its_line_ends(cli, mark, encoding, line_end, option):
    def saved(text):
        return mark + text.replace("\n", line_end).encode(encoding)

    assert cli(f"{CHECK} --fix {option}", old_avsc=saved(OLD), new_avsc=saved(NEW)).exit_code == 0
    assert Path("new.avsc").read_bytes() == saved(FIXED)


def test_repair_that_the_files_encoding_cannot_hold_is_reported_and_not_written(cli):
    old = codecs.BOM_UTF8 + json.dumps(order(fee() | {"doc": "Цена"}), ensure_ascii=False).encode()
    new = json.dumps(order(doc="Café"), ensure_ascii=False).encode("cp1252")

    result = cli(f"{CHECK} --fix --compatibility FULL --encoding cp1252", old_avsc=old, new_avsc=new)

    assert (result.exit_code, Path("new.avsc").read_bytes()) == (2, new)
    assert "characters that cp1252 lacks" in result.stderr


def test_yaml_keeps_its_comments(cli):
    old = "type: object\nproperties:\n  stage:\n    enum: [new, sent, lost]\n"
    new = "# Parcels\ntype: object\nproperties:\n  stage:\n    enum: [new, sent]  # in order\n    description: Where\n"

    assert cli("check new.yaml --against old.yaml --fix", old_yaml=old, new_yaml=new).exit_code == 0
    assert Path("new.yaml").read_text() == new.replace("sent]", "sent, lost]")


@pytest.mark.parametrize("inner", [json.dumps, dict], ids=["as-text", "as-an-object"])
def test_wrapper_stays_a_wrapper(cli, inner):
    wrapper = {"schemaType": "AVRO", "schema": inner(order()), "metadata": {"properties": {"team": "shop"}}}

    assert cli("check new.json --against old.avsc --fix", old_avsc=FIRST, new_json=wrapper).exit_code == 0

    fixed = json.loads(Path("new.json").read_text())
    schema = fixed["schema"] if inner is dict else json.loads(fixed["schema"])
    assert (schema, fixed["metadata"]) == (order(declares="2.0.0"), wrapper["metadata"])


def test_diff_writes_nothing_and_git_applies_it(cli):
    result = cli(f"{CHECK} --diff", old_avsc=OLD, new_avsc=NEW)
    assert (result.exit_code, Path("new.avsc").read_text()) == (1, NEW)
    assert "qty: Made the field optional." in result.stderr

    Path("fix.patch").write_text(result.stdout)
    git("apply", "fix.patch")

    assert Path("new.avsc").read_text() == FIXED


def test_rename_is_asked_about_and_never_assumed(cli):
    renamed = order(fee() | {"name": "charge"})

    asked = cli(f"{CHECK} --fix", old_avsc=FIRST, new_avsc=renamed)
    assert (asked.exit_code, json.loads(Path("new.avsc").read_text())) == (1, renamed)
    assert "add `--rename fee=charge`; if not, add `--rename fee=`" in asked.stdout

    mistyped = cli(f"{CHECK} --fix --rename fee=chrage")
    assert (mistyped.exit_code, 'no field "chrage"' in mistyped.stdout) == (1, True)

    assert cli(f"{CHECK} --fix --rename fee=charge").exit_code == 0
    assert json.loads(Path("new.avsc").read_text()) == order(
        renamed["fields"][1] | {"aliases": ["fee"]}, declares="2.0.0"
    )
    assert "--rename fee=charge calls for no edit" in cli(f"{CHECK} --fix --rename fee=charge").stderr


def test_consumers_objection_is_not_worked_around(cli):
    policy = "subjects: [{match: '*', consumers: [{id: billing, reads: [fee]}]}]"

    result = cli(f"{CHECK} --fix --policy p.yaml --subject s", old_avsc=FIRST, new_avsc=order(), p_yaml=policy)

    assert (result.exit_code, json.loads(Path("new.avsc").read_text())) == (1, order())
    assert "consumer-field-affected at fee" in result.stdout.partition("Not repaired:")[2]


def test_shared_type_is_repaired_in_its_own_file_before_the_files_that_use_it(cli, save):
    def money(*fields):
        return {"type": "record", "name": "Money", "fields": list(fields)}

    price, qty = {"name": "price", "type": "Money"}, {"name": "qty", "type": "int"}
    save({"s/order.avsc": order(price), "s/money.avsc": money(fee()), "s/other.avsc": order(price, name="Other")})
    commit()
    save({"s/order.avsc": order(price, qty), "s/money.avsc": money(fee(4))})

    result = cli("check s --against-git HEAD --fix")

    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "3 schemas checked: 3 allowed. 2 were repaired.")
    assert [field["name"] for field in json.loads(Path("s/money.avsc").read_text())["fields"]] == ["fee", "fee_v2"]
    assert json.loads(Path("s/order.avsc").read_text()) == order(price, optional("qty", "int"))


def test_diff_has_the_edits_that_a_repaired_shared_type_calls_for_in_other_files(cli, save):
    money = {"type": "record", "name": "Money", "fields": [{"name": "cur", "type": "string"}]}
    save({"s/order.avsc": order({"name": "total", "type": "Money"}), "s/money.avsc": money})
    commit()
    save({"s/money.avsc": money | {"fields": [{"name": "currency", "type": "string"}]}})

    Path("fix.patch").write_text(cli("check s --against-git HEAD --diff --rename cur=currency").stdout)
    git("apply", "fix.patch")

    assert cli("check s --against-git HEAD").stdout.endswith("2 schemas checked: 2 allowed.\n")


def test_held_change_is_told_which_edits_to_make_before_it_asks_for_the_approval(cli):
    files = {"old_avsc": FIRST, "new_avsc": order(), "p_yaml": "defaults: {actions: {major: approve}}"}

    result = cli(f"{CHECK} --fix --policy p.yaml", **files)

    assert (result.exit_code, json.loads(Path("new.avsc").read_text())) == (1, order())
    assert '"x-semver": "2.0.0"' in result.stdout.partition("make them yourself first:")[2]


def test_file_that_a_repair_leaves_as_it_was_in_git_is_still_reported(cli, save):
    save({"s/a.avsc": order({"name": "n", "type": "long"})})
    commit()
    save({"s/a.avsc": order({"name": "n", "type": "int"})})

    [entry] = json.loads(cli("check s --against-git HEAD --fix --format json").stdout)

    assert (entry["decision"], [step["message"] for step in entry["repaired"]]) == (
        "allow",
        ["Went back to the type long."],
    )
    assert git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--rename fee", "write OLD=NEW"),
        ("--rename a=b --rename a=c", 'both "b" and "c"'),
        ("--diff --format json", "--diff prints a patch"),
    ],
)
def test_options_that_make_no_sense_are_refused(cli, options, cause):
    result = cli(f"{CHECK} {options}", old_avsc=FIRST, new_avsc=BROKEN)

    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_markdown_shows_the_diff_in_a_block_that_the_schema_cannot_end(cli):
    new = NEW.replace("per line", "\n```\n<img src=x> ")

    report = MarkdownIt().parse(cli(f"{CHECK} --format markdown", old_avsc=OLD, new_avsc=new).stdout)

    [diff] = [token.content for token in report if token.info == "diff"]
    assert '+\t\t{"name": "qty", "type": ["null", "int"], "default": null}' in diff
    assert "<img src=x>" in diff


@pytest.mark.parametrize("layout", [str, lambda text: text.replace("\n", "")], ids=["lines", "one-line"])
def test_sarif_fix_gives_the_repaired_file(cli, layout):
    source = layout(NEW)
    [run] = json.loads(cli(f"{CHECK} --format sarif", old_avsc=OLD, new_avsc=source).stdout)["runs"]
    [result], lines = run["results"], source.splitlines(keepends=True)

    def span(region):
        ends = ("start", "end")
        return slice(*(len("".join(lines[: region[f"{end}Line"] - 1])) + region[f"{end}Column"] - 1 for end in ends))

    [replacement] = result["fixes"][0]["artifactChanges"][0]["replacements"]
    deleted = span(replacement["deletedRegion"])
    assert source[: deleted.start] + replacement["insertedContent"]["text"] + source[deleted.stop :] == layout(FIXED)
    assert source[span(result["locations"][0]["physicalLocation"]["region"])] == '"name": "qty"'
    assert "cannot be read" in run["tool"]["driver"]["rules"][0]["fullDescription"]["text"]


def test_sarif_fingerprint_survives_a_move_of_the_line_and_tells_findings_apart(cli):
    def fingerprints(new):
        [run] = json.loads(cli(f"{CHECK} --format sarif --compatibility FULL", old_avsc=FIRST, new_avsc=new).stdout)[
            "runs"
        ]
        return [result["partialFingerprints"]["compatgateFinding/v1"] for result in run["results"]]

    backward, forward = fingerprints(BROKEN)

    assert backward != forward
    assert fingerprints(order(optional("note"), fee(4))) == [backward, forward]


def test_custom_version_property_is_located_and_corrected(cli):
    files = {"old_avsc": FIRST, "new_avsc": order(revision="1.1.0"), "p_yaml": "defaults: {version_property: revision}"}

    assert '"revision": "1.1.0"\n' in cli(f"{CHECK} --policy p.yaml", **files).stdout
    assert cli(f"{CHECK} --policy p.yaml --fix").exit_code == 0
    assert json.loads(Path("new.avsc").read_text()) == order(revision="2.0.0")


@pytest.mark.integration
def test_terminal_shows_progress_and_a_pipe_does_not(save):
    save({"s/b.avsc": FIRST})
    os.mkfifo("a.avsc")  # Reading it lasts until the test writes, which makes the run a long one.
    terminal, its_other_end = pty.openpty()

    def error_output(stderr):
        command = [*COMMAND, "check", "a.avsc", "s"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, env=environment()) as process:
            with Path("a.avsc").open("w") as slow_file:
                subprocess.run(["sleep", "0.7"], check=True)
                slow_file.write(json.dumps(FIRST))
            return process.communicate(timeout=60)[1]

    assert error_output(subprocess.PIPE) == b""
    error_output(its_other_end)
    os.close(its_other_end)
    assert os.read(terminal, 1000) == b"\r\x1b[KChecking file 2 of 2\r\x1b[K"


@pytest.mark.parametrize(("scale", "names"), [(4, ["id", "fee", "fee_v2"]), (5, ["id", "fee", "fee_v2", "fee_v3"])])
def test_regenerated_file_does_not_lose_the_field_that_an_earlier_repair_added(cli, scale, names):
    cli("check stored.avsc --against first.avsc --fix", first_avsc=FIRST, stored_avsc=BROKEN)

    result = cli("check new.avsc --against stored.avsc --fix", new_avsc=order(fee(scale)))

    fields = json.loads(Path("new.avsc").read_text())["fields"]
    assert (result.exit_code, sorted(field["name"] for field in fields)) == (0, sorted(names))


def test_comment_above_a_field_stays_with_its_name(cli):
    source = json.dumps(BROKEN, indent=2).replace(
        '    {\n      "name": "fee"', '    // Money.\n    {\n      "name": "fee"'
    )

    cli(f"{CHECK} --fix", old_avsc=FIRST, new_avsc=source)

    assert '// Money.\n    {\n      "name": "fee",' in Path("new.avsc").read_text()
