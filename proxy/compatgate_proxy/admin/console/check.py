"""The page on which a schema is judged without being registered."""

import json
from collections.abc import Mapping
from pathlib import PurePath

import orjson

from compatgate_proxy.admin.api.params import SubjectParams
from compatgate_proxy.admin.console.request import PageRequest
from compatgate_proxy.admin.console.responses import HtmlPage, form_page
from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.errors import Invalid, Refusal
from compatgate_proxy.registry.reader import RegistryVersion
from compatgate_proxy.schema_files.editing import source_with_job
from compatgate_proxy.schema_files.text import is_wrapper, parse_job
from compatgate_proxy.service.history.check_inputs import snapshot_as_gate
from compatgate_proxy.service.reports import schema_check
from compatgate_proxy.service.reports.schema_check import SchemaCheck, keys_beside_schema
from compatgate_rules import SchemaError
from compatgate_rules.formats import FORMATS, SCHEMA_TYPES, guess_type, is_supported
from compatgate_rules.repair.renames import parse_renames
from compatgate_rules.reports.readable import readable_text
from compatgate_rules.schema import DEFAULT_TYPE
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

_FIELDS = ("subject", "type", "schema", "keys", "renames")
_KEYS_BESIDE_SCHEMA = ("references", "metadata", "ruleSet")
_KEYS_KEPT_AS_PASTED = ("metadata", "schemaTagsToAdd", "schemaTagsToRemove", "propagateSchemaTags")
_MAX_KEYS_LENGTH = 2**18
_OBSERVED = "This subject is in observe mode, so the gate would still forward the schema to the registry."
_REFERENCES_ADDED = (
    "The schema needs references and had none, so it was checked with those of the latest version. "
    "They are filled in below, and a producer must send them too."
)
_MAX_INDENTED_BYTES = 1_000_000
_STARTS_OF_JSON = ("{", "[", '"', "/")
"""How a schema in JSON can begin. The slash is that of a comment."""


async def show_form(request: PageRequest) -> HtmlPage:
    """Show the form. If the link names a subject, its latest version is filled in."""
    form = dict.fromkeys(_FIELDS, "") | {"subject": request.values.get("subject", "")}
    if not form["subject"]:
        return _check_page(form)
    try:
        latest = (await snapshot_as_gate(request.services, request.params(SubjectParams).subject)).latest
    except Refusal as refusal:
        return _check_page(form, refusal=refusal)
    if latest:
        text = _indent_if_json(await in_report_thread(readable_text, latest.type, latest.text))
        form |= {"type": latest.type, "schema": text, "keys": _keys_as_text(keys_beside_schema(latest))}
    return _check_page(form)


async def check_schema(request: PageRequest) -> HtmlPage:
    form = _sent_form(request.values)
    text, services = form["schema"], request.services
    is_observed = False
    try:
        renames = _confirmed_renames(request)
        subject = request.params(SubjectParams, subject=form["subject"].strip()).subject
        snapshot = await snapshot_as_gate(services, subject)
        is_observed = not services.policy.for_subject(snapshot.subject).enforced
        body = await _registration_body(request, form, snapshot.latest)
        check = await schema_check.check_schema(services, subject, body, renames, snapshot.latest)
        repaired = check.verdict.repair.schema if check.verdict.repair else None
        if repaired is not None and body["schema"] != text:
            repaired = await services.workers.run(source_with_job, _file_name_for(text), text, repaired)
    except Refusal as refusal:
        return _check_page(
            form, refusal=refusal, note=_OBSERVED if is_observed and isinstance(refusal, Invalid) else None
        )
    if check.body == body:
        return _check_page(form, check=check, repaired=repaired)
    return _check_page(
        form | {"keys": _keys_as_text(check.body)}, check=check, repaired=repaired, note=_REFERENCES_ADDED
    )


async def show_form_again(request: PageRequest) -> HtmlPage:
    """Show the form as it was sent, with a verdict only if the page had one."""
    if request.values.get("had_verdict") and request.values.get("schema"):
        return await check_schema(request)
    return show_unjudged(request)


def show_unjudged(request: PageRequest, refusal: Refusal | None = None) -> HtmlPage:
    return _check_page(_sent_form(request.values), refusal=refusal)


def carry_form(values: Mapping[str, str]) -> HtmlPage:
    """Make the page that holds a form while its sender signs in again in another tab."""
    return HtmlPage("session_ended.html", {"form": _sent_form(values)}, 401)


def _sent_form(values: Mapping[str, str]) -> dict[str, str]:
    # A browser sends each line end as CR LF, and a file's are line feeds by the time it is parsed.
    return {name: values.get(name, "").replace("\r\n", "\n") for name in _FIELDS}


