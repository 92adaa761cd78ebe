"""Runs from CodeCarbon's emissions.csv.

As written by CodeCarbon 3.3: `duration` is in seconds, `energy_consumed` in kWh and `emissions`
in kg CO₂e. A tracker that is flushed writes its running totals again under the same `run_id`.
A file of tasks adds `task_name`, and each of its rows stands alone. A repeated task gets a UUID
appended to its name.
"""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..analyses.cost import ResourceUsage, sum_usage
from ..errors import InputError
from ..settings import RunCost

_REQUIRED_COLUMNS = ("duration", "energy_consumed")
_REPEAT_SUFFIX = re.compile(r"(?<=.)_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")
_JOULES_PER_KWH = 3.6e6
# Energy and duration are sampled moments apart, so they agree only approximately.
_DURATION_TOLERANCE = 0.02


@dataclass(frozen=True, kw_only=True)
class Run:
    name: str  # of the task, or else of the project
    timestamp: str
    # Its CO₂e is CodeCarbon's own figure, from the grid where the run took place.
    usage: ResourceUsage


def read_emissions(content: bytes) -> list[Run]:
    """Return one `Run` for each run or task in `content`, in the file's order."""
    runs: dict[tuple[str | int, str], Run] = {}
    for line, row in enumerate(_read_rows(content), start=2):
        amount_columns = (*_REQUIRED_COLUMNS, "emissions")
        seconds, kwh, kg = (_parse_amount(row, column, line) for column in amount_columns)
        is_task = "task_name" in row
        if seconds is not None and not is_task:
            seconds = _correct_duration(seconds, row, line)
        task_name = _REPEAT_SUFFIX.sub("", row.get("task_name") or "")
        run_name = task_name or row.get("project_name") or "unnamed"
        usage = ResourceUsage(None if seconds is None else seconds / 60, kwh, kg)
        run = Run(name=run_name, timestamp=row.get("timestamp") or "", usage=usage)
        key = (row.get("run_id") or line, task_name)
        if is_task and key in runs:
            run = replace(run, usage=sum_usage([runs[key].usage, run.usage]))
        runs[key] = run
    if not runs:
        raise InputError("This emissions.csv has a header but no runs.")
    return list(runs.values())


def sum_run_costs(runs: Sequence[Run]) -> RunCost:
    """Return the total time and energy of `runs`."""
    total = sum_usage(run.usage for run in runs)
    return RunCost(minutes=total.minutes, kwh=total.kwh)


def find_latest_runs(runs: Sequence[Run], models: Sequence[str]) -> dict[str, Run]:
    """Return, for each of `models`, the last run whose project or task has its name."""
    by_name = {run.name.strip().casefold(): run for run in runs}
    return {model: by_name[key] for model in models if (key := model.strip().casefold()) in by_name}


def _correct_duration(seconds: float, row: dict[str, str], line: int) -> float:
    """Return the seconds that the row's energy covers.

    `start_task` restarts the tracker's clock but not its energy totals, so `duration` covers only
    the last task. RAM power is modelled as a constant, so RAM energy over it is the whole time.
    """
    memory_columns = ("ram_power", "ram_energy", "pue")
    watts, kwh, pue = (_parse_amount(row, column, line) for column in memory_columns)
    is_before_version_3 = (row.get("codecarbon_version") or "").startswith(("1.", "2."))
    # There, RAM power followed the memory in use, and only its last value was written.
    if not watts or not kwh or (is_before_version_3 and row.get("tracking_mode") == "process"):
        return seconds
    measured_seconds = kwh * _JOULES_PER_KWH / watts
    # Some versions multiply the energy by the PUE and not the power.
    for factor in (1, pue or 1):
        if math.isclose(measured_seconds, seconds * factor, rel_tol=_DURATION_TOLERANCE):
            return seconds
    return max(measured_seconds, seconds)


def _read_rows(content: bytes) -> list[dict[str, str]]:
    reader = csv.DictReader(io.StringIO(content.decode("utf-8-sig", "replace"), newline=""))
    try:
        missing = [
            column for column in _REQUIRED_COLUMNS if column not in (reader.fieldnames or ())
        ]
        rows = list(reader)
    except csv.Error as error:
        raise InputError(f"This file cannot be read as CSV: {error}.") from None
    if missing:
        raise InputError(
            f"This is not CodeCarbon's emissions.csv: it has no {' or '.join(missing)} column."
        )
    return rows


def _parse_amount(row: dict[str, str], column: str, line: int) -> float | None:
    text = (row.get(column) or "").strip()
    try:
        amount = float(text or "nan")
    except ValueError:
        amount = -1
    if amount < 0 or math.isinf(amount):
        raise InputError(f"Row {line} has {text!r} for {column}, which must be zero or more.")
    return None if math.isnan(amount) else amount
