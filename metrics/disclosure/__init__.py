"""Disclosure control for exports, by the rules in docs/safe-exports.md."""

from .export_data import ExportData, build_export_data
from .people import MIN_CELL_SIZE
from .plan import Omissions, plan_disclosure

__all__ = ["MIN_CELL_SIZE", "ExportData", "Omissions", "build_export_data", "plan_disclosure"]
