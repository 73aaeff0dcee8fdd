"""How registries store, rewrite and recognise a Protobuf schema, and the text from which its fingerprint is made."""
