"""Several outcomes side by side, with their averages and combined workload."""

from collections.abc import Iterator
from typing import Any

from ..blocks import Block, Heading
from ..view import Query, View
lazy from ...analyses.outcomes.summary import OutcomeSummary, compute_outcome_summary
lazy from ...disclosure import ExportData
lazy from ...disclosure.outcomes import disclose_outcomes
lazy from ..outcomes import tables


def _encode_summary(summary: OutcomeSummary) -> dict[str, Any]:
    any_flag, matrix = summary.any_flag, summary.matrix
    assert any_flag is not None
    return {
        "models": {name: result.model.name for name, result in summary.outcomes.items()},
        "macro": summary.macro,
        "micro": summary.micro,
        "any_flag": any_flag.estimates,
        "any_flag_counts": any_flag.counts and any_flag.counts.to_dict(),
        "any_flag_omitted": {
            "unknown_outcome": any_flag.unknown_label_count,
            "no_score": any_flag.unscored_count,
        },
        "matrix": matrix
        and {
            "classes": matrix.classes,
            "counts": matrix.counts.round().astype(int).tolist(),
            "accuracy": matrix.accuracy,
        },
    }


def _summarize_models(query: Query) -> dict[str, OutcomeSummary]:
    """Return a summary for each model of the outcome in view, starting with the selected one."""
    analyses = {query.analysis.model: query.analysis} | query.analysis.get_model_analyses()
    return {name: compute_outcome_summary(analysis) for name, analysis in analyses.items()}


def _serialize_outcomes(query: Query) -> dict[str, Any]:
    selected, *others = map(_encode_summary, _summarize_models(query).values())
    return {"summary": selected | {"other_models": others}}


def _describe_outcomes(query: Query) -> Iterator[Block]:
    summaries = _summarize_models(query)
    for model, summary in summaries.items():
        suffix = f": {model} and its counterparts" * (len(summaries) > 1)
        yield Heading(f"All {len(summary.outcomes)} outcomes{suffix}", 1 + query.is_wide)
        yield from tables.build_outcome_blocks(summary, query.analysis.dataset.selection.unit)


def _export_outcomes(data: ExportData) -> Iterator[Block]:
    name, summary = data.view_data["outcomes"]
    yield f"There are {len(summary.outcomes)} outcomes. Every other section describes {name}."
    yield from tables.build_outcome_blocks(summary, data.settings.selection.unit)
    yield tables.build_counts_table(summary)


VIEW = View(
    name="outcomes",
    title="All outcomes",
    scope="dataset",
    applies=lambda analysis: bool(analysis.dataset.outcomes),
    serialize=_serialize_outcomes,
    describe=_describe_outcomes,
    disclose=lambda plan: (plan.analysis.outcome, disclose_outcomes(plan)),
    export=_export_outcomes,
)
