"""Times `analyse` and each method of `Result`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import metrics
from metrics.api.result import Result

from .inputs import Case
from .tables import format_duration, format_ratio, measure_medians, print_transposed

CALLS: dict[str, Callable[[Result], object]] = {
    "metrics": lambda result: result.metrics,
    "sweep": Result.sweep,
    "calibration": Result.calibration,
    "calibration_curve": Result.calibration_curve,
    "decision_curve": Result.decision_curve,
    "choice": Result.choice,
    "stability": Result.stability,
    "zones": lambda result: result.change(grey_zone="auto").zones(),
    "practice": Result.practice,
    "cases": lambda result: result.cases("fn", most=100),
    "fairness": Result.fairness,
    "overview": Result.overview,
    "fair_ranges": Result.fair_ranges,
    "what_if": Result.what_if,
    "comparisons": Result.comparisons,
    "results_table": Result.results_table,
    "to_dict": Result.to_dict,
    "tables": Result.tables,
    "charts": Result.charts,
    "model_card": Result.model_card,
    "report": Result.report,
    "save": Result.save,
}


def clear_caches(result: Result) -> Result:
    """Return a copy of `result` with empty caches."""
    dataset = result.analysis.dataset
    models = {name: replace(model) for name, model in dataset.models.items()}
    return replace(
        result, analysis=replace(result.analysis, dataset=replace(dataset, models=models))
    )


def _call_uncached(call: Callable[[Result], object], result: Result) -> None:
    call(clear_caches(result))


def _time_calls(case: Case) -> dict[str, float]:
    analyse = partial(metrics.analyse, case.build_frame(), **case.options)
    durations, result = {"`analyse`": measure_medians(analyse)[0]}, analyse()
    retest = partial(Result.retest, data=replace(case, seed=case.seed + 1).build_frame())
    for name, call in (CALLS | {"retest": retest}).items():
        durations[f"`.{name}`"] = measure_medians(partial(_call_uncached, call, result))[0]
    return durations


def benchmark_results(cases: Sequence[Case]) -> None:
    # Warm up imports and the chart engine. The command line benchmark includes their cost.
    _time_calls(Case("ten-models", 1000))
    durations, columns = {case: _time_calls(case) for case in cases}, {}
    for case, seconds in durations.items():
        columns[str(case)] = {name: format_duration(duration) for name, duration in seconds.items()}
        if small := durations.get(case.tenth):
            growth = {
                name: format_ratio(duration / small[name]) for name, duration in seconds.items()
            }
            columns[f"{case} over a tenth of it"] = growth
    print_transposed("Python, each call on its own from unsorted scores", "Call", columns)
