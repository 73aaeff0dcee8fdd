"""Starting a gate takes a second or two, so most tests share one and choose its policy by their subject's prefix."""

import pytest

from tests.support.gate import Gate
from tests.support.upstream import recording_upstream

POLICY = """
version: 1
subjects:
  - match: "payments.*"
    owner: payments-team
    compatibility: FULL_TRANSITIVE
  - match: "held.*"
    compatibility: BACKWARD_TRANSITIVE
    actions: {incompatible: approve}
  - match: "free.*"
    actions: {delete: allow, weaken: allow}
  - match: "locked.*"
    actions: {delete: reject, weaken: reject, unsupported: reject}
  - match: "watched.*"
    mode: observe
  - match: "stamped.*"
    annotate: metadata
"""


@pytest.fixture(scope="session")
def gate(tmp_path_factory):
    """On the embedded registry."""
    with Gate(tmp_path_factory.mktemp("embedded"), policy=POLICY) as running:
        yield running


@pytest.fixture(scope="session")
def _fronted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fronted")
    with recording_upstream(folder) as upstream:
        arguments = ("--upstream", upstream.url, "--sweep-seconds", 0, "--allow-write", "POST /dek-registry/*")
        with Gate(folder, *arguments, policy=POLICY) as running:
            yield running, upstream


@pytest.fixture
def proxy(_fronted):
    """In front of `upstream`."""
    return _fronted[0]


@pytest.fixture
def upstream(_fronted):
    _fronted[1].seen.clear()
    return _fronted[1]


@pytest.fixture
def own_upstream(tmp_path):
    with recording_upstream(tmp_path) as running:
        yield running
