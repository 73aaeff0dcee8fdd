"""The admin port: health, metrics, the admin API and the console."""
