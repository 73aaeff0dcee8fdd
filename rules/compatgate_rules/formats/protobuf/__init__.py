"""Protobuf: proto2, proto3 and editions, as text or as a base64 `FileDescriptorProto`.

`format` is the way in. A schema then passes through these, in this order:

- `reading` turns either form into the definitions in `reading.definitions`, and resolves their names.
- `mapping` puts those into the logical model, which `types` extends. Most modules beside it serve that step.
- `comparison` compares two such models.
- `examples` makes a record for each conflict, which the protobuf runtime encodes and decodes.

`writing` turns definitions back into text, descriptors and the runtime's classes. `registry` knows how registries
store a schema, `editing` makes the edits of `check --fix`, and `decoding` checks real records. `values` has what
`examples` and `decoding` share.
"""
