"""The fingerprint of a schema, which ledgers and test kits store.

It is the SHA-256 of the schema's canonical text. It must not depend on the logical model, whose reading of a keyword
may be corrected, nor on Python's version. `tests/released/test_fingerprints.py` holds it to its values.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256

from compatgate_rules.errors import SchemaError
from compatgate_rules.fingerprint.release_0_1 import fingerprints_of_release_0_1
from compatgate_rules.formats import FORMATS
from compatgate_rules.schema import Limits, Schema


def fingerprint(schema: Schema) -> str:
    """Compute the fingerprint to store. It survives a client's or a registry's rewriting of the text."""
    content = f"{schema.type}\n{_canonical_text(schema)}"
    return f"sha256:{sha256(content.encode(errors='surrogatepass')).hexdigest()}"


def fingerprint_without_hints(schema: Schema) -> str:
    """Compute the fingerprint of a supported schema without what a client adds for itself, such as Java's strings."""
    plain = FORMATS[schema.type].without_client_hints
    references = {name: plain(text) for name, text in schema.references.items()}
    return fingerprint(replace(schema, text=plain(schema.text), references=references))


def recognised_fingerprints(schema: Schema, meanings: Sequence[str], limits: Limits) -> frozenset[str]:
    """List every fingerprint that this or an earlier release may have stored for the schema."""
    return frozenset({fingerprint(schema), *fingerprints_of_release_0_1(schema, meanings, limits)})


def _canonical_text(schema: Schema) -> str:
    if schema.type in FORMATS:
        with suppress(SchemaError, RecursionError):
            return FORMATS[schema.type].canonical_text(schema)
    # Of a text that we cannot read, we assume only that a registry may change its white space.
    return "".join(schema.text.split())
