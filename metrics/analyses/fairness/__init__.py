"""Gaps between groups, with intervals and verdicts."""
