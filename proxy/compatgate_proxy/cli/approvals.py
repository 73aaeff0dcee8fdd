"""`compatgate approvals`: the requests that a gate holds."""

import json
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import quote

import click

from compatgate_proxy import clock
from compatgate_proxy.cli.clients.admin import AdminClient, with_admin
from compatgate_proxy.cli.options import format_option
from compatgate_proxy.cli.output.report import Report, table
from compatgate_proxy.monitor_reports import ReplayResult
from compatgate_proxy.service.approvals.wording import name_teams, on_one_line
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import printable

_STATUSES = ["pending", "approved", "denied", "spent", "void", "expired", "all"]
_KEYS_NOT_IN_TABLE = ("message", "verdict", "request", "sign_offs", "rulings", "replays")
_reason_option = click.option("--reason", required=True, help="The reason, which goes on record. The producer sees it.")


@click.group()
def approvals() -> None:
    """See and decide held requests on a running gate."""


@approvals.command("list")
@click.option("--status", type=click.Choice(_STATUSES), default="pending", show_default=True)
@click.option("--subject")
@click.option("--mine", is_flag=True, help="List only those that wait for a team of yours.")
@format_option("text", "json")
@with_admin
def list_approvals(admin: AdminClient, status: str, subject: str | None, mine: bool, style: str) -> None:
    """List approvals, newest first."""
    query = {"status": None if status == "all" else status, "subject": subject, "mine": "true" if mine else None}
    listed = list(admin.items("/approvals", **query))
    header = ["ID", "Status", "Kind", "Subject", "Requested by", "Expires", "Pull request", "Waiting for"]
    report = Report(style).table(header, [_approval_row(approval) for approval in listed])
    if not listed:
        report.line("No approvals.")
    report.show(listed)


@approvals.command()
@click.argument("id")
@format_option("text", "json")
@with_admin
def show(admin: AdminClient, id: str, style: str) -> None:
    """Show what was asked for, with every finding and change."""
    approval = admin.call("GET", _approval_path(id))
    click.echo(json.dumps(approval, indent=2) if style == "json" else _describe_approval(approval))


@approvals.command()
@click.argument("id")
@_reason_option
@click.option("--overrule", is_flag=True, help="Approve although someone else has denied it for a team of yours.")
@with_admin
def approve(admin: AdminClient, id: str, reason: str, overrule: bool) -> None:
    """Sign off for your teams. Once all have, the request passes when it is next sent."""
    body: dict[str, Json] = {"reason": reason}
    if overrule and (seen := admin.call("GET", _approval_path(id)).get("rulings")):
        body["rulings_seen"] = len(seen)
    approval = admin.call("POST", f"{_approval_path(id)}/approve", body)
    if approval["status"] == "approved":
        outcome = f"Approved {id} for {approval['subject']}. The same request now passes, once."
    elif approval["status"] == "pending":
        outcome = f"Signed off {id} for {approval['subject']}. It still waits for {name_teams(_awaited(approval))}."
    else:
        outcome = f"Signed off {id} for {approval['subject']}, but the denial by {approval['decided_by']} still stands."
    click.echo(printable(outcome))
    for ruling in approval.get("rulings", ()):
        if ruling["status"] == "denied":
            click.echo(f"It was {_describe_ruling(ruling)}")


@approvals.command()
@click.argument("id")
@_reason_option
@with_admin
def deny(admin: AdminClient, id: str, reason: str) -> None:
    """Reject the request until its approval would have expired."""
    approval = admin.call("POST", f"{_approval_path(id)}/deny", {"reason": reason})
    click.echo(printable(f"Denied {id} for {approval['subject']}."))


def _approval_path(approval_id: str) -> str:
    return f"/approvals/{quote(approval_id, safe='')}"


def _approval_row(approval: Json) -> list[str | None]:
    return [
        approval["id"],
        "outdated" if "outdated" in approval else approval["status"],
        approval["kind"],
        approval["subject"],
        ", ".join(approval["requested_by"]),
        approval["expires_at"],
        approval.get("pull_request"),  # A gate of release 0.1.0 does not send this key.
        "the producer to send it again" if "outdated" in approval else name_teams(_awaited(approval)) or None,
    ]


def _describe_approval(approval: Json) -> str:
    rows = [
        [f"{key}:", ", ".join(value) if isinstance(value, list) else on_one_line(str(value))]
        for key, value in approval.items()
        if value and key not in _KEYS_NOT_IN_TABLE
    ]
    verdict, decisions = approval["verdict"], _sign_offs_and_rulings(approval)
    if not verdict:  # What was held is no registration, but a delete or a setting.
        return "\n".join([table(rows), *decisions, "", printable(approval["message"])])
    rows.append(["version:", f"{verdict['previous']} -> {verdict['version']} ({verdict['bump']})"])
    findings = [_rule_line(finding["action"], finding) for finding in verdict["findings"]]
    changes = [_rule_line(change["bump"], change) for change in verdict["changes"]]
    replays = [printable(line) for replay in approval.get("replays", ()) for line in _replay_lines(replay)]
    if replays:
        decisions += ["", "Replays of records, which the gate has not verified:", *replays]
    return "\n".join([table(rows), *decisions, "", "Findings:", *findings, "", "Changes:", *changes])


def _replay_lines(replay: Json) -> Iterator[str]:
    result = ReplayResult.model_validate(replay["result"])
    age = clock.duration_in_words(clock.now() - datetime.fromisoformat(replay["at"]).timestamp())
    yield f"  {result.outcome} ({result.extent}). Reported by {replay['reported_by']} {age} ago."
    for place in result.places:
        yield f"    partition {place.partition}, offset {place.offset}, {place.path or '(record)'}: {place.message}"


def _sign_offs_and_rulings(approval: Json) -> list[str]:
    sign_offs = [
        [
            f"  {name_teams([sign_off['team']])}",
            " by ".join(filter(None, (sign_off["status"], sign_off["decided_by"]))),
            ", ".join((["the subject"] if sign_off["is_owner"] else []) + sign_off["consumers"]),
        ]
        for sign_off in approval.get("sign_offs", ())
    ]
    rulings = [f"  {ruling['at']}  {_describe_ruling(ruling)}" for ruling in approval.get("rulings", ())]
    return [
        *(["", "Sign-offs:", table(sign_offs)] if sign_offs else ()),
        *(["", "Rulings:", *rulings] if rulings else ()),
    ]


def _describe_ruling(ruling: Json) -> str:
    teams = f" for {name_teams(ruling['teams'])}" if ruling["teams"] else ""
    return printable(f"{ruling['status']} by {ruling['decided_by']}{teams}: {on_one_line(ruling['reason'])}")


def _awaited(approval: Json) -> list[str | None]:
    sign_offs = approval.get("sign_offs", ()) if approval["status"] == "pending" else ()
    return [sign_off["team"] for sign_off in sign_offs if sign_off["status"] == "awaited"]


def _rule_line(severity: str, finding_or_change: Json) -> str:
    path = finding_or_change["path"] or "(schema)"
    return printable(f"  {severity}[{finding_or_change['rule']}] {path}: {finding_or_change['message']}")
