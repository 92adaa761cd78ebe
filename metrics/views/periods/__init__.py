"""Sentences, live cards and charts of a model over time."""
