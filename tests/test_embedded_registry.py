"""What only the embedded registry promises. `tests/contract` covers the API that it shares with others."""

import json
import os
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient

from compatgate_proxy.registry.embedded import EmbeddedStoreError, database
from tests.contract.api import Api, body, holder, record, reference
from tests.support.peers import Peer, embedded_registry

A, B = record("a"), record("a", "b")
HUGE = "9" * 5000
MISPLACED_DEFAULT = record() | {"fields": [{"name": "note", "type": ["null", "string"], "default": "a"}]}
# Release 0.1.0 wrote this store.
FORMAT_1_STORE = Path(__file__).with_name("embedded_registry_format_1.sql")

SERVER = """
import pathlib, socket, sys
from aiohttp import web
from compatgate_proxy.registry.embedded import create_app

listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
web.run_app(create_app(pathlib.Path(sys.argv[1])), sock=listener, print=None)
"""


@contextmanager
def serving(path: Path) -> Iterator[Api]:
    with embedded_registry(path) as peer:
        yield Api(peer)


def refusal_to_open(path: Path) -> str:
    with pytest.raises(EmbeddedStoreError) as error, serving(path):
        pass
    assert str(path) in str(error.value)
    return str(error.value)


def sql(path: Path, statement: str) -> list[Any]:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def holding(item: dict[str, Any]) -> dict[str, Any]:
    """Return `holder("Item")` with the item inlined."""
    return holder() | {"fields": [{"name": "item", "type": item}]}


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "registry.db"


@pytest.fixture
def api(path: Path) -> Iterator[Api]:
    with serving(path) as opened:
        yield opened


@pytest.fixture(scope="module")
def shared(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Api]:
    """For requests that are refused, and so change nothing."""
    with serving(tmp_path_factory.mktemp("shared") / "registry.db") as opened:
        opened.register("s", A)
        yield opened


def test_everything_survives_a_restart(tmp_path: Path) -> None:
    path = tmp_path / "new folder" / "registry.db"
    with serving(path) as api:
        api.register("s", A, metadata={"properties": {"owner": "sales"}})
        purged = api.register("s", B)
        api.delete("/subjects/s/versions/2")
        api.delete("/subjects/s/versions/2?permanent=true")
        api.put("/config", compatibility="FULL")
        api.put("/mode/s", mode="READONLY")
        before = api.version("s")

    with serving(path) as api:
        assert api.version("s") == before
        assert api.get("/config") == {"compatibilityLevel": "FULL"}
        assert api.get("/mode/s") == {"mode": "READONLY"}
        assert api.register("t", record("c")) == purged + 1
    assert sql(path, "PRAGMA user_version") == [(2,)]


def test_answered_registrations_survive_a_kill(path: Path) -> None:
    with subprocess.Popen([sys.executable, "-c", SERVER, path], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            api = Api(Peer("embedded", f"http://127.0.0.1:{int(server.stdout.readline())}"))
            ids = [api.register("s", record(f"f{n}")) for n in range(10)]
        finally:
            server.kill()

    with serving(path) as api:
        assert [version["id"] for version in api.get("/schemas")] == ids


def test_stored_identity_does_not_drift(api: Api) -> None:
    # A failure here means that existing stores would stop finding their schemas: it needs a migration.
    schema = record("a", doc="é", ratio=0.5, flags=[True, None])
    api.register("s", schema, metadata={"properties": {"owner": "sales"}})

    assert api.version("s")["guid"] == "d21d1166-9d8f-4935-3947-238dd03c911c"

    api.register("s", record("a", doc="é\n", flags=[True, None]))  # without a fraction it is spelt another way
    assert api.version("s")["guid"] == "b463ed85-72de-4e8b-8903-a590f40f3194"


def test_a_store_in_format_1_keeps_its_ids_and_finds_other_spellings(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.executescript(FORMAT_1_STORE.read_text())

    with serving(path) as api:
        # Format 1 took these two spellings for two schemas. Each keeps its id, and a third gets the newer.
        assert api.register("twice", record("a", name="shop.Order")) == 1
        assert api.register("twice", record("a", namespace="shop")) == 2
        assert api.look_up("twice", record("a", name="shop.Order", namespace="shop"))["id"] == 2
        assert api.register("elsewhere", record("a", namespace="shop")) == 2
        assert api.look_up("holder", holding(record("a", name="Item")))["id"] == 4
        # It stored a default that normalization drops.
        assert api.call("POST", "/subjects/normalized/versions?normalize=true", body(MISPLACED_DEFAULT))["id"] == 5
        # It let the reference of a soft-deleted schema be deleted permanently.
        assert api.get("/schemas/ids/7")["references"] == [reference("Gone", "gone")]
        assert [api.versions(subject) for subject in ("twice", "holder", "normalized")] == [[1, 2], [1], [1]]
    assert sql(path, "PRAGMA user_version") == [(2,)]


def test_an_inlined_schema_follows_a_reference_that_an_import_overwrites(api: Api) -> None:
    old, new = record("a", name="Item"), record("b", name="Item")
    api.register("item", old)
    schema_id = api.register("s", holder("Item"), references=[reference("Item", "item")])

    api.put("/mode/item?force=true", mode="IMPORT")
    api.register("item", new, id=9, version=1)

    assert api.refusal("POST", "/subjects/s", body(holding(old))) == (404, 40403)
    assert api.look_up("s", holding(new))["id"] == schema_id


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "record", "name": "R", "fields": [1, {"type": {"type": []}}, {"type": {"type": {}, "x": 1}}]},
        {"type": "record", "name": 1, "namespace": [], "aliases": [1], "fields": {}},
        {"type": {"type": "array"}, "items": None},
        json.loads('{"type":"array","items":' * 600 + '"int"' + "}" * 600),
    ],
    ids=["fields", "names", "type", "deep"],
)
def test_json_that_is_no_avro_schema_is_stored_and_found(api: Api, schema: Any) -> None:
    api.register("s", A)
    schema_id = api.register("s", schema, propagateSchemaTags=True)

    assert api.look_up("s", schema)["id"] == schema_id


