"""Selection of a threshold for a goal, and estimates of its stability."""

from .constraints import Check, check_constraint, parse_constraint
from .grey_zone import Zones, compute_zones, suggest_grey_zone
from .locking import Retest, compute_retest
from .objectives import OBJECTIVES
from .points import OperatingPoint, compute_operating_point, compute_pinned_points
from .search import Choice, select_threshold
from .stability import Stability, compute_stability

__all__ = [
    "OBJECTIVES",
    "Check",
    "Choice",
    "OperatingPoint",
    "Retest",
    "Stability",
    "Zones",
    "check_constraint",
    "compute_operating_point",
    "compute_pinned_points",
    "compute_retest",
    "compute_stability",
    "compute_zones",
    "parse_constraint",
    "select_threshold",
    "suggest_grey_zone",
]
