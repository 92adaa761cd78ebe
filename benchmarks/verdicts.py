"""How often fairness verdicts are wrong, by seeded simulation: `python -m benchmarks.verdicts`."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from metrics.analyses.fairness.gaps import Audit
from metrics.analyses.fairness.measures import MEASURES, get_tolerance_range
from metrics.analyses.fairness.overview import Survey
from metrics.analyses.grouped import Groups
from metrics.core.arrays import Array
from metrics.core.cohort import Cohort
from metrics.core.counts import Counts
from metrics.dataset.predictions import Predictions
from metrics.settings import Fairness, Methods

# The size of a group and of its reference.
SIZES = ((6, 500), (10, 10), (20, 20), (20, 500), (50, 50), (100, 2000), (500, 500), (5000, 5000))
REFERENCE_RATES = (0.02, 0.05, 0.12, 0.2, 0.3, 0.5, 0.7, 0.88, 0.97)
TINY_TOLERANCES = {name: 0.999 if m.is_ratio else 0.001 for name, m in MEASURES.items()}


def draw_audit(
    sizes: Sequence[int], shares: Sequence[Array], samples: int, fairness: Fairness
) -> Audit:
    """`shares` holds each group's true shares of tp, fp, tn and fn."""
    random = np.random.default_rng([*sizes, *(int(1e6 * x) for x in shares[-1])])
    sampled = [random.multinomial(n, p, samples).T for n, p in zip(sizes, shares, strict=True)]
    members = {
        str(k): Predictions(name="", cohort=Cohort(labels=np.zeros(n, bool)), scores=np.zeros(n))
        for k, n in enumerate(sizes)
    }
    tables = Counts.stack([Counts.from_cells(*cells) for cells in sampled])
    return Audit(Groups(attribute="", members=members), tables, fairness, Methods())


def build_cell_shares(rate: str, value: float) -> Array:
    """Return the probabilities of tp, fp, tn and fn at which `rate` equals `value`."""
    hit, miss = value / 2, (1 - value) / 2
    return np.array(
        {
            "flag_rate": (hit, hit, miss, miss),
            "recall": (hit, 0.1, 0.4, miss),
            "false_positive_rate": (0.4, hit, miss, 0.1),
            "precision": (hit, miss, 0.4, 0.1),
        }[rate]
    )


def measure_edge_errors(measure: str, samples: int) -> Iterator[tuple[float, float]]:
    """Yield the rates of "outside" and "within" verdicts with the true gap at the tolerance."""
    definition, fairness = MEASURES[measure], Fairness()
    edges = get_tolerance_range(measure, fairness)
    for (size, larger), base, rate, edge in product(
        SIZES, REFERENCE_RATES, definition.rates, edges
    ):
        own = base * edge if definition.is_ratio else base - edge
        if 0 < own < 1:
            shares = build_cell_shares(rate, base), build_cell_shares(rate, own)
            gaps = draw_audit((larger, size), shares, samples, fairness).get_gaps(measure)
            yield gaps.outside[1].mean(), gaps.within[1].mean()


def measure_false_findings(sizes: Sequence[int], samples: int, fairness: Fairness) -> float:
    """Return the share of samples with a finding, when all groups are identically distributed."""
    shares = [np.array([0.24, 0.14, 0.56, 0.06])] * len(sizes)
    survey = Survey([draw_audit(sizes, shares, samples, fairness)])
    return float((survey.findings > 0).mean())


def build_thirty_groups() -> dict[str, list[int]]:
    equal = {f"{size:,} each": [size] * 30 for size in (10, 30, 100, 1000)}
    return equal | {"5 to 5,000": np.geomspace(5000, 5, 30).round().astype(int).tolist()}


def main(samples: int = 4000) -> None:
    print(f"True gap on the edge of the tolerance; worst setting, {samples:,} samples each\n")
    print("| Measure | Settings | Called outside | Called within |\n|---|---|---|---|")
    for name, measure in MEASURES.items():
        errors = np.array(list(measure_edge_errors(name, samples)))
        outside, within = errors.max(axis=0)
        print(f"| {measure.label} | {len(errors)} | {outside:.1%} | {within:.1%} |")
    print(f"\nSamples with any finding among 30 identical groups, of {samples:,}\n")
    print("| Group sizes | Largest | Most favoured | Largest, tolerance 0.001 ", end="")
    print("| Most favoured, tolerance 0.001 |\n|---|---|---|---|---|")
    for name, sizes in build_thirty_groups().items():
        rates = (
            measure_false_findings(
                sizes, samples, Fairness(most_favoured=best, tolerances=tolerances)
            )
            for tolerances, best in product(({}, TINY_TOLERANCES), (False, True))
        )
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")


if __name__ == "__main__":
    main()
