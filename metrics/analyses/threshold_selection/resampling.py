"""Bootstrap confusion tables at a grid of thresholds, drawn from binned counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from ...core._kernels import count_above
from ...core.arrays import Array
from ...core.counts import Counts
from ...dataset.predictions import Predictions

# With more patients than this, they are assigned at random to this many bundles, which are drawn
# whole. Bundles are independent, and estimate a standard deviation to within about 2%.
BUNDLES = 2000
_MAX_STRATA = 8000
_CELLS_PER_BATCH = 300_000


@dataclass(frozen=True, eq=False)
class Resamples:
    """Tables by resample and threshold; for an attribute, by group first."""

    overall: Counts
    groups: dict[str, Counts]


def draw_resamples(
    predictions: Predictions,
    cuts: Array,
    attributes: Sequence[str],
    resamples: int,
    rng: np.random.Generator,
) -> Iterator[Resamples]:
    """Yield batches of resamples. `cuts` are oriented scores in descending order."""
    cohort, bins = predictions.cohort, len(cuts) + 1
    # An entry's bin is the first cut that flags it. The last bin is never flagged.
    cell = count_above(cuts[::-1], predictions.ranking.oriented)
    cell += np.int32(bins) * cohort.labels
    cells, widths = [cell], [2 * bins]
    for attribute in attributes:
        codes, code_count = _renumber_codes(cohort.groups[attribute].codes)
        cells.append(cell + 2 * bins * codes)
        widths.append(2 * bins * code_count)

    source, units, probabilities, draw_count = _build_sources(predictions, cells, widths, rng)
    source_counts = [
        _count_source_units(source, codes, units, (len(probabilities), width))
        for codes, width in zip(cells, widths, strict=True)
    ]
    batch = max(_CELLS_PER_BATCH // max(*widths, len(probabilities)), 1)
    for start in range(0, resamples, batch):
        draws = rng.multinomial(draw_count, probabilities, min(batch, resamples - start))
        frequencies = draws.astype(float)
        overall, *groups = (
            _build_tables(frequencies @ counts, bins, is_whole=not cohort.design.is_weighted)
            for counts in source_counts
        )
        yield Resamples(overall[0], dict(zip(attributes, groups, strict=True)))


def _renumber_codes(codes: Array) -> tuple[Array, int]:
    """Return `codes` renumbered without gaps, and the number of distinct codes."""
    if codes.max() > 4 * len(codes):
        distinct, renumbered = np.unique(codes, return_inverse=True)
        return renumbered, len(distinct)
    code_count = np.cumsum(np.bincount(codes) > 0, dtype=np.int32)
    return (code_count - 1)[codes], int(code_count[-1])


def _build_sources(
    predictions: Predictions, cells: list[Array], widths: list[int], rng: np.random.Generator
) -> tuple[Array, Array, Array, int]:
    """Return the sampling units: strata of identical rows, or bundles of patients.

    The values are each entry's source, the units that the entry adds per draw of that source, each
    source's probability, and the number of draws.
    """
    cohort = predictions.cohort
    design, row_totals = cohort.design, cohort.design.get_row_totals(len(cohort))
    if not design.is_clustered:
        # Units with the same bin, class, groups and weight are alike: one multinomial draws them.
        stratum, stratum_count = _renumber_codes(cells[0])
        for cell, width in zip(cells[1:], widths[1:], strict=True):
            combined = stratum * np.int64(width // widths[0]) + cell // widths[0]
            stratum, stratum_count = _renumber_codes(combined)
        if design.weights is not None:
            weight_codes = np.unique(design.weights, return_inverse=True)[1]
            stratum, stratum_count = _renumber_codes(weight_codes * stratum_count + stratum)
        if stratum_count <= _MAX_STRATA or design.is_counted:
            sizes = design.count_by_code(stratum, stratum_count)
            return stratum, row_totals / sizes[stratum], sizes / cohort.size, cohort.size
    patient, patient_count = _renumber_codes(design.get_clusters(len(cohort)))
    bundles = min(patient_count, BUNDLES)
    bundle = (rng.permutation(patient_count) % bundles).astype(np.int16)
    return bundle[patient], row_totals, np.full(bundles, 1 / bundles), bundles


def _count_source_units(source: Array, cell: Array, units: Array, shape: tuple[int, int]) -> Any:
    """Return the matrix of units that one draw of each source adds to each cell."""
    totals = csr_array((units.astype(float), (source, cell)), shape=shape)
    return totals.toarray() if totals.nnz > shape[0] * shape[1] / 20 else totals


def _build_tables(binned: Array, bins: int, *, is_whole: bool) -> Counts:
    # Fractions of a stratum sum to integers only up to rounding error.
    binned = np.rint(binned) if is_whole else binned
    by_class = binned.reshape(len(binned), -1, 2, bins).transpose(2, 1, 0, 3)
    negatives, positives = np.cumsum(by_class, axis=-1)
    tp, fp = positives[..., :-1], negatives[..., :-1]
    return Counts.from_cells(tp, fp, negatives[..., -1:] - fp, positives[..., -1:] - tp)
