"""`FileSupport` is enough for a format that is not written in JSON and that imports files by path."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from compatgate_proxy.schema_files.folders import schemas_in
from compatgate_proxy.schema_files.positions import SchemaPositions
from compatgate_proxy.schema_files.siblings import resolve
from compatgate_proxy.schema_files.subject_patterns import subject_of
from compatgate_proxy.schema_files.text import TYPES_BY_SUFFIX
from compatgate_proxy.schema_files.trees import Disk
from compatgate_rules.formats import FORMATS
from compatgate_rules.formats.files import SourceLocation

ORDER = Path("shop/order.idl")


class IdlFiles:
    """A toy format whose imports name a file from a root folder, as Protobuf's do."""

    suffixes = (".idl",)
    telltale_texts = ()

    def recognises(self, document, suffix):
        return False

    def schema_name(self, file):
        return re.search(r"message (\w+)", file.text)[1]

    def referenced_files(self, file, neighbours):
        imported_files = {}
        for path in re.findall(r'import "(.+)"', file.text):
            candidates = [other for other in neighbours.with_suffix(self.suffixes) if other.path.endswith(path)]
            imported_files[path] = min(candidates, key=lambda other: neighbours.distance(file, other))
        return imported_files

    def field_locator(self, file, referenced_files):
        def locate_field(path, root):
            name = path.rpartition(".")[2]
            holder = next(other for other in (file, *referenced_files.values()) if name in other.text)
            return SourceLocation(holder, holder.text.index(name))

        return SimpleNamespace(locate_field=locate_field)


@pytest.fixture
def order(save, monkeypatch):
    monkeypatch.setitem(FORMATS, "IDL", SimpleNamespace(is_written_in_json=False, files=IdlFiles()))
    monkeypatch.setitem(TYPES_BY_SUFFIX, ".idl", "IDL")
    save(
        {
            ORDER: 'import "types/money.idl"\nmessage Order {\n  Money price\n}',
            "shop/types/money.idl": "message Money {\n  int cents\n}",
            "bank/types/money.idl": "message Money {}",
            "package.json": {"name": "shop"},
        }
    )
    return resolve(Disk("utf-8"), ORDER, None, [Path()])


@pytest.mark.usefixtures("order")
def test_its_files_are_found_in_a_folder():
    assert schemas_in(Disk("utf-8"), Path()) == [Path("bank/types/money.idl"), ORDER, Path("shop/types/money.idl")]


def test_an_import_is_the_nearest_file_with_that_path(order):
    assert (order.schema.type, order.schema.references) == (
        "IDL",
        {"types/money.idl": "message Money {\n  int cents\n}"},
    )


def test_it_names_the_subject(order):
    assert subject_of("{name}-value", order.file) == "Order-value"


def test_its_fields_have_positions(order):
    positions = SchemaPositions(order)

    assert str(positions.of_field("price")) == "shop/order.idl:3:9"
    assert str(positions.of_field("price.cents")) == "shop/types/money.idl:2:7"
