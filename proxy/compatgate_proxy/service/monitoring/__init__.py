"""What monitors report about the records on topics: storing it, and showing it."""
