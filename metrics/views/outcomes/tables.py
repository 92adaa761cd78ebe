"""The tables and sentences that the terminal, the app and the exports share."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...analyses.outcomes.combined import AnyFlag, ClassMatrix
from ...analyses.outcomes.summary import OutcomeResult, OutcomeSummary
from ...core.areas import AREAS
from ...core.counts import CELLS
from ...core.estimate import Estimate
from ...core.registry import ALL_METRICS
from ...dataset.normalization import means_no_finding
from .. import wording
from ..blocks import Block, EstimateCell, FormattedCell, Heading, Table
from ..elements import formats
from ..results import WITHHELD

OVERALL_METRICS = ("prevalence", *AREAS)
THRESHOLD_METRICS = ("recall", "specificity", "precision", "f1", "flag_rate")
_AVERAGES_NOTE = (
    "The macro average counts each outcome equally. The micro average pools them, so common "
    "outcomes count for more."
)
_WITHHELD_NOTE = (
    "A figure is withheld where it, alone or less another table, would describe 1 to 9 people. So "
    "is any average or combined figure that would give it back."
)


def list_averages(summary: OutcomeSummary) -> dict[str, Mapping[str, Estimate]]:
    return {"Macro average": summary.macro, "Micro average": summary.micro}


def format_threshold(result: OutcomeResult) -> str:
    return wording.format_score_threshold(result.model, result.threshold)


def build_outcome_blocks(summary: OutcomeSummary, unit: str) -> Iterator[Block]:
    """Yield the whole summary. `unit` is the singular of what is counted."""
    yield from describe_workload(summary, unit)
    yield _build_table(summary, "Outcomes", "Model", OVERALL_METRICS)
    yield _build_table(summary, "Outcomes at thresholds", "Threshold", THRESHOLD_METRICS)
    yield " ".join(list_table_notes(summary))
    if summary.matrix:
        yield Heading("True class against highest-scoring class")
        yield build_matrix_table(summary.matrix)
        yield describe_matrix(summary.matrix, unit)
    has_hidden_cell = summary.matrix is not None and math.isnan(summary.matrix.counts.sum())
    yield _WITHHELD_NOTE * (summary.any_flag is None or has_hidden_cell)


def _build_table(summary: OutcomeSummary, title: str, second: str, names: Sequence[str]) -> Table:
    def build_cells(estimates: Mapping[str, Estimate]) -> list[Any]:
        return [
            EstimateCell(estimates[name], ALL_METRICS[name].style)
            if name in estimates
            else FormattedCell(WITHHELD, None)
            for name in names
        ]

    rows: list[list[Any]] = []
    for name, result in summary.outcomes.items():
        threshold = FormattedCell(format_threshold(result), result.threshold)
        detail = result.model.name if second == "Model" else threshold
        rows.append([name, detail, *build_cells(result.estimates)])
    rows += [[name, None, *build_cells(each)] for name, each in list_averages(summary).items()]
    if second == "Threshold" and summary.any_flag:
        rows.append(["Any outcome", None, *build_cells(summary.any_flag.estimates)])
    header = ("Outcome", second, *(ALL_METRICS[name].label for name in names))
    return Table(header, rows, title=title, is_rounded=second == "Model")


def build_counts_table(summary: OutcomeSummary) -> Table:
    tables = [(name, result.counts) for name, result in summary.outcomes.items()]
    rows = [
        (name, *(counts.to_dict().values() if counts else [FormattedCell(WITHHELD, None)] * 4))
        for name, counts in tables
    ]
    return Table(("Outcome", *map(str.upper, CELLS)), rows, title="Outcome counts")


def build_matrix_table(matrix: ClassMatrix) -> Table:
    rows = [
        (name, *(FormattedCell(WITHHELD, None) if math.isnan(n) else round(n) for n in row))
        for name, row in zip(matrix.classes, matrix.counts.tolist(), strict=True)
    ]
    return Table(("True class", *matrix.classes), rows, title="Class matrix")


def describe_matrix(matrix: ClassMatrix, unit: str) -> str:
    text = f"Each {unit} is assigned to whichever of these classes scores highest, at no threshold."
    if matrix.accuracy is None:
        return text
    return f"{text} That is right for {formats.format_with_interval(matrix.accuracy, 'percent')}."


def describe_workload(summary: OutcomeSummary, unit: str) -> Iterator[str]:
    """Yield a sentence on the share that any outcome flags, and then the `list_workload_notes`."""
    if (any_flag := summary.any_flag) is None:
        return
    overall, normal = (any_flag.estimates[name] for name in ("flag_rate", "false_positive_rate"))
    if overall.reason:
        yield overall.reason
        return
    share = formats.format_with_interval(overall, "percent")
    text = f"At least one outcome flags {share} of all {unit}s"
    if not normal.reason:
        text += f", and {formats.format_with_interval(normal, 'percent')} of those with no finding"
    yield " ".join([f"{text}.", *list_workload_notes(summary, any_flag, unit)])


def list_workload_notes(summary: OutcomeSummary, any_flag: AnyFlag, unit: str) -> list[str]:
    notes = [f'"{name}" is not a finding.' for name in summary.outcomes if means_no_finding(name)]
    if count := any_flag.unknown_label_count:
        notes.append(
            f"{unit.capitalize()}s with no finding but an unknown outcome ({count:,}) count only "
            f"in the share of all {unit}s."
        )
    if count := any_flag.unscored_count:
        notes.append(f"{unit.capitalize()}s that lack a score ({count:,}) are left out.")
    return notes


def list_table_notes(summary: OutcomeSummary) -> Iterator[str]:
    """Yield what the averages mean and leave out, and whether the thresholds flatter them."""
    yield _AVERAGES_NOTE
    if count := sum(result.is_tuned for result in summary.outcomes.values()):
        yield (
            f"{count} of the {len(summary.outcomes)} thresholds {'was' if count == 1 else 'were'} "
            "tuned on this data, so expect worse results on new data."
        )
    labels: dict[tuple[str, ...], list[str]] = {}
    for metric in (name for name in (*AREAS, *THRESHOLD_METRICS) if name in summary.macro):
        results = summary.outcomes.items()
        if names := tuple(name for name, result in results if result.estimates[metric].reason):
            labels.setdefault(names, []).append(ALL_METRICS[metric].label)
    for names, metrics in labels.items():
        yield (
            f"{formats.join_with_and(metrics)} {'is' if len(metrics) == 1 else 'are'} undefined "
            f"for {formats.join_with_and(names)}, which the macro average leaves out."
        )
    if (area := summary.micro.get("auroc")) and area.reason:
        yield area.reason
