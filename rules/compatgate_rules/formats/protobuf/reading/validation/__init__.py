"""What protoc refuses in a file that can still be read. Only a new schema is validated.

Some of protoc's rules are not applied, because clients and Confluent's registry write schemas that break them: an
option needs no definition, `map_entry` may be stated, and imports may be repeated or, if unused, missing.
"""
