"""All of Compatgate's I/O. Nothing in this package is public Python API."""
