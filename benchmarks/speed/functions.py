"""The functions on arrays, beside scikit-learn's, which give no intervals."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

import metrics
from metrics.analyses.threshold_selection import compute_stability, parse_constraint
from metrics.settings import Goal

from .inputs import Case
from .results import clear_caches
from .tables import format_duration, format_ratio, measure_medians, print_heading, print_row

GRID = np.arange(1001) / 1000
GOALS = {
    "Youden": Goal(objective="youden"),
    "MCC": Goal(objective="mcc"),
    "Recall's lower bound ≥ 80%": Goal(
        objective="fewest_false_alarms", constraints=(parse_constraint("recall_low>=0.8"),)
    ),
}


def _call_functions(functions: Sequence[Any], *args: Any, **options: Any) -> None:
    for function in functions:
        function(*args, **options)


def _select_distinct_scores(cases: Sequence[Case]) -> list[Case]:
    """Groups, further models and unused columns never reach these functions."""
    relevant_shapes = ("plain", "ties", "rare", "float32", "patients", "pairs")
    return [case for case in cases if case.name in relevant_shapes]


def benchmark_sweeps_and_areas(cases: Sequence[Case]) -> None:
    print_heading(
        "Sweep at 1,001 thresholds, and both areas, with intervals",
        *("Input", "`sweep`", "faster than `precision_recall_curve`", "over one sort"),
        *("Areas", "faster than scikit-learn's"),
    )
    for case in _select_distinct_scores(cases):
        frame = case.build_frame()
        data = frame["outcome"].to_numpy(), frame["score"].to_numpy()
        options = {"patients": frame["patient_id"].to_numpy()} if case.options else {}
        sweep, curve, sort, areas, peer_areas = measure_medians(
            partial(metrics.sweep, *data, GRID, **options),
            partial(precision_recall_curve, *data),
            partial(np.sort, data[1]),
            partial(_call_functions, (metrics.auroc, metrics.average_precision), *data, **options),
            partial(_call_functions, (roc_auc_score, average_precision_score), *data),
        )
        sweep_cells = (
            format_duration(sweep),
            format_ratio(curve / sweep),
            format_ratio(sweep / sort),
        )
        print_row(case, *sweep_cells, format_duration(areas), format_ratio(peer_areas / areas))
    (table,) = measure_medians(partial(metrics.from_counts, tp=354, fp=38, tn=80, fn=12))
    print(f"\n`from_counts` takes {format_duration(table)}.")


def _run_search(result: Any, goal: Goal) -> None:
    compute_stability(
        clear_caches(result).analysis.predictions, clear_caches(result).analysis.get_criteria(goal)
    )


def benchmark_searches(cases: Sequence[Case]) -> None:
    print_heading(
        "Exact search and 1,000 resamples, over one `precision_recall_curve`", "Input", *GOALS
    )
    for case in _select_distinct_scores(cases):
        frame = case.build_frame()
        result = metrics.analyse(frame, **case.options)
        curve, *durations = measure_medians(
            partial(precision_recall_curve, frame["outcome"].to_numpy(), frame["score"].to_numpy()),
            *(partial(_run_search, result, goal) for goal in GOALS.values()),
        )
        print_row(
            case,
            *(
                f"{format_duration(seconds)}, {format_ratio(seconds / curve)}"
                for seconds in durations
            ),
        )
