"""Checks the records that were written with an Avro schema. `decoder` says how the parts fit together."""
