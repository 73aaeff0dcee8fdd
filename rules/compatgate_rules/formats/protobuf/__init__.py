"""Protobuf: proto2, proto3 and editions, as text or as a base64 `FileDescriptorProto`.

- `reading` turns either form into the definitions in `reading.definitions`, and resolves their names.
- `mapping` puts those into the logical model, and `compatibility` and `changes` compare two such models.
- `runtime` hands the definitions to the protobuf library, which encodes and decodes the example records.
"""
