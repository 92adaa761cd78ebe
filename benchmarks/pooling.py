"""Coverage of the pooled and prediction intervals, on synthetic sites.

Run `python -m benchmarks.pooling [REPETITIONS]`. Each site's true value is normal on the metric's
link scale. "Pooled" covers the centre of that distribution, and "next site" a new draw from it.
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from metrics.analyses.sites.pooled import pool_sites
from metrics.analyses.sites.summary import count_sites_per_patient, split_by_kind
from metrics.core.cohort import Cohort, Grouping
from metrics.core.design import Design
from metrics.core.pooling import get_link
from metrics.core.registry import ALL_METRICS
from metrics.dataset.predictions import Predictions
from metrics.settings import Methods

PREVALENCE, RECALL, FALSE_ALARM_RATE, AUROC = 0.2, 0.85, 0.2, 0.8
CENTRES = {
    "recall": RECALL,
    "dor": float(np.exp(logit(RECALL) - logit(FALSE_ALARM_RATE))),
    "auroc": AUROC,
    "observed_expected": 1.0,
}


@dataclass(frozen=True)
class Setting:
    site_count: int
    mean_size: int
    tau: float
    design: str = "independent"


SETTINGS = (
    Setting(2, 500, 0.3),
    Setting(5, 500, 0.3),
    Setting(10, 500, 0.0),
    Setting(10, 500, 0.3),
    Setting(30, 500, 0.3),
    Setting(60, 50, 0.3),
    Setting(10, 500, 0.3, "weighted"),
    Setting(10, 500, 0.0, "shared patients"),
)


def draw_predictions(rng: np.random.Generator, setting: Setting, name: str) -> Predictions:
    sizes = rng.integers(setting.mean_size // 2, setting.mean_size * 3 // 2, setting.site_count)
    codes = np.repeat(np.arange(setting.site_count), sizes)
    effects = rng.normal(0, setting.tau, setting.site_count)[codes]
    is_shared = setting.design == "shared patients"
    # A shared patient has the same outcome and the same noise on every row.
    patients = (
        rng.integers(len(codes) // 3, size=len(codes)) if is_shared else np.arange(len(codes))
    )
    uniform, noise = rng.random(len(codes))[patients], rng.normal(size=len(codes))[patients]
    labels = uniform < PREVALENCE
    if name == "observed_expected":
        scores = 0.02 + 0.3 * ndtr(noise)
        labels = uniform < scores * np.exp(effects)
    elif name == "auroc":
        scores = ndtr(noise + labels * np.sqrt(2) * ndtri(expit(logit(AUROC) + effects)))
    else:
        scores = ndtr(
            noise + ndtri(np.where(labels, expit(logit(RECALL) + effects), FALSE_ALARM_RATE))
        )
    sites = Grouping(codes, tuple(map(str, range(setting.site_count))))
    design = Design(clusters=patients if is_shared else None)
    if setting.design == "weighted":
        design = Design(weights=np.where(scores >= np.median(scores), 1.0, 3.0))
    cohort = Cohort(labels=labels, design=design, sites=sites)
    predictions = Predictions(name="score", cohort=cohort, scores=scores, scale="probability")
    if design.weights is None:
        return predictions
    return predictions.take(np.flatnonzero(rng.random(len(codes)) * design.weights < 1))


def measure_coverage(setting: Setting, name: str, repetition_count: int) -> np.ndarray:
    """Return both coverages under the default methods, and then under the standard ones."""
    rng, link = np.random.default_rng(0), get_link(ALL_METRICS[name].bounds)
    centre, coverages = np.array(CENTRES[name]), []
    new_sites = link.invert(link.apply(centre) + setting.tau * ndtri(np.arange(0.5, 1000) / 1000))
    for _ in range(repetition_count):
        predictions = draw_predictions(rng, setting, name)
        sites, overlap = split_by_kind(predictions, "site"), count_sites_per_patient(predictions)
        for methods in (Methods(), Methods(standard=True)):
            pooled = pool_sites(sites, name, methods, 0.5, overlap)[1].get_estimate()
            is_inside = (pooled.prediction_low <= new_sites) & (new_sites <= pooled.prediction_high)
            coverages.append((pooled.low <= centre <= pooled.high, is_inside.mean()))
    return np.reshape(coverages, (-1, 4)).mean(axis=0)


def main() -> None:
    repetition_count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print(
        "| Sites | Rows | τ | Design | Metric | Pooled | Next site | Standard: pooled | Next site |"
    )
    print("|--:|--:|--:|---|---|--:|--:|--:|--:|")
    for setting in SETTINGS:
        for name in CENTRES:
            shares = (f"{x:.0%}" for x in measure_coverage(setting, name, repetition_count))
            print(
                "|", " | ".join(map(str, (*vars(setting).values(), name, *shares))), "|", flush=True
            )


if __name__ == "__main__":
    main()
