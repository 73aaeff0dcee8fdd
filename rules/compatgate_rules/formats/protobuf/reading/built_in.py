"""The files that a schema may import without a reference, because clients do not register them."""

import re
from functools import cache
from typing import TYPE_CHECKING

from compatgate_rules.deferred import deferred

if TYPE_CHECKING:
    from compatgate_rules.formats.protobuf.reading.built_in_files import compiler, confluent, google_types, well_known
else:  # Many schemas import nothing.
    compiler = deferred("compatgate_rules.formats.protobuf.reading.built_in_files.compiler")
    confluent = deferred("compatgate_rules.formats.protobuf.reading.built_in_files.confluent")
    google_types = deferred("compatgate_rules.formats.protobuf.reading.built_in_files.google_types")
    well_known = deferred("compatgate_rules.formats.protobuf.reading.built_in_files.well_known")


def is_built_in(path: str) -> bool:
    return path in built_in_texts()


@cache
def built_in_texts() -> dict[str, str]:
    return well_known.FILES | compiler.FILES | google_types.FILES | confluent.FILES


def built_in_path_of(full_name: str) -> str | None:
    """Name the built-in file that defines a type, or the top-level type that it would be nested in."""
    top_level = re.match(r"[a-z.]+\.[A-Z]\w*", full_name)
    return _paths_by_type().get(top_level[0]) if top_level else None


@cache
def _paths_by_type() -> dict[str, str]:
    return {
        f"{package}.{name}": path
        for path, text in built_in_texts().items()
        for package in re.findall(r"; package ([\w.]+);", text)
        for name in re.findall(r"^(?:message|enum) (\w+)", text, re.MULTILINE)
    }
