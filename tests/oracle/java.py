"""Apache Avro's Java parser and checker, fetched once through Maven."""

import shutil
import subprocess
import tempfile
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from tests.support.require import missing

# 1.12.2 refuses {"type": "SomeName"}, which earlier releases take and real subjects hold.
AVRO_VERSION = "1.12.1"
_HERE = Path(__file__).parent
_CACHE = _HERE.parents[1] / ".cache"
_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>compatgate</groupId><artifactId>oracle</artifactId><version>0</version>
  <dependencies><dependency>
    <groupId>org.apache.avro</groupId><artifactId>avro</artifactId><version>{AVRO_VERSION}</version>
  </dependency></dependencies>
</project>"""


def ask_java(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """For each reader and writer: `compatible`, `incompatible`, `invalid`, or `throws` if the checker does.

    The last two are followed by Java's message.
    """
    if not shutil.which("java") or not shutil.which("javac"):
        missing("the Avro oracle needs a JDK")
    lines = b"".join(b" ".join(b64encode(text.encode()) for text in pair) + b"\n" for pair in pairs)
    command = ["java", "-Xmx512m", "-cp", str(_jars() / "*"), str(_HERE / "Oracle.java")]
    run = subprocess.run(command, input=lines, capture_output=True, timeout=600)
    assert run.returncode == 0, run.stderr.decode(errors="replace")[-2000:]
    return run.stdout.decode().splitlines()


def _jars() -> Path:
    home = _CACHE / f"avro-{AVRO_VERSION}"
    if home.exists():
        return home
    if not shutil.which("mvn"):
        missing("fetching Apache Avro needs Maven")
    _CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_CACHE) as folder:
        Path(folder, "pom.xml").write_text(_POM)
        command = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
        fetch = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
        if fetch.returncode:
            missing(f"Maven could not fetch Apache Avro {AVRO_VERSION}:\n{(fetch.stdout + fetch.stderr)[-2000:]}")
        # Renamed whole, so that neither an interrupted nor a parallel run leaves half a copy.
        try:
            Path(folder, "jars").rename(home)
        except OSError:
            if not home.exists():
                raise
    return home
