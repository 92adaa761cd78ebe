"""Print the coverage of the default 95% intervals in simulated review samples.

Every flagged row is reviewed, and a random share of the rest. Scores are binormal, and the
threshold has a specificity of 90%. Run `python -m benchmarks.coverage.review_samples`.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from metrics import METRICS, Estimate, Methods
from metrics.analyses.fairness.gaps import Audit
from metrics.analyses.grouped import Groups
from metrics.core.area_intervals import estimate_auroc
from metrics.core.arrays import Array
from metrics.core.cohort import Cohort
from metrics.core.counts import Counts
from metrics.core.design import Design
from metrics.core.estimate import Estimates
from metrics.core.ranking import Ranking
from metrics.core.weighting import Weighting
from metrics.dataset.predictions import Predictions
from metrics.settings import Fairness

SPECIFICITY = 0.9
TABLE_METRICS = ("recall", "precision", "f1", "specificity", "npv", "mcc", "lr_negative")
_METHODS = Methods()
_NO_ROWS = Predictions(name="", cohort=Cohort(labels=np.zeros(0, bool)), scores=np.zeros(0))


@dataclass(frozen=True)
class Setting:
    row_count: int
    prevalence: float
    recall: float
    review_share: float

    def get_cell_shares(self, recall: float) -> Array:
        rates = np.array([recall, 1 - SPECIFICITY, SPECIFICITY, 1 - recall])
        return rates * [self.prevalence, 1 - self.prevalence, 1 - self.prevalence, self.prevalence]


SETTINGS = [
    Setting(*values)
    for values in product(
        (1000, 5000, 20000), (0.03, 0.1, 0.4), (0.6, 0.85, 0.97), (0.05, 0.1, 0.3)
    )
]


def draw_tables(
    setting: Setting, shares: Array, sample_count: int, rng: np.random.Generator
) -> Counts:
    """Return weighted tables by group and sample. `shares` has four cells for each group."""
    cohort = rng.multinomial(setting.row_count, shares.ravel(), sample_count)
    observed = cohort.reshape(sample_count, -1, 4).T.astype(float)
    cleared = observed[2:].reshape(-1, sample_count).astype(int)
    reviewed_count = np.ceil(setting.review_share * cleared.sum(axis=0)).astype(int)
    weights = np.ones_like(observed)
    weights[2:] = cleared.sum(axis=0) / reviewed_count
    # Sampling without replacement, one cell at a time.
    for index, cell in enumerate(cleared):
        cell[:] = rng.hypergeometric(cell, cleared[index + 1 :].sum(axis=0), reviewed_count)
        reviewed_count -= cell
    observed[2:] = cleared.reshape(observed[2:].shape)
    tp, fp, tn, fn = observed * weights
    weighting = Weighting(observed, observed * weights**2, weights)
    return Counts(tp=tp, fp=fp, tn=tn, fn=fn, weighting=weighting)


def draw_auroc(setting: Setting, shift: float, rng: np.random.Generator) -> tuple[Estimate, bool]:
    """Return the AUROC of one review sample, and whether that sample has no miss."""
    labels = rng.random(setting.row_count) < setting.prevalence
    scores = rng.normal(size=setting.row_count) + shift * labels
    is_flagged = scores >= ndtri(SPECIFICITY)
    flagged, cleared = np.flatnonzero(is_flagged), np.flatnonzero(~is_flagged)
    # The rows are in random order, so the first ones are a random sample.
    reviewed = cleared[: int(np.ceil(setting.review_share * len(cleared)))]
    rows = np.append(flagged, reviewed)
    design = Design(weights=np.where(is_flagged[rows], 1, len(cleared) / len(reviewed)))
    ranking = Ranking(Cohort(labels=labels[rows], design=design), scores[rows])
    return estimate_auroc(ranking, _METHODS), not labels[reviewed].any()


def run_setting(
    setting: Setting, table_count: int, auroc_count: int, rng: np.random.Generator
) -> Iterator[tuple[str, Array, Array]]:
    """Yield each interval's name, and masks of the samples that are covered and have no miss."""

    def mark_covered(estimates: Estimates, truth: float) -> Array:
        # An undefined interval counts as a failure.
        return (estimates.low <= truth) & (truth <= estimates.high)

    shares = setting.get_cell_shares(setting.recall)
    tables = draw_tables(setting, shares, table_count, rng)[0]
    for name in TABLE_METRICS:
        truth = float(METRICS[name].compute_value(Counts.from_cells(*shares), _METHODS))
        yield (
            name,
            mark_covered(METRICS[name].compute_estimate(tables, _METHODS), truth),
            tables.fn == 0,
        )

    # The smaller group has twice the odds of a miss.
    recall = setting.recall / (2 - setting.recall)
    shares = np.array([0.6 * shares, 0.4 * setting.get_cell_shares(recall)])
    tables = draw_tables(setting, shares, table_count, rng)
    groups = Groups(attribute="group", members=dict.fromkeys("ab", _NO_ROWS))
    gaps = Audit(groups, tables, Fairness(), _METHODS).get_gaps("equal_opportunity").estimates[1]
    yield "equal_opportunity", mark_covered(gaps, setting.recall - recall), ~tables.fn.any(axis=0)

    shift = ndtri(SPECIFICITY) + ndtri(setting.recall)
    truth, draws = (
        ndtr(shift / 2**0.5),
        [draw_auroc(setting, shift, rng) for _ in range(auroc_count)],
    )
    covered, has_no_miss = np.array([(e.low <= truth <= e.high, flag) for e, flag in draws]).T
    yield "auroc", covered, has_no_miss


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=3000, help="samples for each setting")
    parser.add_argument("--aurocs", type=int, default=400, help="the same, for AUROC")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    rng = np.random.default_rng(options.seed)
    results: dict[str, list[tuple[Array, Array]]] = {}
    for setting in SETTINGS:
        for name, *masks in run_setting(setting, options.tables, options.aurocs, rng):
            results.setdefault(name, []).append((masks[0], masks[1]))
    print(
        "| Interval | Worst | Mean | With no observed miss | Worst setting |\n|---|--:|--:|--:|---|"
    )
    for name, mask_pairs in results.items():
        covered, no_miss = np.swapaxes(mask_pairs, 0, 1)
        shares = covered.mean(axis=1)
        figures = (
            f"{share:.1%}" for share in (shares.min(), shares.mean(), covered[no_miss].mean())
        )
        print(
            "|", name, *(f"| {figure}" for figure in figures), "|", SETTINGS[shares.argmin()], "|"
        )


if __name__ == "__main__":
    main()
