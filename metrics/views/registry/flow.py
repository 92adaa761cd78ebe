"""Row accounting: the rows that were read, excluded and used."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...dataset.dataset import Flow
from ...dataset.predictions import bound_grid_errors
from ...io.text import format_count, format_row_list
from .. import wording
from ..elements import formats
from ..view import Query, Section, View
lazy from ...disclosure import ExportData
lazy from ..flow import build_flow_card
lazy from ..report import caveats, layout, methods

_MAX_LISTED_ROWS = 100


def serialize_exclusions(flow: Flow) -> list[dict[str, Any]]:
    return [
        {"reason": e.reason, "count": e.count, "first_rows": e.row_numbers[:_MAX_LISTED_ROWS]}
        for e in flow.exclusions
    ]


def describe_flow(flow: Flow, unit: str) -> Iterator[str]:
    sample = wording.describe_sample(flow, unit)
    rows_read = format_count(flow.rows_read, "row")
    yield (f"Based on {sample}. Coverage: {wording.format_coverage(flow)} of {rows_read} read.")
    for exclusion in flow.exclusions:
        # A lazy table has no row numbers.
        numbers = exclusion.row_numbers
        rows = f" ({format_row_list(numbers)})" if len(numbers) else ""
        yield f"Left out {exclusion.count:,}: {exclusion.reason}{rows}."


def _serialize_flow(query: Query) -> dict[str, Any]:
    flow, predictions = query.analysis.flow, query.analysis.model_scores
    approximation = {}
    if predictions.grid:
        errors = bound_grid_errors(predictions)
        approximation["score_grid"] = {"step": predictions.grid.step, "max_error": errors}
    return approximation | {
        "rows_used": flow.rows_used,
        "coverage": flow.coverage,
        "patients_read": flow.patients_read,
        "patients_used": flow.patients_used,
        "excluded": serialize_exclusions(flow),
    }


def _build_section(data: ExportData) -> list[Any]:
    outcomes = ""
    if totals := data.class_totals:
        outcomes = (
            f": {totals['positive']:,} positive and {totals['negative']:,} negative, "
            f"{'a' if data.effective_size is None else 'a weighted'} prevalence "
            f"of {formats.format_with_interval(data.estimates['prevalence'], 'percent')}"
        )
    return [
        layout.build_paragraph(f"The figures rest on {methods.describe_sample(data)}{outcomes}."),
        build_flow_card(
            {name: model.flow for name, model in data.models.items()}, data.settings.selection.unit
        ),
        layout.build_bullets(caveats.list_preparation_steps(data)),
    ]


def _build_table(data: ExportData) -> pd.DataFrame:
    rows: list[tuple[str, str, int, int | None]] = []
    for name, model in data.models.items():
        flow = model.flow
        rows.append((name, "Read", flow.rows_read, flow.patients_read))
        rows += [(name, f"Left out: {e.reason}", e.count, None) for e in flow.exclusions]
        rows.append((name, "Used", flow.rows_used, flow.patients_used))
    table = pd.DataFrame(rows, columns=["Model", "Step", "Rows", "Patients"])
    return table.astype({"Patients": "Int64"}).dropna(axis="columns", how="all")


VIEW = View(
    name="flow",
    needs_outcomes=False,
    title="Rows and patients",
    serialize=_serialize_flow,
    describe=lambda q: describe_flow(q.analysis.flow, q.analysis.dataset.selection.unit),
    section=Section(fixed=_build_section),
    tables=lambda data: {"Rows and patients": lambda: _build_table(data)},
)
