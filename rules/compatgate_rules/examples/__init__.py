"""A record that shows a conflict. Each is checked by execution, or left out."""
