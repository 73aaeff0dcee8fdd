"""`compatgate records`: checks of the records on a topic."""

import gc
import traceback
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import click

from compatgate_proxy.cli import remote
from compatgate_proxy.cli.attach_replay import attach_replay
from compatgate_proxy.cli.clients.admin import AdminClient, with_admin
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import CheckOptions, failing_on_bad_input, require_supported
from compatgate_proxy.cli.options import (
    FILE,
    combine_options,
    context_option,
    encoding_option,
    format_option,
    import_path_option,
    kafka_config_option,
    policy_option,
    registry_option,
    type_option,
)
from compatgate_proxy.cli.output.record_reports import records_as_json, records_as_text
from compatgate_proxy.errors import StartError
from compatgate_proxy.kafka_settings import client_settings
from compatgate_proxy.records.file_source import FileSource
from compatgate_proxy.records.sources import RecordSelection, RecordSource, SourceError
from compatgate_proxy.records.writer_lookup import LAG_SECONDS
from compatgate_proxy.service.standalone.check_records import RecordCheckOptions, RecordCheckRun
from compatgate_rules import subjects
from compatgate_rules.check_input import SchemaCache
from compatgate_rules.records.replay import ProposalReplay
from compatgate_rules.records.writer_schemas import TopicSubjects

_OFFSET = click.IntRange(0, 2**63 - 2)


def _milliseconds(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter("expected a time such as 2026-03-01 or 2026-03-01T14:30+01:00") from None
    return max(0, round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000))


_selection_options = combine_options(
    click.option(
        "--partition", "partitions", multiple=True, type=_OFFSET, metavar="N", help="Read only these. Repeat it."
    ),
    click.option(
        "--from-offset", "first_offset", type=_OFFSET, metavar="N", help="The first offset of each partition."
    ),
    click.option("--to-offset", "last_offset", type=_OFFSET, metavar="N", help="The last offset of each partition."),
    click.option("--since", type=_milliseconds, metavar="TIME", help="Start at this ISO time, by default in UTC."),
    click.option("--until", type=_milliseconds, metavar="TIME", help="Stop before this time."),
    click.option(
        "--sample", type=click.IntRange(1), metavar="N", help="Read about N records, from all over the topic."
    ),
)


@click.group()
def records() -> None:
    """Check the records on a topic against their schemas."""


@records.command()
@click.option("--topic", required=True, help="The topic, which also selects its subjects and the policy's sections.")
@click.option("--kafka-bootstrap", envvar="COMPATGATE_KAFKA_BOOTSTRAP", metavar="BROKERS", help="The Kafka brokers.")
@kafka_config_option
@click.option("--file", type=FILE, help="Read this file in place of Kafka: `kcat -J`, or JSON lines with base64.")
@registry_option(required=True)
@context_option()
@policy_option
@_selection_options
@click.option("--keys/--no-keys", default=None, help="Check the keys. The default is to, if they have a subject.")
@click.option("--schema", "proposal", type=FILE, help="Also replay the records with this proposed schema.")
@click.option(
    "--attach",
    is_flag=False,
    flag_value="",
    metavar="[SUBJECT]",
    help="Put the replay's result on the open approval of that schema. The subject is <topic>-value by default.",
)
@type_option
@import_path_option
@encoding_option
@click.option("--show-values", is_flag=True, help="Show the records that have findings. They may be private.")
@click.option(
    "--max-findings",
    type=click.IntRange(0),
    default=1000,
    show_default=True,
    metavar="N",
    help="How many places to list for each rule. All are counted.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 3600),
    default=15,
    show_default=True,
    metavar="SECONDS",
    help="How long Kafka or the registry may stay silent.",
)
@click.option(
    "--lag-seconds",
    type=click.FloatRange(0, 300),
    default=LAG_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="How long the registry must lack a schema before its records are invalid.",
)
@format_option("text", "json")
@with_admin
def check(admin: AdminClient, *, topic: str, registry: str, proposal: Path | None, style: str, **options: Any) -> None:
    """Read a topic once, without committing offsets, and report its invalid records and its schema versions.

    The exit status is 0 if every record is valid, 1 if one is invalid, and 2 if they could not be checked.
    """
    if options["attach"] is not None and not proposal:
        raise Failure("--attach needs --schema")
    gc.set_threshold(50_000)  # By default, Python would search each batch of records for garbage several times.
    inputs = CheckOptions(
        against=(),
        registry=registry,
        subject=subjects.join(options["context"], f"{topic}-value"),
        compatibility=None,
        today=None,
        **{name: options[name] for name in ("policy_file", "schema_type", "encoding", "import_paths")},
    )
    try:
        with failing_on_bad_input(proposal):
            check_options = RecordCheckOptions(
                topic=topic,
                policy=inputs.policy,
                context=options["context"],
                checks_keys=options["keys"],
                lag_seconds=options["lag_seconds"],
                max_places=options["max_findings"],
                shows_values=options["show_values"],
            )
            session = partial(remote.read, registry, timeout=options["timeout"])
            check_run = RecordCheckRun(_source(topic, options), session, check_options)
            replay = _replay_of(proposal, inputs, check_run.values.subjects) if proposal else None
            report = check_run.run(replay)
    except (SourceError, StartError) as error:
        raise Failure(str(error)) from None
    except click.ClickException:
        raise
    except Exception as error:
        # Python would exit with 1, which means "invalid", and would print the error's text, which may quote a record.
        frames = "".join(traceback.format_tb(error.__traceback__))
        raise Failure(f"Compatgate met a fault of its own ({type(error).__name__}):\n{frames}") from None
    click.echo((records_as_json if style == "json" else records_as_text)(report, replay))
    if replay and options["attach"] is not None:
        subject = subjects.qualify(options["attach"] or f"{topic}-value", options["context"])
        approvals = attach_replay(admin, subject, report, replay, None if options["file"] else _selection(options))
        click.echo(f"Attached the replay to approval {', '.join(approvals)}.", err=True)
    raise SystemExit(1 if report.invalid else 0)


def _selection(options: dict[str, Any]) -> RecordSelection:
    return RecordSelection(**{name: options[name] for name in RecordSelection._fields})


def _source(topic: str, options: dict[str, Any]) -> RecordSource:
    selection = _selection(options)
    if options["file"]:
        if selection != RecordSelection():
            raise Failure("--file is read whole; partitions, offsets, times and samples are for a topic")
        if click.get_current_context().get_parameter_source("kafka_bootstrap") is click.ParameterSource.COMMANDLINE:
            raise Failure("give --kafka-bootstrap or --file, not both")
        return FileSource(options["file"], topic)
    if not options["kafka_bootstrap"]:
        raise Failure("give --kafka-bootstrap or --file")
    if selection.last_offset is not None and selection.last_offset < (selection.first_offset or 0):
        raise Failure("--to-offset is before --from-offset")
    if selection.until is not None and selection.until <= (selection.since or 0):
        raise Failure("--until is not after --since")
    settings = client_settings(options["kafka_bootstrap"], options["kafka_config"], options["encoding"])
    from compatgate_proxy.records.topic_source import TopicSource  # The Kafka client is an optional dependency.

    return TopicSource(settings, topic, selection, options["timeout"])


def _replay_of(path: Path, inputs: CheckOptions, topic: TopicSubjects) -> ProposalReplay:
    check_input = inputs.check_input(inputs.read(path), inputs.subject)
    schema = require_supported(check_input.schema)
    return ProposalReplay(schema, SchemaCache().of_new(check_input).root, topic)
