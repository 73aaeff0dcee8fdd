"""`compatgate check`: the gate's verdict, before anything is registered."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

import click
import orjson

from compatgate_proxy.cli import remote
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import Inputs, blaming, registration, with_inputs
from compatgate_proxy.cli.options import FILE, formats
from compatgate_proxy.cli.verdicts import FORMATS
from compatgate_proxy.cli.verdicts.checked import Checked
from compatgate_proxy.errors import Refusal
from compatgate_proxy.files import FileError
from compatgate_proxy.registry.reader import Reader
from compatgate_proxy.schema_files.folders import schemas_in, subject_of
from compatgate_proxy.schema_files.positions import Position, Positions
from compatgate_proxy.schema_files.siblings import Resolved, resolve
from compatgate_proxy.schema_files.trees import Disk, Revision
from compatgate_rules import SchemaError
from compatgate_rules.api import content_of, judge_unless_known
from compatgate_rules.case import Translations
from compatgate_rules.jsontext import Json
from compatgate_rules.verdict import printable

_REPORTS_ERRORS = ("markdown", "github", "junit", "sarif")


@click.command()
@click.argument("paths", metavar="NEW...", nargs=-1, required=True, type=FILE)
@click.option(
    "--against-git", "revisions", metavar="REV", multiple=True, help="Each file as it was there. Repeat, oldest first."
)
@with_inputs
@formats(*FORMATS)
def check(paths: tuple[Path, ...], revisions: tuple[str, ...], inputs: Inputs, style: str) -> None:
    """Judge the schemas in the files or folders NEW as the gate would.

    With --registry at a gate, and no --policy, the gate itself answers, with its policy and its consumers.
    In --subject, {stem} stands for a file's name, {dir} for its folder's, and {name} for its record's.

    Exit status: 0 admitted, 1 held or rejected, 2 could not judge.
    """
    is_one = len(paths) == 1 and not paths[0].is_dir()
    if revisions and (inputs.against or inputs.registry):
        raise Failure("give one of --against, --against-git and --registry")
    if inputs.against and not is_one:
        raise Failure("--against goes with one file; for more, use --against-git or --registry")
    if inputs.registry and not is_one and "{" not in inputs.subject:
        raise Failure("several files need a subject each: write --subject '{stem}-value'")
    with blaming(paths[0]):
        run = _Run(inputs, [Revision(each, paths[0]) for each in revisions], is_one)
        results = list(run.results(paths))
    if inputs.policy_file and not inputs.subject and is_one:
        click.echo("note: without --subject, the policy's sections for particular subjects do not apply", err=True)
    if is_one and results[0].error and style not in _REPORTS_ERRORS:
        raise Failure(results[0].error)
    click.echo(json.dumps(results[0].verdict, indent=2) if is_one and style == "json" else FORMATS[style](results))
    sys.exit(max((each.status for each in results), default=0))


class _Run:
    def __init__(self, inputs: Inputs, revisions: Sequence[Revision], is_one: bool) -> None:
        self._inputs = inputs
        self._revisions = revisions
        self._is_one = is_one
        self._disk = Disk()
        self._translations = Translations()
        self._may_be_gate = not inputs.has_own_terms
        inputs.policy  # noqa: B018 (a bad policy is no one file's fault)

    def results(self, paths: Sequence[Path]) -> Iterator[Checked]:
        for given in paths:
            root = given if given.is_dir() else None
            found = schemas_in(self._disk, root) if root else [given]
            if not found and not self._revisions:
                raise Failure(f"{given}: there is no Avro or JSON Schema file in this folder")
            yield from filter(None, (self._result(path, root) for path in found))
            if root and self._revisions:
                self._note_deleted(root, found)

    def _result(self, path: Path, root: Path | None) -> Checked | None:
        """None for one of many files that has not changed, even if it was never valid."""
        positions = None
        try:
            new = resolve(self._disk, path, self._inputs.schema_type, root)
            history = self._history(path, root) if self._revisions else None
            if history and not self._is_one and content_of(history[-1].schema) == content_of(new.schema):
                return None
            positions = Positions(new)
            subject = subject_of(self._inputs.subject or ("" if self._is_one else "{stem}"), new.file)
            verdict = self._of_gate(new, subject)
            verdict = (
                verdict or judge_unless_known(self._inputs.case(new, subject, history), self._translations).to_dict()
            )
            return Checked(path, verdict, positions)
        except SchemaError as error:
            at = positions.of_field(error.path) if positions else Position(path)
            place = f"{at.path}:{at.line}:{at.column}" if error.path else path
            return Checked(path, error=f"{place}: {error}", error_at=at)
        except FileError as error:
            line = re.search(r"\bline (\d+)", str(error)) if str(error).startswith(f"{path}:") else None
            return Checked(path, error=str(error), error_at=Position(path, int(line[1]) if line else 1))

    def _history(self, path: Path, root: Path | None) -> list[Resolved]:
        found: list[Resolved] = []
        for revision in self._revisions:
            try:
                if name := revision.earlier_name(path):
                    found.append(resolve(revision, name, self._inputs.schema_type, root))
            except FileError as error:
                raise FileError(f"{error} (in {revision.name})") from None
        contents = [None, *(content_of(each.schema) for each in found)]
        return [each for index, each in enumerate(found) if contents[index] != contents[index + 1]]

    def _note_deleted(self, root: Path, found: Sequence[Path]) -> None:
        latest = self._revisions[-1]
        kept = {latest.earlier_name(each) for each in found}
        for path in schemas_in(latest, root, besides=kept):
            click.echo(printable(f"note: {path} is gone; its subject stays in the registry"), err=True)

    def _of_gate(self, new: Resolved, subject: str) -> Json:
        if not (self._inputs.registry and self._may_be_gate):
            return None
        verdict = remote.read(self._inputs.registry, partial(_ask_gate, new, subject))
        self._may_be_gate = verdict is not None
        if verdict is None:
            click.echo("note: that is a plain registry, so without --policy the built-in one applies", err=True)
        return verdict


async def _ask_gate(new: Resolved, subject: str, reader: Reader) -> Json:
    """None if it is no gate."""
    route = f"/compatgate/v1/subjects/{quote(subject, safe='')}/check"
    reply = await reader.send("POST", route, orjson.dumps(registration(new)))
    if reply.status in (404, 405, 501):
        return None
    if reply.status == 422:
        raise SchemaError(reply.error()[1].removeprefix("Invalid schema: "))
    if reply.status >= 400:
        raise Refusal(reply.status, *reply.error())
    if not isinstance(verdict := reply.json(), dict) or "findings" not in verdict:
        raise reader.upstream.unusable(reply)
    return verdict
