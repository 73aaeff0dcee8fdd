"""A consumer's test kit on disk, and the JUnit file that comes back."""