def test_protobuf_texts_that_differ_in_more_than_layout_are_different_schemas(api: Api) -> None:
    texts = [
        'option a = "x y";',
        'option a = "x  y";',
        'option a = "// x";',
        'option a = "// y";',
        "option (a) = { option: 1; import: 2 };",
        "option (a) = { option: 2; import: 1 };",
        "message A {} message B {}",
        "message B {} message A {}",
        "message A { message B {} }",
        "message A { message B {",
        "message A {" * 1000 + "}" * 1001,
    ]

    for text in texts:
        api.call("POST", "/subjects/s/versions", {"schema": text, "schemaType": "PROTOBUF"})

    assert len(api.versions("s")) == len(texts)


def test_a_later_format_migrates_in_order_or_not_at_all(path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with serving(path) as api:
        api.register("s", A)
    later = (*database.MIGRATIONS, ("CREATE TABLE notes (text)",), ("INSERT INTO notes VALUES ('kept')",))

    monkeypatch.setattr(database, "MIGRATIONS", (*later, ("INSERT INTO nowhere VALUES (1)",)))
    assert "nowhere" in refusal_to_open(path)
    assert sql(path, "PRAGMA user_version") == [(2,)]

    monkeypatch.setattr(database, "MIGRATIONS", later)
    with serving(path) as api:
        assert api.versions("s") == [1]
    assert sql(path, "SELECT * FROM notes, pragma_user_version") == [("kept", 4)]


def test_a_newer_format_is_refused_untouched(path: Path) -> None:
    with serving(path) as api:
        api.register("s", A)
    sql(path, "PRAGMA user_version = 3")
    before = path.read_bytes()

    assert "newer release" in refusal_to_open(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_another_programs_database_is_refused_untouched(path: Path) -> None:
    sql(path, "CREATE TABLE invoices (total)")
    before = path.read_bytes()

    assert "another program" in refusal_to_open(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_untouched(path: Path) -> None:
    path.write_text("notes\n" * 100)

    assert "not a database" in refusal_to_open(path)
    assert path.read_text() == "notes\n" * 100


def test_a_truncated_store_is_refused(path: Path) -> None:
    with serving(path) as api:
        api.register("s", A)
    os.truncate(path, 5000)

    assert "damaged" in refusal_to_open(path)


def test_a_path_that_cannot_be_written_is_refused(path: Path) -> None:
    path.touch()

    assert "cannot be opened for writing" in refusal_to_open(path / "under-a-file.db")
    assert "cannot be opened for writing" in refusal_to_open(path.parent)


def test_a_failed_write_is_reported_and_leaves_nothing(api: Api, path: Path) -> None:
    sql(path, "CREATE TRIGGER fail BEFORE INSERT ON versions BEGIN SELECT RAISE(FAIL, 'no room'); END")

    assert api.refusal("POST", "/subjects/s/versions", body(A)) == (500, 50001)
    assert api.refusal("GET", "/schemas/ids/1") == (404, 40403)
    sql(path, "DROP TRIGGER fail")
    assert api.register("s", A) == 1


def test_concurrent_registrations_of_one_schema_make_one_version(api: Api) -> None:
    with ThreadPoolExecutor(16) as pool:
        ids = set(pool.map(lambda _: api.register("s", A), range(32)))

    assert ids == {1}
    assert api.versions("s") == [1]


def test_two_servers_on_one_file_never_share_a_number(api: Api, path: Path) -> None:
    with serving(path) as second, ThreadPoolExecutor(16) as pool:
        ids = list(pool.map(lambda n: (api, second)[n % 2].register("s", record(f"f{n}")), range(32)))

    assert sorted(ids) == api.versions("s") == list(range(1, 33))


def test_one_of_many_compare_and_sets_wins(api: Api) -> None:
    def attempt(n: int) -> int:
        return api.send("POST", "/subjects/s/versions", body(record(f"f{n}"), version=1))[0]

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(attempt, range(8))) == [200] + [422] * 7


def test_reads_go_on_while_a_write_waits_for_the_file(api: Api, path: Path) -> None:
    api.register("s", A)
    with closing(sqlite3.connect(path, isolation_level=None)) as db, ThreadPoolExecutor(1) as pool:
        db.execute("BEGIN IMMEDIATE")
        waiting = pool.submit(api.register, "s", B)

        assert [api.look_up("s", A)["id"] for _ in range(20)] == [1] * 20
        assert not waiting.done()
        db.execute("ROLLBACK")
        assert waiting.result() == 2


def test_work_for_one_subject_does_not_grow_with_the_store(path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    steps: list[None] = []
    connect = sqlite3.connect

    def counting(*arguments: Any, **options: Any) -> sqlite3.Connection:
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: steps.append(None), 10)
        return db

    def cost(api: Api, name: str) -> int:
        steps.clear()
        api.register(f"{name}-item", record("a", name="Item"))
        schema_id = api.register(name, holder("Item"), references=[reference("Item", f"{name}-item")])
        api.look_up(name, holder("Item"), references=[reference("Item", f"{name}-item")])
        api.look_up(f"{name}?normalize=true", holding(record("a", name="Item")))
        for route in (
            f"/subjects?subjectPrefix={name}",
            f"/schemas?subjectPrefix={name}&latestOnly=true",
            f"/schemas/ids/{schema_id}/versions?subject={name}",
            f"/schemas/guids/{api.version(name)['guid']}",
            f"/subjects/{name}-item/versions/1/referencedby",
        ):
            assert api.get(route)
        api.delete(f"/subjects/{name}")
        api.delete(f"/subjects/{name}?permanent=true")
        return len(steps)

    monkeypatch.setattr(sqlite3, "connect", counting)
    with serving(path) as api:
        small = cost(api, "first")
        rows = "WITH RECURSIVE n(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 10999)"
        sql(path, f"{rows} INSERT INTO versions SELECT '.', 'm' || (i / 10), i % 10 + 1, i, x'00', 0 FROM n")
        sql(path, f"{rows} INSERT INTO schemas SELECT '.', i, i, 'AVRO', x'00', '[]', '{{}}', '{{}}', '1' FROM n")
        sql(path, f"{rows} INSERT INTO lookup_keys SELECT '.', i, randomblob(32), 0 FROM n")

        assert cost(api, "second") < 2 * small


def test_nothing_is_checked_but_that_the_text_is_json(api: Api) -> None:
    api.register("s", A)

    assert api.get("/config") == {"compatibilityLevel": "BACKWARD"}
    assert api.call("POST", "/compatibility/subjects/s/versions/1", body("int")) == {"is_compatible": True}
    assert api.register("s", {"type": "no-such-type"}) == 2
    assert api.register("s", True, schemaType="JSON") == 3


def test_text_is_returned_as_first_registered(api: Api) -> None:
    text = json.dumps(A, indent=3)
    api.call("POST", "/subjects/s/versions", {"schema": text})

    assert api.call("POST", "/subjects/t/versions", body(A))["schema"] == text
    assert api.send("GET", "/subjects/t/versions/1/schema") == (200, text.encode())


def test_avro_comments_are_dropped(api: Api) -> None:
    text = '{"type": "string", /* why */ "doc": "a // b"} // the end'
    stored = api.call("POST", "/subjects/s/versions", {"schema": text})["schema"]

    assert json.loads(stored) == {"type": "string", "doc": "a // b"}
    assert api.refusal("POST", "/subjects/s/versions", {"schema": text, "schemaType": "JSON"}) == (422, 42201)


def test_near_misses_are_different_schemas(api: Api) -> None:
    values = ["1", "1.0", '"1.0"', "true", "0.1", "0.10000000000000000001", '"\\ud800"', '"\\ud801"']
    texts = ['"string"', '{"type": "string"}', *(f'{{"const": {value}}}' for value in values)]

    for text in texts:
        api.call("POST", "/subjects/s/versions", {"schema": text, "schemaType": "JSON"})
    api.call("POST", "/subjects/s/versions", {"schema": texts[0]})

    assert len(api.versions("s")) == len(texts) + 1


def test_a_schema_of_several_megabytes(api: Api) -> None:
    schema = record("a", doc="x" * 3_000_000)

    assert api.get(f"/schemas/ids/{api.register('s', schema)}/schema") == schema


def test_a_client_that_read_a_schema_by_id_can_look_it_up(api: Api) -> None:
    schema_id = api.register("s", A)

    with SchemaRegistryClient({"url": api.peer.url}) as client:
        assert client.lookup_schema("s", client.get_schema(schema_id, "s")).schema_id == schema_id


def test_global_settings(api: Api) -> None:
    api.put("/config/:.__GLOBAL:", compatibility="FORWARD")
    api.put("/config", compatibility="full")
    api.put("/config/partial", normalize=True, compatibilityLevel="NONE")

    def level(subject: str) -> str:
        return str(api.get(f"/config/{subject}?defaultToGlobal=true")["compatibilityLevel"])

    assert [level("s"), level(":.other:s"), level("partial")] == ["FULL", "FORWARD", "BACKWARD"]
    assert api.delete("/config") == {"compatibilityLevel": "FULL"}
    assert level("s") == "FORWARD"


def test_config_keeps_unknown_keys_and_null_clears_one(api: Api) -> None:
    api.put("/config/s", alias="t", compatibility="NONE", future={"limit": [1, None]})

    assert api.put("/config/s", alias=None) == {"compatibility": "NONE", "future": {"limit": [1, None]}}


def test_a_soft_delete_keeps_the_level(api: Api) -> None:
    api.register("s", A)
    api.put("/config/s", compatibility="FULL")
    api.delete("/subjects/s")

    assert api.get("/config/s") == {"compatibilityLevel": "FULL"}


def test_a_global_override_beats_the_mode_of_a_subject(api: Api) -> None:
    api.put("/mode/s", mode="READWRITE")
    api.put("/mode", mode="READONLY")
    assert api.register("s", A) == 1

    api.put("/mode", mode="READONLY_OVERRIDE")
    assert api.refusal("POST", "/subjects/s/versions", body(B)) == (422, 42205)


def test_an_import_can_overwrite_a_version_and_exhaust_the_ids(api: Api) -> None:
    api.put("/mode/s", mode="IMPORT")
    api.register("s", A, id="5", version="1")
    api.register("s", B, id=2**31 - 1, version=1)

    assert api.get("/subjects/s/versions/1/schema") == B
    assert api.refusal("GET", "/schemas/ids/5") == (404, 40403)
    assert api.get(f"/schemas/ids/{2**31 - 1}?fetchMaxId=true")["maxId"] == 2**31 - 1
    assert api.refusal("POST", "/subjects/t/versions", body(A)) == (422, 42205)


def test_the_schema_list_stops_at_a_thousand(api: Api, path: Path) -> None:
    api.register("s", A)
    rows = "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 1001)"
    sql(path, f"{rows} INSERT INTO versions SELECT '.', 's', i, 1, x'00', 0 FROM n")

    assert len(api.get("/schemas?limit=5000")) == 1000
    assert [version["version"] for version in api.get("/schemas?offset=1000")] == [1001]


def test_the_root_answers(shared: Api) -> None:
    assert shared.get("/") == shared.call("POST", "/", {}) == {}


@pytest.mark.parametrize(
    ("method", "target", "code", "cause"),
    [
        pytest.param("GET", "/nowhere", 404, "/nowhere", id="route"),
        pytest.param("GET", "/associations/resources/-/orders", 404, "/associations", id="associations"),
        pytest.param("POST", "/subjects/s/versions/1/tags", 404, "/tags", id="tags"),
        pytest.param("PATCH", "/subjects/s/versions", 405, "GET, POST", id="method"),
        pytest.param("GET", "/subjects/%FF/versions", 400, "UTF-8", id="path-bytes"),
        pytest.param("GET", "/subjects?subjectPrefix=%ED%A0%80", 400, "UTF-8", id="query-surrogate"),
        pytest.param("GET", "/contexts/a:b/subjects", 400, "a:b", id="context"),
        pytest.param("GET", "/subjects?limit=ten", 400, "limit", id="limit"),
        pytest.param("GET", f"/schemas?limit={HUGE}", 400, "limit", id="huge-limit"),
        pytest.param("GET", "/subjects?offset=-1", 400, "offset", id="offset"),
        pytest.param("DELETE", "/subjects/s?permanent=yes", 400, "permanent", id="flag"),
        pytest.param("GET", f"/subjects/s/versions/{HUGE}", 42202, "version", id="huge-version"),
        pytest.param("GET", "/subjects/s/versions/%D9%A1", 42202, "version", id="arabic-digit"),
        pytest.param("GET", f"/schemas/ids/{HUGE}", 40403, "not found", id="huge-id"),
        pytest.param("GET", "/subjects/s%00/versions", 40401, "not found", id="nul"),
        pytest.param("POST", "/subjects/a%0Ab/versions", 42208, "control character", id="newline"),
        pytest.param("POST", "/subjects/:.c:/versions", 42208, "no name", id="context-only"),
        pytest.param("POST", "/subjects/:*:s/versions", 42208, "context", id="wildcard"),
        pytest.param("POST", "/subjects/:.::.c:s/versions", 42208, "context", id="two-contexts"),
    ],
)
def test_a_bad_target_names_its_cause(shared: Api, method: str, target: str, code: int, cause: str) -> None:
    status, answer = shared.send(method, target, body(A))

    error = json.loads(answer)
    assert (status, error["error_code"]) == (int(str(code)[:3]), code)
    assert cause in error["message"]


@pytest.mark.parametrize(
    ("route", "payload", "code", "cause"),
    [
        pytest.param("versions", b"", 400, "not JSON", id="empty"),
        pytest.param("versions", b'{"schema": "\xff"}', 400, "not JSON", id="bytes"),
        pytest.param("versions", b'{"schema": "\\ud800"}', 400, "not JSON", id="surrogate"),
        pytest.param("versions", [], 400, "object", id="array"),
        pytest.param("versions", {"schema": A}, 400, "'schema'", id="unquoted-schema"),
        pytest.param("versions", body(A, id=2**70), 400, "'id'", id="huge-id"),
        pytest.param("versions", body(A, version=True), 400, "'version'", id="boolean-version"),
        pytest.param("versions", body(A, version=-2), 42202, "-2", id="negative-version"),
        pytest.param("versions", body(A, references=[{"name": "x"}]), 400, "references.0.subject", id="reference"),
        pytest.param("versions", body(A, references=[reference("x", "s", 2**40)]), 400, "version", id="huge-target"),
        pytest.param("versions", body(A, metadata={"properties": {"a": []}}), 400, "properties.a", id="property"),
        pytest.param("versions", body(A, ruleSet={"domainRules": [1]}), 400, "domainRules.0", id="rule"),
        pytest.param("versions", body(A, schemaType="avro"), 42201, '"avro"', id="lower-case-type"),
        pytest.param("versions", {"schema": "[" * 100_000}, 42201, "deep", id="deep-schema"),
        pytest.param("versions", {"schema": HUGE}, 42201, "digits", id="huge-number"),
        pytest.param("config", b'{"x":' + b"[" * 900 + b"]" * 900 + b"}", 400, "deep", id="deep-config"),
        pytest.param("config", {"compatibility": 1}, 400, "'compatibility'", id="level-type"),
        pytest.param("config", {"defaultMetadata": []}, 400, "'defaultMetadata'", id="metadata-type"),
        pytest.param("config", {"alias": "a\nb"}, 42208, "control character", id="alias"),
        pytest.param("mode", {}, 42204, "READWRITE", id="no-mode"),
    ],
)
def test_a_bad_body_names_its_cause(shared: Api, route: str, payload: Any, code: int, cause: str) -> None:
    method, target = ("POST", "/subjects/s/versions") if route == "versions" else ("PUT", f"/{route}/s")

    status, answer = shared.send(method, target, payload)

    error = json.loads(answer)
    assert (status, error["error_code"]) == (int(str(code)[:3]), code)
    assert cause in error["message"]


def test_a_body_that_does_not_inflate_is_a_bad_request(shared: Api) -> None:
    status, answer = shared.send("POST", "/subjects/s", b"not gzip at all", **{"Content-Encoding": "gzip"})

    assert (status, json.loads(answer)["error_code"]) == (400, 400)
