"""Checks a bundle offline: its files against their checksums, and then the references between its records."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from compatgate_proxy.audit import records
from compatgate_proxy.audit.contents import BundleRuling, Contents, GapSummary, read_contents
from compatgate_proxy.audit.denials import ChangeAfterDenial
from compatgate_proxy.audit.reading import checksum, list_files, read_checksums, read_records
from compatgate_proxy.audit.readme import describe_after_denial
from compatgate_proxy.audit.records import CHECKSUMS, EVIDENCE, BundleError, Evidence, GapRecord


@dataclass(frozen=True, slots=True, kw_only=True)
class Verification:
    """If a file or the digest is wrong, no record is read, and the keys after `problems` are empty."""

    verified: bool
    digest: str
    """The SHA-256 of the file of checksums, which stands for the whole bundle."""
    problems: Sequence[str]
    scope: dict[str, str | None] | None = None
    evidence: dict[str, int] = field(default_factory=dict)
    rulings: Sequence[BundleRuling] = ()
    stored_after_denial: Sequence[ChangeAfterDenial] = ()
    missing: Sequence[GapSummary] = ()


def verify_bundle(
    folder: Path, required: Collection[Evidence] = (), expected_digest: str | None = None
) -> Verification:
    """Check a bundle, or raise `BundleError` if it is malformed."""
    try:
        return _verify(folder, required, expected_digest)
    except NotADirectoryError:
        raise BundleError(f"{folder} is not a folder. If it is an archive of a bundle, unpack it first.") from None
    except OSError as error:
        raise BundleError(f"cannot read {error.filename or folder}: {error.strerror}") from None


def _verify(folder: Path, required: Collection[Evidence], expected_digest: str | None) -> Verification:
    names = set(list_files(folder))
    if CHECKSUMS not in names:
        raise BundleError(f"{folder} is not an audit bundle: it has no {CHECKSUMS}")
    digest = checksum(folder / CHECKSUMS)
    problems = list(_file_problems(folder, names - {CHECKSUMS}))
    if expected_digest and digest != expected_digest:
        problems.insert(0, f"The bundle's digest is not {expected_digest}.")
    if problems:
        return Verification(verified=False, digest=digest, problems=problems)
    contents = read_contents(folder)
    problems = [*_reference_problems(folder, names, contents), *_unmet_requirements(contents, required)]
    return Verification(
        verified=not problems,
        digest=digest,
        problems=problems,
        scope=contents.scope.model_dump(),
        evidence={kind: contents.counts[kind] for kind in EVIDENCE},
        rulings=contents.rulings,
        stored_after_denial=contents.after_denial,
        missing=contents.gap_summaries(),
    )


def _file_problems(folder: Path, names: set[str]) -> Iterator[str]:
    checksums = read_checksums(folder)
    for name in sorted({*names, *checksums}):
        if name not in checksums:
            yield f"{name} was added."
        elif name not in names:
            yield f"{name} is missing."
        elif checksum(folder / name) != checksums[name]:
            yield f"{name} has changed."


def _reference_problems(folder: Path, names: set[str], contents: Contents) -> Iterator[str]:
    """A reference may lead nowhere only if the bundle itself says so."""
    for path in contents.policy_paths:
        if path not in names:
            yield f"{records.POLICIES} names {path}, which is missing."
    declared = {(gap.cause, gap.about) for gap in read_records(folder, records.GAPS, GapRecord)}
    for gap in contents.gap_records():
        if (gap.cause, gap.about) not in declared:
            yield f"{gap.about}: {gap.message} {records.GAPS} does not say so."


def _unmet_requirements(contents: Contents, required: Collection[Evidence]) -> Iterator[str]:
    incomplete = {summary.evidence for summary in contents.gap_summaries()}
    for kind in EVIDENCE:
        if kind in required and not contents.counts[kind]:
            yield f"The evidence `{kind}` is required, and the bundle has none."
        elif kind in required and kind in incomplete:
            yield f"The evidence `{kind}` is required, and some of it is missing."
    if "rulings" in required:
        yield from (describe_after_denial(found) for found in contents.after_denial if found.is_denied_request)
