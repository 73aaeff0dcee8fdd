"""The way through a breaking change: test kits, their results, and where each consumer stands. All plain JSON data."""
