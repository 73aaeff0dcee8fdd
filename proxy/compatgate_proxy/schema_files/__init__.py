"""Schemas as people keep them: in files and git revisions, as JSON or YAML, with named types in sibling files."""
