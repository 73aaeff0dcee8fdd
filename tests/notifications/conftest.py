import pytest

from tests.support.receivers import Chat


@pytest.fixture(scope="module")
def chat():
    with Chat() as running:
        yield running
