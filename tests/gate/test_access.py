"""Admin tokens, callers' credentials, and TLS."""

import json
import ssl
import stat
from base64 import b64encode, urlsafe_b64encode

import pytest
import trustme
from aiohttp import web

from tests.support.gate import TOKEN, Client, Gate, fresh, run
from tests.support.schemas import BROKEN, FIRST, PATCHED
from tests.support.upstream import error, recording_upstream

APPROVE_REQUEST = ("POST", "/api/v1/approvals/none/approve", {"reason": "a"})


def stored_bytes(gate):
    return b"".join(path.read_bytes() for path in (gate.folder / "data").glob("ledger.db*"))


@pytest.mark.parametrize("authorization", ["", "Bearer ", "Bearer wrong", f"Basic {TOKEN}", TOKEN])
def test_api_needs_a_token_and_health_does_not(gate, authorization):
    anyone = Client(gate.admin.url, {"Authorization": authorization})

    assert [anyone.send("GET", path).status for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 200]
    for path in ("decisions", "decisions/1", "approvals", "approvals/a", "tokens", "subjects/a/versions"):
        assert anyone.send("GET", f"/api/v1/{path}").error == (401, 401)
    assert anyone.send(*APPROVE_REQUEST).error == (401, 401)


@pytest.mark.parametrize(
    ("role", "statuses"), [("viewer", [200, 403, 403]), ("approver", [200, 404, 403]), ("admin", [200, 404, 200])]
)
def test_a_role_opens_only_its_own_operations_until_its_token_is_revoked(gate, role, statuses):
    name = fresh(role)
    token = gate.admin.send("POST", "/api/v1/tokens", {"name": name, "role": role}).json["token"]
    holder = Client(gate.admin.url, {"Authorization": f"Bearer {token}"})

    requests = [("GET", "/api/v1/decisions"), APPROVE_REQUEST, ("GET", "/api/v1/tokens")]
    assert [holder.send(*request).status for request in requests] == statuses
    assert token.encode() not in stored_bytes(gate) + gate.log_file.read_bytes()

    gate.admin.send("DELETE", f"/api/v1/tokens/{name}")
    assert holder.send("GET", "/api/v1/decisions").status == 401


@pytest.mark.integration
def test_first_start_makes_a_token_that_the_commands_find(tmp_path):
    with Gate(tmp_path, COMPATGATE_ADMIN_TOKEN="") as gate:
        file = tmp_path / "data" / "admin-token"
        token = file.read_text()
        gate.restart()

        listed = run("tokens", "list", COMPATGATE_ADMIN_URL=gate.admin.url, COMPATGATE_DATA_DIR=str(file.parent))

        assert listed.stdout.split() == ["NAME", "ROLE", "PRINCIPALS", "TEAMS", "admin", "admin", "(all)"]
        assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (token, 0o600)
        assert token.strip() not in gate.log_file.read_text()


def test_decisions_are_paged(gate):
    subject = gate.load(fresh(), FIRST, PATCHED)
    gate.register(subject, BROKEN)

    first = gate.admin.get(f"/api/v1/decisions?subject={subject}&limit=2")
    last = gate.admin.get(f"/api/v1/decisions?subject={subject}&limit=2&cursor={first['next']}")

    assert [decision["version"] for decision in first["items"] + last["items"]] == ["2.0.0", "1.0.1", "1.0.0"]
    assert last["next"] is None
    assert gate.admin.send("GET", "/api/v1/decisions?limit=none").error == (422, 422)


JWT = "head." + urlsafe_b64encode(b'{"sub": "orders-app"}').decode().rstrip("=") + ".hidden-signature"


@pytest.mark.parametrize(
    ("scheme", "secret", "principal"),
    [
        ("Basic", b64encode(b"alice:hidden-password").decode(), "alice"),
        ("Basic", b64encode(b"hidden-key:").decode(), "token-"),
        ("Bearer", JWT, "orders-app"),
        ("Bearer", "hidden-opaque", "token-"),
    ],
)
def test_principal_is_recorded_and_the_credential_is_not(gate, scheme, secret, principal):
    caller, subject = gate.as_user(f"{scheme} {secret}"), fresh("held")
    caller.load(subject, FIRST)
    caller.send("DELETE", f"/subjects/{subject}")

    assert all(decision["principal"].startswith(principal) for decision in gate.decisions(subject))
    everything = stored_bytes(gate) + gate.log_file.read_bytes() + gate.admin.send("GET", "/metrics").body
    assert secret.encode() not in everything
    assert b"hidden-" not in everything


@pytest.mark.parametrize("header", ["Authorization", "target-sr-cluster", "X-Api-Key", "Cookie"])
def test_no_cached_answer_crosses_credentials(proxy, upstream, header):
    async def only_one_caller(request, proceed) -> web.Response:
        response = await proceed() if request.headers.get(header) == "a=good" else error(403, 40301, "Denied")
        response.set_cookie("a", "good")
        return response

    good, subject = Client(proxy.url, {header: "a=good"}), fresh()
    with upstream.misbehaving(only_one_caller):
        schema_id = good.register(subject, FIRST).json["id"]
        assert (good.send("GET", f"/schemas/ids/{schema_id}").status, good.register(subject, BROKEN).status) == (
            200,
            409,
        )

        for other in (Client(proxy.url, {header: "a=bad"}), proxy):
            assert other.send("GET", f"/schemas/ids/{schema_id}").error == (403, 40301)
            for schema in (FIRST, BROKEN):
                answer = other.register(subject, schema)
                assert answer.error == (403, 40301)
                assert "fee" not in answer.message


def test_mutual_tls_on_both_ports_and_to_the_registry(tmp_path):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = ca.issue_cert("127.0.0.1", common_name="the-gate")
    issued.private_key_and_cert_chain_pem.write_to_path(tmp_path / "gate.pem")

    def context(purpose, identity):
        tls_context = ssl.create_default_context(purpose, cafile=tmp_path / "ca.pem")
        tls_context.verify_mode = ssl.CERT_REQUIRED
        if identity:
            identity.configure_cert(tls_context)
        return tls_context

    options = ["--upstream-ca", "ca.pem", "--upstream-cert", "gate.pem"]
    for port in ("--tls", "--admin-tls"):
        options += [f"{port}-cert", "gate.pem", f"{port}-client-ca", "ca.pem"]
    with (
        recording_upstream(tmp_path, tls=context(ssl.Purpose.CLIENT_AUTH, issued)) as upstream,
        Gate(tmp_path, "--upstream", upstream.url, *options) as gate,
    ):
        gate.tls = gate.admin.tls = context(ssl.Purpose.SERVER_AUTH, ca.issue_cert("a.example", common_name="orders"))

        gate.load("orders", FIRST)

        assert gate.decisions("orders")[0]["principal"] == "orders"
        listed = gate.cli("approvals", "list", "--format", "json", "--ca", "ca.pem", "--cert", "gate.pem")
        assert json.loads(listed.stdout) == []
        for url in (gate.url, gate.admin.url):
            with pytest.raises((ssl.SSLError, ConnectionError)):
                Client(url, tls=context(ssl.Purpose.SERVER_AUTH, None)).send("GET", "/healthz")


def test_registry_with_an_untrusted_certificate_gets_nothing(tmp_path):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with recording_upstream(tmp_path, tls=context) as upstream, Gate(tmp_path, "--upstream", upstream.url) as gate:
        assert "TLS" in gate.register("orders", FIRST).message
        assert gate.admin.send("GET", "/readyz").status == 503
        assert upstream.seen == []
