import pytest

from tests.support.postgres import postgres_server
from tests.support.upstream import recording_upstream


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.integration)])
def database(request, tmp_path):
    """The URL of an empty ledger, of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/ledger.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def own_upstream(tmp_path):
    with recording_upstream(tmp_path) as running:
        yield running
