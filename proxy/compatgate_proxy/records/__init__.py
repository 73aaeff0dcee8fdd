"""Reads records from a topic or a file, and their schemas from the registry."""
