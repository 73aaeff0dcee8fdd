"""Whether a gate with these settings would work, found out without starting one or changing anything."""
