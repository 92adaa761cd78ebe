"""One model against another, on the units that both scored."""

from dataclasses import dataclass, replace
from itertools import combinations

from ...core.estimate import Estimate
from ...core.registry import METRICS
from ...dataset.dataset import Dataset
from ...dataset.threshold_grid import get_threshold
from ...settings import Methods, Settings
from .area_differences import estimate_area_differences
from .joint import Switch, compute_joint_table, split_joint_table
from .matching import OFFSETS, Matched, Matching, compute_metric_changes, find_matching_threshold
from .pair import NOTHING_SHARED, Pair, pair_predictions
from .table_differences import COMPARED, PairedTables


@dataclass(frozen=True, kw_only=True)
class Side:
    """One of the two models, on the shared units."""

    threshold: float
    # True when the threshold was moved to match the other model.
    fitted: bool
    counts: dict[str, int]
    values: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    a: str
    b: str
    shared: int
    # The matched rate. None if no matching was requested, or neither threshold can be fitted.
    matched: Matched | None
    sides: tuple[Side, Side]
    # a minus b, by metric. `p` is DeLong's for AUROC and McNemar's for shares of fixed units.
    differences: dict[str, Estimate]
    switch: Switch
    switch_by_group: dict[str, dict[str, Switch]]


def compare_models(
    dataset: Dataset, settings: Settings, a: str, b: str, match: Matched | None = None
) -> Comparison:
    """Compare model `a` with model `b` on their shared units, each at its own threshold.

    With `match`, the threshold of `a` is fitted to the recall or flag rate of `b`. If `a` is a
    yes/no prediction, the threshold of `b` is fitted instead.
    """
    models, methods = (dataset.get_predictions(a), dataset.get_predictions(b)), settings.methods
    pair = pair_predictions(*models)
    own_thresholds = [get_threshold(predictions, settings).value for predictions in models]
    thresholds, moved = find_matched_thresholds(pair, own_thresholds, match, methods)
    paired = build_paired_tables(pair, thresholds, methods)
    if match and moved is not None:
        paired = replace(paired, matching=compute_matching(paired, pair, thresholds, moved, match))
    joint = paired.joint
    table_differences = {name: paired.estimate_difference(name) for name in COMPARED}
    differences = estimate_area_differences(pair, methods) | table_differences
    if not pair.cohort.size:
        undefined = Estimate.from_reason(NOTHING_SHARED, level=methods.level, method="")
        differences = dict.fromkeys(differences, undefined)
    side_a, side_b = (
        Side(
            threshold=thresholds[index],
            fitted=index == moved,
            counts=table.to_dict(),
            values=pair.areas[index]
            | {name: float(METRICS[name].compute_value(table, methods)) for name in COMPARED},
        )
        for index, table in enumerate(split_joint_table(joint.cells))
    )
    return Comparison(
        a=a,
        b=b,
        shared=pair.cohort.size,
        matched=match if paired.matching else None,
        sides=(side_a, side_b),
        differences=differences,
        switch=Switch.from_cells(joint.cells),
        switch_by_group={
            attribute: {name: Switch.from_cells(cells) for name, cells in groups.items()}
            for attribute, groups in joint.by_group.items()
        },
    )


def compare_all(
    dataset: Dataset, settings: Settings, match: Matched | None = None
) -> list[Comparison]:
    """Compare every pair of models, in column order."""
    pairs = combinations(dataset.models, 2)
    return [compare_models(dataset, settings, a, b, match) for a, b in pairs]


def build_paired_tables(pair: Pair, thresholds: list[float], methods: Methods) -> PairedTables:
    return PairedTables(
        joint=compute_joint_table(pair, *thresholds),
        methods=methods,
        independent_units=pair.independent_units,
        identical=thresholds[0] == thresholds[1] and bool(pair.cohort.size) and pair.same_scores,
    )


def find_matched_thresholds(
    pair: Pair, thresholds: list[float], rate: Matched | None, methods: Methods
) -> tuple[list[float], int | None]:
    """Return the thresholds after matching on `rate`, and the index of the fitted one or None."""
    models, moved = (pair.a, pair.b), int(pair.a.scale == "binary")
    if rate is None or models[moved].scale == "binary":
        return thresholds, None
    table = models[1 - moved].ranking.compute_counts(thresholds[1 - moved], clustered=False)
    target = float(METRICS[rate].compute_value(table, methods))
    if (fitted := find_matching_threshold(models[moved].ranking, rate, target)) is None:
        return thresholds, None
    return [thresholds[0], fitted] if moved else [fitted, thresholds[1]], moved


def compute_matching(
    paired: PairedTables, pair: Pair, thresholds: list[float], moved: int, rate: Matched
) -> Matching:
    """Propagate the sampling error of `rate` through the fitted threshold to each difference."""
    ranking, sign = (pair.b.ranking, -1) if moved else (pair.a.ranking, 1)
    margin = float(paired.compute_half_width(rate))
    threshold = thresholds[moved]
    own_changes = compute_metric_changes(margin, ranking, threshold, rate, COMPARED, paired.methods)
    changes = {name: sign * change for name, change in own_changes.items()}
    return Matching(rate=rate, steps=sign * OFFSETS * margin, changes=changes)
