"""Delivers notifications to the addresses of teams, through Apprise."""
