"""What can be told of schemas that are already stored. Each report is plain JSON data."""
