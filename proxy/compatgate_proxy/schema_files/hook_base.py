"""Finds what `--against-git HEAD` stands for under pre-commit, which is the commit before the change.

While someone makes a commit, that is HEAD itself. In CI or before a push, the change is already in HEAD, and a
comparison with HEAD would pass whatever the change is.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.folders import is_schema
from compatgate_proxy.schema_files.git import ask_git, is_shallow, list_with_git, repository_root
from compatgate_proxy.schema_files.trees import Disk, may_be_schema
from compatgate_rules.text.jsontext import Json

_TARGET_BRANCH_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_NAME_THE_BRANCH = "fetch it, or name another default branch with `git remote set-head origin BRANCH`"
_FETCH_HISTORY = "fetch the whole history (fetch-depth: 0 on GitHub)"


def hook_base(revisions: Sequence[str], paths: Sequence[Path], disk: Disk) -> str | None:
    """Return the commit that takes the place of HEAD among `revisions`, or None if HEAD stays.

    Raise `FileError` if the change is already committed and nothing shows where it began.
    """
    if "HEAD" not in revisions or not os.environ.get("PRE_COMMIT"):
        return None
    root = repository_root(paths[0])
    if from_ref := os.environ.get("PRE_COMMIT_FROM_REF"):
        return _start_of_range(root, from_ref, os.environ.get("PRE_COMMIT_TO_REF") or "HEAD")
    if "GIT_INDEX_FILE" in os.environ:  # Git sets this for the hooks of a commit.
        return None
    # In CI, a file that differs from HEAD was written by the build, and is not the change to judge.
    is_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    if not is_ci and list_with_git(root, "diff", "--cached", "--name-only"):
        return None
    target = _target_branch(root)
    start = ask_git(root, "merge-base", "--end-of-options", target, "HEAD")
    if start and start != _commit_of(root, "HEAD"):
        return _start_of_push_after(root, start) or start
    if not is_ci and _has_edited_schemas(root, paths, disk):
        return None
    if start:
        return _start_of_merged_change(root)
    if is_shallow(root):
        raise _nothing_to_compare_with(f"this shallow clone does not show where HEAD left {target}", _FETCH_HISTORY)
    raise _nothing_to_compare_with(f"this clone has no {target} that shares a commit with HEAD", _NAME_THE_BRANCH)


def _start_of_push_after(root: Path, branch_point: str) -> str | None:
    """Return the commit before the push that CI is building, if the branch had left `branch_point` by then.

    A long-lived branch has versions of its own, which a comparison with the branch point would not see.
    """
    before_push = None if any(map(os.environ.get, _TARGET_BRANCH_VARIABLES)) else _commit_before_push()
    commit = _commit_of(root, before_push) if before_push else None
    return commit if commit and ask_git(root, "merge-base", branch_point, commit) == branch_point else None


def _start_of_merged_change(root: Path) -> str | None:
    """Return the commit before the push that CI is building, or else HEAD's parent. A first commit has neither."""
    before_push = _commit_before_push()
    if start := _commit_of(root, before_push or "HEAD^"):
        return start
    if is_shallow(root):
        raise _nothing_to_compare_with("this shallow clone lacks the commit before the change", _FETCH_HISTORY)
    if before_push:
        raise _nothing_to_compare_with(f"this clone lacks {before_push}, the commit before the push", "fetch it")
    return None


def _commit_before_push() -> str | None:
    """Ask GitLab or GitHub where the branch was before this push. Both give zeros if it is new."""
    commit = _github_event().get("before") or os.environ.get("CI_COMMIT_BEFORE_SHA", "")
    return commit if commit.strip("0") else None


def _github_event() -> dict[str, Json]:
    event_file = os.environ.get("GITHUB_EVENT_PATH")
    try:
        return dict(json.loads(Path(event_file).read_bytes())) if event_file else {}
    except (OSError, TypeError, ValueError):
        raise _nothing_to_compare_with(f"it cannot read GitHub's event in {event_file}", "provide it") from None


def _start_of_range(root: Path, from_ref: str, to_ref: str) -> str:
    start = _commit_of(root, from_ref)
    if not start:
        raise FileError(f"git has no revision {from_ref}; in a shallow clone, fetch it first")
    if not _is_checked_out(root, to_ref):
        raise FileError(f"the hook judges the files on disk, so check out {to_ref} first")
    # Like pre-commit, this falls back on the revision itself when a shallow clone hides the common ancestor.
    return ask_git(root, "merge-base", start, "HEAD") or start


def _is_checked_out(root: Path, revision: str) -> bool:
    """Tell whether HEAD is this revision, or the merge of it that CI makes for a pull request."""
    return _commit_of(root, revision) in {_commit_of(root, "HEAD"), _commit_of(root, "HEAD^2")} - {None}


def _target_branch(root: Path) -> str:
    """Name the branch that the change will be merged into. The clone may not have it."""
    for variable in _TARGET_BRANCH_VARIABLES:
        if branch := os.environ.get(variable):
            return f"origin/{branch}"
    if branch := os.environ.get("CI_DEFAULT_BRANCH") or _github_event().get("repository", {}).get("default_branch"):
        return f"origin/{branch}"
    return next((branch for branch in _DEFAULT_BRANCHES if _commit_of(root, branch)), "origin/main")


def _has_edited_schemas(root: Path, paths: Sequence[Path], disk: Disk) -> bool:
    """Tell whether a schema among the checked ones has unstaged edits. Other JSON and YAML files do not count."""
    edited = (root / name for name in list_with_git(root, "diff", "--name-only") if may_be_schema(Path(name)))
    checked = (file for file in edited if any(file.resolve().is_relative_to(path.resolve()) for path in paths))
    return any(disk.has(file) and is_schema(disk, file) for file in checked)


def _commit_of(root: Path, revision: str) -> str | None:
    return ask_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")


def _nothing_to_compare_with(cause: str, remedy: str) -> FileError:
    return FileError(
        f"the hook has nothing to compare with, because {cause}; {remedy}, or name the commit before the change with "
        "`pre-commit run --from-ref REV --to-ref HEAD`; SKIP=compatgate leaves the hook out"
    )
