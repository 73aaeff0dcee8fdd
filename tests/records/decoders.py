"""Makes the decoder of a JSON Schema or a Protobuf schema, and damages records for it."""

import json
import subprocess
import sys

from compatgate_rules import formats
from compatgate_rules.schema import Schema
from tests.support.schemas import ROOT


def parsed(schema, references=None):
    """Take a text for Protobuf, and anything else for a JSON Schema."""
    if isinstance(schema, str):
        given = Schema(text=schema, type="PROTOBUF", references=references or {})
    else:
        texts = {name: json.dumps(document) for name, document in (references or {}).items()}
        given = Schema(text=json.dumps(schema), type="JSON", references=texts)
    return given, formats.stored_root(given)


def decoder_of(schema, references=None):
    given, root = parsed(schema, references)
    return formats.FORMATS[given.type].record_decoder(given, root)


def found(decoder, payload):
    """List the faults, which both paths must agree on."""
    faults = decoder.faults(payload)
    assert decoder.faults_in_batch([payload]) == ({0: faults} if faults else {})
    return [(fault.rule.id.removeprefix("record-"), fault.path, fault.message) for fault in faults]


def places(decoder, payload):
    return [fault[:2] for fault in found(decoder, payload)]


def replayed(old, new, payload):
    decoder = decoder_of(old)
    assert not decoder.faults(payload)
    faults = decoder.replay(*parsed(new)).faults(payload)
    assert {fault.rule.id for fault in faults} <= {"record-unreadable-by-proposal"}
    return [(fault.path, fault.message) for fault in faults]


def damaged(random, payload, neighbour):
    """Truncate, pad, splice or change a record. The result may still be valid."""
    at = random.randrange(len(payload))
    byte = bytes([random.choice([0, 1, 0x7F, 0x80, 0xFF, *b'"{}[],:09-e\\', random.randrange(256)])])
    return random.choice(
        [
            payload[:at],
            payload + byte * random.randint(1, 3),
            payload + neighbour[1:],
            payload[:at] + byte + payload[at + 1 :],
            payload[:at] + byte + payload[at:],
            payload[:at] + payload[at + 1 :],
            payload[:at] + bytes([payload[at] ^ 1 << random.randrange(8)]) + payload[at + 1 :],
        ]
    )


def output_under_memory_cap(setup, expression):
    """Evaluate an expression in a new interpreter that may map only 300 MiB more than the setup has."""
    program = f"""
import resource
from tests.records.decoders import decoder_of, places
{setup}
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 300 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (size, size))
print({expression})
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
