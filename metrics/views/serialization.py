"""Converts results to strict JSON values."""

import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from ..core.estimate import Estimate


def to_json_value(node: Any) -> Any:
    """Convert estimates, arrays and tuples at any depth. NaN and infinity become None."""
    if isinstance(node, Estimate):
        node = serialize_estimate(node)
    elif isinstance(node, np.ndarray | np.generic):
        node = node.tolist()
    elif is_dataclass(node):
        raise TypeError(f"{type(node).__name__} has no entry in the view's `json_keys`.")
    if isinstance(node, Mapping):
        return {str(key): to_json_value(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [to_json_value(item) for item in node]
    return None if isinstance(node, float) and not math.isfinite(node) else node


def serialize_estimate(estimate: Estimate, *, with_test: bool = False) -> dict[str, Any]:
    """Return the keys of `estimate`. `with_test` includes "p" and "test" even if they are None."""
    numbers = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    node: dict[str, Any] = {**numbers, "method": estimate.method}
    if with_test or estimate.p is not None:
        node |= {"p": estimate.p, "test": estimate.test}
    if estimate.reason or not all(map(math.isfinite, numbers.values())):
        node["reason"] = estimate.reason or "The data sets no limit at one end of the interval."
    return node
