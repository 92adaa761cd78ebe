"""A review plan's sentences, tables and JSON."""

from typing import Any

import numpy as np

from ..analyses.review_plan import DEFAULT_AUROC, Allocation
from ..core.registry import METRICS
from ..dataset.analysis import Analysis
from .blocks import Block, Heading, Table
from .elements import formats


def describe_plan(allocation: Allocation, analysis: Analysis, auroc: float | None) -> list[Block]:
    bands, level = allocation.bands, formats.format_level(analysis.methods.level)
    noun = "rows" if analysis.dataset.selection.unit == "row" else "patients"
    widths = [
        (
            METRICS[name].label,
            formats.format_percent(allocation.anticipated[name], 0),
            f"{width * 100:.1f} points",
            f"{allocation.random_widths[name] * 100:.1f} points",
            allocation.random_budgets[name] or "More than all",
        )
        for name, width in allocation.widths.items()
    ]
    rows = [
        (
            f"{band['lowest_score']:.4g} to {band['highest_score']:.4g}",
            "Yes" if band["flagged"] else "No",
            band["size"],
            band["sample_size"],
            formats.format_percent(band["sample_size"] / band["size"]),
        )
        for band in list_bands(allocation)
    ]
    width_header = ("Metric", "Anticipated", "This plan", "Random sample", "Random charts to match")
    return [
        Heading(f"Review {allocation.budget:,} of {len(bands.codes):,} {noun}", 2),
        f"For {analysis.model} at a threshold of "
        f"{formats.format_threshold(analysis.threshold.value)}. "
        + _describe_assumptions(allocation, analysis, auroc),
        Heading(f"Expected width of the {level} interval"),
        Table(width_header, widths, title="Expected widths"),
        Heading("Score bands"),
        Table(("Scores", "Flagged", noun.capitalize(), "To review", "Share"), rows, title="Bands"),
    ]


def _describe_assumptions(allocation: Allocation, analysis: Analysis, auroc: float | None) -> str:
    if auroc or not analysis.model_scores.is_risk:
        basis = f"an AUROC of about {auroc or DEFAULT_AUROC:g}"
    elif analysis.settings.practice.prevalence is None:
        basis = "calibrated scores"
    else:
        basis = "scores that are calibrated apart from their overall level"
    text = (
        f"The widths assume {basis}, with a prevalence of "
        f"{formats.format_percent(allocation.bands.prevalence)}. If that is wrong, the widths "
        "change, but the weighted estimates stay valid."
    )
    if analysis.model_scores.cohort.design.is_clustered:
        text += " Patients repeat, which can widen the intervals further."
    if excluded_count := analysis.flow.rows_read - analysis.flow.rows_used:
        text += f" Rows that are filtered out or have no score ({excluded_count:,}) are not drawn."
    return text


def list_bands(allocation: Allocation) -> list[dict[str, Any]]:
    bands = allocation.bands
    return [
        {
            "lowest_score": float(str(bands.lowest_scores[band])),
            "highest_score": float(str(bands.highest_scores[band])),
            "flagged": bool(bands.is_flagged[band]),
            "size": int(bands.sizes[band]),
            "sample_size": int(allocation.sample_sizes[band]),
        }
        for band in np.argsort(bands.lowest_scores)
    ]


def serialize_plan(allocation: Allocation, analysis: Analysis) -> dict[str, Any]:
    return {
        "score": analysis.model,
        "threshold": analysis.threshold.value,
        "level": analysis.methods.level,
        "seed": analysis.methods.seed,
        "budget": allocation.budget,
        "prevalence": allocation.bands.prevalence,
        "metrics": {
            name: {
                "anticipated": allocation.anticipated[name],
                "width": width,
                "random_width": allocation.random_widths[name],
                "random_budget": allocation.random_budgets[name],
            }
            for name, width in allocation.widths.items()
        },
        "bands": list_bands(allocation),
    }
