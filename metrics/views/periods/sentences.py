"""Findings of drift, the baseline and the incomplete periods, in words."""

import math
from collections.abc import Sequence

import numpy as np

from ...analyses.periods.summary import Finding
from ...analyses.periods.timeline import PeriodScope
from ...analyses.periods.trends import ALPHA, SCORE_SIGNALS, SIGNALS
from ...core.arrays import Array
from ..elements import formats

METHOD = (
    "The check allows for repeated looks and for the number of figures: if nothing changes, the "
    f"chance of any finding in a year is at most {ALPHA:.0%}."
)


def describe_drift(
    scope: PeriodScope, findings: Sequence[Finding], tested_signals: Sequence[str]
) -> str:
    """Say whether and since when something changed, with the first of `findings` as the example."""
    if not tested_signals:
        return (
            f"Nothing can be judged yet: that needs a complete {scope.unit} after the baseline, or "
            "a saved analysis to compare with."
        )
    if not findings:
        return "Nothing has changed by more than chance since the baseline."
    label = SIGNALS[findings[0].signal].label
    return (
        f"Something changed by more than chance{_describe_span(scope, findings[0])}: "
        f"{label if label.isupper() else label.lower()} {_describe_movement(findings[0])}."
    )


def describe_finding(scope: PeriodScope, finding: Finding) -> str:
    """Return text such as "Fell from 80.1% to 62.0% since Sep 2025"."""
    return _describe_movement(finding).capitalize() + _describe_span(scope, finding)


def describe_cause(findings: Sequence[Finding], tested_signals: Sequence[str]) -> str:
    """Say whether the scores shifted or the outcomes did."""
    by_signal = {finding.signal: finding for finding in findings}
    scores = next((by_signal[name] for name in SCORE_SIGNALS if name in by_signal), None)
    outcomes = by_signal.get("prevalence")
    if scores:
        shift = (
            f"The scores shifted towards {'more' if scores.direction == 'up' else 'fewer'} flags"
        )
        if "prevalence" not in tested_signals:
            return f"{shift}. Without outcomes to compare, the effect on errors is unknown."
        if outcomes:
            return f"{shift}, and the outcomes shifted too. The population may have changed."
        return f"{shift}; no shift was found in the outcomes. Check the model's inputs."
    if outcomes:
        frequency = "more" if outcomes.direction == "up" else "less"
        is_late = outcomes.direction == "down" and outcomes.last is None
        return (
            f"The outcomes shifted: positives are {frequency} common. No shift was found in the "
            "scores." + " If outcomes arrive late, set the outcome delay." * is_late
        )
    if findings:
        return (
            "No overall shift was found in the scores or in the outcomes, so what changed is how "
            "well they match."
        )
    return ""


def describe_scope(scope: PeriodScope) -> list[str]:
    """Say what the baseline is, and which rows and periods are not judged."""
    baselines = ["the saved analysis"] * scope.has_saved_baseline
    baselines += [_format_range(scope, scope.is_baseline)] if scope.is_baseline.any() else []
    if len(baselines) > 1:
        baselines = ["{} for scores, and {} for outcomes".format(*baselines)]
    sentences = [f"The baseline is {baseline}." for baseline in baselines]
    if not scope.has_outcomes:
        sentences.append("This data has no outcomes, so only its scores are checked.")
    elif count := int(scope.is_incomplete.sum()):
        periods = _format_range(scope, scope.is_incomplete)
        periods = periods if count == 1 else f"{count} {scope.unit}s ({periods})"
        sentences.append(f"Outcomes are incomplete for {periods}, and are not judged there.")
    return sentences + ["Rows without a date are left out."] * scope.has_undated_rows


def _format_period(scope: PeriodScope, index: int) -> str:
    if not (label := scope.labels[index]):
        return f"a withheld {scope.unit}"
    return f"the week of {label}" if scope.unit == "week" else label


def _format_range(scope: PeriodScope, mask: Array) -> str:
    first, last = (_format_period(scope, index) for index in np.flatnonzero(mask)[[0, -1]])
    return first if first == last else f"{first} to {last}"


def _describe_span(scope: PeriodScope, finding: Finding) -> str:
    if finding.first is None or not scope.labels[finding.first]:
        return ""
    first = _format_period(scope, finding.first)
    if finding.last is None:
        return f" since {first}"
    if finding.last == finding.first:
        return f" {'on' if scope.unit == 'day' else 'in'} {first}"
    return f" between {first} and {_format_period(scope, finding.last)}"


def _describe_movement(finding: Finding) -> str:
    verb = "rose" if finding.direction == "up" else "fell"
    if math.isnan(finding.before):
        return verb
    style = SIGNALS[finding.signal].style
    return "{} from {} to {}".format(
        verb, *formats.format_styled([finding.before, finding.after], style)
    )
