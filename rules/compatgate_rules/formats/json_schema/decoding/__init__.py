"""Checks records against a JSON Schema. `decoder` is the entry point.

`restating` turns the gate's reading of a schema into keywords that jsonschema-rs evaluates, with `string_checks` for
those that it lacks or could spend too long on. `validator` has the library judge a record's text. Only for a record
that it refuses does `explanation` find the fields and the keywords. `amounts` lists the numbers in a record.
"""
