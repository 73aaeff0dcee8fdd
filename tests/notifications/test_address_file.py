"""The file of addresses, as `doctor` reads and tries it."""

import json
import sys

import pytest
from click.testing import CliRunner

from compatgate_proxy.cli import main

URL = "json://127.0.0.1:1/secret"


@pytest.fixture
def doctor(tmp_path):
    def run(text, *options, encoding="utf-8"):
        (tmp_path / "addresses.yaml").write_text(text, encoding=encoding)
        files = ["--data-dir", str(tmp_path), "--notifications", str(tmp_path / "addresses.yaml")]
        result = CliRunner().invoke(main, ["doctor", *files, "--format", "json", *options], catch_exceptions=False)
        assert "secret" not in result.output
        lines = [line for line in json.loads(result.stdout) if line["check"] == "notifications"]
        return [f"{line['status']} {line['message'].replace(f'{tmp_path}/', '')}" for line in lines]

    return run


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lists_each_address_of_each_team(doctor, encoding):
    text = f"""# Saved on Windows.\r
teams:\r
  Zürich: [{URL}, {URL}, {URL}2]\r
  2024: https://hooks.slack.com/services/T1/B1/secret # A webhook's own URL.\r
  finance: https://a.logic.azure.com:443/workflows/1/triggers/manual/paths/invoke?api-version=1&sig=secret\r
  search:\r
fallback: mailtos://gate:secret@mail.example.com?to=platform@example.com\r
"""
    assert [line.partition(":")[0] for line in doctor(text, encoding=encoding)] == [
        "ok (fallback), E-Mail 1",
        "ok Zürich, JSON 1",
        "ok Zürich, JSON 2",
        "ok 2024, Slack 1",
        "ok finance, Power Automate / Workflows (for MSTeams) 1",
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "line 1: the file has no address"),
        (URL, "line 1: expected the keys"),
        (f"fallback: {URL}\nfinance: {URL}", "line 2: expected the keys"),
        (f"teams:\n  finance:{URL}", "line 1: expected a line such as"),
        (f"teams:\n  {URL}: finance", "line 2: expected a team's name"),
        (f"teams:\n  a: {URL}\n  a: {URL}", "line 3: not valid YAML"),
        ("fallback: *secret", "line 1: not valid YAML"),
        (f"teams:\n  a: {URL}, {URL}2", "line 2: expected one address"),
        (f"teams:\n  a:\n    {URL}\n    {URL}2", "line 2: expected one address"),
        (f"teams:\n  a:\n    - {URL}\n    - slack://secret", "line 4: Apprise cannot use this address"),
        ("fallback: secret@example.com", "line 1: Apprise cannot use this address"),
    ],
)
def test_a_mistake_is_named_by_its_line_and_never_quoted(doctor, text, problem):
    (line,) = doctor(text)
    assert line.startswith(f"fail addresses.yaml: {problem}")


def test_sends_a_test_message_only_when_asked(doctor, chat):
    chat.dead.add("secret")
    text = f"teams:\n  shop: {chat.address('shop')}\n  finance: {chat.address('secret')}"
    doctor(text)
    assert chat.posts == []

    assert doctor(text, "--test-notifications") == [
        "warn without `fallback`, a team with no address is not told",
        "ok shop, JSON 1: a test message was sent",
        "fail finance, JSON 1: HTTP 404",
    ]
    assert len(chat.messages("shop", "Notifications for shop arrive here")) == 1


def test_names_the_extra_if_apprise_is_missing(doctor, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert doctor(f"fallback: {URL}") == ["fail --notifications needs the extra `notify`: install compatgate[notify]"]
