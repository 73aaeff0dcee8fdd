"""The printed SQL, run by the engines themselves."""

import json
from contextlib import suppress
from datetime import datetime, time
from itertools import count

import pytest

from tests.protobuf.short_schemas import order
from tests.protobuf.sink_commands import EVERY_TYPE, ProtobufCommands, with_status
from tests.sql.migrations import MIGRATIONS
from tests.sql.schemas import array, decimal, field, json_object, logical, map_of, optional, record, view_policy
from tests.support.engines import DuckDB, PostgreSQL, clickhouse_engine, flink_engine

_NUMBERS = count()
_SERVER_ENGINES = [pytest.param(name, marks=pytest.mark.integration) for name in ("postgres", "clickhouse", "flink")]


@pytest.fixture(scope="module", params=["duckdb", *_SERVER_ENGINES])
def engine(request, tmp_path_factory):
    if request.param == "duckdb":
        yield DuckDB()
    elif request.param == "postgres":
        yield PostgreSQL(request.getfixturevalue("postgres").new_database())
    else:
        start = clickhouse_engine if request.param == "clickhouse" else flink_engine
        with start(tmp_path_factory.mktemp(request.param)) as running:
            yield running


class Sink:
    """A table that no other test uses, and a view of it."""

    def __init__(self, engine, migrate):
        self._engine, self._migrate = engine, migrate
        self.table = f"sales.t{next(_NUMBERS)}"
        self.view = f"sales.v{next(_NUMBERS)}"
        self.options = {"table": self.table, "dialect": engine.dialect}

    def ddl(self, *history, policy=None):
        self._run(self._migrate.ddl(*history, policy=policy, **self.options))

    def insert(self, rows):
        self._engine.insert(self.table, rows)

    def rows(self):
        return plain(self._engine.rows(self.table))

    def view_rows(self, *history, policy=None):
        self._run(self._migrate.views(*history, policy=policy, view=self.view, **self.options))
        return plain(self._engine.rows(self.view))

    def policy(self, *mappings):
        return view_policy(*mappings, name=self.view)

    def _run(self, result):
        assert result.exit_code == 0, result.output
        self._engine.run(result.stdout)


@pytest.fixture
def sink(engine, migrate):
    return Sink(engine, migrate)


@pytest.fixture
def proto_sink(engine, tmp_path):
    return Sink(engine, ProtobufCommands(tmp_path))


@pytest.fixture
def moves_rows(engine):
    if engine.dialect == "flink":
        pytest.skip("Flink's ALTER changes the description of a table and moves no rows")


def plain(rows):
    """Remove what engines spell differently: times, whole numbers, and whether nothing is null, empty or absent."""
    return sorted(map(_plain_value, rows), key=repr)


def _plain_value(value):
    if isinstance(value, dict):
        return {key: inner for key in sorted(value) if (inner := _plain_value(value[key])) is not None} or None
    if isinstance(value, list):
        return [_plain_value(item) for item in value] or None
    if isinstance(value, str) and ":" in value:
        for time_class in (datetime, time):
            with suppress(ValueError):
                return str(time_class.fromisoformat(value).replace(tzinfo=None))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def migration_for(engine, name):
    if engine.dialect == "flink" and name == "inside-collections":
        pytest.skip("Flink SQL cannot rebuild the items of an array; test_views checks the message")
    return MIGRATIONS[name]


@pytest.mark.parametrize("name", MIGRATIONS)
def test_a_view_of_a_new_table_gives_the_old_rows(engine, sink, name):
    case = migration_for(engine, name)
    sink.ddl(case.new)
    sink.insert(case.new_rows)

    assert sink.view_rows(case.old, case.new, policy=sink.policy(*case.mappings)) == plain(case.old_rows)


@pytest.mark.parametrize("name", MIGRATIONS)
def test_a_view_of_an_altered_table_gives_the_rows_of_both_versions(engine, sink, name):
    case = migration_for(engine, name)
    policy = sink.policy(*case.mappings)
    # Flink's ALTER TABLE does not reach the files, so there the old rows would keep their old names.
    before = [] if engine.dialect == "flink" and case.has_renames else case.old_rows
    sink.ddl(case.old)
    sink.insert(before)

    sink.ddl(case.old, case.new, policy=policy)
    sink.insert(case.new_rows)

    kept = [row | (case.changed_by_alter[index] if case.changed_by_alter else {}) for index, row in enumerate(before)]
    assert sink.view_rows(case.old, case.new, policy=policy) == plain(kept + case.old_rows)


