"""Apache Avro's Java parser and compatibility checker, as an independent judge."""

import shutil
import subprocess
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tests.support.downloads import maven_classpath
from tests.support.java import JAVA
from tests.support.require import missing

# Avro 1.12.2 refuses {"type": "SomeName"}, which earlier releases accept and real subjects contain.
AVRO_VERSION = "1.12.1"


class SchemaPair(NamedTuple):
    """The texts of two schemas."""

    reader: str
    writer: str


class JavaAnswer(NamedTuple):
    result: str
    """One of `compatible`, `incompatible`, `invalid` (the parser refused) and `throws` (the checker crashed)."""
    message: str
    """Java's exception, for `invalid` and `throws`."""


def ask_java(pairs: Sequence[SchemaPair]) -> list[JavaAnswer]:
    """Ask whether each reader can read its writer. One Java process answers for all the pairs."""
    if not shutil.which("java") or not shutil.which("javac"):
        missing("The Avro oracle needs a JDK.")
    classpath = maven_classpath(f"avro-{AVRO_VERSION}", f"org.apache.avro:avro:{AVRO_VERSION}")
    command = [*JAVA, "-Xmx512m", "-cp", classpath, Path(__file__).with_name("Oracle.java")]
    questions = b"".join(
        b"%s %s\n" % (b64encode(reader.encode()), b64encode(writer.encode())) for reader, writer in pairs
    )
    process = subprocess.run(command, input=questions, capture_output=True, timeout=600)
    assert process.returncode == 0, process.stderr.decode(errors="replace")[-2000:]
    answers = []
    for line in process.stdout.decode().splitlines():
        result, _, message = line.partition(" ")
        answers.append(JavaAnswer(result, message))
    return answers
