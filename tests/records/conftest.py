import pytest

from tests.support.kafka import kafka_broker


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """Give the one real broker that these tests share. A test must leave it running, and use topics of its own."""
    with kafka_broker(tmp_path_factory.mktemp("broker")) as running:
        yield running