def test_altering_loses_no_value_of_either_version(engine, sink):
    old = record(
        fee=decimal(9, 2),
        fine=decimal(9, 4),
        n="long",
        gone="string",
        note=optional("string"),
        r=record("R", a="int", b="int"),
    )
    new = record(
        fee=decimal(9, 4), fine=decimal(9, 2), n="int", added="string", note="string", r=record("R", c="int", a="long")
    )
    before = {"fee": 9999999.99, "fine": 99999.9999, "n": 2**40, "gone": "g", "r": {"a": 1, "b": 2}}
    after = {"fee": 0.0001, "fine": 9999999.99, "n": 1, "added": "a", "note": "n", "r": {"a": 2**40, "c": 3}}
    sink.ddl(old)
    sink.insert([before])

    sink.ddl(old, new)
    sink.insert([after])

    assert sink.rows() == plain([before, after])


def test_values_that_no_longer_fit_their_column_move_aside(engine, sink):
    if engine.dialect == "flink":
        pytest.skip("Flink's ALTER TABLE does not reach the files")
    old = record(code="string", price=field("long", unit="cents"), r=record("R", a="string"))
    new = record(code="int", price=field("long", unit="euros"), r=record("R", a="int"))
    sink.ddl(old)
    sink.insert([{"code": "x", "price": 500, "r": {"a": "y"}}])

    sink.ddl(old, new)
    sink.insert([after := {"code": 1, "price": 5, "r": {"a": 2}}])

    assert sink.rows() == plain([{"old_code": "x", "old_price": 500, "r": {"old_a": "y"}}, after])


def test_the_statements_that_are_not_run_lead_to_the_new_version(engine, sink, migrate):
    old, new = record(n="long", gone="string", note=optional("string")), record(n="int", note="string", added="int")
    sink.ddl(old)

    for statement in json.loads(migrate.ddl(old, new, format="json", **sink.options).stdout)["statements"]:
        engine.run(f"{statement['sql']};")
    sink.insert([row := {"n": 1, "note": "x", "added": 2}])

    assert engine.rows(sink.table) == [row]


def test_every_type_makes_a_column_and_a_constant(sink):
    names = ("uuid", "date", "time-millis", "time-micros", "timestamp-nanos", "local-timestamp-nanos")
    types = [
        *map(logical, names),
        "bytes",
        "float",
        decimal(50, 2),
        decimal(90, 2),
        {"type": "bytes", "logicalType": "big-decimal"},
    ]
    types += [
        array(array("int")),
        map_of(array("bytes")),
        record("R", a="int", b=array("int")),
        record("Node", next=["null", "Node"]),
    ]
    fields = {f"f{index}": optional(type_) for index, type_ in enumerate(types)}
    old = record(
        id="int",
        either=["null", "int", "string"],
        n=field("int", default=-1),
        ok=field("boolean", default=True),
        **fields,
    )
    new = record(id="int")
    sink.ddl(new)
    sink.insert([{"id": 1}])
    nulls = [{"field": name, "default": "null"} for name in (*fields, "either", "n", "ok")]

    assert sink.view_rows(old, new, policy=sink.policy(*nulls)) == [{"id": 1}]
    sink.ddl(new, old)


def test_the_policy_s_column_type_is_created_and_read(sink):
    types = {
        "postgres": "NUMERIC(20, 6)",
        "clickhouse": "Decimal(20, 6)",
        "duckdb": "DECIMAL(20, 6)",
        "flink": "DECIMAL(20, 6)",
    }
    policy = {"columns": [{"field": "fee", "type": types}]}
    old, new = record(fee=optional(decimal(9, 4))), record(fee=optional(decimal(9, 2)))
    sink.ddl(old, policy=policy)

    sink.ddl(old, new, policy=policy)
    sink.insert(rows := [{"fee": 123456789.123456}, {"fee": None}])

    assert sink.view_rows(old, new, policy=policy) == plain(rows)


