"""A team's file reaches only its own subjects, and loosens nothing that the root policy locks."""

import itertools
import json
import random
from datetime import date

import pytest

from compatgate_rules import Policy, PolicyError, check
from compatgate_rules.catalog import RULES
from compatgate_rules.levels import Level
from compatgate_rules.policy import enforces_anything, policy_fingerprint, settings_for
from compatgate_rules.policy.explain import explain
from compatgate_rules.policy.file import Actions
from compatgate_rules.policy.lint import lint_policy
from compatgate_rules.policy.load import notice_days_for
from compatgate_rules.policy.overlap import OverlapIndex, common_pattern
from compatgate_rules.text.globs import matches

STRICT = """\
    compatibility: BACKWARD_TRANSITIVE
    scale: api
    open_objects: strict
    baseline: 2
    actions: {major: approve}
    rules: {documentation-changed: warn}
    fields: [{match: "card.*", actions: {minor: reject}}]
    require: {deprecation: true, sources: [{name: dbt, max_age_days: 7}]}
    consumers: [{id: margin, owner: finance, reads: [fee], via: v1}]
    columns: [{field: fee, type: numeric}]
"""
LOOSENINGS = [
    ("mode: alert", "mode"),
    ("mode: observe", "mode"),
    ("compatibility: BACKWARD", "compatibility"),
    ("compatibility: FORWARD_TRANSITIVE", "compatibility"),
    ("scale: consumer", "scale"),
    ("declare: never", "declare"),
    ("open_objects: declared", "open_objects"),
    ("baseline: 3", "baseline"),
    ("notice_days: 0", "notice_days"),
    ("version_property: doc", "version_property"),
    ("annotate: metadata", "annotate"),
    ("meanings: [x-contract]", "meanings"),
    ("topic: quiet", "topic"),
    ("actions: {major: warn}", "actions.major"),
    ("actions: {delete: allow}", "actions.delete"),
    ("rules: {lossy-promotion: approve}", "rules.lossy-promotion"),
    ("rules: {required-field-removed: allow}", "rules.required-field-removed"),
    ("rules: {consumer-field-affected: warn}", "rules.consumer-field-affected"),
    ("rules: {unsupported-type: allow}", "rules.unsupported-type"),
    ("rules: {documentation-changed: allow}", "rules.documentation-changed"),
    ("fields: [{match: '*', actions: {incompatible: allow}}]", "actions.incompatible"),
    ("fields: [{match: card.number, actions: {minor: approve}}]", "actions.minor"),
    ("fields: [{match: fee, rules: {type-mismatch: allow}}]", "rules.type-mismatch"),
    ("bumps: {required-field-removed: patch}", "bumps.required-field-removed"),
    ("require: {deprecation: false}", "require.deprecation"),
    ("require: {sources: [{name: dbt}]}", "require.sources"),
    ("require: {sources: [{name: dbt, max_age_days: 8}]}", "require.sources"),
    ("consumers: [{id: margin, reads: [id]}]", "consumers"),
    ("views: [{name: v1, versions: '1.x', owner: pay, until: 2099-01-01}]", "views"),
    ("columns: [{field: fee, type: text}]", "columns"),
]


def load(team, root="", more=""):
    """Load a team's file for `pay.*`. `root` adds keys to the section that includes it, and `more` adds sections."""
    text = f"subjects:\n  - match: 'pay.*'\n    owner: pay\n    include: pay.yaml\n{root}\n{more}"
    return Policy.from_yaml(text, {"pay.yaml": team, "other.yaml": "version: 1"})


def section(*lines, match="*"):
    return f"subjects:\n  - match: '{match}'\n" + "".join(f"    {line}\n" for line in lines)


def warnings(policy):
    return [str(warning) for warning in lint_policy(policy, date(2027, 1, 1))]


def record(**properties):
    return {"type": "record", "name": "Pay", "fields": [{"name": "fee", "type": "int", **properties}]}


def decision(policy, new, old):
    return check(new, [old], policy=policy, subject="pay.cards").decision


@pytest.mark.parametrize(("line", "key"), LOOSENINGS)
def test_loosening_is_an_error_unless_the_root_permits_it(line, key):
    with pytest.raises(PolicyError, match=rf"^pay\.yaml: line 3: subjects\[0\]\..* have {key} added .* line 4 "):
        load(section(line), STRICT)

    permitted = load(section(line), f"{STRICT}    may_loosen: [{key}]")
    unchanged = load("version: 1", f"{STRICT}    may_loosen: [{key}]")
    assert settings_for(permitted, "pay.cards") != settings_for(unchanged, "pay.cards")


