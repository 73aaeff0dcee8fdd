import pytest

from tests.tables.schemas import Commands


@pytest.fixture
def migrate(tmp_path):
    return Commands(tmp_path)
