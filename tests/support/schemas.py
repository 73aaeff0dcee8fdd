"""A few versions of one record, for tests that are about the gate and not about the rules."""

import json
import os
from pathlib import Path
from typing import Any

from compatgate_rules.text import jsontext
from tests.support.require import missing

ROOT = Path(__file__).resolve().parents[2]
ID = {"name": "id", "type": "string"}


def fee(scale: int = 2) -> dict[str, Any]:
    return {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": scale}}


def optional(name: str, field_type: Any = "string") -> dict[str, Any]:
    return {"name": name, "type": ["null", field_type], "default": None}


def order(*fields: dict[str, Any], declares: str | None = None, **properties: Any) -> dict[str, Any]:
    version = {"x-semver": declares} if declares else {}
    return {"type": "record", "name": "Order", "fields": [ID, *fields], **version, **properties}


FIRST = order(fee())
PATCHED = order(fee(), optional("note"))
"""FIRST with an optional field added, which is a patch."""
BROKEN = order(fee(4))
"""FIRST with another scale for the fee. A plain registry accepts it, and the gate does not."""


def shared(*parts: str) -> Path:
    """Find a file of the labelled cases or the corpus, which lie beside the checkout or in COMPATGATE_TEST_SHARED."""
    path = Path(os.environ.get("COMPATGATE_TEST_SHARED") or ROOT.parent / "shared", *parts)
    if not path.exists():
        missing(f"{path} does not exist. Put the folder `shared` beside the checkout, or set COMPATGATE_TEST_SHARED.")
    return path


def apart_from_layout(output: str) -> dict[str, Any]:
    """Read the JSON verdict on a rejected file, and parse its repaired schema, which keeps the file's layout."""
    verdict = json.loads(output)
    verdict["repair"]["schema"] = jsontext.load(verdict["repair"]["schema"], comments=True)
    return verdict