@pytest.mark.parametrize(
    ("line", "key"), [each for each in LOOSENINGS if each[1] in ("scale", "baseline", "consumers")]
)
def test_loosening_for_only_some_subjects_has_no_effect_on_them_and_is_reported(line, key):
    root = "    baseline: 5"
    policy = load(section(line), root, f"  - match: '*.cards'\n{STRICT}")
    unchanged = load("version: 1", root, f"  - match: '*.cards'\n{STRICT}")

    assert settings_for(policy, "pay.x.cards") == settings_for(unchanged, "pay.x.cards")
    assert [each for each in warnings(policy) if each.startswith(f"pay.yaml: line 3: subjects[0].{key}")]
    last = explain(policy, "pay.x.cards")[-1]
    assert (last.key.startswith(key), last.file, last.line, last.section) == (True, "pay.yaml", 3, "locked")


@pytest.mark.parametrize("key", Actions.model_fields)
def test_every_action_is_locked(key):
    with pytest.raises(PolicyError, match="approve is looser than the root policy's reject"):
        load(f"defaults: {{actions: {{{key}: approve}}}}", f"    actions: {{{key}: reject}}")


@pytest.mark.parametrize("key", Actions.model_fields)
def test_a_permitted_action_works_as_it_does_in_the_root(key):
    team = load(section(f"actions: {{{key}: warn}}"), f"    actions: {{{key}: reject}}\n    may_loosen: actions.{key}")
    root = load("version: 1", f"    actions: {{{key}: warn}}")

    def actions(policy):
        settings = settings_for(policy, "pay.cards")
        return [settings.action(rule, str(settings.bump(rule)) if rule.bump else key) for rule in RULES.values()]

    assert actions(team) == actions(root)


def test_tightening_is_allowed():
    team = section(
        "compatibility: FULL_TRANSITIVE",
        "declare: always",
        "baseline: 1",
        "notice_days: 120",
        "actions: {patch: approve, major: reject}",
        "rules: {enum-fallback: reject}",
        "bumps: {documentation-changed: minor}",
        "require: {documentation: true, sources: [{name: dbt, max_age_days: 1}]}",
        "consumers: [{id: refunds, reads: [fee]}]",
    )
    policy = load(team, STRICT)
    settings = settings_for(policy, "pay.cards")

    assert (str(settings.floor), settings.declare, settings.baseline) == ("FULL_TRANSITIVE", "always", 1)
    assert [consumer.id for consumer in settings.consumers] == ["margin", "refunds"]
    assert notice_days_for(policy, "pay.cards") == 120
    assert settings.lasting_floor == Level.of("BACKWARD_TRANSITIVE")
    assert decision(load("defaults: {actions: {patch: approve}}"), record(doc="new"), record()) == "hold"


@pytest.mark.parametrize(
    ("root", "team"),
    [
        ("actions: {patch: reject}", "bumps: {metadata-changed: minor}"),
        ("rules: {metadata-changed: reject}", "fields: [{match: '*', actions: {patch: warn}}]"),
        ("fields: [{match: fee, actions: {patch: reject}}]", "fields: [{match: '*', rules: {metadata-changed: warn}}]"),
        (
            "rules: {metadata-changed: reject}\n    may_loosen: actions",
            "fields: [{match: '*', actions: {patch: allow}}]",
        ),
    ],
)
def test_one_key_does_not_get_round_the_lock_on_another(root, team):
    assert decision(load(section(team), f"    {root}"), record(pii=True), record()) == "reject"


def test_explain_names_the_root_where_it_is_stricter_about_a_field():
    team = section("fields: [{match: '*', actions: {patch: warn}}]")
    policy = load(team, "    fields: [{match: fee, actions: {patch: reject}}]")

    def patch_action(field):
        [value] = [value for value in explain(policy, "pay.cards", field) if value.key == "actions.patch"]
        return value.value, value.file, value.line

    assert (patch_action("fee"), patch_action("id")) == (("reject", None, 5), ("warn", "pay.yaml", 3))
    assert warnings(policy) == [
        'pay.yaml: line 3: subjects[0].fields[0].actions.patch: for "pay.*", warn is looser than '
        'the root policy\'s reject at "fee", so it has no effect there'
    ]


