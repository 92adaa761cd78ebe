"""A model's figures by calendar period, and a sequential test for drift."""
