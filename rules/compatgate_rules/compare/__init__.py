"""What changed (old, new), and what cannot be read (reader, writer)."""
