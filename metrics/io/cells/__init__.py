"""Parsers for the cells of one column."""
