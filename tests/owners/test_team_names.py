"""A team that would never hear of a change is told, or is pointed out."""

from tests.owners.teams import POLICY, RENAMED, Member, hold
from tests.support.consumers import put, reader
from tests.support.gate import Gate
from tests.support.receivers import Chat


def test_affected_team_that_gave_no_ruling_is_told_of_the_approved_break(tmp_path):
    with (
        Chat() as chat,
        Gate(tmp_path, "--notifications", chat.address_file(tmp_path, "finance"), policy=POLICY) as gate,
    ):
        signed, held = hold(gate)
        Member(gate, "lead", "shop", "finance").rule("approve", held)
        gate.load(signed, RENAMED)
        overruled, held = hold(gate)
        gate.approve(held)
        gate.load(overruled, RENAMED)

        [message] = chat.wait_for("finance", "A break affects what you read")
        assert overruled in message


def test_misspelt_and_unreachable_teams_are_named(tmp_path):
    (tmp_path / "root.yaml").write_text(POLICY)
    (tmp_path / "addresses.yaml").write_text("teams: {shop: 'json://127.0.0.1:1/a', grwth: 'json://127.0.0.1:1/b'}")
    ledger = ["--database", f"sqlite:///{tmp_path}/teams.db"]
    with Gate(tmp_path, *ledger, policy=POLICY) as gate:
        put(gate, "catalogue", "orders", reader("report", "table_only", owner="legal"))
        options = [word for team in ("finanse", "finance", "legal") for word in ("--team", team)]
        created = gate.cli("tokens", "create", "lead", "--role", "approver", *options)
        lines = gate.cli_json("doctor", *ledger, "--policy", "root.yaml", "--notifications", "addresses.yaml")

    assert created.stderr == 'Warning: neither the policy nor an import names the team "finanse" as an owner.\n'
    assert [line["message"].partition(",")[0] for line in lines if line["check"] == "teams"] == [
        '"finance" has no notification address',
        '"growth" has no notification address',
        '"legal" has no notification address',
        'the token "lead" is for "finanse"',
        'an address is for "grwth"',
    ]
