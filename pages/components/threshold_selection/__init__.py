"""The tabs of the Choose page."""
