"""Checks records against a Protobuf schema. `decoder` is the entry point.

`indexes` finds the message that a record names. The runtime parses the record with a class from `lossless`, which
keeps what a real reader would cut off or drop. If that fails or leaves unknown fields, `wire_faults` finds the place.
`plan` says what each field's values must meet, with `rule_tests` for the validation rules that are no dimensions, and
`columns` applies that to many records at once. `message_reader` joins these steps for one message. `amounts` lists the
numbers in a record, and `replay` reads it with another schema.
"""
