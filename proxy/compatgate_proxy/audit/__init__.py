"""Audit bundles: folders of evidence from the ledger, which can be read and checked without a gate."""
