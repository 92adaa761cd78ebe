"""Expected workload and outcomes in the user's units, at one threshold or at every stop."""

from typing import Any

import numpy as np

from ..analyses import net_benefit
from ..analyses.study_size import STUDY_SIZE_METRICS, compute_study_size
from ..analyses.workload import (
    WorkloadProjection,
    compare_with_baselines,
    find_worthwhile_miss_costs,
    project_workload,
)
from ..core.counts import Counts
from ..core.estimate import Estimates
from ..core.registry import METRICS
from ..settings import Methods, Practice
from ..terminology import translate_terms
from .elements import formats, parts
from .elements.markup import Tag, div, span, tag
from .icon_array import ICONS, ORDER, build_icon, build_icon_array
from .net_benefit import describe_exchange_rate, describe_standing
from .prevalence import build_prevalence_card
from .wording import CELL_NAMES

ONE_CLASS = "The data holds only one class, so it cannot say what happens at another prevalence."


def build_workload_panel(
    counts: Counts, practice: Practice, methods: Methods, risks: Any = None
) -> Tag:
    """`risks` are the thresholds of `counts` as probabilities, if the scores are risks."""
    projection = project_workload(counts, practice, methods)
    if np.isnan(projection.accuracy.value).all():
        return parts.build_card("No answer", tag("p", "", ONE_CLASS))
    baselines_card = build_baselines_card(counts, projection, practice, methods, risks)
    prevalence_card = build_prevalence_card(counts, projection, practice, methods)
    cards = [build_crowd_card(projection, practice), build_week_card(projection, practice, methods)]
    return div("tl-stack", cards, div("tl-grid", prevalence_card, baselines_card))


def describe_workload(projection: WorkloadProjection, practice: Practice) -> list[list[Any]]:
    """Return sentences in natural frequencies, each as a list of parts to join."""
    crowd = projection.crowd
    texts = {cell: format_crowd_count(projection, cell, "fewer than 1") for cell in ORDER}
    positives, negatives = (int(np.ravel(n)[0]) for n in (crowd.positives, crowd.negatives))
    positives_text = f"{positives:,} {'has' if positives == 1 else 'have'} {practice.condition}."
    negatives_text = f"Of the other {negatives:,}, it wrongly flags "
    return [
        [f"Of {projection.crowd_size:,} {practice.units}, ", positives_text],
        ["The model finds ", texts["tp"], " and misses ", texts["fn"], "."],
        [negatives_text, texts["fp"], " and clears ", texts["tn"], "."],
    ]


def build_crowd_card(projection: WorkloadProjection, practice: Practice) -> Tag:
    def build_entry(cell: str) -> Tag:
        week, per_crowd = projection.weekly[cell], projection.crowd_size / projection.weekly_volume
        count = getattr(projection.crowd, cell)
        low = np.minimum(week.low * per_crowd, count)
        high = np.maximum(week.high * per_crowd, count)
        text = format_crowd_count(projection, cell, "<1")
        value = span("tl-value", text, data_testid=f"crowd-{cell}")
        interval = span("tl-range", formats.format_count(low), " to ", formats.format_count(high))
        return div("tl-key", build_icon(cell), value, span("", CELL_NAMES[cell]), interval)

    per_icon = projection.crowd_size // ICONS
    scale = f"Each figure stands for {per_icon:,} {practice.units}." if per_icon > 1 else None
    descriptions = describe_workload(projection, practice)
    sentences = [tag("p", "tl-lead tl-says", sentence) for sentence in descriptions]
    label = f"{projection.crowd_size:,} {practice.units}, coloured by what happens to each"
    keys = div("tl-keys", map(build_entry, ORDER))
    legend = div("", div("", sentences, data_testid="sentences"), keys)
    icons = build_icon_array(projection.crowd, projection.crowd_size, label)
    scale_note = scale and parts.build_note(scale)
    return tag("section", "tl-card tl-grid tl-crowd", legend, div("", icons, scale_note))


def build_week_card(projection: WorkloadProjection, practice: Practice, methods: Methods) -> Tag:
    def build_tile(
        name: str, label: str, estimates: Estimates, formatter: Any, term: Any = None
    ) -> Tag:
        reason = estimates.get_reason_texts()
        ends = formatter(estimates.low), " to ", formatter(estimates.high)
        value = span("tl-value", formatter(estimates.value), data_testid=f"week-{name}")
        interval = span("tl-range", ends, data_shown=formats.format_boolean(reason == ""))
        notes = span("tl-reason", reason), span("tl-small", term)
        return div("tl-figure-tile", value, span("", label), interval, notes)

    explanation = translate_terms("Flags to check for each case: 1 / precision.")
    needed = parts.build_hint("Number needed to evaluate", explanation)
    precision, npv = (parts.build_term(METRICS[name]) for name in ("precision", "npv"))
    condition = practice.condition
    labels = {
        "flags": "flags",
        "tp": f"found with {condition}",
        "fp": "false alarms",
        "fn": f"missed with {condition}",
    }
    percent, ratio = formats.format_percent, formats.format_ratio
    tiles = [
        build_tile(name, labels[name], projection.weekly[name], format_average) for name in labels
    ]
    tiles += [
        build_tile("precision", "of flags are right", projection.precision, percent, precision),
        build_tile("npv", "of all-clears are right", projection.npv, percent, npv),
        build_tile("needed", "flags per case found", projection.needed_to_evaluate, ratio, needed),
    ]
    hint = parts.build_hint(
        f"{formats.format_level(methods.level)} ranges",
        "Where the long-run average may lie, given how much data the model was tested on. "
        "Single weeks will vary more.",
    )
    volume = f"{projection.weekly_volume:,.1f}".removesuffix(".0")
    title = f"In an average week of {volume} {practice.units}"
    return parts.build_card(title, div("tl-figure-tiles", tiles), aside=hint)


