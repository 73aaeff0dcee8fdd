"""The page that tells an auditor who has no Compatgate what a bundle holds."""

from collections.abc import Iterator

from compatgate_proxy.audit.contents import BundleRuling, Contents, GapSummary
from compatgate_proxy.audit.denials import ChangeAfterDenial
from compatgate_proxy.audit.records import ReplayRecord
from compatgate_rules.text.wording import printable

_EXPLANATION = """\
Compatgate stands in front of a schema registry, and admits, holds or rejects each change to a schema.
This folder is an extract from its ledger. A .jsonl file has one JSON record on each line. Times are in UTC.

As it was at the decision
  decisions.jsonl       What the gate decided about each request, with its verdict and its policy revision.
                        Only `outcome`, `count`, `last_at` and what the registry answered are added later.
  policies.jsonl        Those revisions. The text of their files is in the folder policies.
  approvals.jsonl       Each held request with all `rulings` on it, and the consumer matrix of its last attempt
                        in `consumers`. Its `status`, `sign_offs` and requesters are as of the export.
                        Its `replays` are what others reported of the topic's records. The gate did not verify them.

As of the export
  versions.jsonl        The retirement status of each version: whether it is live or deleted, its deprecated
                        fields, and the imported consumers that are pinned to it.
  certifications.jsonl  Each consumer's latest test result for each schema. Earlier ones are among the decisions.
  consumers.jsonl       The imported consumers. Those that the policy declares are in its text.
  missing.jsonl         What the ledger does not have, and why.

To check the files, run this in the folder:
  sha256sum --check SHA256SUMS
  sha256sum SHA256SUMS

The first command finds changed and missing files, but not added ones. The second prints the bundle's digest.
Nothing here is signed, and whoever changes a file can also write new checksums. So compare the digest with the
one that was noted at the export and kept elsewhere. Even that does not show that the ledger itself was true.
"""


def readme(contents: Contents) -> str:
    lines = [
        f"Audit bundle for {contents.scope}",
        "",
        *_EXPLANATION.splitlines(),
        "",
        f"Decisions: {contents.decisions}",
        *_section("Rulings", list(map(describe_ruling, contents.rulings))),
        *(
            _section("Replays of records", [_describe_replay(*pair) for pair in contents.replays])
            if contents.replays
            else ()
        ),
        *_section("Stored after a denial", list(map(describe_after_denial, contents.after_denial))),
        *_section("Missing", list(map(describe_gaps, contents.gap_summaries()))),
    ]
    return "".join(f"{printable(line)}\n" for line in lines)


def describe_ruling(ruling: BundleRuling) -> str:
    teams = f" for {', '.join(ruling.teams)}" if ruling.teams else ""
    return (
        f"{ruling.subject}: {ruling.request} was {ruling.status} by {ruling.decided_by}{teams} at {ruling.at} "
        f"(approval {ruling.approval_id}): {ruling.reason}"
    )


def _describe_replay(approval_id: str, replay: ReplayRecord) -> str:
    result = replay.result
    return (
        f"{replay.reported_by} reported at {replay.at} that {result.failed:,} of {result.replayed:,} replayed records "
        f"would fail ({result.topic}, {result.range}; approval {approval_id})."
    )


def describe_after_denial(found: ChangeAfterDenial) -> str:
    consequence = "What was denied has taken effect." if found.is_denied_request else "That was another request."
    return (
        f"{found.subject}: {found.change} was stored at {found.at}, after {found.denied_by} had denied "
        f"{found.denied_request} at {found.denied_at} (approval {found.approval_id}), which nobody had lifted. "
        f"{consequence}"
    )


def describe_gaps(gaps: GapSummary) -> str:
    others = f" and {gaps.count - 1} more" if gaps.count > 1 else ""
    return f"{gaps.evidence}: {gaps.message} ({gaps.first}{others})."


def _section(title: str, items: list[str]) -> Iterator[str]:
    yield from ("", title)
    yield from (f"  {item}" for item in items or ["None."])
