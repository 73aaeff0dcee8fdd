"""Checks records against their schema and the policy. Like all the rules, it does no I/O and reads no clock."""
