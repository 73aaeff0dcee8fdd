"""What runs in a check worker. Run as a program, this is the worker: pickled jobs in, pickled results out."""

import os
import pickle
import resource
import signal
import struct
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from io import BufferedReader
from typing import NamedTuple, cast

from compatgate_rules import Schema, SchemaError, Verdict
from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.evidence import Deprecation
from compatgate_rules.formats import is_supported
from compatgate_rules.formats.guess import guess_type
from compatgate_rules.judge import Judgement, replay
from compatgate_rules.obligations.clearance import fingerprint
from compatgate_rules.schema import AVRO, JSON, Limits, Translation

LENGTH = struct.Struct("!Q")
_NICENESS = 4  # reads on the gate come first


class Result(NamedTuple):
    verdict: Verdict
    fingerprint: str
    deprecations: tuple[Deprecation, ...]


def verdict(translations: Translations, case: Case) -> Result:
    try:
        judgement = Judgement(case, translations)
        found = judgement.verdict()
    except SchemaError as error:
        if case.schema.type == AVRO and type(error) is SchemaError and guess_type(case.schema.text) == JSON:
            raise SchemaError(
                f'{error}. It was read as Avro: if it is JSON Schema, send "schemaType": "JSON"'
            ) from None
        raise
    return Result(found, _fingerprint(case.schema, judgement.new), judgement.review.deprecations)


def unjudged(translations: Translations, case: Case) -> Result:
    """Only the number, for a schema that is not valid."""
    number = case.history[-1].number + 1 if case.history else 1
    *_, (stored, found) = replay(replace(case, history=[*case.history, Stored(case.schema, number)]), translations)
    [own] = fingerprints(translations, [case.schema], case.settings.meanings)
    found = replace(found, decision="unjudged", compatible=None, changes=(), findings=())
    return Result(found, own, stored.deprecations)


def numbers(
    translations: Translations, case: Case, transitive: bool
) -> dict[int, tuple[Verdict, tuple[Deprecation, ...]]]:
    replayed = replay(case, translations, transitive=transitive)
    return {each.number: (found, each.deprecations) for each, found in replayed}


def fingerprints(translations: Translations, schemas: Sequence[Schema], meanings: tuple[str, ...]) -> list[str]:
    """They survive a registry's rewriting of the text into its canonical form."""
    return [
        _fingerprint(each, translations.of_stored(each, meanings) if is_supported(each.type) else None)
        for each in schemas
    ]


def _fingerprint(schema: Schema, translation: Translation | SchemaError | None) -> str:
    if isinstance(translation, Translation):
        return fingerprint(translation.root)
    return sha256("".join(schema.text.split()).encode()).hexdigest()


def work(limits: Limits, megabytes: int) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # a signal to the whole group must leave the gate time to drain
        signal.signal(stop, signal.SIG_IGN)
    os.nice(_NICENESS)
    with suppress(ValueError, OSError):  # macOS, or a lower limit is already set
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * 2**20, megabytes * 2**20))
    translations = Translations(limits)
    source, sink = cast(BufferedReader, sys.stdin.buffer), sys.stdout.buffer
    while source.peek():
        job, arguments, keywords = pickle.load(source)
        try:
            result = pickle.dumps(("done", job(translations, *arguments, **keywords)))
        except SchemaError as error:
            result = pickle.dumps(("invalid", str(error)))
        except MemoryError:
            return
        except Exception:
            result = pickle.dumps(("failed", traceback.format_exc()))
        sink.write(LENGTH.pack(len(result)) + result)
        sink.flush()


if __name__ == "__main__":
    depth, fields, memory = map(int, sys.argv[1:])
    work(Limits(depth, fields), memory)
