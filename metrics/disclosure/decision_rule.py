"""The decision rule that may be handed to an engineer, in the units of the table's own columns."""

import sys
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..analyses.calibration.recalibration import find_recalibrated_model
from ..core.arrays import Array
from ..dataset.locking import Provenance, get_provenance
from ..dataset.predictions import Predictions, ScoreScale
from ..dataset.risk_mapping import apply_mapping, find_steps, map_threshold
from ..dataset.score_definition import ScoreDefinition
from ..errors import InputError
from ..io.patients import round_means
from ..selection import Recalibration, Selection
from .export_data import redact_selection
from .grid import is_individual_score, round_threshold
from .plan import DisclosurePlan
from .recalibration import disclose_mapping

type BoundaryName = Literal["flag", "rule_out", "rule_in"]


@dataclass(frozen=True, kw_only=True)
class Boundary:
    # In the units of the model in view.
    threshold: float
    # On the recalibrated scale. None without a mapping.
    risk: float | None
    # The least positive float64 that reaches `threshold`, before `ScoreDefinition.transform`.
    cutoff: float


@dataclass(frozen=True, kw_only=True)
class DecisionRule:
    """One outcome's rule. It holds no row and no count."""

    outcome: str
    # The model in view, and the one that is read from the table, which differ after recalibration.
    model: ScoreScale
    source: ScoreScale
    definition: ScoreDefinition
    # The dtype of the source's scores.
    precision: np.dtype
    # Only the fields that a rule reads or mentions, without withheld filter values.
    selection: Selection
    withheld_filters: tuple[str, ...]
    # Whether `definition.transform` precedes the roll-up. A cutoff is then in transformed units.
    is_transformed_first: bool
    boundaries: dict[BoundaryName, Boundary]
    mapping: Recalibration | None
    # The cutoff of each of the mapping's knots.
    knot_cutoffs: tuple[float, ...]
    is_mapping_withheld: bool
    is_rounded: bool
    provenance: Provenance

    @property
    def is_computed(self) -> bool:
        """Whether the score results from arithmetic, which engines may round differently."""
        is_mean = self.selection.unit == "patient" and self.selection.score_roll_up == "mean"
        return is_mean or self.definition.method not in ("number", "lookup")


def build_decision_rule(plan: DisclosurePlan) -> DecisionRule:
    """Return the rule of the model in view. Raise `InputError` if its columns are unknown."""
    analysis = plan.analysis
    model, selection = analysis.predictions, analysis.dataset.selection
    source = model.source or model
    if (definition := source.definition) is None:
        raise InputError(f"{source.name!r} was not read from a column, so it has no rule.")
    sign, precision = source.ranking.sign, source.scores.dtype
    is_mean = selection.unit == "patient" and selection.score_roll_up == "mean"
    recalibrated, mapping = find_recalibrated_model(analysis), disclose_mapping(plan)

    def to_scores(values: Array) -> Array:
        if not is_mean:
            return definition.apply_transform(values).astype(precision)
        # A mean is rounded, except that of equal scores.
        return (sign * np.maximum(sign * values, sign * round_means(values))).astype(precision)

    def build_boundary(threshold: float) -> Boundary:
        def is_flagged(values: Array) -> Array:
            scores = to_scores(values)
            scores = apply_mapping(model.recalibration, scores) if model.recalibration else scores
            return model.ranking.sign * scores >= model.ranking.orient_thresholds(threshold)

        risk = threshold if model.recalibration else None
        if mapping and risk is None:
            risk = map_threshold(mapping, threshold, precision)
        return Boundary(threshold=threshold, risk=risk, cutoff=find_cutoff(is_flagged, sign))

    def find_knot_cutoff(mapping: Recalibration, step: int) -> float:
        return find_cutoff(lambda values: find_steps(mapping, to_scores(values)) > step, sign)

    is_protected = not analysis.settings.report.full_detail
    thresholds: dict[BoundaryName, float] = {"flag": analysis.threshold.value}
    is_rounded = analysis.model in plan.omissions.rounded_thresholds
    if zone := analysis.settings.grey_zones.get(analysis.model):
        limits = [zone.rule_out, zone.rule_in]
        rule_out, rule_in = (_round_limit(model, x) if is_protected else x for x in limits)
        thresholds |= {"rule_out": rule_out, "rule_in": rule_in}
        is_rounded |= [rule_out, rule_in] != limits
    has_few_people = plan.omissions.counts.get(analysis.model) == "few_people"
    redacted, withheld_filters = redact_selection(selection, is_protected, has_few_people)
    columns = {name: getattr(selection, name) for name in ("id", "count", "model_column")}
    knot_count = len(mapping.knots) if mapping else 0
    return DecisionRule(
        outcome=analysis.outcome,
        model=_describe_scale(model),
        source=_describe_scale(source),
        definition=definition,
        precision=precision,
        selection=replace(redacted, **columns),
        withheld_filters=withheld_filters,
        is_transformed_first=is_mean and definition.transform is not None,
        boundaries={name: build_boundary(value) for name, value in thresholds.items()},
        mapping=mapping,
        knot_cutoffs=tuple(find_knot_cutoff(mapping, k) for k in range(knot_count) if mapping),
        is_mapping_withheld=recalibrated is not None and mapping is None,
        is_rounded=is_rounded,
        provenance=get_provenance(analysis),
    )


@np.errstate(over="ignore")
def find_cutoff(is_flagged: Callable[[Array], Array], sign: int) -> float:
    """Bisect the float64 values for the first that the monotonic `is_flagged` accepts.

    A single comparison with it then reproduces every conversion and rounding in `is_flagged`,
    whatever another program's `exp` and `ln` return. If none is flagged, this is the last value.
    """
    last = int(np.float64(sys.float_info.max).view(np.int64))

    def get_value(rank: int) -> float:
        # Positive floats have the same order as their bit patterns.
        return sign * float(np.copysign(np.int64(abs(rank)).view(np.float64), rank)) + 0.0

    def is_rank_flagged(rank: int) -> bool:
        return bool(is_flagged(np.array([get_value(rank)]))[0])

    # Each half is searched separately, because both together exceed the length of a range.
    ranks = range(-last, 0) if is_rank_flagged(0) else range(last)
    return get_value(ranks.start + bisect_left(ranks, True, key=is_rank_flagged))


def _round_limit(model: Predictions, value: float) -> float:
    is_disclosive = is_individual_score(model.ranking, value)
    return round_threshold(model.ranking, value) if is_disclosive else value


def _describe_scale(model: Predictions) -> ScoreScale:
    return ScoreScale(name=model.name, scale=model.scale, lower_is_positive=model.lower_is_positive)