def build_baselines_card(
    counts: Counts,
    projection: WorkloadProjection,
    practice: Practice,
    methods: Methods,
    risks: Any = None,
) -> Tag:
    volume, prevalence = projection.weekly_volume, projection.prevalence
    positives = volume * prevalence
    accuracy = formats.format_percent(projection.accuracy.value)
    model = [format_average(projection.weekly[name].value) for name in ("flags", "fp", "fn")]
    interval = parts.build_interval_text(projection.accuracy, "percent")
    flag_all, flag_none = formats.format_percent([prevalence, 1 - prevalence])
    everyone_row = ["Flag everyone", *format_average([volume, volume - positives, 0]), flag_all]
    nobody_row = ["Flag nobody", *format_average([0, 0, positives]), flag_none]
    rows = [["The model", *model, [div("", accuracy), interval]], everyone_row, nobody_row]
    by_accuracy = compare_with_baselines(projection)
    unweighted = describe_standing(by_accuracy, "would score higher")
    premise = "Accuracy counts every mistake the same. By that measure, "
    caution = formats.select_text(
        by_accuracy.against_nobody == "worse",
        f" But flagging nobody finds no one with {practice.condition}, so accuracy misleads here.",
    )
    verdicts = [tag("p", "tl-says", premise, unweighted, tag("strong", "", caution))]
    if risks is None:
        verdicts.append(_describe_worthwhile_costs(projection))
    else:
        # The same verdict as on the Calibration page.
        curve = net_benefit.compute_decision_curve(counts, risks, methods, practice.prevalence)
        standing = net_benefit.compute_standing(curve)
        verdict = tag("strong", "", describe_standing(standing))
        terms = "This threshold treats ", describe_exchange_rate(risks), ". On those terms, "
        # At a risk of 0.5, this would repeat the previous sentence.
        applies = (risks >= 0) & (risks < 1) & (risks != 0.5)
        is_shown = formats.format_boolean(applies)
        verdicts.append(tag("p", "tl-says", terms, verdict, data_shown=is_shown))
    head = ["Each week", "Flags", "False alarms", "Missed", parts.build_term(METRICS["accuracy"])]
    table = parts.build_table(head, rows, "The model and two baselines")
    return parts.build_card("Is it better than having no model?", table, verdicts)


def _describe_worthwhile_costs(projection: WorkloadProjection) -> Tag:
    low, high = find_worthwhile_miss_costs(projection)
    costs = format_average(low), " to ", format_average(high)
    claim = "The model beats both flagging everyone and flagging nobody "
    condition = tag("strong", "", "if one miss is as bad as ", costs, " false alarms.")
    return tag("p", "tl-says", claim, condition, data_shown=formats.format_boolean(low < high))


def build_study_card(counts: Counts, practice: Practice, margin: float, methods: Methods) -> Tag:
    kinds = (f"with {practice.condition}", f"without {practice.condition}", "flagged", "cleared")

    def build_row(name: str, kind: str) -> list[Any]:
        size = compute_study_size(counts, practice, name, margin, methods)
        total, reason = size.total, size.total.get_reason_texts()
        answered = formats.format_boolean(np.isfinite(total.value))
        ends = formats.format_count(total.low), " to ", formats.format_count(total.high)
        return [
            parts.build_term(METRICS[name]),
            span("tl-value", formats.format_count(total.value), data_testid=f"study-{name}"),
            [span("tl-range", ends, data_shown=answered), span("tl-reason", reason)],
            span("", formats.format_count(size.denominator.value), f" {kind}", data_shown=answered),
        ]

    head = ["To measure", f"Enrol this many {practice.units}", "Plausible range", "To get about"]
    level = formats.format_level(methods.level)
    title = f"Study size for a {level} interval of ±{margin * 100:g} points"
    rows = map(build_row, STUDY_SIZE_METRICS, kinds, strict=True)
    table = parts.build_table(head, rows, "Study size")
    note = parts.build_note(
        "It assumes that the model performs as it does here, at the prevalence above. "
        "The range allows for it being somewhat better or worse; plan for the upper end."
    )
    return parts.build_card(title, table, note)


def format_crowd_count(projection: WorkloadProjection, cell: str, below_one: str) -> Any:
    """Format a cell's count, or return `below_one` if a positive count rounds to 0."""
    count = getattr(projection.crowd, cell)
    rounds_to_zero = (count == 0) & (projection.weekly[cell].value > 0)
    return formats.select_text(rounds_to_zero, below_one, formats.format_count(count))


def format_average(values: Any) -> Any:
    """Format an average, with one decimal below 10."""
    amounts = np.asarray(values, dtype=float)
    small = formats.select_text(amounts < 0.05, "<0.1", formats.format_number(amounts, 1))
    is_small = (amounts > 0) & (amounts < 9.95)
    return formats.select_text(is_small, small, formats.format_count(amounts))
