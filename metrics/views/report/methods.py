"""Describes the sample, the source and the methods, in text to adapt for a paper."""

from ...disclosure import ExportData
from ...io.filters import describe_filters
from ...version import __version__
from .. import methods_text, wording
from ..alerts.text import describe_window
from ..elements import formats
from ..provenance import describe_provenance
from .group_text import format_names

_ROLL_UPS = {"max": "most positive", "mean": "mean", "first": "first", "last": "last"}


def describe_methods(data: ExportData) -> str:
    opening = f"We evaluated {data.model} in {describe_sample(data)}."
    return " ".join(list_method_paragraphs(data, opening))


def list_method_paragraphs(data: ExportData, opening: str) -> list[str]:
    """Return paragraphs on the design, starting with `opening`, the rule and the statistics."""
    software = f"Analyses used Threshold Lab {__version__} with seed {data.methods.seed}."
    statistics = _describe_statistics(data) if data.estimates else []
    paragraphs = [opening, *_describe_design(data)], _describe_rule(data), [*statistics, software]
    return list(map(" ".join, paragraphs))


def describe_sample(data: ExportData) -> str:
    return wording.describe_sample(data.current.flow, data.settings.selection.unit)


def list_source_facts(data: ExportData) -> dict[str, str]:
    """Return, by label, what identifies the data, the software and the seed."""
    selection = data.settings.selection
    withheld_filters = (f"{name} (values withheld)" for name in data.withheld_filters)
    facts = {
        "Data": data.data_name,
        "SHA-256 of the data": data.digest,
        "Outcome": f"{selection.label}, positive when {describe_positive_class(data)}",
        "Scores": ", ".join(data.models),
        "Groups": ", ".join(attribute.name for attribute in data.attributes),
        "Filtered on": "; ".join([*describe_filters(selection).values(), *withheld_filters]),
        "Software": f"Threshold Lab {__version__}",
        "Seed": str(data.methods.seed),
    }
    return {label: value for label, value in facts.items() if value}


def describe_positive_class(data: ExportData) -> str:
    selection = data.settings.selection
    return " or ".join([str(selection.positive), *selection.other_positives])


def _describe_design(data: ExportData) -> list[str]:
    selection, flow = data.settings.selection, data.current.flow
    positives = ""
    if data.class_totals is not None:
        prevalence = formats.format_percent(data.estimates["prevalence"].value)
        prevalence += " after weighting" * (data.effective_size is not None)
        positives = f", which applied to {data.class_totals['positive']:,} ({prevalence})"
    sentences = [
        f"The outcome was positive when {selection.label} was "
        f"{describe_positive_class(data)}{positives}."
    ]
    if excluded_count := flow.rows_read - flow.rows_used:
        sentences.append(f"Of {flow.rows_read:,} rows read, {excluded_count:,} were excluded.")
    if data.effective_size is not None:
        source = selection.weight or (
            f"the inverse of the share reviewed in each stratum of {selection.review_strata}"
        )
        sentences.append(
            f"Cases were weighted by {source}, so counts are estimates. The effective sample size "
            f"(Kish) was {data.effective_size:,.0f}."
        )
    if selection.unit == "patient":
        row = "any" if selection.label_roll_up == "any" else f"their {selection.label_roll_up}"
        sentences.append(
            f"Each patient was given their {_ROLL_UPS[selection.score_roll_up]} score, and was "
            f"positive if {row} row was."
        )
    if selection.unit == "stay":
        sentences.append(
            "Scores at or after the event were excluded. A stay with an event was given its "
            f"highest score {describe_window(selection)}, and any other stay its highest overall. "
            "Alert rates have gamma intervals clustered by stay, and the median lead time has "
            "a binomial order-statistic interval."
        )
    return sentences


def _describe_rule(data: ExportData) -> list[str]:
    rule = wording.describe_rule(data.current.scale, data.current.threshold)
    flag_sentence = f"A case was f{rule[1:].replace(f'{data.model} is ', f'{data.model} was ')}."
    return [flag_sentence, describe_provenance(data.provenance)]


def _describe_statistics(data: ExportData) -> list[str]:
    gaps = [
        (measure, measure_gaps.estimates)
        for attribute in data.attributes
        for part in attribute.parts.values()
        if part.figures
        for measure, measure_gaps in part.figures.gaps.items()
    ]
    differences = [item for pair in data.comparisons for item in pair.differences.items()]
    sentences = [
        methods_text.describe_methods(
            data.methods, data.estimates, gaps=gaps, differences=differences
        )
    ]
    if data.attributes:
        sentences.append(f"Groups were defined by {format_names(a.name for a in data.attributes)}.")
    return sentences
