"""The values in Protobuf records. Both `examples` and `decoding` need to hold, write and check them."""
