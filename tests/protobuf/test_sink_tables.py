"""`migrate ddl` and `migrate views` for Protobuf. `tests/sql/test_engines.py` runs their SQL."""

import random

import pytest

from tests.protobuf.proto_text import proto
from tests.protobuf.short_schemas import order
from tests.protobuf.sink_commands import EVERY_TYPE, ProtobufCommands, with_status
from tests.sql.schemas import view_policy
from tests.support.engines import DuckDB

TWO_MESSAGES = order("string id = 1;", "message Refund { int64 id = 1; string reason = 2; }")


@pytest.fixture
def migrate(tmp_path):
    return ProtobufCommands(tmp_path)


def test_the_column_of_each_type(migrate):
    assert migrate.columns(EVERY_TYPE) == {
        "small": "INTEGER",
        "count": "BIGINT",
        "big": "DECIMAL(20, 0)",
        "maybe": "BIGINT?",
        "blob": "BLOB",
        "ratio": "FLOAT",
        "at": "TIMESTAMPTZ?",
        "took": "BIGINT?",
        "day": "DATE?",
        "clock": "TIME?",
        "price": "DECIMAL(9, 2)?",
        "rate": "VARCHAR?",
        "stars": "INTEGER?",
        "names": "MAP(BIGINT, VARCHAR)",
        "lines": 'MAP(BOOLEAN, STRUCT("sku" VARCHAR))',
        "extra": "JSON?",
        "anything": "JSON?",
        "packed": 'STRUCT("type_url" VARCHAR, "value" BLOB)?',
        "status": "VARCHAR",
        "parent": "JSON?",
        "ids": "DECIMAL(20, 0)[]",
        "card": "VARCHAR?",
        "cash": "BOOLEAN?",
    }
    assert "took: it is kept as a number of nanoseconds" in migrate.ddl(EVERY_TYPE).stdout


def test_an_enum_value_whose_name_passed_to_another_is_blocked(migrate):
    history = [with_status("NEW = 0", *values) for values in (["SENT = 1"], ["GONE = 1"], ["GONE = 1", "SENT = 2"])]

    result = migrate.views(*history, versions="1.x")

    assert (result.exit_code, "also stood for another symbol" in result.stderr) == (1, True)
    assert '"SENT" is now "GONE", and old rows keep the old name' in migrate.ddl(*history[:2]).stdout


def test_an_enum_number_that_is_reused_is_not_translated(migrate):
    history = [with_status("NEW = 0", *values) for values in (["SENT = 1"], [], ["LOST = 1"])]

    output = migrate.views(*history, versions="1.x").stdout

    assert ("CASE WHEN t.\"status\" = 'LOST'" in output, "status: it allows values" in output) == (False, True)


@pytest.mark.parametrize(
    ("later", "reason", "columns"),
    [
        (["", "string memo = 2;"], "a later field has its number", ["id", "memo", "note"]),
        (["", "string note = 5;"], "its number changed from 2 to 5", ["id", "note", "old_note"]),
        (["string note = 5;"], "its number changed from 2 to 5", ["id", "note", "old_note"]),
    ],
    ids=["reused number", "name came back", "renumbered"],
)
def test_another_number_or_a_reused_one_is_another_column(migrate, later, reason, columns):
    history = [order(f"string id = 1; {fields}") for fields in ("string note = 2;", *later)]

    view = migrate.views(*history, versions="1.x")

    assert (view.exit_code, reason in view.stderr) == (1, True)
    assert list(migrate.columns(*history)) == columns


def test_the_mapping_that_a_renumbered_field_asks_for_keeps_its_column(migrate):
    history = [order("string note = 2;"), order("string note = 5;")]
    policy = view_policy({"field": "note", "from": "note"}, name="v")

    assert '{field: "note", from: "note"}' in migrate.ddl(*history).stdout
    assert "DEFAULT" not in migrate.ddl(*history).stdout
    assert "needs no change" in migrate.ddl(*history, policy=policy).stdout
    assert migrate.views(*history, policy=policy).exit_code == 0


@pytest.mark.parametrize(("name", "columns"), [("ConnectDefault1", ["a", "c", "b"]), ("Row", ["a", "c", "b", "old_c"])])
def test_numbers_that_shift_never_mix_two_fields(migrate, name, columns):
    steps = ("string a = 1; string b = 2; string c = 3;", "string a = 1; string c = 2;")
    history = [proto(f"message {name} {{ {fields} }}") for fields in steps]

    assert list(migrate.columns(*history)) == columns
    assert 'RENAME COLUMN "b"' not in migrate.ddl(*history).stdout


