"""One suite, run against the embedded registry and a real one.

The real one may be shared, so every test keeps to its own subjects and contexts and none changes a global setting.
"""

import uuid
from collections.abc import Iterator

import pytest

from tests.contract.api import Api
from tests.support.peers import embedded_registry, real_registry


@pytest.fixture(scope="session", params=["embedded", pytest.param("real", marks=pytest.mark.integration)])
def api(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Api]:
    path = tmp_path_factory.mktemp("contract") / "registry.db"
    with embedded_registry(path) if request.param == "embedded" else real_registry() as peer:
        yield Api(peer)


@pytest.fixture
def subject() -> str:
    """Also a valid name for a record or a context."""
    return f"s{uuid.uuid4().hex}"
