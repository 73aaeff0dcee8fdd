"""What counts as `actions.weaken` where the registry's check is the only one, or where a level is hidden."""

import pytest
from aiohttp import web

from tests.support.gate import Gate, fresh
from tests.support.schemas import FIRST
from tests.support.upstream import UNREAD, error, load_unread, recording_upstream

GLOBAL = ":.__GLOBAL:"
GROUPED = {"compatibilityGroup": "major", "overrideMetadata": {"properties": {"major": "1"}}}
LOOSENINGS = [
    pytest.param("config", {"compatibility": "NONE"}, "from BACKWARD to NONE", id="level"),
    pytest.param("config", {"compatibilityGroup": "major"}, "compatibilityGroup", id="group"),
    pytest.param("config", {"compatibilityPolicy": "lenient"}, "compatibilityPolicy", id="policy"),
    pytest.param("mode", {"mode": "import"}, "IMPORT mode", id="import"),
]


def fresh_context():
    return f":.{fresh('c')}:"


@pytest.mark.parametrize("whole_context", [False, True], ids=["subject", "context"])
@pytest.mark.parametrize(("setting", "body", "cause"), LOOSENINGS)
def test_floor_does_not_protect_an_unread_format(proxy, upstream, whole_context, setting, body, cause):
    context = fresh_context()
    subject = load_unread(upstream.direct, context + fresh("payments"))
    path = f"/{setting}/{context if whole_context else subject}?force=true"

    held = proxy.send("PUT", path, body)

    assert cause in held.message
    assert f'cannot read the schemas of "{subject}"' in held.message
    assert upstream.writes() == []
    proxy.approve(held)
    assert proxy.send("PUT", path, body).status == 200


@pytest.mark.parametrize("has_versions", [True, False], ids=["avro", "no-versions"])
@pytest.mark.parametrize(("setting", "body", "cause"), LOOSENINGS)
def test_the_same_changes_pass_for_other_subjects(proxy, upstream, has_versions, setting, body, cause):
    subject = upstream.direct.load(fresh("payments"), *[FIRST] * has_versions)

    assert proxy.send("PUT", f"/{setting}/{subject}?force=true", body).verdict[:2] == (200, "allow")


@pytest.mark.parametrize(
    ("before", "change", "status"),
    [
        (GROUPED, {"compatibilityGroup": "other"}, 409),
        (GROUPED, {"overrideMetadata": {"properties": {"major": "2"}}}, 409),
        (GROUPED, {"overrideMetadata": None}, 409),
        (GROUPED, {"overrideMetadata": {"properties": {"major": "1", "team": "a"}}}, 200),
        (GROUPED, {"compatibilityGroup": None}, 200),
        (GROUPED, {"compatibility": "FULL"}, 200),
        ({"validateFields": True}, {"validateFields": False}, 409),
        ({"validateFields": True}, None, 409),
        ({"normalize": True}, {"validateFields": False, "compatibilityPolicy": "strict"}, 200),
        ({"normalize": True}, {"CompatibilityGroup": "major"}, 400),
    ],
)
def test_switches_count_only_where_they_loosen(proxy, upstream, before, change, status):
    subject = load_unread(upstream.direct, fresh("payments"))
    upstream.direct.send("PUT", f"/config/{subject}", before)

    assert proxy.send("PUT" if change else "DELETE", f"/config/{subject}", change).status == status


@pytest.mark.parametrize(
    ("setting", "inherited", "own", "method", "body"),
    [
        ("config", GROUPED, {"compatibility": "BACKWARD"}, "DELETE", None),
        ("mode", {"mode": "IMPORT"}, {"mode": "READWRITE"}, "DELETE", None),
        ("mode", {"mode": "IMPORT"}, {"mode": "READWRITE"}, "PUT", {"mode": None}),
    ],
)
def test_removing_a_setting_that_covers_a_looser_one(proxy, upstream, setting, inherited, own, method, body):
    context = fresh_context()
    subject = load_unread(upstream.direct, context + fresh("payments"))
    upstream.direct.send("PUT", f"/{setting}/{subject}", own)
    upstream.direct.send("PUT", f"/{setting}/{context}?force=true", inherited)

    assert proxy.send(method, f"/{setting}/{subject}", body).verdict[:2] == (409, "hold")