def test_a_name_that_moves_off_a_number_that_stays_needs_a_mapping(migrate):
    history = [order("string spans = 2;"), order("string scopes = 2; string spans = 9;")]
    policy = view_policy({"field": "spans", "from": "scopes"})

    assert '{field: "spans", from: "spans"} or {field: "spans", from: "scopes"}' in migrate.views(*history).stderr
    assert 'RENAME COLUMN "spans" TO "scopes"' in migrate.ddl(*history, policy=policy).stdout
    assert 't."scopes" AS "spans"' in migrate.views(*history, policy=policy).stdout


def test_a_map_with_another_kind_of_key_is_another_column(migrate):
    history = [order(f"map<{key}, string> by = 1;") for key in ("int32", "string")]

    assert migrate.columns(*history) == {"by": "MAP(VARCHAR, VARCHAR)?", "old_by": "MAP(INTEGER, VARCHAR)?"}
    assert "its keys changed from integer to text" in migrate.views(*history).stderr


def test_the_table_holds_the_message_that_no_other_contains(migrate):
    schema = proto("message Address { string city = 1; } message Order { Address to = 1; }")

    assert migrate.columns(schema) == {"to": 'STRUCT("city" VARCHAR)?'}
    assert 'the table holds the message "Order"' in migrate.ddl(schema).stdout


def test_a_message_that_becomes_recursive_is_no_longer_a_record(migrate):
    history = [order("Line line = 1;", f"message Line {{ bool on = 1; {more} }}") for more in ("", "Line next = 2;")]

    assert migrate.columns(*history) == {"line": "JSON?", "old_line": 'STRUCT("on" BOOLEAN)?'}
    assert "stored as record became message Line stored as JSON" in migrate.views(*history).stderr


def test_one_of_several_messages_must_be_chosen(migrate):
    result = migrate.ddl(TWO_MESSAGES)

    assert (result.exit_code, '"Order" and "Refund"; choose one with --message' in result.stderr) == (1, True)
    assert migrate.columns(TWO_MESSAGES, message="shop.Refund") == {"id": "BIGINT", "reason": "VARCHAR"}
    assert 'no version has the message "Refnud"' in migrate.ddl(TWO_MESSAGES, message="Refnud").stderr


def test_a_table_keeps_to_its_message_as_others_come_and_go(migrate):
    first, refund_alone = order("string id = 1;"), proto("message Refund { int64 id = 1; }")
    renamed = proto("message Refund { int64 id = 1; } message Purchase { string key = 1; }")

    assert migrate.columns(first, TWO_MESSAGES, renamed) == {"key": "VARCHAR"}
    assert "CREATE TABLE" in migrate.ddl(first, TWO_MESSAGES, message="Refund").stdout
    assert 'version 1.0.0 has no message "Refund"' in migrate.views(first, TWO_MESSAGES, message="Refund").stderr
    assert '"Order" was removed' in migrate.ddl(first, TWO_MESSAGES, refund_alone).stderr


@pytest.mark.parametrize("definitions", ["enum Status { NEW = 0; }", "message Order {}"])
def test_a_file_without_fields_cannot_be_a_table(migrate, definitions):
    result = migrate.ddl(proto(definitions))

    assert (result.exit_code, "cannot be a table" in result.stderr) == (1, True)


def random_history(rng):
    """Make versions that differ by one edit. Each maps a number to a name and to that field's own value."""
    versions = [{1: ("id", "id"), 2: ("a", "first"), 3: ("b", "second")}]
    for step in range(5):
        fields = dict(versions[-1])
        number = rng.randint(2, 5)
        name = rng.choice(sorted({"a", "b", "c", "d", "e"} - {name for name, _ in fields.values()}))
        if number not in fields:
            fields[number] = (name, f"added in step {step}")
        elif rng.random() < 0.5:
            fields[number] = (name, fields[number][1])
        else:
            del fields[number]
        versions.append(fields)
    return versions


@pytest.mark.integration
def test_no_history_of_renames_and_reuse_mixes_two_fields(migrate):
    served = 0
    for seed in range(25):
        versions, engine = random_history(random.Random(seed)), DuckDB()
        history = [
            order(" ".join(f"optional string {name} = {number};" for number, (name, _) in fields.items()))
            for fields in versions
        ]
        for count, fields in enumerate(versions, 1):
            engine.run(migrate.ddl(*history[:count]).stdout)
            engine.insert("t", [dict(fields.values())])

        rows, view = engine.rows("t"), migrate.views(*history, versions="1.0.0")

        columns = [{row[name] for row in rows} - {None} for name in rows[0]]
        every_value = {value for fields in versions for _, value in fields.values()}
        assert sorted(map(sorted, columns)) == [[value] for value in sorted(every_value)], seed
        survivors = {value for _, value in versions[-1].values()}
        assert (view.exit_code == 0) == survivors.issuperset({"first", "second"}), seed
        if view.exit_code == 0:
            engine.run(view.stdout)
            assert engine.rows("v") == [dict(versions[0].values())] * len(versions), seed
            served += 1
    assert served
