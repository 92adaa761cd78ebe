"""CPU time of each further analysis, from a data frame to its result, beside a sort of its size."""

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

import metrics
from metrics.api.result import Result
from metrics.selection import RecalibrationMethod

from .inputs import TEMP_DIRECTORY, Case
from .tables import format_duration, format_ratio, print_heading, print_row

_WARM_UP_ROW_COUNT, _ROWS_PER_STAY, _SITE_COUNT = 2_000, 25, 40
_OUTCOMES = ("sepsis", "stroke", "delirium", "death")
type Extend = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def _add_weights(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return frame.assign(weight=1 + random.lognormal(size=len(frame)))


def _add_stays(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Replace patients with stays in shuffled rows. The score tends to be higher near an event."""
    stay_count = len(frame) // _ROWS_PER_STAY
    stay = random.integers(stay_count, size=len(frame))
    onsets = np.where(random.random(stay_count) < 0.1, random.uniform(12, 96, stay_count), np.nan)
    hour, onset = random.uniform(0, 96, len(frame)).round(2), onsets.round(2)[stay]
    score = frame["score"] ** np.where(onset - hour < 12, 0.3, 1)
    return pd.DataFrame({"stay": stay, "hour": hour, "onset": onset, "score": score})


def _add_dates(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    seconds = random.integers(3 * 365 * 86_400, size=len(frame))
    return frame.assign(date=np.datetime64("2022-01-01", "s") + seconds)


def _add_outcomes(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    columns = {}
    for index, name in enumerate(_OUTCOMES):
        columns[f"{name}_score"] = risk = frame["score"] ** (1 + index / 2)
        columns[name] = (random.random(len(frame)) < risk).astype(np.int64)
    return frame[["patient_id", "region", "sex"]].assign(**columns)


def _add_sites(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    codes = random.choice(_SITE_COUNT, len(frame), p=random.dirichlet([3] * _SITE_COUNT))
    names = [f"Hospital {index + 1}" for index in range(_SITE_COUNT)]
    return frame.assign(hospital=pd.Categorical.from_codes(codes, names))


def _add_covariates(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Add eight covariates, and make the score uninformative in one slice of them."""
    size = len(frame)
    columns = {f"lab_{index}": random.lognormal(size=size) for index in range(6)}
    age, ward = random.integers(18, 95, size), random.integers(8, size=size)
    score = np.where((age > 75) & (ward < 2), random.permutation(frame["score"]), frame["score"])
    wards = pd.Categorical.from_codes(ward, list("ABCDEFGH"))
    return frame.assign(**columns, age=age, ward=wards, score=score)


@dataclass(frozen=True)
class Workload:
    compute: Callable[[Result], object]
    extend: Extend = lambda frame, _: frame
    options: dict[str, Any] = field(default_factory=dict)


WORKLOADS = {
    "Plain rows": Workload(Result.to_dict),
    "Weights": Workload(Result.to_dict, _add_weights, {"weight": "weight"}),
    "Alerts": Workload(
        Result.alerts,
        _add_stays,
        {"id": "stay", "time": "hour", "event_time": "onset", "horizon": 24, "snooze": 6},
    ),
    "Periods": Workload(Result.drift, _add_dates, {"time": "date"}),
    f"{len(_OUTCOMES)} outcomes": Workload(Result.summary, _add_outcomes, {"label": _OUTCOMES}),
    f"{_SITE_COUNT} sites": Workload(Result.sites, _add_sites, {"site": "hospital"}),
    "Slices": Workload(Result.slices, _add_covariates, {"score": "score"}),
    **{
        f"Recalibration, {method}": Workload(Result.recalibration, options={"recalibrate": method})
        for method in get_args(RecalibrationMethod)
    },
    "Presentation": Workload(Result.presentation),
    "Word report": Workload(lambda result: result.export(Path(TEMP_DIRECTORY.name, "report.docx"))),
}


def build_job(workload: Workload, case: Case) -> Callable[[], object]:
    """Return a function that loads the frame of `case` and computes the result of `workload`."""
    frame = workload.extend(case.build_frame(), np.random.default_rng(case.seed))
    return lambda: workload.compute(metrics.analyse(frame, **case.options | workload.options))


def _measure_cpu_seconds(job: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    job()
    return time.process_time() - start


def _measure_sort(case: Case) -> float:
    scores = np.random.default_rng(case.seed).random(case.rows)
    return min(_measure_cpu_seconds(partial(np.argsort, scores)) for _ in range(3))


def benchmark_analyses(cases: Sequence[Case]) -> None:
    """An analysis grows no faster than a sort if its ratio does not rise with the rows."""
    sorts = list(map(_measure_sort, cases))
    print_heading("CPU time with loading, and its ratio to a sort", "Analysis", *cases)
    print_row("`numpy.argsort`", *map(format_duration, sorts))
    for name, workload in WORKLOADS.items():
        # Warm up imports and the chart renderer. The command line benchmark includes their cost.
        build_job(workload, Case("plain", _WARM_UP_ROW_COUNT))()
        durations = [_measure_cpu_seconds(build_job(workload, case)) for case in cases]
        cells = [
            f"{format_duration(seconds)}, {format_ratio(seconds / sort)}"
            for seconds, sort in zip(durations, sorts, strict=True)
        ]
        print_row(name, *cells)
