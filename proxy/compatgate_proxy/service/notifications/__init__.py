"""Decides which teams hear of approvals, breaks and deprecations, and in which words."""
