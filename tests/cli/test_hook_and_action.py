"""The pre-commit hook under pre-commit, and the GitHub Action's own scripts under bash."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support.action import run_action
from tests.support.docs import PAGES, code_blocks
from tests.support.git import commit, git
from tests.support.schemas import BROKEN, FIRST, PATCHED, ROOT, fee, order
from tests.support.tools import tool

NO_COMMIT = "0" * 40
LOST_COMMIT = "1" * 40
SCHEMA = "my schemas/order.avsc"
PRINT_ARGUMENTS = ["printf", "%s\\n"]
"""A command that stands in for `compatgate`, where only what the action asks of it matters."""
HOOK = "check 'my schemas' --against-git HEAD"


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    """Hide the CI system or the hook that these tests themselves may run in."""
    for name in list(os.environ):
        if name.startswith(("CI_", "GITHUB_", "PRE_COMMIT")) or name in ("CI", "GIT_INDEX_FILE"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def actionlint():
    """Install actionlint before `outside_ci` hides CI, where a missing tool must fail the test and not skip it."""
    return tool("actionlint")


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A repository in which each commit has a branch. `feature` changes no schema, but its parent `break` does."""
    folder = tmp_path_factory.mktemp("origin")
    git("init", "-q", "-b", "root", cwd=folder)
    git("config", "uploadpack.allowAnySHA1InWant", "true", cwd=folder)
    (folder / SCHEMA).parent.mkdir()
    branches = [
        ("root", None, FIRST),
        ("fork", "root", FIRST),
        ("main", "fork", order(fee(), {"name": "region", "type": "string"})),
        ("harmless", "fork", PATCHED),
        ("break", "fork", BROKEN),
        ("feature", "break", BROKEN),
    ]
    for name, parent, schema in branches:
        if parent:
            git("checkout", "-q", "-b", name, parent, cwd=folder)
        (folder / SCHEMA).write_text(json.dumps(schema, indent=2))
        (folder / "branch.txt").write_text(name)
        commit(folder)
    git("tag", "-a", "-m", "release", "v1", "fork", cwd=folder)
    git("update-ref", "refs/pull/7/head", "harmless", cwd=folder)
    git("checkout", "-q", "main", cwd=folder)
    return folder


@pytest.fixture
def clone(origin, tmp_path, monkeypatch):
    """Provide a function that clones a branch as actions/checkout does, and makes the clone the working folder."""

    def check_out(branch, depth=None):
        folder = tmp_path / "clone"
        git("init", "-q", folder)
        monkeypatch.chdir(folder)
        git("remote", "add", "origin", origin.as_uri())
        git("fetch", "-q", "--no-tags", "origin", *([f"--depth={depth}", branch] if depth else []))
        git("checkout", "-q", "-B", branch, f"origin/{branch}")
        return folder

    return check_out


def commit_of(revision, repository):
    return git("rev-parse", f"{revision}^{{commit}}", cwd=repository).strip()


def compared_with(result):
    """Return the revision in the arguments that `PRINT_ARGUMENTS` printed."""
    assert result.status == 0, result.output
    return re.search(r"^--against-git\n(.*)", result.output, re.M)[1]


def test_action_meets_githubs_schema():
    command = [
        sys.executable,
        "-m",
        "check_jsonschema",
        "--builtin-schema",
        "vendor.github-actions",
        ROOT / "action.yml",
    ]

    assert subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.integration
def test_action_in_a_shallow_clone(origin, clone, tmp_path):
    checkout, event = clone("feature", depth=1), {"pull_request.base.sha": commit_of("fork", origin)}

    result = run_action(checkout, tmp_path, {"path": "my schemas"}, event)

    assert (result.status, result.output.split("::")[1]) == (
        1,
        "error file=my schemas/order.avsc,line=10,col=7,title=decimal-rescaled",
    )
    assert "Keep the scale" in result.summary
    assert run_action(checkout, tmp_path, {"against": NO_COMMIT}, event).status == 2
    assert "is no text encoding" in run_action(checkout, tmp_path, {"encoding": "klingon"}, event).output
    assert "'no such' does not exist" in run_action(checkout, tmp_path, {"import-path": ".\nno such\n"}, event).output


