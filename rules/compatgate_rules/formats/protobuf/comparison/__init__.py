"""Compares two Protobuf schemas: `changes` lists what changed, and `compatibility` what a reader cannot read."""
