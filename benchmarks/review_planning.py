"""Charts that a planned review needs for the recall width of a simple random sample.

Run `python -m benchmarks.review_planning`. Cohorts are synthetic and binormal. Widths are means
over repeated samples, of the intervals that the product reports.
"""

from itertools import product

import numpy as np
from scipy.special import expit, logit, ndtri

from metrics import METRICS, Methods
from metrics.analyses import review_plan
from metrics.core.cohort import Cohort
from metrics.core.counts import Counts
from metrics.core.design import Design
from metrics.core.ranking import Ranking
from metrics.dataset.predictions import Predictions

COHORT_SIZE, PREVALENCE, RANDOM_BUDGET, SAMPLE_COUNT = 50_000, 0.03, 2000, 400
METHODS = Methods()
# AUROC, recall, and the factor on the scores' log-odds: 1 is calibrated and 2 is overconfident.
SETTINGS = [*product((0.8, 0.9, 0.95, 0.99), (0.6, 0.8, 0.9), [1]), (0.9, 0.8, 2), (0.95, 0.8, 2)]


def simulate_cohort(auroc: float, slope: float, generator: np.random.Generator) -> Predictions:
    labels = np.arange(COHORT_SIZE) < PREVALENCE * COHORT_SIZE
    separation = np.sqrt(2) * ndtri(auroc)
    marker = generator.normal(separation * labels)
    log_odds = logit(PREVALENCE) + separation * (marker - separation / 2)
    scores = expit(slope * log_odds)
    return Predictions(name="", cohort=Cohort(labels=labels), scores=scores, scale="probability")


def measure_samples(
    model: Predictions,
    threshold: float,
    strata: np.ndarray,
    sample_sizes: np.ndarray,
    generator: np.random.Generator,
) -> tuple[float, float]:
    """Return the mean width and the coverage of recall's interval over stratified samples."""
    members = [np.flatnonzero(strata == code) for code in range(len(sample_sizes))]
    weights = np.repeat(np.bincount(strata) / sample_sizes, sample_sizes)
    design, tables = Design().with_weights(weights), []
    for _ in range(SAMPLE_COUNT):
        draws = zip(members, sample_sizes, strict=True)
        rows = np.concatenate([generator.choice(*draw, replace=False) for draw in draws])
        cohort = Cohort(labels=model.cohort.labels[rows], design=design)
        tables.append(Ranking(cohort, model.scores[rows]).compute_counts(threshold))
    recall = METRICS["recall"].compute_estimate(Counts.stack(tables), METHODS)
    truth = model.mark_flagged(threshold)[model.cohort.labels].mean()
    # A sample without a positive has no interval: it counts as the whole range, and as a miss.
    widths = np.nan_to_num(recall.high - recall.low, nan=1)
    return widths.mean(), np.mean((recall.low <= truth) & (truth <= recall.high))


def compute_lowest_share(risks: np.ndarray, is_flagged: np.ndarray) -> float:
    """Return the large-sample limit for any design: Neyman allocation with a stratum per score."""
    recall = np.average(is_flagged, weights=risks)
    deviations = np.sqrt(risks * (1 - risks)) * np.abs(is_flagged - recall)
    return deviations.mean() ** 2 / (risks.mean() * recall * (1 - recall))


def main() -> None:
    generator = np.random.default_rng(0)
    print("AUROC  recall  slope  random width  charts  share  limit  planned  measured  coverage")
    for auroc, recall, slope in SETTINGS:
        model = simulate_cohort(auroc, slope, generator)
        threshold = float(np.quantile(model.scores[model.cohort.labels], 1 - recall))
        one_stratum = np.zeros(COHORT_SIZE, int), np.array([RANDOM_BUDGET])
        target, _ = measure_samples(model, threshold, *one_stratum, generator)
        risks = review_plan.anticipate_risks(model, None, None)
        bands = review_plan.build_score_bands(model, threshold, risks)
        # Width falls about as 1/√n, so each step rescales the budget by the squared ratio.
        budget, width = RANDOM_BUDGET // 2, target
        for _ in range(4):
            budget = round(budget * (width / target) ** 2)
            plan = review_plan.allocate_budget(bands, budget, METHODS)
            width, coverage = measure_samples(
                model, threshold, bands.codes, plan.sample_sizes, generator
            )
        true_risks = expit(logit(model.scores) / slope)
        limit = compute_lowest_share(true_risks, model.mark_flagged(threshold))
        print(
            f"{auroc:5}  {recall:6}  {slope:5}  {target:12.3f}  {budget:6}  "
            f"{budget / RANDOM_BUDGET:5.0%}  {limit:5.0%}  {plan.widths['recall']:7.3f}  "
            f"{width:8.3f}  {coverage:8.1%}"
        )


if __name__ == "__main__":
    main()
