"""Check the conditions of `--require`."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from ..analyses.fairness.measures import MEASURES
from ..analyses.periods.summary import compute_drift
from ..analyses.periods.trends import SIGNALS
from ..analyses.requirements import Requirement
from ..analyses.threshold_selection import check_constraint, parse_constraint
from ..analyses.threshold_selection.constraints import get_tested_value, is_satisfied
from ..analyses.threshold_selection.rules import Rule
from ..analyses.threshold_selection.stay_metrics import count_at_thresholds
from ..core.estimate import Estimate
from ..core.registry import SCORE_METRICS
from ..dataset.analysis import Analysis
from ..settings import Constraint, FairnessRule
from ..views.periods.sentences import describe_drift
from . import values
lazy from ..views.registry.results import compute_all_metrics

_FAIRNESS_RULE = re.compile(r"\s*(?P<measure>[\w ]+?)(?P<bound>[_ ]bound)? by (?P<column>.+)", re.S)
_DRIFT_RULE = re.compile(r"no_drift(_in_(?P<signal>.+))?")


def parse_rule(text: str, analysis: Analysis, *, areas: bool = False) -> Constraint | FairnessRule:
    """Parse a constraint ("recall_low>=0.9") or a fairness rule ("equal_opportunity by sex")."""
    match = _FAIRNESS_RULE.fullmatch(str(text))
    if match is None:
        return parse_constraint(str(text), areas=areas)
    attribute = values.match_choice(
        match["column"], analysis.dataset.cohort.groups, "a group column"
    )
    measure = values.match_choice(
        "_".join(match["measure"].split()), MEASURES, "a fairness measure"
    )
    return FairnessRule(attribute=attribute, measure=measure, on_bound=bool(match["bound"]))


def check_requirements(analysis: Analysis, conditions: Iterable[str]) -> list[Requirement]:
    """Check each condition on every model, or on COL alone if it starts with "COL="."""
    models = analysis.dataset.models
    return [
        _check_requirement(analysis.select_model(model), condition)
        for named_model, condition in values.parse_assignments(conditions, models, "a score column")
        for model in ([named_model] if named_model else models)
    ]


def _check_requirement(analysis: Analysis, condition: str) -> Requirement:
    if match := _DRIFT_RULE.fullmatch(re.sub(r"[\s-]+", "_", str(condition).strip().lower())):
        return _check_drift(analysis, condition, match["signal"])
    rule = parse_rule(condition, analysis, areas=True)
    build_requirement = partial(Requirement, model=analysis.model, condition=condition)
    if isinstance(rule, FairnessRule):
        fairness_rule = Rule(analysis.predictions, rule, analysis.criteria)
        worst = fairness_rule.check_threshold(analysis.threshold.value)
        return build_requirement(
            holds=worst.holds,
            tested=worst.estimate.value,
            estimate=worst.estimate,
            group=worst.group,
            not_judged=worst.not_judged,
        )
    is_score_metric = rule.metric in SCORE_METRICS
    estimate: Any = (
        compute_all_metrics(analysis)[rule.metric]
        if is_score_metric
        else check_constraint(
            count_at_thresholds(analysis.predictions, analysis.threshold.value),
            rule,
            analysis.criteria,
        ).estimate
    )
    holds = bool(is_satisfied(rule, estimate))
    tested = float(get_tested_value(rule, estimate))
    return build_requirement(holds=holds, tested=tested, estimate=estimate)


def _check_drift(analysis: Analysis, condition: str, signal: str | None) -> Requirement:
    """Require that `signal`, or for None every signal, is tested and has no finding."""
    names = [values.match_choice(signal, SIGNALS, "a monitored figure")] if signal else SIGNALS
    drift = compute_drift(analysis.dataset, analysis.model, analysis.settings)
    findings = [finding for finding in drift.findings if finding.signal in names]
    tested = [name for name in drift.tested_signals if name in names]
    explanation = describe_drift(drift.scope, findings, tested)
    if signal and not findings:
        verdict = "has not changed by more than chance" if tested else "cannot be judged here"
        explanation = f"{SIGNALS[next(iter(names))].label} {verdict}."
    count = float(len(findings))
    estimate = Estimate(value=count, low=count, high=count, level=1, method="number of findings")
    return Requirement(
        model=analysis.model,
        condition=condition,
        holds=bool(tested) and not findings,
        tested=count,
        estimate=estimate,
        explanation=explanation,
    )