def _confirmed_renames(request: PageRequest) -> dict[str, str]:
    try:
        return parse_renames(filter(None, map(str.strip, request.values.get("renames", "").split(","))))
    except ValueError as error:
        raise Refusal(422, 422, f"{error}.") from None


def _file_name_for(text: str) -> PurePath:
    return PurePath("schema.json" if text.lstrip().startswith(_STARTS_OF_JSON) else "schema.yaml")


async def _registration_body(
    request: PageRequest, form: Mapping[str, str], latest: RegistryVersion | None
) -> dict[str, Json]:
    """Read the text as `compatgate check` reads a file, so that it may also be YAML or a registration's body."""
    text, keys = form["schema"], _parse_keys(form["keys"])
    latest_type = latest.type if latest else DEFAULT_TYPE
    is_json = text.lstrip().startswith(("{", "[", '"'))
    detected_type = None if is_json or form["type"] else await in_report_thread(_type_of_plain_text, text, latest_type)
    schema_type = form["type"] or detected_type
    file = await request.services.workers.run(parse_job, _file_name_for(text), text, schema_type)
    if isinstance(file, str):
        raise Refusal(422, 422, file)
    if file.references:
        keys["references"] = [reference.model_dump() for reference in file.references]
    schema_type = file.schema.type or guess_type(file.schema.text) or latest_type
    keys |= file.contract_keys() | (await in_report_thread(_keys_of_pasted_body, text) if is_json else {})
    return keys | {"schema": file.schema.text, "schemaType": schema_type}


def _type_of_plain_text(text: str, latest_type: str) -> str | None:
    """Name the type of a text in a format's own language. Return None if it is to be read as YAML or JSON."""
    types = (schema_type for schema_type in (guess_type(text), latest_type) if schema_type)
    return next((schema_type for schema_type in types if not _is_written_in_json(schema_type)), None)


def _is_written_in_json(schema_type: str) -> bool:
    return is_supported(schema_type) and FORMATS[schema_type].is_written_in_json


def _keys_of_pasted_body(text: str) -> dict[str, Json]:
    """Keep what a body sends beside its schema. An `id` or a `version` is taken to be from the registry's answer."""
    try:
        document = jsontext.load(text, comments=True, strict=False)
    except SchemaError:
        return {}  # The text is of a type that is not written in JSON, and the registration's own check names that.
    if not is_wrapper(document):
        return {}
    return {key: document[key] for key in _KEYS_KEPT_AS_PASTED if document.get(key) is not None}


def _parse_keys(text: str) -> dict[str, Json]:
    problem = "The references, metadata and rule set"
    if len(text) > _MAX_KEYS_LENGTH:
        raise Refusal(413, 413, f"{problem} may hold {_MAX_KEYS_LENGTH} characters.")
    try:
        keys = jsontext.load(text) if text.strip() else {}
    except SchemaError as error:
        raise Refusal(422, 422, f"{problem} cannot be read: {error}.") from None
    if not isinstance(keys, dict) or keys.keys() - _KEYS_BESIDE_SCHEMA:
        allowed = ", ".join(_KEYS_BESIDE_SCHEMA)
        raise Refusal(422, 422, f"{problem} must be a JSON object with no keys but {allowed}, not {show(keys)}.")
    return keys


def _keys_as_text(body: Mapping[str, Json]) -> str:
    keys = {key: body[key] for key in _KEYS_BESIDE_SCHEMA if key in body}
    return json.dumps(keys, indent=2) if keys else ""


def _indent_if_json(text: str) -> str:
    try:
        document = orjson.loads(text)
        indented = orjson.dumps(document, option=orjson.OPT_INDENT_2)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return text
    # orjson rounds an integer of more than 64 bits, which would make it another schema.
    return indented.decode() if len(indented) < _MAX_INDENTED_BYTES and document == json.loads(text) else text


def _check_page(
    form: Mapping[str, str],
    *,
    check: SchemaCheck | None = None,
    refusal: Refusal | None = None,
    repaired: str | None = None,
    note: str | None = None,
) -> HtmlPage:
    names = dict.fromkeys(filter(None, (*SCHEMA_TYPES, form["type"])))
    variables = {
        "form": form,
        "type_titles": {name: FORMATS[name].title if name in FORMATS else name for name in names},
        "check": check,
        # The other pages show verdicts from the ledger, so the macros take a verdict's JSON.
        "verdict": check.verdict.to_dict() if check else None,
        "repaired": repaired,
        "note": note,
    }
    return form_page("check.html", variables, refusal)
