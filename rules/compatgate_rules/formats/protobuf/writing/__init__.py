"""Writes definitions as `.proto` text, as descriptors, and as message classes of the protobuf runtime."""
