"""All of Compatgate's I/O. Only `producer` is public Python API."""
