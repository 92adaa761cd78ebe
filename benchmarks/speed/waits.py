"""What a user waits for on the demo, each as a ratio to a baseline timed in the same run."""

import compileall
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from .browsing import TimedApp, start_demo, start_empty_app
from .commands import REPORT, ROOT
from .inputs import TEMP_DIRECTORY, Case
from .tables import format_duration, measure_medians, print_heading, print_row, time_once

_COMMAND_RUNS, _SERVER_RUNS, _TOUR_RUNS, _DRAG_RUNS = 7, 5, 3, 5
_DISPLAY_HERTZ = 60
_MODEL_COUNTS, _MODEL_ROW_COUNT = (10, 20, 50), 5_000
_TIMEOUT_SECONDS = 120


def _run_python(*arguments: str | Path) -> None:
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True, timeout=_TIMEOUT_SECONDS)


_run_command = partial(_run_python, "-m", "metrics.cli")


def _print_ratio(name: str, seconds: float, baseline_name: str, baseline: float) -> None:
    durations = f"{seconds:.2f} s", f"{baseline_name}, {baseline:.2f} s"
    print_row(name, *durations, f"{seconds / baseline:.2f}×")


def _time_commands() -> None:
    script, evaluate, report = measure_medians(
        partial(_run_python, Path(__file__).with_name("plain_script.py")),
        partial(_run_command, "evaluate", "--demo=nhanes"),
        partial(_run_command, "report", "--demo=nhanes", f"--output={REPORT}"),
        min_runs=_COMMAND_RUNS,
    )
    _print_ratio("`evaluate`", evaluate, "the script", script)
    _print_ratio("`report`", report, "the script", script)


def _time_first_visits(app: TimedApp) -> dict[str, float]:
    """Return seconds for each page but the home page, which is already open."""
    _, *titles = app.list_titles()
    return {title: app.go_to_page(title).time_settling() for title in titles}


def _measure_drag_rate(app: TimedApp) -> float:
    rates = []
    for index in range(_DRAG_RUNS):
        rates.append(app.time_drag(*((0.75, 0.05) if index % 2 else (0.05, 0.75)))[0])
        app.wait_until_idle()
    return median(rates)


def _time_app() -> None:
    """Each run starts a new server and browser, so that every visit is a first visit."""
    empty, product, tours = [], [], []
    for index in range(_SERVER_RUNS):
        with start_empty_app() as started:
            empty.append(started.from_command)
        with start_demo() as started:
            product.append(started.from_command)
            if index < _TOUR_RUNS:
                tours.append(_time_first_visits(started.app))
            elif index == _SERVER_RUNS - 1:
                rate = _measure_drag_rate(started.app)
    _print_ratio("Command to first drag", median(product), "an empty app", median(empty))
    visits = pd.DataFrame(tours).median()
    report = visits.pop("Report")
    _print_ratio("First visit to Report", report, f"{visits.idxmax()}", visits.max())
    display = f"the display, {_DISPLAY_HERTZ}"
    print_row(
        "Updates a second on Explore", f"{rate:.0f}", display, f"{rate / _DISPLAY_HERTZ:.2f}×"
    )


def _write_models(model_count: int) -> Path:
    """Write a synthetic file with an outcome, an attribute and `model_count` correlated scores."""
    random = np.random.default_rng(model_count)
    outcome = random.random(_MODEL_ROW_COUNT) < 0.2
    signal = 1.5 * outcome + random.normal(size=_MODEL_ROW_COUNT) - 2
    columns = {"outcome": outcome.astype(int), "sex": random.choice(["F", "M"], _MODEL_ROW_COUNT)}
    for index, noise in enumerate(np.linspace(0.3, 1.5, model_count), 1):
        logits = signal + random.normal(scale=noise, size=_MODEL_ROW_COUNT)
        columns[f"score_{index}"] = 1 / (1 + np.exp(-logits))
    path = Path(TEMP_DIRECTORY.name) / f"{model_count}-models.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def _time_reports_by_model_count() -> None:
    """Time is linear in the models if no ratio exceeds the ratio of the model counts."""
    durations: list[float] = []
    for count in _MODEL_COUNTS:
        name = f"`report`, {count} models"
        scores = [f"--score=score_{index + 1}" for index in range(count)]
        job = partial(_run_command, "report", _write_models(count), *scores, f"--output={REPORT}")
        try:
            durations.append(time_once(job))
        except subprocess.TimeoutExpired:
            print_row(name, f"over {format_duration(_TIMEOUT_SECONDS)}", "", "")
            return
        _print_ratio(name, durations[-1], f"{_MODEL_COUNTS[0]} models", durations[0])


def benchmark_waits(_: Sequence[Case]) -> None:
    # An installed copy has bytecode, even where PYTHONDONTWRITEBYTECODE is set.
    for package in ("metrics", "pages"):
        compileall.compile_dir(ROOT / package, quiet=1)
    print_heading("Waits on the demo", "Wait", "Measured", "Baseline", "Over the baseline")
    _time_commands()
    _time_app()
    _time_reports_by_model_count()
