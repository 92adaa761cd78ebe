"""Locking a threshold, and identifying the data that it was chosen on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..core.arrays import mark_run_starts, split_blocks
from ..settings import Independence, Selection, Threshold
from .analysis import Analysis
from .predictions import Predictions


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where a threshold came from, as far as it was computed or stated by the user."""

    # "built_in" is a yes/no prediction, which has no threshold to choose.
    status: Literal["built_in", "start", "advance"] | Independence
    is_from_goal: bool
    has_identifier: bool

    @property
    def is_untested(self) -> bool:
        """Whether there is neither evidence nor a statement that the rows are held out."""
        return self.status not in ("built_in", "advance", "separate")


def get_provenance(analysis: Analysis) -> Provenance:
    """Return the provenance of the selected model's threshold."""
    threshold = analysis.threshold
    status: Any = threshold.independence
    if threshold.origin == "start":
        status = "built_in" if analysis.model_scores.scale == "binary" else "start"
    return Provenance(
        status="advance" if threshold.origin == "advance" else status,
        is_from_goal=threshold.origin == "goal",
        has_identifier=bool(analysis.dataset.selection.id),
    )


def compute_fingerprint(predictions: Predictions) -> str:
    """Return a hash of the labelled scores that is independent of row order and file format."""

    def hash_scores() -> str:
        digest = hashlib.sha256()
        for part in (predictions.ranking.all_scores, predictions.ranking.positives):
            is_first = mark_run_starts(part.scores)
            # Adding zero turns −0 into 0.
            for block in split_blocks(len(is_first)):
                digest.update(np.add(part.scores[block][is_first[block]], 0.0, dtype=float).data)
            for block in split_blocks(len(is_first)):
                digest.update(
                    part.count_units_from(np.flatnonzero(is_first[block]) + block.start).data
                )
        return digest.hexdigest()[:16]

    return predictions.get_or_compute("fingerprint", hash_scores)


def lock_threshold(analysis: Analysis) -> Threshold:
    """Return the analysis's threshold, locked together with the present criteria."""
    threshold = analysis.threshold
    criteria = threshold.criteria or analysis.settings.criteria
    return replace(threshold, locked=True, criteria=criteria)


def apply_locked_criteria(analysis: Analysis) -> Analysis:
    """Return `analysis` with the criteria of its threshold's lock, if it has any."""
    criteria = analysis.threshold.criteria
    if criteria is None:
        return analysis
    return replace(analysis, settings=analysis.settings.with_criteria(criteria))


def build_split_selection(analysis: Analysis, column: str, values: Sequence[str]) -> Selection:
    """Return the selection of the rows of the same table whose `column` is in `values`."""
    selection = analysis.dataset.selection
    return replace(selection, filters={**selection.filters, column: tuple(values)})
