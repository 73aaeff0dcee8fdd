"""`audit export` writes what the ledger knows of a subject, a version or a period, and says what it lacks."""

import json
import subprocess
import time

import pytest
from sqlalchemy import insert, update

from compatgate_proxy.ledger import tables
from tests.released.test_stored import RELEASES, copy_to_postgres, restore
from tests.support.consumers import put, reader
from tests.support.gate import Gate, day, days_ahead, eventually, fresh
from tests.support.ledger import in_ledger
from tests.support.schemas import FIRST, PATCHED, fee, optional, order

RESCALED = order(fee(4), declares="2.0.0")
AFTER = order(fee(4), optional("memo"), declares="2.0.0")
HOLDING = "defaults: {actions: {incompatible: approve}}"


def export(gate, *scope):
    folder = gate.folder / fresh("bundle")
    result = gate.cli("audit", "export", *scope, "--output", folder)
    assert result.returncode == 0, result.stdout + result.stderr
    return folder


def records(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]


def content(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def causes(folder):
    return {gap["cause"] for gap in records(folder, "missing")}


@pytest.fixture(scope="module")
def approved(gate):
    """A subject whose second version is a break that one approver let through, for a consumer that it knew of."""
    subject = gate.load(fresh("held"), FIRST)
    assert put(gate, fresh(), subject, reader("margin", "parsed", "id", pin=">=1")).status == 200
    held = gate.register(subject, RESCALED)
    token = gate.cli("tokens", "create", approver := fresh("orders-lead"), "--role", "approver").stdout.strip()
    assert gate.cli("approvals", "approve", held.approval, "--reason", "für\nalle", token=token).returncode == 0
    gate.load(subject, RESCALED, AFTER)
    assert gate.cli("deprecate", subject, "memo").returncode == 0
    return subject, approver


def test_history_names_the_approvers_in_every_format(gate, approved):
    subject, approver = approved

    assert [entry["approved_by"] for entry in gate.cli_json("history", subject)] == [[], [approver], []]
    for style in ("text", "markdown"):
        assert f"Approved by {approver}." in gate.cli("history", subject, "--format", style).stdout.replace("\\", "")


def test_bundle_of_a_subject(gate, approved):
    subject, approver = approved

    folder = export(gate, "--subject", subject)

    assert records(folder, "decisions") == gate.decisions(subject)
    [approval], [policy] = records(folder, "approvals"), records(folder, "policies")
    assert [(ruling["decided_by"], ruling["reason"]) for ruling in approval["rulings"]] == [(approver, "für\nalle")]
    assert [consumer["id"] for consumer in approval["consumers"]] == ["margin"]
    assert (folder / policy["files"][0]["path"]).read_text() == gate.policy_file.read_text()
    assert [
        (each["version"], each["state"], each["pinned_by"], [field["path"] for field in each["deprecations"]])
        for each in records(folder, "versions")
    ] == [("1.0.0", "live", ["margin"], []), ("2.0.0", "live", ["margin"], []), ("2.0.1", "live", ["margin"], ["memo"])]
    assert causes(folder) == set()
    assert f"approved by {approver}" in (folder / "README.txt").read_text()
    assert subprocess.run(["sha256sum", "--check", "--strict", "--quiet", "SHA256SUMS"], cwd=folder).returncode == 0
    digest = subprocess.run(["sha256sum", "SHA256SUMS"], cwd=folder, capture_output=True, text=True).stdout.split()[0]
    required = [f"--require={kind}" for kind in ("verdicts", "policy", "rulings", "consumers", "retirement")]
    verified = gate.cli("audit", "verify", folder, "--digest", digest, *required)
    assert (verified.returncode, f"approved by {approver}" in verified.stdout) == (0, True)
    assert content(export(gate, "--subject", subject)) == content(folder)


def test_bundle_of_a_version_has_what_led_to_it(gate, approved):
    folder = export(gate, "--subject", approved[0], "--version", "2.0.0")

    assert [(each["decision"], each["version"]) for each in records(folder, "decisions")] == [
        ("hold", "2.0.0"),
        ("allow", "2.0.0"),
    ]
    assert [each["version"] for each in records(folder, "versions")] == ["2.0.0"]
    assert len(records(folder, "approvals")) == 1


def test_bundle_of_a_retired_version_has_its_delete(gate):
    subject = gate.load(fresh("free"), FIRST, PATCHED)
    assert gate.send("DELETE", f"/subjects/{subject}/versions/1").status == 200

    folder = export(gate, "--subject", subject, "--version", "1.0.0")

    assert [each["kind"] for each in records(folder, "decisions")] == ["register", "delete"]
    assert [each["state"] for each in records(folder, "versions")] == ["deleted"]


def test_period_includes_both_of_its_days(gate, approved):
    subject, _ = approved
    decisions = gate.decisions(subject)
    first, last = decisions[0]["at"][:10], decisions[-1]["at"][:10]

    assert records(export(gate, "--subject", subject, "--since", first, "--until", last), "decisions") == decisions
    for period in (("--since", day(1)), ("--until", day(-2))):
        folder = export(gate, "--subject", subject, *period)
        assert (records(folder, "decisions"), records(folder, "approvals"), causes(folder)) == ([], [], set())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "name a --subject"),
        (("--subject", "", "--since", "2026-01-01"), "name a --subject"),
        (("--version", "1.0.0", "--since", "2026-01-01"), "--version needs --subject"),
        (("--since", "2026-02-01", "--until", "2026-01-01"), "--until is before --since"),
        (("--since", "01/02/2026"), "does not match the format"),
        (("--since", "0001-01-01"), "1970-01-01"),
        (("--subject", "misspelt"), "nothing about misspelt"),
        (("--subject", "misspelt", "--version", "1.0.0"), 'no version "1.0.0 of misspelt"'),
    ],
)
def test_a_bad_scope_is_refused_and_leaves_nothing(gate, tmp_path, options, cause):
    result = gate.cli("audit", "export", *options, "--output", tmp_path / "bundle")

    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_is_in_use_is_left_alone(gate, approved, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")

    result = gate.cli("audit", "export", "--subject", approved[0], "--output", tmp_path)

    assert (result.returncode, "is not empty" in result.stderr) == (2, True)
    assert content(tmp_path) == {"notes.txt": b"mine"}


@pytest.mark.integration
def test_a_ledger_of_0_1_0_gives_the_same_bytes_on_another_day_and_database(tmp_path, postgres):
    [release] = [release for release in RELEASES if release.name == "0.1.0"]
    then = json.loads((release / "answers.json").read_text())
    restore(release / "ledger.sql", tmp_path / "ledger.db")
    in_ledger(url := postgres.new_database(), lambda connection: copy_to_postgres(tmp_path / "ledger.db", connection))
    bundles = []
    for days, database in enumerate([f"sqlite:///{tmp_path}/ledger.db", url]):
        (tmp_path / str(days)).mkdir()
        restore(release / "registry.sql", tmp_path / f"{days}/data/registry.db")
        clock = days_ahead((then["at"] + 300 - time.time()) / 86400 + days)
        with Gate(tmp_path / str(days), "--database", database, "--sweep-seconds", 0, command=clock) as gate:
            bundles.append([export(gate, "--subject", subject) for subject in ("held", "certified", "gone")])
            held, certified, _ = bundles[-1]
            assert gate.cli("audit", "verify", held, "--require", "rulings").returncode == 0
            assert gate.cli("audit", "verify", held, "--require", "policy").returncode == 1
            assert gate.cli("audit", "verify", certified, "--require", "certifications").returncode == 0

    assert list(map(content, bundles[0])) == list(map(content, bundles[1]))
    assert causes(held) == {"revision-unrecorded", "consumers-unrecorded"}


@pytest.mark.integration
def test_retention_keeps_policies_and_rulings_and_is_reported(tmp_path, database):
    with Gate(tmp_path, "--database", database, policy=HOLDING) as gate:
        gate.load("orders", FIRST)
        gate.approve(gate.register("orders", RESCALED))
        gate.load("orders", RESCALED)
        revisions = gate.admin.get("/api/v1/policy-revisions")
    with Gate(tmp_path, "--database", database, "--retention-days", 5, policy=HOLDING, command=days_ahead(9)) as gate:
        eventually(lambda: not gate.decisions("orders"))
        assert gate.register("other", FIRST).status == 200

        folder = export(gate, "--subject", "orders")

        assert causes(folder) == {"decisions-deleted", "decision-absent"}
        assert gate.cli("audit", "verify", folder, "--require", "rulings").returncode == 0
        assert gate.cli("audit", "verify", folder, "--require", "verdicts").returncode == 1
        assert causes(export(gate, "--since", day(8))) == set()
        assert gate.admin.get("/api/v1/policy-revisions") == revisions


@pytest.mark.integration
def test_a_long_ledger_is_read_in_pages(tmp_path, database):
    start, end = 1767225600, 1767312000  # 1 January 2026
    times = [start - 1] * 5300 + [start] * 250 + [end - 1] * 200 + [end] * 10
    decision = {"repeats": 1, "kind": "config", "decision": "allow", "enforced": True, "outcome": "committed"}
    rows = [
        decision | {"at": at, "last_at": at, "subject": f"{'aB_é'[index % 4]}{index % 60}", "message": ""}
        for index, at in enumerate(times)
    ]
    subjects = sorted({row["subject"] for row in rows})
    approval = {"kind": "delete", "status": "void", "requested_by": "[]", "created_at": start, "expires_at": end}
    approval |= dict.fromkeys(("request", "binding", "message"), "")
    result = {"consumer": "margin", "fingerprint": "f", "terms": "t", "passed": True, "at": start}

    def fill(connection):
        connection.execute(insert(tables.decisions), rows)
        connection.execute(insert(tables.approvals), [approval | {"id": name, "subject": name} for name in subjects])
        connection.execute(insert(tables.certifications), [result | {"subject": name} for name in subjects])

    with Gate(tmp_path, "--database", database, "--retention-days", 0) as gate:
        in_ledger(database, fill)
        folder = export(gate, "--since", "2026-01-01", "--until", "2026-01-01")
        in_ledger(database, lambda connection: connection.execute(update(tables.decisions).values(subject="one")))
        of_one = export(gate, "--subject", "one", "--since", "2026-01-01", "--until", "2026-01-01")

    for bundle in (folder, of_one):
        assert [each["id"] for each in records(bundle, "decisions")] == list(range(5301, 5751))
    for name in ("approvals", "certifications"):
        assert [each["subject"] for each in records(folder, name)] == subjects


def rule(gate, held, verb):
    assert gate.admin.send("POST", f"/api/v1/approvals/{held.approval}/{verb}", {"reason": "discussed"}).status == 200


def after_denial(gate, *scope):
    """Return the exit status with `--require rulings`, whether each change was the denied one, and the README."""
    folder = export(gate, *scope)
    result = gate.cli("audit", "verify", folder, "--require", "rulings", "--format", "json")
    found = [each["is_denied_request"] for each in json.loads(result.stdout)["stored_after_denial"]]
    return result.returncode, found, (folder / "README.txt").read_text()


def test_a_version_after_a_denial_is_called_out_unless_that_was_lifted(gate):
    other, lifted = gate.load(fresh("held"), FIRST), gate.load(fresh("held"), FIRST)
    rule(gate, gate.register(other, RESCALED), "deny")
    gate.load(other, PATCHED, order(fee(), optional("note"), optional("memo")))
    held = gate.register(lifted, RESCALED)
    rule(gate, held, "deny")
    rule(gate, held, "approve")
    gate.load(lifted, RESCALED)

    status, found, readme = after_denial(gate, "--subject", other, "--version", gate.decisions(other)[-1]["version"])

    assert (status, found) == (0, [False])
    assert "the registration of version 2.0.0 was denied by" in readme
    assert after_denial(gate, "--subject", lifted)[:2] == (0, [])


@pytest.mark.integration
def test_a_denied_request_that_took_effect_fails_the_check(tmp_path, database):
    with Gate(tmp_path, "--database", database, policy=HOLDING) as gate:
        for subject in ("same", "respelt"):
            rule(gate, gate.register(gate.load(subject, FIRST), RESCALED), "deny")
        for subject in ("deleted", "spared"):
            rule(gate, gate.send("DELETE", f"/subjects/{gate.load(subject, FIRST, PATCHED)}/versions/1"), "deny")
    with Gate(tmp_path, "--database", database, policy="defaults: {mode: observe}", command=days_ahead(30)) as gate:
        gate.load("same", RESCALED)
        gate.load("respelt", dict(reversed(RESCALED.items())))
        assert gate.send("DELETE", "/subjects/deleted/versions/1").status == 200
        assert gate.send("DELETE", "/subjects/spared/versions/2").status == 200

        for subject in ("same", "respelt", "deleted"):
            status, found, readme = after_denial(gate, "--subject", subject, "--since", day(20))
            assert (status, found, "What was denied has taken effect." in readme) == (1, [True], True)
        assert "the delete of registry version 1 was denied by" in readme
        assert after_denial(gate, "--subject", "spared")[:2] == (0, [False])
        assert sorted(after_denial(gate, "--since", day(20))[1]) == [False, True, True, True]