def test_a_team_with_permission_can_admit_a_change():
    root = "    actions: {patch: reject}\n    may_loosen: [actions.patch]"
    for team in ("actions: {patch: allow}", "rules: {metadata-changed: allow}"):
        assert decision(load(section(team), root), record(pii=True), record()) == "allow"
    assert decision(load("version: 1", root), record(pii=True), record()) == "reject"


@pytest.mark.parametrize("line", ["owner: thieves", "include: other.yaml"])
def test_keys_that_no_permission_gives_a_team(line):
    with pytest.raises(PolicyError, match=rf"^pay\.yaml: line 3: subjects\[0\]\.{line.partition(':')[0]}: "):
        load(section(line), "    may_loosen: '*'")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"include": "a.yaml", "may_loosen": "owner"}, "only the root policy names an owner"),
        ({"include": "a.yaml", "may_loosen": "actions.mayor"}, 'did you mean "actions.major"'),
        ({"may_loosen": "mode"}, "needs an include"),
        ({"include": "teams/*.yaml"}, "without wildcards"),
        ({"include": "a.yaml"}, "was not given"),
        *(({"include": path}, "root policy's folder") for path in ("../a", "/a", "C:/a", "teams\\a", ".", "a\0")),
    ],
)
def test_mistakes_in_the_root(keys, message):
    with pytest.raises(PolicyError, match=f"^line 1: .*{message}"):
        Policy.from_yaml(json.dumps({"subjects": [{"match": "*", **keys}]}))


@pytest.mark.parametrize("pattern", ["*", ":*:*", ":.:*", ":.us:pay.*", "orders"])
def test_a_file_reaches_only_the_subjects_that_include_it(pattern):
    root = "subjects: [{match: ':.eu:pay.*', include: pay.yaml, may_loosen: mode}]"
    team = f"defaults: {{mode: observe}}\n{section('mode: observe', match=pattern)}"
    policy = Policy.from_yaml(root, {"pay.yaml": team})

    assert settings_for(policy, ":.eu:pay.cards").mode == "observe"
    for subject in ("pay.cards", ":.us:pay.cards", ":.eu:orders", "orders"):
        assert settings_for(policy, subject) == settings_for(Policy(), subject)
    assert bool(warnings(policy)) == (pattern not in ("*", ":*:*"))


def test_only_the_last_include_applies_and_permissions_do_not_carry_over():
    policy = load("defaults: {mode: observe}", "    may_loosen: mode", "  - {match: pay.cards, include: other.yaml}")

    assert [settings_for(policy, subject).mode for subject in ("pay.x", "pay.cards")] == ["observe", "enforce"]
    assert "may_loosen" not in [value.key for value in explain(policy, "pay.cards")]
    assert warnings(load("version: 1", more="  - {match: '*', include: other.yaml}")) == [
        'line 4: "pay.yaml" has no effect, because a later `include` takes all its subjects'
    ]


def test_a_team_can_enforce_while_the_root_observes():
    root = "defaults: {mode: observe}\nsubjects: [{match: a, include: a.yaml}]"

    assert enforces_anything(Policy.from_yaml(root, {"a.yaml": "defaults: {mode: enforce}"}))
    assert not enforces_anything(Policy.from_yaml(root, {"a.yaml": "version: 1"}))


def test_fingerprint_covers_the_teams_files_and_is_unchanged_without_them():
    texts = ["version: 1", "version: 1 # a comment", "defaults: {declare: always}"]
    plain, commented, stricter = (policy_fingerprint(load(text)) for text in texts)

    assert plain == commented != stricter
    assert policy_fingerprint(Policy()) == "a2987d5baaf6a81f"
    assert policy_fingerprint(Policy.from_yaml("subjects: [{match: a, actions: {major: warn}}]")) == "a796cd5b8bdd849c"


def test_common_pattern_agrees_with_trying_every_text():
    texts = ["".join(letters) for length in range(7) for letters in itertools.product("ab", repeat=length)]
    choose = random.Random(1)
    for _ in range(300):
        first, second = ("".join(choose.choices("ab*?", k=choose.randint(1, 3))) for _ in range(2))
        shared = {text for text in texts if matches(first, text) and matches(second, text)}
        common = common_pattern(first, second)
        assert common is None or OverlapIndex([first]).candidates(second) == [0]

        assert (common is not None) == bool(shared), (first, second)
        assert common is None or {text for text in texts if matches(common, text)} <= shared
