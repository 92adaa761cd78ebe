"""Row accounting: how many rows were read, excluded and used."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..dataset.dataset import Exclusion, Flow
from . import wording
from .elements import formats
from .elements.markup import Tag, div, span
from .elements.parts import build_card, build_term

_ROWS_LISTED = 12


def build_flow_card(flows: Mapping[str, Flow], unit: str = "row") -> Tag:
    """Models with the same exclusions share one block."""
    models_by_key: dict[object, list[str]] = {}
    for model, flow in flows.items():
        key = tuple((e.reason, e.count, e.row_numbers.tobytes()) for e in flow.exclusions)
        models_by_key.setdefault(key, []).append(model)
    noun = "stay" if unit == "stay" else "patient"
    blocks = [
        div("tl-flow", div("tl-value", ", ".join(models)), _build_steps(flows[models[0]], noun))
        for models in models_by_key.values()
    ]
    return build_card("Where the rows went", div("tl-stack", blocks))


def list_excluded_rows(flows: Mapping[str, Flow]) -> pd.DataFrame:
    """Return each model's excluded row numbers, with the reason."""
    parts = [
        pd.DataFrame({"Model": model, "Row": item.row_numbers, "Reason": item.reason})
        for model, flow in flows.items()
        for item in flow.exclusions
    ]
    return pd.concat(parts, ignore_index=True)


def _build_steps(flow: Flow, noun: str) -> list[Tag]:
    def build_step(kind: str, rows: int, label: object, detail: object) -> Tag:
        return div(
            f"tl-step tl-step-{kind}",
            span("tl-value", "−" * (kind == "out") + formats.format_count(rows)),
            span("", label, span("tl-small", detail)),
            style={"--x": formats.format_position(rows / flow.rows_read)},
        )

    def format_patients(number: int | None) -> str:
        return "" if number is None else f"{number:,} {noun}{'s' * (number != 1)}"

    coverage = [build_term(wording.COVERAGE), " ", formats.format_percent(flow.coverage, 2)]
    if flow.patients_used is not None:
        coverage += [" · ", format_patients(flow.patients_used)]
    read_step = build_step("read", flow.rows_read, "Read", format_patients(flow.patients_read))
    exclusions = (
        build_step("out", e.count, e.reason, _format_row_list(e)) for e in flow.exclusions
    )
    return [read_step, *exclusions, build_step("used", flow.rows_used, "Used", coverage)]


def _format_row_list(exclusion: Exclusion) -> str:
    numbers = np.asarray(exclusion.row_numbers)
    if not len(numbers):
        return ""
    listed = ", ".join(map(str, numbers[:_ROWS_LISTED]))
    omitted = len(numbers) - _ROWS_LISTED
    return f"Row{'s' * (len(numbers) > 1)} {listed}" + f" and {omitted:,} more" * (omitted > 0)