def test_approval_of_one_mode_change_covers_no_other(proxy, upstream):
    subject = load_unread(upstream.direct, fresh())
    proxy.approve(proxy.send("PUT", f"/mode/{subject}", {"mode": "IMPORT"}))

    assert proxy.send("PUT", f"/mode/{subject}", {"mode": "FORWARD"}).status == 409
    assert proxy.send("PUT", f"/mode/{subject}?force=true", {"mode": "IMPORT"}).status == 409
    assert proxy.send("PUT", f"/mode/{subject}", {"mode": "READONLY"}).status == 200


def test_unread_format_cannot_be_forced_past_the_registry(proxy, upstream):
    assert proxy.send("POST", f"/subjects/{fresh()}/versions?force=TRUE", UNREAD).status == 403
    assert upstream.writes() == []


def test_level_that_get_config_hides(tmp_path, own_upstream):
    direct = own_upstream.direct
    direct.load("inheriting", FIRST)
    for subject in ("own", ":.eu:own"):
        direct.set_level(direct.load(subject, FIRST), "BACKWARD")
    with Gate(tmp_path, "--upstream", own_upstream.url, "--sweep-seconds", 0) as gate:
        direct.set_level(GLOBAL, "NONE")
        assert direct.get("/config") == {"compatibilityLevel": "BACKWARD"}
        for path in ("/config/own", "/config/:.eu:own", "/contexts/eu/config/own"):
            assert "from BACKWARD to NONE" in gate.send("DELETE", path).message
        assert gate.send("PUT", "/config", {"compatibility": "FORWARD"}).status == 200
        assert "from FORWARD to NONE" in gate.send("DELETE", "/config").message
        assert gate.set_level(GLOBAL, "FULL").status == 200
        assert gate.send("DELETE", "/config").status == 200

        for path, body in [
            ("/config", {"compatibility": "BACKWARD"}),
            ("/config", {"normalize": True}),
            ("/config/:.:", {"compatibility": "BACKWARD"}),
            ("/config/inheriting", {"compatibility": "BACKWARD"}),
            (f"/config/{GLOBAL}", {"compatibility": "BACKWARD"}),
            (f"/config/{GLOBAL}", {"compatibility": None}),
            ("/contexts/__GLOBAL/config", None),
        ]:
            assert '"inheriting" from FULL to BACKWARD' in gate.send("PUT" if body else "DELETE", path, body).message
        assert gate.set_level(":.eu:", "BACKWARD").status == 200  # Its one subject has a level of its own.
        assert gate.send("DELETE", "/config/own").status == 200

        # Once /config has a level, the subjects of the default context do not inherit from the global context.
        assert gate.send("PUT", "/config", {"compatibility": "FULL_TRANSITIVE"}).status == 200
        assert gate.set_level(GLOBAL, "NONE").status == 200

        load_unread(direct, ":.us:unread")
        assert gate.send("PUT", f"/mode/{GLOBAL}", {"mode": "FORWARD"}).status == 409


@pytest.mark.integration
@pytest.mark.parametrize("default_rule", ["NONE", "BACKWARD"])
def test_apicurio_3_reports_a_level_for_a_subject_without_one(tmp_path, default_rule):
    async def apicurio(request, proceed):
        if "__GLOBAL" in request.path:
            return error(404, 40401, "No artifact")
        response = await proceed()
        if request.method == "GET" and "/config/" in request.path and response.status == 404:
            return web.json_response({"compatibilityLevel": default_rule})
        return response

    with (
        recording_upstream(tmp_path, "/apis/ccompat/v7") as upstream,
        Gate(tmp_path, "--upstream", upstream.url) as gate,
    ):
        upstream.fault = apicurio
        upstream.direct.load("orders", FIRST)

        assert '"orders" from BACKWARD to NONE' in gate.send("PUT", "/config", {"compatibility": "NONE"}).message
        assert '"orders" from BACKWARD to NONE' in gate.send("DELETE", "/config").message
        assert gate.set_level("orders", "FULL").status == 200
        assert gate.send("DELETE", "/config").status == 200
