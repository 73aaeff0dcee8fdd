"""`compatgate check` on `.proto` files, folders and git revisions."""

import json
import re
from pathlib import Path

import pytest

from tests.cli.conftest import cli, save  # noqa: F401 (fixtures)
from tests.protobuf.gate_schemas import descriptor
from tests.support.git import commit

# ruff: noqa: F811 (the tests' parameters name those fixtures)

MONEY = """\
syntax = "proto3";
package common;

message Money {
  string currency = 1;
  int64 cents = 2;
}
"""
NARROWED = MONEY.replace("int64", "int32")
ORDER = """\
syntax = "proto3";
package shop;

import "common/money.proto";
import "google/protobuf/timestamp.proto";

message Order {
  google.protobuf.Timestamp placed = 1;
  map<string, common.Money> totals = 2;
}
"""


def conflicts(result):
    verdicts = json.loads(result.stdout)
    return [
        (verdict.get("file"), finding["path"])
        for verdict in (verdicts if isinstance(verdicts, list) else [verdicts])
        for finding in verdict["findings"]
        if finding["direction"]
    ]


@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        ("old", "new", ""),
        ("old", ".", "-I ."),
        (".", "new", "-I new"),
        ("a/old", "a/new", "-I a/new -I a/old"),
    ],
)
def test_each_version_takes_its_own_imports(cli, save, old, new, options):
    for folder, money in ((old, MONEY), (new, NARROWED)):
        save({f"{folder}/shop/v1/order.proto": ORDER, f"{folder}/common/money.proto": money})

    result = cli(f"check {new}/shop/v1/order.proto --against {old}/shop/v1/order.proto {options} --format json")

    assert (result.exit_code, conflicts(result)) == (1, [(None, "totals.cents")])


def test_an_import_with_two_candidates_needs_an_import_path(cli, save):
    save({"shop/order.proto": ORDER, "shop/common/money.proto": "broken", "common/money.proto": MONEY})

    ambiguous = cli("check shop/order.proto")

    assert ambiguous.exit_code == 2
    assert "could be shop/common/money.proto or common/money.proto" in ambiguous.stderr
    assert [cli(f"check shop/order.proto -I {a} -I {b}").exit_code for a, b in ((".", "shop"), ("shop", "."))] == [0, 2]


def test_a_missing_import_is_named_with_the_option_that_finds_it(cli, save):
    save({"shop/order.proto": ORDER, "vendor/common/money.proto": MONEY})

    missing = cli("check shop/order.proto")

    assert missing.exit_code == 2
    assert 'No file was found for "common/money.proto"' in missing.stderr
    assert cli("check shop/order.proto --import-path vendor").exit_code == 0
    assert cli("check .").exit_code == 0  # The two folders lie side by side, like the modules of a buf workspace.


def test_an_import_does_not_leave_its_root_or_the_repository(cli, save, tmp_path):
    escaping = ORDER.replace("common/", "../common/")
    save({"repository/order.proto": ORDER, "other/order.proto": escaping, "common/money.proto": MONEY})
    commit(tmp_path / "repository")

    assert [cli(f"check {folder}/order.proto").exit_code for folder in ("repository", "other")] == [2, 2]


def test_a_revision_has_its_own_imports_and_a_changed_import_changes_its_users(cli, save, tmp_path):
    save({"p/shop/order.proto": ORDER, "p/common/money.proto": MONEY, "p/other.proto": "message Other {}"})
    commit(tmp_path)
    assert cli("check p --against-git HEAD").stdout == "No schema changed.\n"

    save({"p/common/money.proto": NARROWED})
    result = cli("check p --against-git HEAD --format json")

    assert conflicts(result) == [("p/common/money.proto", "cents"), ("p/shop/order.proto", "totals.cents")]


def test_an_import_that_git_ignores_does_not_hide_a_break(cli, save, tmp_path):
    save({"order.proto": ORDER, "deps/common/money.proto": MONEY, ".gitignore": "deps\n"})
    commit(tmp_path)
    save({"order.proto": ORDER.replace("totals = 2", "totals = 3")})

    assert conflicts(cli("check . --against-git HEAD -I deps --format json")) == [("order.proto", "totals")]


