"""Finds who reads which columns in files that other tools wrote.

A read that goes unreported lets a breaking change through. So wherever a file leaves doubt, these modules report
more columns or a lower confidence, and never less.
"""
