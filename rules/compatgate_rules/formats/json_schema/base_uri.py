"""The URI against which references are resolved where a schema gives none."""

BASE = "https://compatgate.invalid/"
"""The base URI of a document that has no `$id`. Nothing is fetched from it."""
