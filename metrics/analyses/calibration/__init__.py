"""Calibration of predicted risks."""
