"""The policy's `records` section: what a topic gets, what is refused, and what a team's file may say."""

import json
import subprocess
import sys
from datetime import date

import pytest
from click.testing import CliRunner

from compatgate_proxy.cli import main
from compatgate_rules import Policy, PolicyError
from compatgate_rules.policy import monitored_topics, policy_fingerprint, record_settings_for
from compatgate_rules.policy.editor_schema import editor_schema
from compatgate_rules.policy.explain import explain
from compatgate_rules.policy.lint import lint_policy


def policy(*sections, defaults=None, **team_files):
    root = json.dumps({"defaults": defaults or {}, "subjects": list(sections)}, indent=1)
    return Policy.from_yaml(root, {name: json.dumps(content, indent=1) for name, content in team_files.items()})


def section(match, **records):
    return {"match": match, "records": records}


def conditions(**expressions):
    return [{"name": name, "cel": cel} for name, cel in expressions.items()]


def test_conditions_add_up_by_name_and_other_values_override():
    loaded = policy(
        section("orders*", mode="strict", conditions=conditions(a="1 < 2", b="2 < 3")),
        section("orders-value", mode="QUARANTINE", conditions=conditions(b="3 < 4", c="4 < 5")),
    )

    records = record_settings_for(loaded, "orders").records

    assert records.conditions == (("a", "1 < 2"), ("b", "3 < 4"), ("c", "4 < 5"))
    assert (records.mode, records.quarantine_topic_of("orders")) == ("quarantine", "orders.quarantine")
    assert record_settings_for(loaded, "other").records.quarantine_topic_of("other") is None


def test_keys_get_conditions_only_from_a_section_for_keys():
    loaded = policy(
        section("orders*", mode="strict", conditions=conditions(of_values="message.amount > 0")),
        section("*-key", conditions=conditions(of_keys="message != ''")),
    )

    records = record_settings_for(loaded, "orders", is_key=True).records

    assert (records.mode, dict(records.conditions).keys()) == ("strict", {"of_keys"})
    assert [value.key for value in explain(loaded, "orders-key") if "conditions" in value.key] == [
        "records.conditions[of_keys]"
    ]


