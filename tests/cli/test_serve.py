"""A server that cannot start says why, in a line and without a traceback."""

import socket

import pytest

from tests.support.gate import run

pytestmark = pytest.mark.integration

PORTS = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--policy", "bad.yaml"], 'bad.yaml: line 3: defaults.mdoe: unknown key; did you mean "mode"?'),
        (["--policy", "none.yaml"], "none.yaml: No such file"),
        (["--listen", "8081"], "--listen (COMPATGATE_LISTEN): expected HOST:PORT"),
        (["--upstream", "registry:8081"], "expected one URL"),
        (["--upstream", "http://user:hidden@127.0.0.1:1"], "leave credentials out"),
        (["--database", "mysql://user:hidden@127.0.0.1/a"], "--database must be"),
        (["--data-dir", "bad.yaml/data"], "data folder"),
        (["--tls-cert", "bad.yaml"], "cannot load the TLS files"),
        (["--webhook-url", "http://127.0.0.1:1/hidden"], "COMPATGATE_WEBHOOK_SECRET"),
        (["--kafka-bootstrap", "127.0.0.1:1", "--kafka-config", "bad.yaml"], "bad.yaml: line 1"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_bad_setting(tmp_path, options, cause):
    (tmp_path / "bad.yaml").write_text("version: 1\ndefaults:\n  mdoe: observe\n")

    result = run("serve", *PORTS, *options, cwd=tmp_path)

    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert "Traceback" not in result.stderr
    assert "hidden" not in result.stderr


def test_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"

        result = run("serve", *PORTS[2:], cwd=tmp_path, COMPATGATE_LISTEN=address)

    assert (result.returncode, f"cannot listen on {address}" in result.stderr) == (2, True)
