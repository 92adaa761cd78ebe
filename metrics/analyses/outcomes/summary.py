"""Each outcome's figures at its own threshold, and the figures over all of them."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.areas import AREAS
from ...core.counts import Counts
from ...core.estimate import Estimate
from ...core.registry import METRICS
from ...dataset.analysis import Analysis
from ...dataset.predictions import ScoreScale
from ...errors import Hint, InputError
from .alignment import Alignment
from .averages import TABLE_METRICS, average_areas, average_tables
from .combined import AnyFlag, ClassMatrix, compute_any_flag, compute_class_matrix


@dataclass(frozen=True, eq=False, kw_only=True)
class OutcomeResult:
    """One outcome's model at its threshold. An export omits the figures that it withholds."""

    model: ScoreScale
    threshold: float
    # Whether a goal chose the threshold on these rows, which makes its figures optimistic.
    is_tuned: bool
    counts: Counts | None
    estimates: dict[str, Estimate]


@dataclass(frozen=True, eq=False, kw_only=True)
class OutcomeSummary:
    """The figures of several outcomes. Each dictionary of estimates is by metric name.

    Attributes
    ----------
    outcomes : dict of OutcomeResult
        By outcome name.
    macro : dict of Estimate
        The unweighted mean over the outcomes where the metric is defined.
    micro : dict of Estimate
        The metric of every pair of a unit and an outcome, pooled.
    any_flag : AnyFlag or None
        The combined workload. None only where an export withholds it.
    matrix : ClassMatrix or None
        None unless every unit has exactly one of the outcomes.
    """

    outcomes: dict[str, OutcomeResult]
    macro: dict[str, Estimate]
    micro: dict[str, Estimate]
    any_flag: AnyFlag | None
    matrix: ClassMatrix | None


def compute_outcome_summary(analysis: Analysis) -> OutcomeSummary:
    """Summarize the outcomes of `analysis`, each by its counterpart of the model in view."""
    analysis.dataset.require_outcomes()
    if not analysis.dataset.outcomes:
        raise InputError(t"This analysis has one outcome. Name several{Hint('label')}.")
    return summarize_outcomes(analysis.get_outcome_analyses())


def align_outcomes(parts: Mapping[str, Analysis]) -> Alignment:
    analyses = list(parts.values())
    models = [each.predictions for each in analyses]
    return models[0].cache.get_or_compute(
        Alignment, lambda: Alignment(analyses), models, max_size=2
    )


def summarize_outcomes(parts: Mapping[str, Analysis]) -> OutcomeSummary:
    """Summarize single-outcome analyses of one table. What no threshold affects is cached."""
    analyses, alignment = list(parts.values()), align_outcomes(parts)
    methods, cache = analyses[0].methods, analyses[0].predictions.cache
    thresholds = [each.threshold.value for each in analyses]

    def compute_summary() -> OutcomeSummary:
        results = {name: _evaluate_outcome(part) for name, part in parts.items()}
        estimates = [result.estimates for result in results.values()]
        macro, micro = average_tables(alignment, thresholds, estimates, methods)
        (macro_areas, micro_areas), matrix = cache.get_or_compute(
            average_areas,
            lambda: (
                average_areas(alignment, estimates, methods),
                compute_class_matrix(alignment, tuple(parts), methods),
            ),
            alignment.predictions,
            methods,
        )
        return OutcomeSummary(
            outcomes=results,
            macro=macro | macro_areas,
            micro=micro | micro_areas,
            any_flag=compute_any_flag(alignment, analyses, methods),
            matrix=matrix,
        )

    inputs = alignment.predictions, thresholds, methods, list(map(_is_tuned, analyses))
    return cache.get_or_compute(OutcomeSummary, compute_summary, *inputs)


def _is_tuned(analysis: Analysis) -> bool:
    return not analysis.threshold.can_predate_data


def _evaluate_outcome(analysis: Analysis) -> OutcomeResult:
    model, counts, areas = analysis.predictions, analysis.compute_counts(), analysis.compute_areas()
    estimates = {
        name: METRICS[name].compute_estimate(counts, analysis.methods).get_estimate()
        for name in TABLE_METRICS
    }
    return OutcomeResult(
        model=ScoreScale(
            name=model.name, scale=model.scale, lower_is_positive=model.lower_is_positive
        ),
        threshold=analysis.threshold.value,
        is_tuned=_is_tuned(analysis),
        counts=counts,
        estimates=estimates | {name: areas[name] for name in AREAS},
    )