def test_a_line_break_in_a_name_ends_no_comment(engine, sink, migrate):
    name = "a\nDROP TABLE t\rb"
    old, new = json_object({"id": "integer", name: "string"}), json_object({"id": "integer"})
    if engine.dialect == "flink":
        assert migrate.ddl(old, **sink.options).exit_code == 1
        return
    sink.ddl(old)
    sink.insert(rows := [{"id": 1, name: "x"}])

    sink.ddl(old, new)

    assert sink.rows() == rows


STEPS = {
    "removed-member": (
        [
            record(r=record("R", **members))
            for members in ({"k": "int", "a": "int"}, {"k": "int"}, {"k": "int", "n": "int"})
        ],
        {"r": {"k": 1, "a": 2}},
        {"r": {"k": 1, "a": 2}},
    ),
    "scale": ([record(p=decimal(*digits)) for digits in ((9, 4), (9, 2), (12, 2))], {"p": 1.2345}, {"p": 1.2345}),
    "name-used-again": (
        [record(k="int", a="int"), record(k="int"), record(k="int", a="string")],
        {"k": 1, "a": 2},
        {"k": 1, "old_a": 2},
    ),
    "two-units": ([record(p=field("int", unit=unit)) for unit in ("g", "kg", "t")], {"p": 1}, {"old_p": 1}),
}


@pytest.mark.parametrize(("versions", "row", "kept"), STEPS.values(), ids=STEPS)
def test_a_later_step_keeps_what_an_earlier_one_kept(engine, sink, versions, row, kept):
    if engine.dialect == "flink" and row != kept:
        pytest.skip("Flink's ALTER changes the description of a table and moves no rows")
    sink.ddl(versions[0])
    sink.insert([row])

    sink.ddl(*versions[:2])
    sink.ddl(*versions)

    assert sink.rows() == plain([kept])


def test_a_view_follows_a_field_through_two_renames_past_a_new_one_of_its_name(sink):
    first, second = record(a="string"), record(b=field("string", aliases=["a"]))
    third = record(c=field("string", aliases=["b"]), a="string")
    sink.ddl(third)
    sink.insert([{"c": "the field", "a": "another"}])

    assert sink.view_rows(first, second, third, policy=sink.policy()) == [{"a": "the field"}]


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_view_follows_a_member_while_its_record_has_renames(sink, is_mapped):
    def version(name, old_name, **members):
        aliases = [old_name] if old_name and not is_mapped else []
        return record(**{name: field(record("C", **members), aliases=aliases)})

    first, second = version("c", None, a="string"), version("e", "c", b=field("string", aliases=["a"]))
    third = version("e", "c", b="string", a="string") if is_mapped else version("d", "e", b="string", a="string")
    sink.ddl(third)
    sink.insert([{third["fields"][0]["name"]: {"b": "the field", "a": "another"}}])

    policy = sink.policy({"field": "c", "from": "e"}) if is_mapped else sink.policy()
    assert sink.view_rows(first, second, third, policy=policy) == [{"c": {"a": "the field"}}]


@pytest.mark.usefixtures("moves_rows")
def test_a_column_that_was_renamed_by_a_mapping_and_then_by_an_alias_keeps_its_digits(sink):
    first, second = record(fee=decimal(9, 4)), record(charge=decimal(9, 2))
    third = record(cost=field(decimal(12, 2), aliases=["charge"]))
    sink.ddl(first)
    sink.insert([{"fee": 1.2345}])

    sink.ddl(first, second, policy=sink.policy({"field": "fee", "from": "charge"}))
    sink.ddl(first, second, third, policy=sink.policy({"field": "fee", "from": "cost"}))

    assert sink.rows() == plain([{"cost": 1.2345}])


FINE, COARSE, WIDER = decimal(9, 4), decimal(9, 2), decimal(12, 2)
HIDDEN_BY_A_SHORT_HISTORY = {
    "decimal": (FINE, COARSE, WIDER, 1.2345),
    "items": (array(FINE), array(COARSE), array(WIDER), [1.2345]),
    "member": (*(record("R", x=type_) for type_ in (FINE, COARSE, WIDER)), {"x": 1.2345}),
    "renamed-member": (
        record("R", x=FINE),
        record("R", x=COARSE),
        record("R", y=field(COARSE, aliases=["x"])),
        {"x": 1.2345},
    ),
    "removed-member": (record("R", k="int", a="int"), record("R", k="int"), record("R", k="long"), {"k": 1, "a": 2}),
}


