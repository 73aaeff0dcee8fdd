"""The page on which a schema is judged without being registered."""

from pathlib import PurePath

import orjson

from compatgate_proxy.admin.api.migration_params import ProposedSchemaParams
from compatgate_proxy.admin.api.params import SubjectParams
from compatgate_proxy.admin.console.request import PageRequest
from compatgate_proxy.admin.console.responses import HtmlPage, form_page
from compatgate_proxy.errors import Refusal
from compatgate_proxy.schema_files.editing import source_with_job
from compatgate_proxy.schema_files.text import parse_job
from compatgate_proxy.service.history.check_inputs import proposed_check_input, stored_check_input
from compatgate_proxy.service.registration.repairs import with_repair
from compatgate_rules import Verdict
from compatgate_rules.checking.already_stored import judge_unless_known
from compatgate_rules.formats import FORMATS
from compatgate_rules.repair.renames import parse_renames

_MAX_INDENTED_BYTES = 1_000_000
_STARTS_OF_JSON = ("{", "[", '"', "/")
"""How a schema in JSON can begin. The slash is that of a comment."""


async def show_form(request: PageRequest) -> HtmlPage:
    """Show the form. If the link names a subject, its latest version is filled in."""
    try:
        check_input = await stored_check_input(request.services, request.params(SubjectParams).subject)
    except Refusal:
        return _check_page(request, "")
    return _check_page(request, _indent_if_json(check_input.schema.text))


async def check_schema(request: PageRequest) -> HtmlPage:
    # A browser sends each line end as CR LF, and a file's are line feeds by the time it is parsed.
    text, services = request.values.get("schema", "").replace("\r\n", "\n"), request.services
    try:
        renames = _confirmed_renames(request)
        params = await _parse_pasted(request, text)
        check_input = await proposed_check_input(services, params.subject, params.proposed_schema())
        verdict = await services.workers.run(judge_unless_known, check_input)
        verdict = await with_repair(services, verdict, check_input, renames)
        repaired = verdict.repair.schema if verdict.repair else None
        if repaired is not None:
            repaired = await services.workers.run(source_with_job, _file_name_for(text), text, repaired)
    except Refusal as refusal:
        return _check_page(request, text, refusal=refusal)
    return _check_page(request, text, verdict, repaired=repaired)


def _confirmed_renames(request: PageRequest) -> dict[str, str]:
    try:
        return parse_renames(filter(None, map(str.strip, request.values.get("renames", "").split(","))))
    except ValueError as error:
        raise Refusal(422, 422, f"{error}.") from None


def _file_name_for(text: str) -> PurePath:
    return PurePath("schema.json" if text.lstrip().startswith(_STARTS_OF_JSON) else "schema.yaml")


async def _parse_pasted(request: PageRequest, text: str) -> ProposedSchemaParams:
    """Read the text as `compatgate check` reads a file, so that it may also be YAML or a registration's body."""
    file = await request.services.workers.run(parse_job, _file_name_for(text), text, request.values.get("type") or None)
    if isinstance(file, str):
        raise Refusal(422, 422, file)
    return request.params(
        ProposedSchemaParams,
        subject=request.values.get("subject", "").strip(),
        schema=file.schema.text,
        schemaType=file.schema.type or None,
        references=file.references,
        **file.contract_keys(),
    )


def _indent_if_json(text: str) -> str:
    try:
        indented = orjson.dumps(orjson.loads(text), option=orjson.OPT_INDENT_2)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return text
    return indented.decode() if len(indented) < _MAX_INDENTED_BYTES else text


def _check_page(
    request: PageRequest,
    text: str,
    verdict: Verdict | None = None,
    refusal: Refusal | None = None,
    repaired: str | None = None,
) -> HtmlPage:
    variables = {
        "subject": request.values.get("subject", ""),
        "formats": FORMATS.values(),
        "schema_type": request.values.get("type", ""),
        "text": text,
        "renames": request.values.get("renames", ""),
        "repaired": repaired,
        # The other pages show verdicts from the ledger, so the macros take a verdict's JSON.
        "verdict": verdict.to_dict() if verdict else None,
    }
    return form_page("check.html", variables, refusal)
