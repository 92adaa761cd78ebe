"""Timing, and the Markdown tables that report it."""

import gc
import re
import time
from collections.abc import Callable
from statistics import median

# Jobs repeat until their total time reaches the target, within these run counts.
_TARGET_SECONDS, _MIN_RUNS, _MAX_RUNS = 3.0, 3, 9


def time_once(job: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def measure_medians(*jobs: Callable[[], object], min_runs: int = _MIN_RUNS) -> list[float]:
    """Return median seconds per job. Runs are interleaved, so that load affects all equally."""
    rounds: list[list[float]] = []
    while len(rounds) < min_runs or (
        len(rounds) < _MAX_RUNS and sum(map(sum, rounds)) < _TARGET_SECONDS
    ):
        rounds.append([time_once(job) for job in jobs])
    return [median(times) for times in zip(*rounds, strict=True)]


def read_peak_gigabytes(status: str) -> float:
    """Parse VmHWM from /proc/PID/status. The peak from `wait4` includes the parent's size."""
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[-1]) * 1024 / 1e9


def format_duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.0f} ms" if seconds >= 0.01 else f"{seconds * 1000:.1f} ms"


def format_ratio(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×"


def print_heading(title: str, *columns: object) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" + "|--:" * (len(columns) - 1) + "|")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_transposed(title: str, first: str, results: dict[str, dict[str, str]]) -> None:
    """Print one column per key of `results`, and one row per measurement."""
    print_heading(title, first, *results)
    for name in dict.fromkeys(name for column in results.values() for name in column):
        print_row(name, *(column.get(name, "") for column in results.values()))