@pytest.mark.parametrize(
    ("real", "believed", "new", "value"), HIDDEN_BY_A_SHORT_HISTORY.values(), ids=HIDDEN_BY_A_SHORT_HISTORY
)
def test_with_too_short_a_history_the_engine_refuses_to_lose_a_value(engine, sink, real, believed, new, value):
    if engine.dialect == "flink" or (engine.dialect == "postgres" and isinstance(value, dict)):
        pytest.skip("no stored value is cast: Flink's ALTER moves no rows, and PostgreSQL keeps a record as JSONB")
    sink.ddl(record(p=real))
    sink.insert([{"p": value}])

    with pytest.raises(Exception, match="holds more than the given history shows"):
        sink.ddl(record(p=believed), record(p=new))

    assert sink.rows() == plain([{"p": value}])


@pytest.mark.usefixtures("moves_rows")
def test_a_long_that_the_history_does_not_show_is_not_rounded_to_a_double(sink):
    sink.ddl(record(p="long"))
    sink.insert(rows := [{"p": 2**53 + 1}])

    with pytest.raises(Exception, match=r"out of range|holds more than the given history shows"):
        sink.ddl(record(p="int"), record(p="double"))

    assert sink.rows() == rows


WIDENED = {
    "int-to-double": ("int", "double", 7),
    "int": ("int", "long", 1),
    "float": ("float", "double", 0.5),
    "uuid": (logical("uuid"), "string", "00000000-0000-4000-8000-000000000001"),
    "decimal": (COARSE, FINE, 1.25),
    "time": (logical("timestamp-millis"), logical("timestamp-micros"), "2026-03-01T12:00:00.123Z"),
}


@pytest.mark.parametrize(("old", "new", "value"), WIDENED.values(), ids=WIDENED)
@pytest.mark.usefixtures("moves_rows")
def test_with_the_whole_history_items_and_members_widen(sink, old, new, value):
    versions = [record(a=array(type_), m=map_of(type_), r=optional(record("R", x=type_))) for type_ in (old, new)]
    sink.ddl(versions[0])
    sink.insert([{"a": [value], "m": {"k": value}, "r": {"x": value}}, {"a": [], "m": {}}])
    before = sink.rows()

    sink.ddl(*versions)

    assert sink.rows() == before


NARROWED = {
    "decimal": (FINE, COARSE, 1.2345),
    "items": (array(FINE), array(COARSE), [1.2345]),
    "long": ("long", "int", 5_000_000_000),
    "double": ("double", "float", 123456789.125),
    "time": (logical("timestamp-micros"), logical("timestamp-millis"), "2026-03-01T23:59:59.999999Z"),
    "text": ("string", logical("uuid"), "no uuid"),
}


@pytest.mark.parametrize(("old", "new", "value"), NARROWED.values(), ids=NARROWED)
@pytest.mark.usefixtures("moves_rows")
def test_a_narrowed_member_keeps_its_old_values(sink, old, new, value):
    versions = [record(r=record("R", x=type_), m=map_of(type_)) for type_ in (old, new)]
    sink.ddl(versions[0])
    sink.insert([{"r": {"x": value}, "m": {"k": value}}])
    before = sink.rows()

    sink.ddl(*versions)

    assert sink.view_rows(*versions) == before


@pytest.mark.usefixtures("moves_rows")
def test_a_cast_member_keeps_an_old_value_that_the_new_type_cannot_hold(sink):
    versions = [record(r=record("R", x=type_, all=array(type_))) for type_ in (COARSE, FINE)]
    sink.ddl(versions[0])
    sink.insert(rows := [{"r": {"x": 123456.75, "all": [123456.75]}}])

    sink.ddl(*versions)

    assert sink.view_rows(*versions, policy=sink.policy({"field": "r", "cast": "old"})) == plain(rows)


