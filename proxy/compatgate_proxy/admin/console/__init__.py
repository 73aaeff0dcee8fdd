"""The console: pages that the server renders, on the admin port."""
