import gc

import pytest

from tests.support import forks
from tests.support.postgres import postgres_server
from tests.support.upstream import recording_upstream


def pytest_configure():
    # By default Python looks for garbage after every 700 new objects, which takes much of the tests' time.
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Plan the work for `--dist loadgroup`, which gives all the tests of one group to one worker."""
    for item in items:
        file = item.nodeid.partition("::")[0]
        # Each worker that ran a part of the contract suite would have to start a real registry of its own.
        group = "contract" if file.startswith("tests/contract/") else file
        shares_broker = file.startswith("tests/records/") and "broker" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("records-broker" if shares_broker else group))
    # The gate's many short files come last, so that no worker is still in a long file when the others have finished.
    items.sort(key=lambda item: item.nodeid.startswith("tests/gate/"))


def pytest_collection_finish():
    gc.freeze()  # The modules and the collected tests stay to the end, so no collection need visit them.
    forks.allow()


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.integration)])
def database(request, tmp_path):
    """Give the URL of an empty ledger, once on SQLite and once on PostgreSQL."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/ledger.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def own_upstream(tmp_path):
    """Give the test an upstream registry that no other test uses."""
    with recording_upstream(tmp_path) as upstream:
        yield upstream
