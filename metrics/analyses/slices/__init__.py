"""The search for slices of the data in which a model makes clearly more errors."""
