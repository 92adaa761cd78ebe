"""The views that every output iterates. docs/architecture.md shows how to add one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from types import EllipsisType

from ...dataset.analysis import Analysis
from ..blocks import Block, Heading
from ..view import Query, View
from . import (
    alerts,
    calibration,
    comparison,
    cost,
    curves,
    data,
    fairness,
    fairness_details,
    flow,
    goal,
    grey_zone,
    group_scores,
    narrative,
    net_benefit,
    outcomes,
    periods,
    pins,
    recalibration,
    requirements,
    results,
    retest,
    review_demo,
    sites,
    slices,
    threshold,
    workload,
)
lazy from ...disclosure import ExportData, build_export_data
lazy from ...io.examples import DEMOS

# In the terminal's order. The dataset's views follow those of the models, except for the first.
VIEWS: list[View] = [
    data.VIEW,
    threshold.VIEW,
    flow.VIEW,
    results.VIEW,
    review_demo.VIEW,
    alerts.VIEW,
    goal.VIEW,
    grey_zone.VIEW,
    retest.VIEW,
    fairness.VIEW,
    *fairness_details.VIEWS,
    group_scores.VIEW,
    *sites.VIEWS,
    periods.VIEW,
    *slices.VIEWS,
    calibration.VIEW,
    recalibration.VIEW,
    net_benefit.VIEW,
    workload.VIEW,
    curves.VIEW,
    comparison.VIEW,
    pins.VIEW,
    *cost.VIEWS,
    outcomes.VIEW,
    requirements.VIEW,
    *narrative.VIEWS,
]
# View names in one output's order. The ellipsis stands for the others, in the order of VIEWS.
type ViewOrder = Sequence[str | EllipsisType]
DOCUMENT_ORDER: ViewOrder = (
    *(
        "outcomes",
        "summary",
        "threshold",
        "flow",
        "results",
        "alerts",
        "curves",
        "calibration",
        "recalibration",
        "impact",
        ...,
    ),
    *(
        "fairness",
        "group_scores",
        "slices",
        "comparison",
        "cost",
        "limitations",
        "methods",
        "definitions",
        "provenance",
    ),
)


def sort_views(order: ViewOrder) -> list[View]:
    return sorted(VIEWS, key=lambda view: order.index(view.name if view.name in order else ...))


def iter_views(query: Query) -> Iterator[tuple[View, Query]]:
    """Yield each view that applies with its query, which for a model's view selects that model.

    With several outcomes, those are the views of them all. Each of `query.outcomes` has the rest.
    """
    if query.outcomes:
        return ((view, query) for view in (data.VIEW, outcomes.VIEW, requirements.VIEW))
    first, *others = VIEWS
    pairs = [(first, query)]
    for model_query in map(query.select_model, query.analysis.dataset.models):
        pairs += [(view, model_query) for view in others if view.scope == "model"]
    pairs += [(view, query) for view in others if view.scope == "dataset"]
    pairs = [p for p in pairs if query.analysis.dataset.has_outcomes or not p[0].needs_outcomes]
    return (pair for pair in pairs if pair[0].applies(pair[1].analysis))


def describe_views(query: Query) -> list[Block]:
    """Return the blocks that `evaluate` prints."""
    first, *others = (list(view.describe(q)) for view, q in iter_views(query))
    # The outcomes that are not in view are printed in full only on request.
    is_detailed = query.show or query.match or query.what_if or query.run_retest
    for name, part in query.outcomes.items():
        if is_detailed or name == query.analysis.outcome:
            _, *pairs = iter_views(replace(part, requirements=(), is_wide=query.is_wide))
            first += [Heading(f"Outcome: {name}", 1), *(*view.describe(q) for view, q in pairs)]
    return list(filter(None, chain(first, *others)))


def get_export_data(analysis: Analysis) -> ExportData:
    """Run the disclosure step. This is the only call through which exports read `analysis`."""
    analysis.dataset.require_outcomes()
    public_names = [demo.title for demo in DEMOS.values()]
    disclosers = {view.name: view.disclose for view in VIEWS if view.applies(analysis)}
    return build_export_data(analysis, public_names=public_names, disclosers=disclosers)


def list_exported_views(export_data: ExportData, order: ViewOrder) -> list[View]:
    views = (view for view in sort_views(order) if view.name in export_data.view_data)
    return [view for view in views if view.has_content(export_data)]
