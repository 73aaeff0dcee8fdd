"""Requesting, approving and denying an approval, and the situation for which it holds."""