@pytest.mark.parametrize(
    ("style", "place"),
    [
        ("text", "new/common/money.proto:6:9"),
        ("markdown", "new/common/money.proto:6"),
        ("github", "file=new/common/money.proto,line=6,col=9"),
        ("junit", "new/common/money.proto:6:"),
        ("sarif", '"uri":"new/common/money.proto"},"region":{"startLine":6,"startColumn":9'),
    ],
)
def test_a_finding_points_into_the_imported_file(cli, save, style, place):
    for folder, money in (("old", MONEY), ("new", NARROWED)):
        save({f"{folder}/order.proto": ORDER, f"{folder}/common/money.proto": money})

    result = cli(f"check new/order.proto --against old/order.proto --format {style}")

    assert place in "".join(result.stdout.split())


def test_an_error_points_into_the_imported_file(cli, save):
    save({"order.proto": ORDER, "common/money.proto": MONEY.replace("= 2", "= two")})

    assert "file=common/money.proto,line=6," in cli("check order.proto --format github").stdout


def test_each_message_and_enum_gets_its_own_finding_and_line(cli):
    old = """syntax = "proto3";
message Kept { int64 id = 1; }
message First { int64 id = 1; }
message Second { int64 id = 1; }
enum Unused { ZERO = 0; ONE = 1; }
"""
    new = old.replace("int64", "int32").replace("int32", "int64", 1).replace("ONE = 1", "ONE = 2")

    result = cli("check new.proto --against old.proto --format github", old_proto=old, new_proto=new)

    assert sorted(re.findall(r"::error file=new.proto,line=(\d)", result.stdout)) == ["3", "4", "5"]


def test_an_empty_file_is_an_error(cli):
    assert "the file is empty" in cli("check new.proto", new_proto="\n").stderr


def test_a_removed_field_is_shown_at_its_message(cli):
    files = {"old_proto": MONEY, "new_proto": MONEY.replace("int64 cents = 2;", "")}

    assert "new.proto:4:9" in cli("check new.proto --against old.proto", **files).stdout


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("enum Stage { NEW = 0; SENT = 1; }", "enum Stage { NEW = 0; SENT = 1; LOST = 2; }", 0),
        ("enum Stage { NEW = 0; SENT = 1; }", "enum Stage { NEW = 0; SENT = 2; }", 1),
        ("service A {}", "service B {}", 0),
        ('option go_package = "a";', 'option go_package = "b";', 0),
    ],
)
def test_a_file_without_messages(cli, old, new, status):
    files = {"old_proto": f'syntax = "proto3"; {old}', "new_proto": f'syntax = "proto3"; {new}'}

    assert cli("check new.proto --against old.proto --compatibility FULL", **files).exit_code == status


def test_a_descriptor_is_read_with_its_type(cli):
    files = {"old_b64": descriptor(("weight", 2, "int64")) + "\n", "new_b64": descriptor(("weight", 2, "int32"))}

    result = cli("check new.b64 --against old.b64 --type PROTOBUF --subject {name} --format json", **files)

    assert (conflicts(result), json.loads(result.stdout)["subject"]) == ([(None, "weight")], "shop.Parcel")


def test_a_proto_file_does_not_fail_the_avro_file_that_has_its_subject(cli, save):
    save({"s/money.proto": MONEY, "s/money.avsc": {"type": "record", "name": "Money", "fields": []}})

    result = cli("check s --subject {stem}-value")
    commit()
    save({"s/money.proto": NARROWED})

    assert (result.exit_code, "s/money.proto is not judged" in result.stderr) == (0, True)
    assert cli("check s --subject {stem}-value --against-git HEAD").exit_code == 1


def test_fix_repairs_an_import_first_and_reserves_a_number_that_is_only_a_warning(cli, save):
    save({"order.proto": ORDER, "common/money.proto": MONEY})
    commit()
    shrunk = ORDER.replace("  google.protobuf.Timestamp placed = 1;\n", "")
    save({"order.proto": shrunk.replace("\n", "\r\n"), "common/money.proto": MONEY.replace("= 2", "= 3")})

    assert cli("check . --against-git HEAD --fix").exit_code == 0
    assert Path("common/money.proto").read_text() == MONEY
    reserved = shrunk.replace("}", '  reserved 1;\n  reserved "placed";\n}')
    assert Path("order.proto").read_bytes() == reserved.replace("\n", "\r\n").encode()
