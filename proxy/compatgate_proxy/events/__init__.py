"""Kafka and webhooks: events go out, and consumer groups come in."""
