"""A schema registry in one SQLite file. It speaks the Confluent REST API and leaves all checking to the gate."""

from compatgate_proxy.registry.embedded.app import create_app
from compatgate_proxy.registry.embedded.errors import EmbeddedStoreError

__all__ = ["EmbeddedStoreError", "create_app"]
