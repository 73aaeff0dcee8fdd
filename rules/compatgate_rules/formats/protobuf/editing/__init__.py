"""Edits the text of a Protobuf schema for `check --fix`. `editor.ProtobufEditor` is the place to start.

These modules decide which edits to offer:

- `counterparts` pairs the messages and enums of two versions.
- `fields` and `enums` offer the edits to one pair, and `numbers` those to its numbers and reservations.

These change the text, and keep its comments and layout:

- `words` finds the parts of a statement, and `splices` collects the changes to a text.
- `options` changes options, `members` a field or an enum value, and `bodies` a message or an enum.
- `adoption` copies definitions and imports from the stored version.
"""