@pytest.mark.integration
@pytest.mark.parametrize("depth", [1, 3, None])
@pytest.mark.parametrize(
    ("against", "expected"),
    [
        ("main", "main"),
        ("origin/main", "main"),
        ("refs/heads/main", "main"),
        ("refs/remotes/origin/main", "main"),
        ("origin/HEAD", "main"),
        ("origin/main~2", "root"),
        ("origin/break", "break"),
        ("v1", "fork"),
        ("refs/tags/v1^", "root"),
        ("refs/pull/7/head", "harmless"),
        ("HEAD~1", "break"),
        ("HEAD^^^", "root"),
        ("{main}", "main"),
        ("{main:.10}", "main"),
    ],
)
def test_action_finds_the_revision_and_loses_no_history(origin, clone, tmp_path, against, expected, depth):
    checkout = clone("feature", depth)
    history = git("rev-list", "HEAD")
    inputs = {"against": against.format(main=commit_of("main", origin))}

    result = run_action(checkout, tmp_path, inputs, {}, PRINT_ARGUMENTS)

    assert commit_of(compared_with(result), checkout) == commit_of(expected, origin)
    assert git("rev-list", "HEAD").startswith(history)
    assert depth or git("rev-parse", "--is-shallow-repository") == "false\n"


@pytest.mark.integration
def test_action_finds_the_parent_of_a_commit_that_is_on_no_branch(origin, clone, tmp_path):
    merge = git("commit-tree", "-m", "merge", "-p", "main", "-p", "harmless", "main^{tree}", cwd=origin).strip()
    git("update-ref", "refs/pull/7/merge", merge, cwd=origin)
    checkout = clone("feature", depth=1)
    git("fetch", "-q", "--depth=1", "origin", "refs/pull/7/merge")
    git("checkout", "-q", "FETCH_HEAD")

    result = run_action(checkout, tmp_path, {"against": "HEAD~1"}, {}, PRINT_ARGUMENTS)

    assert compared_with(result) == commit_of("main", origin)


@pytest.mark.integration
@pytest.mark.parametrize("depth", [1, None])
@pytest.mark.parametrize("before", [NO_COMMIT, LOST_COMMIT], ids=["first push", "forced push"])
def test_action_compares_a_push_without_a_past_with_where_its_branch_began(origin, clone, tmp_path, before, depth):
    event = {"before": before, "ref": "refs/heads/feature", "repository.default_branch": "main"}

    result = run_action(clone("feature", depth), tmp_path, {}, event, PRINT_ARGUMENTS)

    assert compared_with(result) == commit_of("fork", origin)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("inputs", "before"),
    [
        ({}, ""),
        ({}, NO_COMMIT),
        ({}, LOST_COMMIT),
        *(({"against": name}, NO_COMMIT) for name in ("origin/none", "HEAD~9", "main:copy", "--all", "a b")),
    ],
)
def test_action_says_when_it_has_nothing_to_compare_with(clone, tmp_path, inputs, before):
    event = {"before": before, "ref": "refs/heads/main", "repository.default_branch": "main"}

    result = run_action(clone("main", depth=1), tmp_path, inputs, event, PRINT_ARGUMENTS)

    assert result.status == 2
    assert re.search("^::error::.* the input against", result.output, re.M)
    assert git("branch", "--format=%(refname:short)") == "main\n"


@pytest.mark.parametrize(
    ("inputs", "link", "expected"),
    [
        ({}, "https://git.example/pull/7", []),
        ({"request-approval": "true"}, "", ["--request-approval"]),
        (
            {"request-approval": "true"},
            "https://git.example/pull/7",
            ["--request-approval", "--pull-request", "https://git.example/pull/7"],
        ),
    ],
)
def test_action_requests_approval_only_when_told_to(tmp_path, inputs, link, expected):
    inputs = inputs | {"registry": "https://gate.example"}

    result = run_action(tmp_path, tmp_path, inputs, {"pull_request.html_url": link}, PRINT_ARGUMENTS)

    arguments = ["check", "--registry", "https://gate.example", *expected, "--format", "github", "--", "."]
    assert result.output.splitlines() == arguments


def test_action_refuses_a_switch_that_is_neither_true_nor_false(tmp_path):
    inputs = {"registry": "https://gate.example", "request-approval": "yes"}

    result = run_action(tmp_path, tmp_path, inputs, {}, PRINT_ARGUMENTS)

    assert (result.status, result.output) == (2, "::error::The input request-approval must be true or false.\n")


@pytest.mark.integration
def test_workflows_in_the_manual_pass_actionlint(actionlint, save, tmp_path):
    examples = [block for page in PAGES for block in code_blocks(page, "yaml") if re.search(r"\buses: ", block)]
    # Actionlint knows the inputs only of an action that is in the same repository.
    local = [example.replace("OWNER/REPOSITORY@COMMIT", "./") for example in examples]
    save({f".github/workflows/{number}.yml": example for number, example in enumerate(local)})
    shutil.copy(ROOT / "action.yml", tmp_path)
    git("init", "-q")

    result = subprocess.run([actionlint], capture_output=True, text=True)

    assert local != examples
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def hook(cli, monkeypatch):
    """Provide a function that runs the hook's command with the variables that pre-commit and a CI system would set."""

    def run(**variables):
        for name, value in ({"PRE_COMMIT": "1"} | variables).items():
            monkeypatch.setenv(name, value)
        return cli(HOOK)

    return run


