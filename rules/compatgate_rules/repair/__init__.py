"""Finds the smallest edit that gets a rejected schema admitted. `repairer.with_repair` is the place to start.

- `renames` finds the fields that the producer says were renamed.
- `terms` works out what the policy, the history and the producer's renames allow.
- `trials` judges a candidate, and says which of its findings an edit may remove.
- `search` chooses among the edits that the format's editor offers.

The formats make the edits: see `formats.editing`.
"""
