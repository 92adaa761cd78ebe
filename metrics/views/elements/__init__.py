"""Number formats, markup and charts that views are built from."""
