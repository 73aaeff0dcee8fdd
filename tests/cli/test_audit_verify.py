"""`audit verify` needs no gate, finds what was done to a bundle, and refuses a malformed one."""

import json
import os
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from click.testing import CliRunner

from compatgate_proxy.cli import main

TESTS = Path(__file__).parents[1]
SAMPLE = TESTS / "cli/audit_bundle_format_1"
"""It is never edited, so that every later release must verify format 1."""


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "bundle")


def verify(folder, *options):
    return CliRunner().invoke(main, ["audit", "verify", str(folder), *options], catch_exceptions=False)


def problems(folder, *options):
    result = verify(folder, "--format", "json", *options)
    assert result.exit_code == 1, result.output
    return json.loads(result.stdout)["problems"]


def forge(folder, name, change):
    """Change a file, and write the checksums again."""
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != "SHA256SUMS")
    lines = [f"{sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder)}\n" for path in paths]
    (folder / "SHA256SUMS").write_text("".join(lines))


@pytest.mark.parametrize("folder", [SAMPLE, *TESTS.glob("released/stored/*/bundle")], ids=lambda path: path.parent.name)
def test_a_stored_bundle_verifies(folder):
    kinds = ("verdicts", "policy", "rulings", "consumers", "certifications", "retirement")

    result = verify(folder, *(f"--require={kind}" for kind in kinds))

    assert (result.exit_code, "of version 2.0.0 was approved by " in result.stdout) == (0, True), result.output


def test_changed_missing_and_added_files_are_named(bundle):
    (bundle / "approvals.jsonl").write_text("not even JSON")
    (bundle / "manifest.json").unlink()
    (bundle / "policies/.extra").touch()

    assert problems(bundle) == [
        "approvals.jsonl has changed.",
        "manifest.json is missing.",
        "policies/.extra was added.",
    ]


def test_only_the_digest_shows_a_forgery_and_its_text_stays_text(bundle):
    digest = sha256((bundle / "SHA256SUMS").read_bytes()).hexdigest()
    assert verify(bundle, "--digest", digest.upper()).exit_code == 0

    forge(bundle, "approvals.jsonl", lambda data: data.replace(b"agreed", rb"\u001b[2J\nagreed"))

    result = verify(bundle)
    assert (result.exit_code, r"\x1b[2J\nagreed" in result.stdout) == (0, True)
    assert problems(bundle, "--digest", digest) == [f"The bundle's digest is not {digest}."]
    assert verify(bundle, "--digest", "").exit_code == 2


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        ("policies.jsonl", lambda _: b"", "The policy revision that a decision names is not there"),
        ("approvals.jsonl", lambda _: b"", "The approval that a decision or a version names is not there"),
        ("decisions.jsonl", lambda _: b"", "The decision that admitted the version is not there"),
        ("approvals.jsonl", lambda data: data.replace(b'"held"', b'"other"'), "The approval that a decision"),
        ("approvals.jsonl", lambda data: data.replace(b'"approved"', b'"denied"'), "no ruling approves it"),
        ("policies.jsonl", lambda data: data.replace(b"policies/", b"../"), "which is missing"),
    ],
)
def test_a_broken_reference_fails(bundle, name, change, problem):
    forge(bundle, name, change)

    assert problem in problems(bundle)[0]


def test_required_evidence_must_be_there(bundle):
    forge(bundle, "certifications.jsonl", lambda _: b"")

    assert verify(bundle).exit_code == 0
    assert problems(bundle, "--require", "certifications") == [
        "The evidence `certifications` is required, and the bundle has none."
    ]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("manifest.json", lambda _: b'{"format": 2}', "has format 2, and this release reads up to 1"),
        ("manifest.json", lambda _: b'{"format": 1}', "manifest.json: scope: Field required"),
        ("manifest.json", lambda data: data.replace(b"held", b"other"), "not about the manifest's subject"),
        ("decisions.jsonl", lambda _: b"{,}", "line 1: not JSON: Expecting property name"),
        ("decisions.jsonl", lambda _: b"[]\n", "decisions.jsonl: line 1: expected a JSON object"),
        ("decisions.jsonl", lambda _: b"\xff\n", "line 1: not JSON in UTF-8"),
        ("decisions.jsonl", lambda _: b"[" * 100_000, "nested too deeply"),
        ("decisions.jsonl", lambda _: b'{"id": "1"}', "line 1: id: Input should be a valid integer"),
        ("decisions.jsonl", lambda data: data + data, "two records have the id 1"),
        ("approvals.jsonl", lambda data: b'{"rulings": [], ' + data[1:], "the same key twice"),
        ("consumers.jsonl", lambda _: b" " * 2**26, "longer than 64 MB"),
    ],
)
def test_a_malformed_record_is_refused(bundle, name, change, cause):
    forge(bundle, name, change)

    result = verify(bundle)

    assert (result.exit_code, cause in result.stderr) == (2, True), result.output


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda sums: sums.unlink(), "is not an audit bundle"),
        (lambda sums: sums.write_bytes(sums.read_bytes().replace(b"\n", b"\r\n")), "conversion of line ends"),
        (lambda sums: sums.write_text(f"{'0' * 64}  ../outside\n"), "not a path inside the bundle"),
        (lambda sums: sums.write_text(f"{'0' * 64}  {sums}\n"), "not a path inside the bundle"),
        (lambda sums: sums.write_text(sums.read_text() * 2), "listed twice"),
        (lambda sums: sums.with_name("link").symlink_to(sums.parent), "is a link or a special file"),
        (lambda sums: os.mkfifo(sums.with_name("pipe")), "is a link or a special file"),
        (lambda sums: shutil.rmtree(sums.parent), "No such file"),
        (lambda sums: shutil.rmtree(sums.parent) or sums.parent.touch(), "unpack it first"),
    ],
)
def test_a_malformed_folder_is_refused(bundle, spoil, cause):
    spoil(bundle / "SHA256SUMS")

    result = verify(bundle)

    assert (result.exit_code, cause in result.stderr) == (2, True), result.output
