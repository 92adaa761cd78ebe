"""The paper's own wording and tables for views whose report section is interactive markup."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...analyses.calibration import summary as calibration_summary
from ...analyses.threshold_selection import Zones
from ...analyses.threshold_selection.points import get_reported_metrics
from ...core.counts import Counts
from ...core.metric import Style
from ...core.registry import ALL_METRICS, METRICS
from ...disclosure import ExportData
from .. import wording
from ..blocks import Bullets, EstimateCell, Heading, Labelled, Table, to_table
from ..calibration import describe_calibration
from ..comparison.head_to_head import describe_switch
from ..comparison.significance import describe_tests, format_p_value
from ..elements import formats
from ..provenance import describe_provenance
from ..registry import calibration, comparison, curves, net_benefit, workload
from ..report import caveats, figures, goal_text, methods, privacy, summary
from ..results import WITHHELD
from ..threshold_selection.goals import capitalize_first, format_inline_label
from ..threshold_selection.pins import list_pin_metrics
from ..threshold_selection.tables import format_values
from ..threshold_selection.zones import ZONE_ROWS, describe_zones
from . import phrases
from .elements import CaptionedTable, CitingParagraph, Figure, PaperBlock

_RATES = ("recall", "specificity", "precision", "npv")
_ACCURACY_METRICS = (
    *_RATES,
    *("accuracy", "f1", "mcc", "lr_positive", "lr_negative", "flag_rate"),
    *("auroc", "average_precision"),
)
_VERDICTS = {True: "met", False: "not met", None: "not confirmed"}


def build_summary(data: ExportData) -> Iterator[PaperBlock]:
    yield Labelled("Data.", phrases.describe_evaluation(data))
    rule = f"{figures.describe_model(data)}. {describe_provenance(data.provenance)}"
    yield Labelled("Decision rule.", rule)
    yield from (Labelled(f"{name}.", text) for name, text in caveats.list_warnings(data).items())
    yield Labelled("Accuracy.", _describe_accuracy(data))
    for question, answer in summary.collect_answers(data).items():
        if isinstance(answer, Bullets):
            yield from (Labelled(question), answer)
        else:
            yield Labelled(question, answer)


def build_methods(data: ExportData) -> Iterator[PaperBlock]:
    # Only the intervals of the metrics that the paper reports need describing.
    names = {*_ACCURACY_METRICS, *calibration_summary.NAMES, "prevalence", "net_benefit"}
    reported = replace(data, estimates={k: v for k, v in data.estimates.items() if k in names})
    opening = phrases.describe_evaluation(data)
    design, _, statistics = methods.list_method_paragraphs(reported, opening)
    flow = data.current.flow
    reasons = "; ".join(f"{each.reason} ({each.count:,})" for each in flow.exclusions)
    yield from (Heading("Data and outcome", 2), design)
    sentences = [
        f"The reasons for exclusion were: {reasons}." if reasons else "No row was excluded."
    ]
    sentences.append("No missing outcome or score was imputed.")
    if filters := methods.list_source_facts(data).get("Filtered on"):
        sentences.append(f"The data was filtered on: {filters}.")
    yield " ".join(sentences)
    yield Heading("Statistical analysis", 2)
    if data.estimates:
        text = (
            f"We measured accuracy at the threshold by {_join_labels(_RATES)}, and discrimination "
            f"over all thresholds by {_join_labels(('auroc', 'average_precision'))}."
        )
        if not data.no_calibration:
            text += (
                " We assessed calibration by a plot of observed against predicted risk, its "
                "intercept and its slope, and clinical usefulness by net benefit."
            )
        yield text
    yield statistics


def build_threshold(data: ExportData) -> Iterator[PaperBlock]:
    yield Heading("Decision threshold", 2)
    sentences = [f"{figures.describe_model(data)}.", describe_provenance(data.provenance)]
    sentences += [goal_text.ROUNDED] * (data.model in data.omissions.rounded_thresholds)
    yield " ".join([*sentences, *goal_text.describe_stability(data)])
    if data.rationale:
        yield Labelled("Rationale.", data.rationale)
    if verdicts := goal_text.list_requirements(data):
        yield Labelled("Requirements")
        yield Bullets([f"{capitalize_first(k)}: {_VERDICTS[v]}." for k, v in verdicts.items()])
    if data.pins:
        yield CitingParagraph("Other thresholds were considered.", ("pins",))
        yield _build_pins_table(data)
    if data.zones:
        yield CitingParagraph(describe_zones(data.zones), ("zones",))
        yield _build_zones_table(data, data.zones)
    if data.has_omitted_thresholds:
        yield goal_text.OMITTED_THRESHOLDS


def build_accuracy(data: ExportData) -> Iterator[PaperBlock]:
    yield Heading("Accuracy", 2)
    counts, text = data.current.counts, _describe_accuracy(data)
    if counts is not None:
        cells, condition = counts.to_dict(), phrases.get_condition(data)
        estimated = "an estimated " if counts.weighting else ""
        text = (
            f"{data.model} flagged {estimated}{cells['tp']:,} of the "
            f"{cells['tp'] + cells['fn']:,} {phrases.get_unit_noun(data)} with {condition}, and "
            f"{cells['fp']:,} of the {cells['fp'] + cells['tn']:,} without. {text}"
        )
    yield CitingParagraph(text, ("confusion", "accuracy"))
    if counts is not None:
        yield _build_confusion_table(data, counts)
    rows = [
        (ALL_METRICS[name].label, _build_cell(data, name))
        for name in _ACCURACY_METRICS
        if name in data.estimates
    ]
    if rows:
        table = Table(("Measure", _format_estimate_heading(data)), rows)
        note = f"{figures.describe_model(data)}. {_expand_abbreviations(data)}"
        yield CaptionedTable("accuracy", f"Performance of {data.model}", table, note)


def build_curves(data: ExportData) -> Iterator[PaperBlock]:
    plots = curves.VIEW.build_charts(data)
    # CAP and lift rearrange the ROC curve. They remain among the chart downloads.
    keys = [key for key in ("roc", "pr", "distribution", "by_threshold") if key in plots]
    yield Heading("Discrimination", 2)
    yield CitingParagraph(_describe_estimates(data, ("auroc", "average_precision")), keys)
    yield from (Figure(key, plots[key]) for key in keys)


def build_calibration(data: ExportData) -> Iterator[PaperBlock]:
    yield Heading("Calibration and net benefit", 2)
    text = _describe_estimates(data, ("calibration_intercept", "calibration_slope"))
    text = f"{describe_calibration(data.estimates)} {text}"
    yield CitingParagraph(text, ("risk_measures", "calibration_plot"))
    rows = [(ALL_METRICS[n].label, _build_cell(data, n)) for n in calibration_summary.NAMES]
    table = Table(("Measure", _format_estimate_heading(data)), rows)
    note = "ECE, expected calibration error."
    yield CaptionedTable("risk_measures", f"Calibration of {data.model}", table, note)
    yield from (Figure("calibration_plot", p) for p in calibration.VIEW.build_charts(data).values())
    if "net_benefit" in data.estimates:
        prevalence = data.settings.practice.prevalence
        local = f" and a prevalence of {formats.format_percent(prevalence)}" if prevalence else ""
        value = formats.format_with_interval(data.estimates["net_benefit"], "number")
        yield CitingParagraph(f"At the threshold{local}, net benefit was {value}.", ("decision",))
    yield from (Figure(key, plot) for key, plot in net_benefit.VIEW.build_charts(data).items())


def build_impact(data: ExportData) -> Iterator[PaperBlock]:
    yield CitingParagraph(summary.describe_practice(data), ("weekly",))
    for build in workload.VIEW.get_table_builders(data).values():
        note = f"Low and high are the {formats.format_level(data.methods.level)} confidence limits."
        yield CaptionedTable("weekly", "Expected results in a week", to_table(build()), note)
    if data.settings.practice.prevalence is not None:
        yield from (Figure(key, plot) for key, plot in workload.VIEW.build_charts(data).items())


def build_comparison(data: ExportData) -> Iterator[PaperBlock]:
    plots = comparison.VIEW.build_charts(data)
    text = " ".join(summary.describe_standings(data)) or "The models were compared."
    yield CitingParagraph(text, ("models", *plots))
    rows = []
    for name, model in data.models.items():
        is_yes_no = wording.follows_yes(model.scale, model.threshold)
        threshold = wording.format_score_threshold(model.scale, model.threshold)
        rule = "yes/no" if is_yes_no else f"{wording.get_relation(model.scale)}{threshold}"
        cells: list[Any] = [WITHHELD] * len(_RATES)
        if counts := model.counts:
            estimates = (METRICS[key].compute_estimate(counts, data.methods) for key in _RATES)
            cells = [EstimateCell(each.get_estimate()) for each in estimates]
        rows.append((f"{name} ({rule})", *cells))
    table = Table(("Model (threshold)", *(METRICS[key].label for key in _RATES)), rows)
    omitted = privacy.describe_omissions(data.omissions).get(privacy.COUNTS_HEADING, "")
    note = f"{phrases.describe_intervals(data)} {omitted}".strip()
    yield CaptionedTable("models", "Accuracy of each model at its own threshold", table, note)
    if len(data.models) > comparison.MAX_DETAILED_MODELS:
        yield CitingParagraph(f"{data.model} was compared with each other model.", ("pairs",))
        table, note = (
            comparison.build_overview_table(data),
            comparison.describe_overview_table(data),
        )
        yield CaptionedTable("pairs", "Paired differences", table, note)
    else:
        yield from _build_paired_tables(data)
    yield from (Figure(key, plot) for key, plot in plots.items())


def _build_paired_tables(data: ExportData) -> Iterator[PaperBlock]:
    for pair in data.comparisons:
        key, is_unpaired = f"pair {pair.b}", pair.b in data.omissions.paired_counts
        yield CitingParagraph(comparison.UNPAIRED if is_unpaired else describe_switch(pair), (key,))
        gaps = {
            n: pair.differences[n] for n in comparison.COMPARED_METRICS if n in pair.differences
        }
        rows = [
            (
                ALL_METRICS[name].label,
                *formats.format_styled(
                    [s.values[name] for s in pair.sides], ALL_METRICS[name].style
                ),
                comparison.format_difference(name, gap),
                format_p_value(gap),
            )
            for name, gap in gaps.items()
        ]
        difference = f"Difference\n({formats.format_level(data.methods.level)} CI)"
        table = Table(("Measure", pair.a, pair.b, difference, "P value"), rows)
        note = f"On the {pair.shared:,} cases that both scored. {describe_tests(gaps)}"
        yield CaptionedTable(key, f"Paired differences: {pair.a} minus {pair.b}", table, note)


def build_source(data: ExportData) -> Iterator[PaperBlock]:
    yield Table(("Item", "Detail"), list(methods.list_source_facts(data).items()))
    yield Labelled("Privacy.", privacy.describe_protection(data))


def _describe_accuracy(data: ExportData) -> str:
    areas = _describe_estimates(data, ["auroc"] if data.estimates else [])
    if data.current.counts is None:
        return f"{privacy.describe_withheld_counts(data)} {areas}".strip()
    return f"{_describe_estimates(data, _RATES)} {areas}"


def _describe_estimates(data: ExportData, names: Sequence[str]) -> str:
    """Return a sentence such as "Recall was 80.0% (95% CI 75.0% to 84.0%) and NPV was ..."."""
    clauses: list[str] = []
    prefix = f"({formats.format_level(data.methods.level)} CI "
    for name in names:
        metric = ALL_METRICS[name]
        text = formats.format_with_interval(data.estimates[name], metric.style)
        text = text if clauses else text.replace("(", prefix)
        clauses.append(f"{format_inline_label(metric)} was {text}")
    return f"{capitalize_first(formats.join_with_and(clauses))}." if clauses else ""


def _join_labels(names: Sequence[str]) -> str:
    return formats.join_with_and([format_inline_label(ALL_METRICS[name]) for name in names])


def _build_cell(data: ExportData, name: str) -> EstimateCell:
    return EstimateCell(data.estimates[name], ALL_METRICS[name].style)


def _format_estimate_heading(data: ExportData) -> str:
    return f"Estimate ({formats.format_level(data.methods.level)} CI)"


def _expand_abbreviations(data: ExportData) -> str:
    text = (
        "AUROC, area under the receiver operating characteristic curve; CI, confidence interval; "
        "LR, likelihood ratio; MCC, Matthews correlation coefficient; NPV, negative predictive "
        "value; "
    )
    text += "PPV, positive predictive value; " * (data.settings.terms == "clinical")
    return text + "PR AUC, average precision."


def _build_confusion_table(data: ExportData, counts: Counts) -> CaptionedTable:
    def build_rows(table: Counts) -> list[list[Any]]:
        tp, fn, fp, tn = (table.to_dict()[cell] for cell in wording.CELL_NAMES)
        rows = {"Flagged": (tp, fp), "Not flagged": (fn, tn), "Total": (tp + fn, fp + tn)}
        return [[label, *cells, sum(cells)] for label, cells in rows.items()]

    rows, note = build_rows(counts), f"{figures.describe_model(data)}."
    if counts.weighting:
        rows = [["Weighted estimates"], *rows, ["Observed"], *build_rows(counts.observed)]
        note += f" {wording.describe_weighting(counts)}"
    condition = phrases.get_condition(data)
    table = Table(("Result", f"With {condition}", f"Without {condition}", "Total"), rows)
    caption = f"Results of {data.model} against {data.settings.selection.label}"
    return CaptionedTable("confusion", caption, table, note)


def _build_pins_table(data: ExportData) -> CaptionedTable:
    points = ({"This threshold": data.operating_point} if data.operating_point else {}) | data.pins
    metrics, rows = get_reported_metrics(None, data.settings.practice), []
    for name in list_pin_metrics(data.settings.practice):
        estimates = (point.estimates[name] for point in points.values())
        texts = (format_values(name, metrics[name], [e.value, e.low, e.high]) for e in estimates)
        rows.append([metrics[name].label, *("{} ({} to {})".format(*text) for text in texts)])
    header = ["Measure"]
    for name, point in points.items():
        threshold = wording.format_score_threshold(data.models[point.model].scale, point.threshold)
        header.append(f"{name} ({threshold}{f' on {point.model}' * (point.model != data.model)})")
    note = phrases.describe_intervals(data)
    return CaptionedTable("pins", "Thresholds side by side", Table(header, rows), note)


def _build_zones_table(data: ExportData, zones: Zones) -> CaptionedTable:
    columns = {"Ruled out": zones.ruled_out, "Grey zone": zones.grey, "Ruled in": zones.ruled_in}
    rows: list[list[Any]] = [
        [key.capitalize(), *(getattr(zone, key) for zone in columns.values())]
        for key in ("positives", "negatives")
    ]
    for key, (label, _) in ZONE_ROWS.items():
        style: Style = "ratio" if key == "likelihood_ratio" else "percent"
        rows.append([label, *(EstimateCell(getattr(z, key), style) for z in columns.values())])
    limits = [zones.thresholds.rule_out, zones.thresholds.rule_in]
    rule_out, rule_in = wording.format_score_threshold(data.current.scale, limits)
    caption = f"Results with a rule-out threshold of {rule_out} and a rule-in one of {rule_in}"
    table = Table(("Measure", *columns), rows)
    return CaptionedTable("zones", caption, table, phrases.describe_intervals(data))
