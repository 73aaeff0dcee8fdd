"""The names, numbers and types in the files that clients import without registering them, as compact `.proto` text."""