def test_the_monitor_reads_the_named_topics_but_no_copies_and_no_internal_ones():
    loaded = policy(
        section("*.quarantine-value", monitor=False),
        section("logs-value", monitor=False),
        {"topic": "logs", **section("com.acme.Log", monitor=True)},
        section("tmp*", monitor=False),
        defaults={"records": {"monitor": True, "mode": "quarantine"}},
    )
    existing = ["orders", "orders.quarantine", "__consumer_offsets", "_schemas", "logs", "tmp1"]

    assert monitored_topics(loaded, existing) == ["logs", "orders"]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ([section("a-value", mode="drop")], "not one of warn, quarantine, coerce, strict"),
        ([section("a-value", quarantine="x")], 'did you mean "quarantine_topic"'),
        ([section("a-value", quarantine_topic="{topic}")], "the topic that the records come from"),
        ([section("a-value", clean_topic="{subject}.clean")], "may hold {topic} once"),
        ([section("a-value", clean_topic="_schemas")], "a topic of Kafka or of the registry"),
        ([section("a-value", event_time="a.*")], "without wildcards"),
        ([section("a-value", conditions=[{"name": "x"}])], "cel: this key is required"),
        ([section("a-value", conditions=conditions(x="true") * 2)], 'two conditions are called "x"'),
        ([section("a-value", mode="quarantine", quarantine_topic="a")], "where the records come from"),
        ([section("a*", monitor=True, mode="quarantine")], '"a*.quarantine", which the monitor would read again'),
        ([section("a*", monitor=True), section("*z-value", mode="quarantine")], "would read again"),
        ([section("a*", mode="quarantine"), section("ab.quarantine-value", monitor=True)], "would read again"),
        (
            [section("a-value", monitor=True, clean_topic="b"), section("b-value", monitor=True, clean_topic="a")],
            "would read again",
        ),
        (
            [
                section("a-value", monitor=True, clean_topic="x"),
                section("b-value", mode="quarantine", quarantine_topic="x"),
            ],
            "both valid and invalid records",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(sections, message):
    with pytest.raises(PolicyError, match=r"^line \d+: subjects") as raised:
        policy(*sections)

    assert message in str(raised.value)


ROOT = {
    "include": "team",
    **section("pay.*-value", monitor=True, mode="quarantine", quarantine_topic="bad.{topic}", event_time="at"),
}
ROOT["records"]["conditions"] = conditions(positive="message.amount > 0")


def test_a_team_may_tighten():
    team = {"defaults": {"records": {"mode": "strict", "conditions": conditions(small="message.amount < 9")}}}

    loaded = policy(ROOT, team=team)

    records = record_settings_for(loaded, "pay.in").records
    assert (records.mode, list(dict(records.conditions))) == ("strict", ["positive", "small"])
    assert record_settings_for(loaded, "other").records.mode == "warn"


@pytest.mark.parametrize(
    "records",
    [
        {"monitor": False},
        {"mode": "warn"},
        {"conditions": conditions(positive="true")},
        {"variants_field": "extra"},
        {"event_time": "later"},
    ],
)
def test_a_team_may_loosen_only_with_leave(records):
    (key,) = records
    team = {"defaults": {"records": records}}

    with pytest.raises(PolicyError, match=f"team: line .*have records.{key} added to `may_loosen`"):
        policy(ROOT, team=team)
    loosened = policy({**ROOT, "may_loosen": f"records.{key}"}, team=team)

    assert (
        record_settings_for(loosened, "pay.in").records != record_settings_for(policy(ROOT, team={}), "pay.in").records
    )


def test_a_teams_looser_value_has_no_effect_where_the_root_is_stricter():
    stricter = section("pay.in-value", mode="strict", conditions=conditions(small="message.amount < 9"))
    team = {"defaults": {"records": {"mode": "coerce", "conditions": conditions(small="true")}}}

    records = record_settings_for(policy(ROOT, stricter, team=team), "pay.in").records

    assert (records.mode, dict(records.conditions)["small"]) == ("strict", "message.amount < 9")


@pytest.mark.parametrize("key", ["quarantine_topic", "clean_topic"])
def test_no_team_chooses_where_records_are_copied(key):
    with pytest.raises(PolicyError, match="only the root policy says where records are copied to"):
        policy({**ROOT, "may_loosen": "*"}, team={"defaults": {"records": {key: "hr.salaries"}}})

    assert key in editor_schema()["$defs"]["RecordsSection"]["properties"]
    assert key not in editor_schema(is_team_file=True)["$defs"]["RecordsSection"]["properties"]


def test_no_team_can_claim_another_teams_topic():
    root = {"match": "pay.*", "include": "team", "may_loosen": "*", "records": {"clean_topic": "copy.{topic}"}}
    claims = [{"topic": "hr", **section("pay.x-value", monitor=True)}, section("hr-value", monitor=True)]

    assert monitored_topics(policy(root, team={"subjects": claims}), ["hr", "pay.x"]) == ["pay.x"]


def test_no_team_can_write_to_another_teams_topic_through_the_built_in_name():
    roots = [{"match": "pay-value", "include": "team", "owner": "a"}, {"match": "pay.*", "owner": "b"}]

    with pytest.raises(PolicyError, match=r"team: line \d+: defaults.records.mode: .* belongs to another team"):
        policy(*roots, team={"defaults": {"records": {"mode": "quarantine"}}})


def test_only_a_policy_that_uses_the_section_gets_another_fingerprint():
    plain = policy_fingerprint(policy({"match": "a-value"}))

    assert policy_fingerprint(policy(section("a-value"))) == plain
    assert policy_fingerprint(policy(section("a-value", monitor=True))) != plain


def test_values_without_effect_are_warned_of():
    loaded = policy(section("orders", monitor=True), section("a-value", clean_topic="b"), section("c*", monitor=True))

    first, second = (warning.message for warning in lint_policy(loaded, date(2027, 1, 1)))

    assert '"orders" is no topic\'s subject' in first
    assert second == "`clean_topic` has no effect without `monitor: true`"


BROKEN = """
defaults:
  records:
    conditions:
      - {name: good, cel: "message.a > 0"}
      - {name: broken, cel: "mesage.a > 0"}
"""


def test_policy_check_compiles_the_conditions(tmp_path):
    (tmp_path / "policy.yaml").write_text(BROKEN)

    output = CliRunner().invoke(main, ["policy", "check", str(tmp_path / "policy.yaml")]).output

    assert 'policy.yaml:6: warning: the condition "broken"' in output
    assert "undeclared reference to 'mesage.a'" in output
    assert "with 1 to look at" in output


@pytest.mark.integration
def test_policy_check_says_that_cel_is_missing(tmp_path):
    (tmp_path / "policy.yaml").write_text(BROKEN)
    program = "import sys; sys.modules['cel_expr_python'] = None; from compatgate_proxy.cli import main; main()"

    result = subprocess.run([sys.executable, "-c", program, "policy", "check"], cwd=tmp_path, capture_output=True)

    assert b"no condition was compiled, because CEL is not installed" in result.stdout
    assert b"compatgate[cel]" in result.stdout
