"""Sentences and cards for the slices where a model fails."""
