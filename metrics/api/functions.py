"""The functions that take labels and scores directly, in scikit-learn's argument order."""

from dataclasses import fields
from typing import Any

import numpy as np
lazy import pandas as pd

from ..core import area_intervals
from ..core.counts import CELLS, Counts
from ..core.estimate import Estimate
from ..core.ranking import Ranking
from ..core.tables import build_sweep_table, estimate_table_metrics
from ..dataset.predictions import Predictions
from ..dataset.threshold_grid import compute_slider_stops
from ..errors import InputError
from ..settings import Methods
from .inputs import build_ranking, to_count_array, to_float_array

_DATA_OPTIONS = ("positive", "negative", "patients", "counts", "sample_weight", "lower_is_positive")


def from_counts(*, tp: int, fp: int, tn: int, fn: int, **methods: Any) -> dict[str, Estimate]:
    """Estimate every metric of one confusion matrix.

    Parameters
    ----------
    tp, fp, tn, fn : int
        The numbers of true positives, false positives, true negatives and false negatives.
    **methods
        Fields of `Methods`, such as `level=0.9` or `f1_mcc="bootstrap"`.

    Returns
    -------
    dict of str to Estimate
        Each metric with its confidence interval. An undefined value is NaN, with a `reason`.

    Raises
    ------
    InputError
        If a count is not a non-negative integer, or an option is invalid.

    Examples
    --------
    >>> from_counts(tp=18, fp=7, tn=71, fn=4)["precision"].value
    0.72
    """
    cells = [to_count_array(n, name) for name, n in zip(CELLS, (tp, fp, tn, fn), strict=True)]
    if any(cell.ndim for cell in cells):
        raise InputError("tp, fp, tn and fn must each be one number.")
    return estimate_table_metrics(Counts.from_cells(*cells), _parse_methods(methods))


def sweep(y_true: Any, y_score: Any, thresholds: Any = None, **options: Any) -> pd.DataFrame:
    """Compute the confusion counts and every metric at each threshold.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The labels. Other than booleans, {0, 1} or {-1, 1}, they require `positive`.
    y_score : array-like of shape (n,)
        Finite scores. A row is flagged when `score >= threshold`.
    thresholds : float or array-like, optional
        By default, the stops of the app's slider.
    positive : scalar, optional
        The positive label.
    negative : scalar or list, optional
        The negative labels. Required if there are several.
    patients : array-like of shape (n,), optional
        An identifier for each row. Intervals then allow for repeated rows of a patient.
    counts : array-like of shape (n,), optional
        The number of times that each row occurred.
    sample_weight : array-like of shape (n,), optional
        Sampling weights. `tp` and the other cells are then estimates, beside `observed_tp` and so
        on. Weights that are all equal are ignored.
    lower_is_positive : bool, default False
        Flag a row when `score <= threshold` instead.
    **options
        Fields of `Methods`, such as `level=0.9`.

    Returns
    -------
    DataFrame
        One row for each threshold, with the columns `threshold`, `tp`, `fp`, `tn` and `fn`, and
        for each metric `NAME`, `NAME_low` and `NAME_high`.

    Raises
    ------
    InputError
        If the arrays differ in length, a label or score is missing, or an option is invalid.

    Examples
    --------
    >>> sweep([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], [0.3, 0.5])["recall"].tolist()
    [1.0, 0.5]
    """
    ranking, methods = _parse_inputs(y_true, y_score, options)
    if thresholds is None:
        predictions = _to_predictions(ranking)
        ranking, thresholds = predictions.ranking, compute_slider_stops(predictions)
    # scikit-learn's roc_curve starts its thresholds with infinity.
    grid = np.atleast_1d(to_float_array(thresholds, "thresholds", finite=False))
    if grid.ndim != 1:
        raise InputError(f"thresholds must be a flat list, but its shape is {grid.shape}.")
    return build_sweep_table(grid, ranking.compute_counts_once(grid), methods)


def auroc(y_true: Any, y_score: Any, **options: Any) -> Estimate:
    """Estimate the area under the ROC curve.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,)
        Labels and scores, as for `sweep`.
    **options
        The options of `sweep`. `areas="delong"` selects the plain DeLong interval.

    Returns
    -------
    Estimate
        The area with its confidence interval. NaN, with a `reason`, if one class is absent.

    Examples
    --------
    >>> auroc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).value
    0.75
    """
    return area_intervals.estimate_auroc(*_parse_inputs(y_true, y_score, options))


def average_precision(y_true: Any, y_score: Any, **options: Any) -> Estimate:
    """Estimate the step-wise area under the precision-recall curve.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,)
        Labels and scores, as for `sweep`.
    **options
        The options of `sweep`.

    Returns
    -------
    Estimate
        The area with its confidence interval. NaN, with a `reason`, if there is no positive.

    Examples
    --------
    >>> round(average_precision([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).value, 3)
    0.833
    """
    return area_intervals.estimate_average_precision(*_parse_inputs(y_true, y_score, options))


def _parse_inputs(y_true: Any, y_score: Any, options: dict[str, Any]) -> tuple[Ranking, Methods]:
    data_options = {name: options.pop(name) for name in _DATA_OPTIONS if name in options}
    methods = _parse_methods(options, _DATA_OPTIONS)
    return build_ranking(y_true, y_score, **data_options), methods


def _parse_methods(options: dict[str, Any], other_options: tuple[str, ...] = ()) -> Methods:
    valid_names = (*other_options, *(field.name for field in fields(Methods)))
    for name in options:
        if name not in valid_names:
            raise InputError(f"Unknown option {name!r}. The options are {', '.join(valid_names)}.")
    return Methods(**options)


def _to_predictions(ranking: Ranking) -> Predictions:
    scores = ranking.oriented if ranking.sign > 0 else -ranking.oriented
    scores = scores.astype(ranking.precision, copy=False)
    return Predictions(
        name="score",
        cohort=ranking.cohort,
        scores=scores,
        scale="probability" if scores.min() >= 0 and scores.max() <= 1 else "other",
        lower_is_positive=ranking.sign < 0,
    )
