"""The speed of alerts at 1,001 thresholds, and the coverage of their intervals.

Run with `python -m benchmarks.alerts`. All data is synthetic.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import precision_recall_curve

import metrics
from metrics.analyses.alerts import compute_alert_burden, compute_alerts, require_stays
from metrics.dataset.predictions import Predictions
from metrics.settings import Methods

from .speed.tables import format_duration, format_ratio, print_heading, print_row

THRESHOLDS = np.arange(1001) / 1000
_RATIOS = ("per_100_days", "per_detection")


def simulate_rows(row_count: int, mean_hours: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return hourly scores of stays with gamma-distributed lengths, 10% of which have an event."""
    lengths = 1 + rng.gamma(3, (mean_hours - 0.5) / 3, 2 * row_count // mean_hours).astype(int)
    stay = np.repeat(np.arange(len(lengths)), lengths)[:row_count]
    hour = np.arange(row_count) - (np.cumsum(lengths) - lengths)[stay]
    onset = np.where(rng.random(len(lengths)) < 0.1, lengths, np.nan)[stay]
    rise = np.nan_to_num(2.5 * np.exp((hour - onset) / 10))
    logits = rng.normal(-3, 0.8, len(lengths))[stay] + rng.normal(0, 0.5, row_count) + rise
    return pd.DataFrame({"stay": stay, "hour": hour, "onset": onset, "risk": expit(logits)})


def load_model(frame: pd.DataFrame, snooze: float) -> Predictions:
    roles = {"id": "stay", "time": "hour", "event_time": "onset", "score": "risk"}
    return metrics.analyse(frame, **roles, horizon=24, snooze=snooze).analysis.predictions


def measure_cpu_seconds(job: Callable[[], object]) -> float:
    def time_job() -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    return median(time_job() for _ in range(3))


def benchmark_speed(row_count: int) -> None:
    print_heading(
        f"Alerts at 1,001 thresholds for {row_count:,} rows, over one `precision_recall_curve`",
        *("Mean stay", "Snooze", "Alert burden", "Ratio", "With lead times", "Ratio"),
    )

    def count_alerts(model: Predictions, with_leads: bool) -> None:
        # Copies have empty caches.
        model = replace(model, stays=replace(require_stays(model)))
        if with_leads:
            compute_alerts(model, THRESHOLDS, Methods())
        else:
            compute_alert_burden(model, THRESHOLDS, 0.95)

    for mean_hours, snooze in ((40, 0), (40, 8), (40, 2), (200, 8)):
        frame = simulate_rows(row_count, mean_hours, np.random.default_rng(0))
        labels, scores = frame["onset"].notna().to_numpy(), frame["risk"].to_numpy()
        baseline = measure_cpu_seconds(partial(precision_recall_curve, labels, scores))
        model, cells = load_model(frame, snooze), []
        for with_leads in (False, True):
            seconds = measure_cpu_seconds(partial(count_alerts, model, with_leads))
            cells += [format_duration(seconds), format_ratio(seconds / baseline)]
        print_row(f"{mean_hours} h", f"{snooze} h", *cells)


def benchmark_coverage(sample_count: int) -> None:
    print_heading(
        f"Coverage of 95% intervals, in {sample_count:,} samples of stays",
        *("Stays", "Threshold", "Per 100 patient-days", "Per event detected", "Median lead"),
    )
    rng, thresholds = np.random.default_rng(0), np.array([0.1, 0.3, 0.5])
    population = load_model(simulate_rows(1_000_000, 40, rng), snooze=6)

    def estimate_all(model: Predictions) -> np.ndarray:
        """Return values, lower and upper limits, each by figure and threshold."""
        alerts = compute_alerts(model, thresholds, Methods())
        estimates = [*(getattr(alerts.burden, name) for name in _RATIOS), alerts.leads.median]
        return np.array([[getattr(e, end) for e in estimates] for end in ("value", "low", "high")])

    truth = estimate_all(population)[0]
    for size in (100, 500):
        draws = (
            np.sort(rng.integers(len(population.scores), size=size)) for _ in range(sample_count)
        )
        value, low, high = np.stack([estimate_all(population.take(i)) for i in draws], axis=1)
        coverage = np.mean((low <= truth) & (truth <= high), axis=0, where=np.isfinite(value))
        for threshold, shares in zip(thresholds, coverage.T, strict=True):
            print_row(size, threshold, *(f"{share:.1%}" for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 skips the timing")
    parser.add_argument("--samples", type=int, default=1000, help="0 skips the coverage")
    options = parser.parse_args()
    if options.rows:
        benchmark_speed(options.rows)
    if options.samples:
        benchmark_coverage(options.samples)


if __name__ == "__main__":
    main()
