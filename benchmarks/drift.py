"""False findings and power of the drift check, by simulation: `python -m benchmarks.drift`."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from scipy.special import expit, logit

from metrics.analyses.periods.summary import Finding, list_findings
from metrics.analyses.periods.timeline import build_timeline
from metrics.analyses.periods.trends import compute_trends
from metrics.core.cohort import Cohort
from metrics.core.design import Design
from metrics.dataset.dataset import Dataset
from metrics.dataset.predictions import Predictions
from metrics.settings import Methods, Monitoring, PeriodUnit, Selection

# The distance between the classes' normal scores, for an AUROC of 0.86.
SEPARATION = 1.5
RECALL_FALL = 0.1
_POWER_YEARS = 200


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """One year of calibrated risks. From month `onset` (1 to 12), positives score lower."""

    monthly_positives: int = 200
    prevalence: float = 0.2
    recall: float = 0.8
    period: PeriodUnit = "month"
    # Each patient's rows share an outcome and half of the variance of their scores.
    rows_per_patient: int = 1
    onset: int | None = None


def simulate_findings(scenario: Scenario, rng: np.random.Generator) -> tuple[Finding, ...]:
    """Return the findings of one year, or with an onset those of three months from it."""
    month_count = scenario.onset + 2 if scenario.onset else 12
    repeats, prevalence = scenario.rows_per_patient, scenario.prevalence
    patient_count = round(month_count * scenario.monthly_positives / prevalence / repeats)
    patients = np.repeat(np.arange(patient_count), repeats)
    labels = (rng.random(patient_count) < prevalence)[patients]
    months = rng.integers(month_count, size=patient_count)[patients]
    dates = (np.datetime64("2025-01") + months.astype("timedelta64[M]")).astype("datetime64[s]")
    dates += rng.integers(28, size=len(patients)).astype("timedelta64[D]")
    latent = (rng.normal(size=patient_count)[patients] + rng.normal(size=len(patients))) / 2**0.5
    latent += SEPARATION * labels
    margin = NormalDist().inv_cdf(scenario.recall)
    if scenario.onset:
        shift = margin - NormalDist().inv_cdf(scenario.recall - RECALL_FALL)
        latent -= shift * (labels & (months >= scenario.onset - 1))

    def to_risk(value: np.ndarray | float) -> np.ndarray:
        return expit(logit(prevalence) + SEPARATION * (value - SEPARATION / 2))

    design = Design(clusters=patients).drop_unique_clusters()
    cohort = Cohort(labels=labels, design=design, dates=dates)
    models = {"": Predictions(name="", scale="probability", cohort=cohort, scores=to_risk(latent))}
    dataset = Dataset(
        name="", digest="", selection=Selection(), cohort=cohort, models=models, flows={}
    )
    timeline = build_timeline(dataset, "", Monitoring(period=scenario.period))
    return list_findings(compute_trends(timeline, to_risk(SEPARATION - margin), Methods()))


def simulate_years(scenario: Scenario, year_count: int) -> list[tuple[Finding, ...]]:
    rng = np.random.default_rng(0)
    return [simulate_findings(scenario, rng) for _ in range(year_count)]


def main() -> None:
    base = Scenario()
    print("| No drift | Years | With a finding |\n|---|--:|--:|")
    for name, scenario, year_count in (
        ("200 positives a month", base, 1000),
        ("10 positives a month", replace(base, monthly_positives=10, prevalence=0.05), 500),
        ("4 rows a patient", replace(base, rows_per_patient=4), 200),
        ("By week", replace(base, period="week"), 200),
    ):
        share = np.mean([bool(findings) for findings in simulate_years(scenario, year_count)])
        print(f"| {name} | {year_count:,} | {share:.1%} |", flush=True)

    print(
        "\n| Recall | From month | Any finding | Recall named | Month exact |\n" + "|--:" * 5 + "|"
    )
    for recall in (0.9, 0.8, 0.6):
        for onset in (4, 7):
            years = simulate_years(replace(base, recall=recall, onset=onset), _POWER_YEARS)
            firsts = np.array([f.first for year in years for f in year if f.signal == "recall"])
            shares = (
                np.mean(list(map(bool, years))),
                len(firsts) / len(years),
                np.mean(firsts == onset - 1),
            )
            cells = " | ".join(f"{share:.0%}" for share in shares)
            print(f"| {recall:.0%} | {onset} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
