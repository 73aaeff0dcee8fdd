"""`compatgate rules`. Its Markdown format is the manual's page of rules."""

import json
from collections.abc import Sequence

import click

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.options import format_option
from compatgate_proxy.cli.output.report import table
from compatgate_rules.catalog import RULES, Rule
from compatgate_rules.catalog import records as record_rules
from compatgate_rules.text.wording import suggestion

_INTRODUCTION = """\
# Rules

<!-- Made by `make docs`, from the catalogue in rules/compatgate_rules/catalog/. -->

Every change and finding names a rule. An id is permanent, so a [policy](policy.md) can name it under `rules` and
`bumps`. `compatgate rules ID` prints one.

An edit that can be compatible has one id as a change and another as a conflict: removing an enum value is the
change `enum-value-removed`, and under BACKWARD also the conflict `value-refused`. So a policy that lets a kind of
edit through does not let a break through with it.
"""
_SECTIONS_BY_KIND = {
    "change": "## Changes\n\nA change takes the action of its bump. Those marked ⚠ warn at least.",
    "change and conflict": "## Changes that are also conflicts\n\nEach is major, and takes `actions.incompatible` "
    "where the level checks a direction that it breaks.",
    "conflict": "## Conflicts\n\nEach takes `actions.incompatible`, or `actions.inherited`.",
    "notice": "## Notices\n\nEach takes this action at least, unless the policy names it under `rules`.",
    "record": "## Records\n\nThese are about the [records on a topic](reference/records.md). "
    ""
    "`reject` means that a record is invalid. The policy can give each another action under `rules`.",
}


@click.command()
@click.argument("id", required=False)
@format_option("text", "json", "markdown")
def rules(id: str | None, style: str) -> None:
    """List the rules, or explain the one with this ID."""
    if id is None:
        click.echo(_render_all(list(RULES.values()), style))
    elif id in RULES:
        click.echo(_render_one(RULES[id], style))
    else:
        raise Failure(f'there is no rule "{id}"{suggestion(id, RULES)}')


def _render_all(all_rules: Sequence[Rule], style: str) -> str:
    if style == "json":
        return json.dumps([_as_json(rule) for rule in all_rules], indent=2)
    if style == "markdown":
        return _as_page(all_rules)
    rows = [[rule.id, _kind_of(rule), str(rule.bump or ""), rule.summary] for rule in all_rules]
    return table([["RULE", "KIND", "BUMP", "MEANING"], *rows])


def _render_one(rule: Rule, style: str) -> str:
    if style == "json":
        return json.dumps(_as_json(rule), indent=2)
    if style == "markdown":
        return _as_page([rule])
    return table([[f"{key}:", value] for key, value in _as_json(rule).items() if value])


def _kind_of(rule: Rule) -> str:
    if rule.bump:
        return "change and conflict" if rule.is_break else "change"
    if rule in vars(record_rules).values():
        return "record"
    return "conflict" if rule.is_break else "notice"


def _as_json(rule: Rule) -> dict[str, str | None]:
    return {
        "id": rule.id,
        "kind": _kind_of(rule),
        "summary": rule.summary,
        "bump": str(rule.bump) if rule.bump else None,
        "api_bump": str(rule.api_bump) if rule.api_bump else None,
        "action": str(rule.action) if rule.action or _kind_of(rule) == "notice" else None,
        "mirror": rule.mirror,
        "fix": rule.fix,
        "forward_fix": rule.forward_fix,
    }


def _as_page(listed_rules: Sequence[Rule]) -> str:
    paragraphs = [_INTRODUCTION.rstrip()]
    for kind, section_text in _SECTIONS_BY_KIND.items():
        if rows := [_cells_by_heading(rule) for rule in listed_rules if _kind_of(rule) == kind]:
            paragraphs += [section_text, _markdown_table(rows)]
    return "\n\n".join(paragraphs)


def _cells_by_heading(rule: Rule) -> dict[str, str]:
    warns_at_least = bool(rule.bump and rule.action)
    cells = {"Rule": f"`{rule.id}` ⚠" if warns_at_least else f"`{rule.id}`"}
    if _kind_of(rule) == "change":
        cells |= {"Consumer scale": str(rule.bump), "API scale": str(rule.api_bump or "")}
    elif _kind_of(rule) in ("notice", "record"):
        cells["Action"] = str(rule.action)
    fix = f"{rule.fix} If the new schema is the writer: {rule.forward_fix}" if rule.forward_fix else rule.fix
    return cells | {"Meaning": rule.summary, "Fix": fix}


def _markdown_table(rows: Sequence[dict[str, str]]) -> str:
    """Write a table without escaping its cells, because the catalogue's texts are Markdown already."""
    headings = list(rows[0])
    lines = [headings, ["---"] * len(headings), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
