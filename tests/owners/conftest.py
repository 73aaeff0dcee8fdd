"""One gate whose subjects and consumers have owners, once with a SQLite ledger and once with PostgreSQL."""

import pytest

from tests.owners.teams import POLICY, Teams
from tests.support.gate import Gate


@pytest.fixture(scope="session", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.integration)])
def gate(request, tmp_path_factory):
    ledger = ["--database", request.getfixturevalue("postgres").new_database()] if request.param != "sqlite" else []
    with Gate(tmp_path_factory.mktemp("owners"), *ledger, policy=POLICY) as running:
        yield running


@pytest.fixture(scope="session")
def teams(gate):
    return Teams(gate)