def refs(start, end="HEAD"):
    return {"PRE_COMMIT_FROM_REF": start, "PRE_COMMIT_TO_REF": end}


@pytest.mark.parametrize("variables", [{}, refs("origin/main"), {"GITHUB_BASE_REF": "main"}])
@pytest.mark.parametrize(("branch", "status"), [("feature", 1), ("harmless", 0)])
def test_hook_judges_a_clean_checkout_from_where_its_branch_began(origin, hook, clone, variables, branch, status):
    clone(branch)

    result = hook(**variables)

    assert (result.exit_code, "order.avsc" in result.stdout) == (status, True)
    assert f"compared with {commit_of('fork', origin)[:10]}" in result.stderr


@pytest.mark.parametrize("variable", ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"])
def test_hook_prefers_the_target_of_the_pull_request(hook, clone, variable):
    clone("feature")

    assert hook(**{variable: "break"}).stdout == "No schema changed.\n"


def test_hook_judges_the_merge_that_ci_made_of_a_pull_request(hook, clone):
    clone("fork")
    git("merge", "-q", "--no-ff", "origin/feature")

    assert hook(**refs("origin/fork", "origin/feature")).exit_code == 1


@pytest.mark.parametrize(("branch", "status"), [("break", 1), ("harmless", 0), ("root", 0)])
@pytest.mark.parametrize("variables", [{}, {"CI": "true", "CI_COMMIT_BEFORE_SHA": NO_COMMIT}])
def test_hook_judges_the_last_commit_of_the_default_branch(hook, clone, variables, branch, status):
    clone(branch)
    git("update-ref", "refs/remotes/origin/main", "HEAD")

    assert hook(**variables).exit_code == status


@pytest.mark.parametrize("system", ["GitHub", "GitLab"])
def test_hook_judges_every_commit_of_a_push_to_the_default_branch(origin, hook, clone, tmp_path, system):
    clone("feature")
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    before, event = commit_of("fork", origin), tmp_path / "event.json"
    event.write_text(json.dumps({"before": before}))
    variables = {"GITHUB_EVENT_PATH": str(event)} if system == "GitHub" else {"CI_COMMIT_BEFORE_SHA": before}

    assert "reject[decimal-rescaled]" in hook(CI="true", **variables).stdout


@pytest.mark.parametrize("system", ["GitHub", "GitLab"])
def test_hook_judges_a_push_to_a_long_lived_branch_beside_any_default_branch(hook, clone, tmp_path, system):
    file, event = clone("harmless") / SCHEMA.replace("order", "refund"), tmp_path / "event.json"
    git("update-ref", "refs/remotes/origin/trunk", "origin/main")
    git("update-ref", "-d", "refs/remotes/origin/main")
    file.write_text(json.dumps(FIRST))
    before = commit()
    file.write_text(json.dumps(BROKEN))
    commit()
    event.write_text(json.dumps({"before": before, "repository": {"default_branch": "trunk"}}))
    gitlab = {"CI_COMMIT_BEFORE_SHA": before, "CI_DEFAULT_BRANCH": "trunk"}

    result = hook(CI="true", **({"GITHUB_EVENT_PATH": str(event)} if system == "GitHub" else gitlab))

    assert "reject[decimal-rescaled]" in result.stdout


def test_edit_to_a_file_that_is_no_schema_does_not_hide_the_last_commit(hook, clone):
    settings = clone("fork") / "package.json"
    settings.write_text('{"name": "shop"}')
    commit()
    (settings.parent / SCHEMA).write_text(json.dumps(BROKEN))
    git("update-ref", "refs/remotes/origin/main", commit())
    settings.write_text('{"name": "shop", "private": true}')

    assert hook().exit_code == 1


def test_hook_uses_the_local_default_branch_where_there_is_no_origin(hook, clone):
    clone("feature")
    git("branch", "--no-track", "main", "origin/main")
    git("remote", "remove", "origin")

    assert "reject[decimal-rescaled]" in hook().stdout


def test_hook_takes_a_fetched_revision_in_a_shallow_clone(hook, clone):
    clone("feature", depth=1)
    git("fetch", "-q", "--depth=1", "origin", "fork")

    assert "reject[decimal-rescaled]" in hook(**refs("origin/fork")).stdout


@pytest.mark.parametrize(
    ("branch", "depth", "variables", "advice"),
    [
        ("feature", 1, {}, "fetch-depth: 0"),
        ("feature", 1, refs("origin/main"), "fetch it first"),
        ("feature", None, {"GITHUB_BASE_REF": "none"}, "origin/none"),
        ("main", 1, {}, "fetch-depth: 0"),
        ("main", None, {"CI_COMMIT_BEFORE_SHA": LOST_COMMIT}, "the commit before the push"),
        ("main", None, {"GITHUB_EVENT_PATH": "none.json"}, "cannot read GitHub's event"),
        ("harmless", None, refs("origin/main", "origin/feature"), "check out origin/feature"),
    ],
)
def test_hook_fails_when_it_cannot_see_the_change(hook, clone, branch, depth, variables, advice):
    clone(branch, depth)

    result = hook(**variables)

    assert (result.exit_code, advice in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(("depth", "status"), [(None, 1), (1, 2)])
def test_files_that_a_build_changed_do_not_hide_the_change(hook, clone, depth, status):
    (clone("feature", depth) / "lock.json").write_text("{}")
    git("add", "lock.json")

    assert hook(CI="true").exit_code == status


@pytest.mark.parametrize(
    ("staged", "variables"), [(True, {}), (True, {"CI": "true", "GIT_INDEX_FILE": ".git/index"}), (False, {})]
)
def test_hook_compares_work_in_progress_with_the_last_commit(hook, clone, staged, variables):
    (clone("feature", depth=None if staged else 1) / SCHEMA).write_text(json.dumps(BROKEN | {"doc": "An order."}))
    if staged:
        git("add", "-A")

    result = hook(**variables)

    assert (result.exit_code, result.stderr, "order.avsc" in result.stdout) == (0, "", True)


def test_head_is_only_head_outside_pre_commit(cli, clone):
    clone("feature")

    assert cli(HOOK).stdout == "No schema changed.\n"


def test_a_repair_does_not_pass_as_new_when_a_shallow_clone_hides_its_past(cli, save, tmp_path):
    for schema in (FIRST, "{"):
        save({f"origin/{SCHEMA}": schema})
        commit(tmp_path / "origin")
    git("clone", "-q", "--depth=1", (tmp_path / "origin").as_uri(), "clone")
    save({f"clone/{SCHEMA}": BROKEN})

    result = cli("check clone --against-git HEAD")

    assert (result.exit_code, "git fetch --unshallow" in result.output) == (2, True)
    git("fetch", "-q", "--unshallow", cwd=tmp_path / "clone")
    assert cli("check clone --against-git HEAD").exit_code == 1


@pytest.mark.integration
def test_hook_under_pre_commit(save, tmp_path):
    source = {"repo": str(ROOT), "rev": commit_of("HEAD", ROOT)}
    with_arguments = {"id": "compatgate", "args": ["schemas", "--against-git", "HEAD", "--subject", "{stem}-value"]}
    hooks = yaml.safe_dump({"repos": [source | {"hooks": [{"id": "compatgate"}, with_arguments]}]})
    save({"work/.pre-commit-config.yaml": hooks, "work/schemas/order.avsc": FIRST})
    work, variables = tmp_path / "work", os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "hooks")}
    first = commit(work)

    def pre_commit(*arguments):
        command = [sys.executable, "-m", "pre_commit", *arguments]
        return subprocess.run(command, cwd=work, env=variables, capture_output=True, text=True)

    def try_to_commit(schema, *options):
        save({"work/schemas/order.avsc": schema})
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-am", "change"]
        return subprocess.run([*command, *options], cwd=work, env=variables, capture_output=True, text=True)

    assert pre_commit("install").returncode == 0
    stopped = try_to_commit(BROKEN)

    assert (stopped.returncode, "reject[decimal-rescaled] fee" in stopped.stderr) == (1, True), stopped.stderr
    assert try_to_commit(PATCHED).returncode == 0

    assert try_to_commit(BROKEN, "--no-verify").returncode == 0
    git("branch", "-m", "feature", cwd=work)
    assert pre_commit("run", "--all-files").stdout.count("nothing to compare with") == 2
    between_refs = pre_commit("run", "--from-ref", first, "--to-ref", "HEAD")
    git("update-ref", "refs/remotes/origin/main", first, cwd=work)
    for result in (between_refs, pre_commit("run", "--all-files")):
        assert (result.returncode, result.stdout.count("reject[decimal-rescaled] fee")) == (1, 2), result.stdout
