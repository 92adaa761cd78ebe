"""The report's first page: the decision and its consequences, for a lay reader."""

from typing import Any

from ...analyses.comparison.comparison import Comparison
from ...analyses.workload import project_workload
from ...core.counts import Counts
from ...core.registry import METRICS
from ...disclosure import ExportData
from ...settings import Methods
from .. import calibration, wording, workload
from ..alerts.text import describe_alerts
from ..blocks import Bullets, Labelled
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..provenance import describe_provenance, get_provenance_label
from . import caveats, group_text, privacy
from .layout import build_block, build_facts, build_labelled_text, build_note, build_paragraph

_TILE_CAPTIONS = {
    "recall": "of positives are found",
    "precision": "of flags are right",
    "specificity": "of negatives are cleared",
    "flag_rate": "of everyone is flagged",
}
_MAX_LIMITATIONS = 4
_MAX_ATTRIBUTES = 5
_MAX_MODELS = 3
_BETTER, _WORSE = "ranks cases better than", "ranks cases worse than"
_UNCLEAR = "cannot be told apart from"
_VERDICT_ORDER = ("outside", "uncertain", "within")


def build_summary(data: ExportData) -> list[Any]:
    warnings = caveats.list_warnings(data)
    answers = {
        question: build_block(answer) if isinstance(answer, Bullets) else answer
        for question, answer in collect_answers(data).items()
    }
    warning_lines = [
        tag("p", "rp-warning", build_labelled_text(f"{heading}.", text))
        for heading, text in warnings.items()
    ]
    facts = build_facts(answers) if answers else None
    return [_build_decision(data), warning_lines, _build_headline_figures(data), facts]


def collect_answers(data: ExportData) -> dict[str, str | Bullets]:
    """Return the answer to each question that the data can answer."""
    if not data.class_totals:
        return {}
    answers: dict[str, str | Bullets] = {
        "What does it mean in practice?": describe_practice(data),
        "How early, and how often?": _describe_alerts(data),
        "For whom does it work less well?": _describe_groups(data),
        "Can the risks be believed?": ""
        if data.no_calibration
        else calibration.describe_calibration(data.estimates),
        "Is another model better?": " ".join(describe_standings(data)),
        "What is in doubt?": _list_limitations(data),
    }
    return {question: answer for question, answer in answers.items() if answer}


def _build_headline_figures(data: ExportData) -> list[Tag]:
    if data.current.counts is None:
        sentences = [privacy.describe_withheld_counts(data)]
        if (auroc := data.estimates.get("auroc")) and not auroc.reason:
            auroc_text = formats.format_with_interval(auroc, "number")
            sentences.append(f"Over all thresholds, AUROC is {auroc_text}.")
        return [build_paragraph(" ".join(sentences))]
    return [_build_tiles(data.current.counts, data.methods)]


def build_live_tiles(data: ExportData) -> Tag:
    """Return the headline figures at every stop. On screen they replace the static ones."""
    return _build_tiles(data.stop_counts, data.methods)


def _build_tiles(counts: Counts, methods: Methods) -> Tag:
    def build_tile(name: str) -> Tag:
        estimates = METRICS[name].compute_estimate(counts, methods)
        value, reason = formats.format_percent(estimates.value), estimates.get_reason_texts()
        interval = formats.format_interval(estimates, "percent")
        detail = span("tl-range", formats.select_text(reason == "", interval, reason))
        return div(
            "tl-figure-tile", span("tl-value", value), span("", _TILE_CAPTIONS[name]), detail
        )

    level = formats.format_level(methods.level)
    note = build_note(f"Ranges are {level} intervals: the true values that the data supports.")
    return div(
        "rp-headline", div("tl-figure-tiles rp-tiles", map(build_tile, _TILE_CAPTIONS)), note
    )


def _build_decision(data: ExportData) -> Tag:
    rule = tag("strong", "", wording.describe_rule(data.current.scale, data.current.threshold))
    return div(
        "rp-decision",
        div("tl-head", rule, span("tl-chip", get_provenance_label(data.provenance))),
        tag("p", "rp-typed", data.rationale) if data.rationale else None,
        build_note(describe_provenance(data.provenance)),
    )


def describe_standings(data: ExportData) -> list[str]:
    """Compare the AUROC of the model in view with the others', in at most three sentences."""
    pairs = [pair for pair in data.comparisons if not pair.differences["auroc"].reason]
    if len(pairs) <= _MAX_MODELS:
        return list(map(_describe_standing, pairs))
    # The best models come first, so that a list that is cut short still names them.
    pairs.sort(key=lambda pair: pair.differences["auroc"].value)
    names: dict[str, list[str]] = {}
    for verdict in (_WORSE, _UNCLEAR, _BETTER):
        names[verdict] = [pair.b for pair in pairs if _get_verdict(pair) == verdict]
    return [
        f"By AUROC, {data.model} {verdict} {len(others)} of {len(pairs)} other models: "
        f"{group_text.format_names(others)}."
        for verdict, others in names.items()
        if others
    ]


def _describe_standing(pair: Comparison) -> str:
    auroc_a, auroc_b = (formats.format_number(side.values["auroc"]) for side in pair.sides)
    return f"{pair.a} {_get_verdict(pair)} {pair.b} (AUROC {auroc_a} against {auroc_b})."


def _get_verdict(pair: Comparison) -> str:
    gap = pair.differences["auroc"]
    return _BETTER if gap.low > 0 else _WORSE if gap.high < 0 else _UNCLEAR


def _describe_alerts(data: ExportData) -> str:
    if not (result := data.view_data.get("alerts")) or result.alerts is None:
        return ""
    return describe_alerts(result.alerts, data.settings.practice.ward_size)


def describe_practice(data: ExportData) -> str:
    practice, counts = data.settings.practice, data.current.counts
    if counts is None:
        return ""
    if practice.prevalence is not None and not (counts.positives and counts.negatives):
        return workload.ONE_CLASS
    projection = project_workload(counts, practice, data.methods)
    sentences = ["".join(pieces) for pieces in workload.describe_workload(projection, practice)]
    if practice.prevalence is not None:
        sentences.append(f"That is at the local prevalence of {practice.prevalence * 100:.6g}%.")
    return " ".join(sentences)


def _list_limitations(data: ExportData) -> Bullets:
    """Return the most severe limitations, without text that the summary already has."""
    excluded = [
        *caveats.list_warnings(data),
        *[privacy.COUNTS_HEADING] * (data.current.counts is None),
    ]
    origin = describe_provenance(data.provenance)
    items = [
        Labelled(f"{heading}.", "" if text == origin else text)
        for heading, text in caveats.list_limitations(data).items()
        if heading not in excluded
    ]
    return Bullets(items[:_MAX_LIMITATIONS])


def _describe_groups(data: ExportData) -> Bullets | str:
    attributes = sorted(data.attributes, key=lambda a: _VERDICT_ORDER.index(a.verdict))
    items: list[str | Labelled] = [
        Labelled(f"{attribute.name}.", " ".join(group_text.list_headlines(attribute)))
        for attribute in attributes[:_MAX_ATTRIBUTES]
    ]
    if names := [attribute.name for attribute in attributes[_MAX_ATTRIBUTES:]]:
        items.append(f"See Fairness for {group_text.format_names(names)}.")
    return Bullets(items) if items else group_text.explain_no_groups(data)
