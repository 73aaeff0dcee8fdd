"""Talking to a Schema Registry, and standing in for one."""
