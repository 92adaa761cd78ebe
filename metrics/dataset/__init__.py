"""Validated predictions, their row accounting and their cached results."""
