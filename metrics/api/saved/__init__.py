"""Save an analysis, and reopen it on the same or other data."""
