"""Reads a Protobuf schema and its imports. Nothing is read from a disk or a network.

`loader.load` is the way in. Reading a text does not import the protobuf library, which keeps `compatgate check` quick.
"""
