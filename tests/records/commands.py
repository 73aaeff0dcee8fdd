"""What the tests of `records check` share: a small schema, its records, and ways to run the command."""

import json
import struct
from base64 import b64encode
from io import BytesIO

import fastavro
from click.testing import CliRunner

from compatgate_proxy.cli import main

SECRET = "private-4711"
"""A value that no output may hold, unless the user asks for values."""


def order_schema(*more_fields, name="Order"):
    fields = [{"name": "customer", "type": "string"}, {"name": "amount", "type": "long"}, *more_fields]
    return {"type": "record", "name": name, "namespace": "shop", "fields": fields}


ORDER = order_schema()
ORDER_WITH_NOTE = order_schema({"name": "note", "type": "string", "default": ""})


def encoded(schema=ORDER, **values):
    payload = BytesIO()
    fastavro.schemaless_writer(payload, schema, {"customer": SECRET, "amount": 250, "note": ""} | values)
    return payload.getvalue()


def framed(schema_id, payload=None):
    return b"\0" + schema_id.to_bytes(4) + (encoded() if payload is None else payload)


def register(registry, subject, schema=ORDER, **keys):
    answer = registry.register(subject, schema, **keys)
    assert answer.status == 200, answer.body
    return answer.json["id"]


def as_base64(data):
    return None if data is None else b64encode(data).decode()


def write_records(path, records):
    """Write a file for `--file`. A record is its value, or a line's other keys with the value under `value`."""
    lines = [record if isinstance(record, dict) else {"value": record} for record in records]
    path.write_text("".join(f"{json.dumps({'offset': n} | line, default=as_base64)}\n" for n, line in enumerate(lines)))
    return path


def run_check(topic, registry_url, *options):
    arguments = ["records", "check", "--topic", topic, "--registry", registry_url, "--lag-seconds", 0, *options]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def report_of(topic, registry_url, *options):
    result = run_check(topic, registry_url, "--format", "json", *options)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert result.exit_code == (1 if report["invalid"] else 0)
    assert "--show-values" in options or SECRET not in result.output
    return report


def faults_in(report):
    return [(finding["offset"], finding["rule"]) for finding in report["findings"]]


def doubles_schema(names):
    return json.dumps({"type": "record", "name": "Row", "fields": [{"name": name, "type": "double"} for name in names]})


def framed_doubles(schema_id, numbers):
    return framed(schema_id, struct.pack(f"<{len(numbers)}d", *numbers))