@pytest.mark.parametrize("has_version_between", [False, True])
@pytest.mark.usefixtures("moves_rows")
def test_a_field_may_take_the_name_that_another_gives_up(sink, has_version_between):
    old = record(price="int", net="int")
    between = [old | {"x-semver": "2.0.0"}] if has_version_between else []
    versions = [old, *between, record(gross="int", price="int")]
    policy = sink.policy({"field": "price", "from": "gross"}, {"field": "net", "from": "price"})
    sink.ddl(old)
    sink.insert([{"price": 120, "net": 100}])

    sink.ddl(*versions, policy=policy)

    assert sink.rows() == [{"gross": 120, "price": 100}]
    assert sink.view_rows(*versions, policy=policy) == [{"net": 100, "price": 120}]


def test_a_protobuf_row_that_sets_one_field_has_zeros_and_nulls(proto_sink, engine):
    proto_sink.ddl(EVERY_TYPE)
    if engine.dialect == "flink":  # It has no defaults, and its JSON files no keys but text.
        return

    engine.run(f"INSERT INTO {proto_sink.table} (small) VALUES (7);")

    [row] = proto_sink.rows()
    assert [row.get(name) for name in ("small", "count", "status", "maybe", "card")] == [7, 0, "NEW", None, None]


def test_the_largest_unsigned_numbers_fit(proto_sink, engine):
    schema = order("uint32 small = 1; uint64 big = 2;")
    proto_sink.ddl(schema)

    proto_sink.insert([{"small": 2**32 - 1, "big": str(2**64 - 1)}])

    text = {"clickhouse": "String", "flink": "STRING"}.get(engine.dialect, "TEXT")
    engine.run(f"CREATE VIEW {proto_sink.view} AS SELECT small, CAST(big AS {text}) AS big FROM {proto_sink.table};")
    assert engine.rows(proto_sink.view) == [{"small": 2**32 - 1, "big": str(2**64 - 1)}]


@pytest.mark.usefixtures("moves_rows")
def test_a_protobuf_table_follows_renames_and_widenings_by_number(proto_sink):
    old = order(
        "string id = 1; uint32 n = 2; map<int32, Line> lines = 3; repeated int32 ns = 4;",
        "message Line { string sku = 1; }",
    )
    new = order(
        "string key = 1; uint64 n = 2; map<int64, Item> items = 3; repeated int64 ns = 4; int32 stars = 5;"
        "repeated string tags = 6; map<string, int32> by = 7; bytes blob = 8;",
        "message Item { string code = 1; }",
    )
    row = {"id": "a", "n": 2**32 - 1, "lines": {"7": {"sku": "s"}}, "ns": [1]}
    proto_sink.ddl(old)
    proto_sink.insert([row])

    proto_sink.ddl(old, new)

    assert proto_sink.view_rows(old, new) == plain([row])
    assert [(row["key"], row["stars"]) for row in proto_sink.rows()] == [("a", 0)]


def test_a_view_gives_zero_where_the_old_field_could_not_be_unset(proto_sink):
    line = "message Line {{ {}int32 n = 1; }}"
    old = order("int32 n = 1; string card = 2; Line line = 3; uint64 big = 4;", line.format(""))
    new = order(
        "optional int32 n = 1; oneof pay { string card = 2; } Line line = 3; optional uint64 big = 4;",
        line.format("optional "),
    )
    proto_sink.ddl(new)
    proto_sink.insert([{"line": {}}])

    assert proto_sink.view_rows(old, new) == [{"n": 0, "card": "", "line": {"n": 0}, "big": 0}]


def test_a_view_gives_a_renamed_enum_value_its_old_name(proto_sink):
    history = [with_status("NEW = 0", f"{name} = 1") for name in ("SENT", "SHIPPED", "DISPATCHED")]
    proto_sink.ddl(history[-1])
    proto_sink.insert([{"status": name, "line": {"was": name}} for name in ("NEW", "SENT", "SHIPPED", "DISPATCHED")])

    rows = proto_sink.view_rows(*history, policy=proto_sink.policy())

    assert rows == plain([{"status": name, "line": {"was": name}} for name in ("NEW", "SENT", "SENT", "SENT")])
