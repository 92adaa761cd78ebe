"""File formats, each read into a Table."""
