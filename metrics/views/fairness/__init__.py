"""Gauges, charts and wording for gaps between groups."""
