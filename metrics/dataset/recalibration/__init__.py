"""Mappings from scores to calibrated risks, and the models that they produce."""
