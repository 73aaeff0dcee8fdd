"""One suite, run against the embedded registry, an observing gate in front of that, and a real registry.

The real one may be shared, so every test keeps to its own subjects and contexts and none changes a global setting.
"""

import uuid
from collections.abc import Iterator

import pytest

from tests.contract.api import Api
from tests.support.gate import Gate
from tests.support.peers import Peer, embedded_registry, real_registry


@pytest.fixture(scope="session", params=["embedded", "gate", pytest.param("real", marks=pytest.mark.integration)])
def api(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Api]:
    folder = tmp_path_factory.mktemp("contract")
    if request.param == "gate":
        with Gate(folder, "--observe") as gate:
            yield Api(Peer("the gate", gate.url))
    else:
        with embedded_registry(folder / "registry.db") if request.param == "embedded" else real_registry() as peer:
            yield Api(peer)


@pytest.fixture
def subject() -> str:
    """Also a valid name for a record or a context."""
    return f"s{uuid.uuid4().hex}"
