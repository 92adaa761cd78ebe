"""Cached slider stops, counts and packed panels of a workspace. Nothing here calls Streamlit."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from metrics.analyses.fairness.gaps import Audit
from metrics.analyses.fairness.groups import split_by_attribute
from metrics.core.arrays import Array
from metrics.core.counts import Counts
from metrics.core.downsampling import select_curve_thresholds
from metrics.dataset.analysis import Analysis
from metrics.dataset.threshold_grid import compute_slider_stops
from metrics.terminology import use_terms
from metrics.views import curves, distribution, wording
from metrics.views.elements.axis import ThresholdAxis
from metrics.views.elements.markup import Tag
from metrics.views.elements.plot import Plot
from metrics.views.live.overview import build_overview_panel
from metrics.views.live.slider import build_slider

from . import live, startup
from .workspace import Workspace


class Panels:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.analysis: Analysis = workspace.analysis
        self.settings, self.methods = self.analysis.settings, self.analysis.methods
        self.predictions = self.analysis.model_scores

    def get_or_compute[T](self, name: str, compute: Callable[[], T], *inputs: object) -> T:
        """Cache `compute()` by dataset, selected model, interval methods and `inputs`."""
        cache = self.workspace.cache
        return cache.get_or_compute(name, compute, self.analysis.model, self.methods, *inputs)

    @cached_property
    def axis(self) -> ThresholdAxis:
        return self.predictions.get_or_compute(
            "axis", lambda: ThresholdAxis(compute_slider_stops(self.predictions))
        )

    @cached_property
    def _extra_stops(self) -> tuple[float, ...]:
        """Pinned and typed thresholds that are not marks. The last typed one is retained."""
        typed, model = self.workspace.typed_thresholds, self.analysis.model
        if (value := self.analysis.threshold.value) not in self.axis.marks:
            typed[model] = value
        values = [pin.value for pin in self.settings.pins if pin.model == model]
        values += [typed[model]] if model in typed else []
        return tuple(np.setdiff1d(values, self.axis.marks).tolist())

    @cached_property
    def stops(self) -> Array:
        """Every threshold that the slider can select, ascending."""
        return np.union1d(self.axis.marks, self._extra_stops)

    @cached_property
    def stop_labels(self) -> Array:
        return wording.format_score_threshold(self.predictions, self.stops)

    @cached_property
    def counts(self) -> Counts:
        """The confusion counts at each stop."""
        compute = partial(self.predictions.ranking.compute_counts, self.stops)
        return self.get_or_compute("counts", compute, self._extra_stops)

    def get_curve(self, kind: str, **size: Any) -> Plot:
        """Return the plot of one of `CURVES` for the selected model."""

        def draw_curve() -> Plot:
            ranking = self.predictions.ranking
            counts = ranking.compute_oriented_counts(select_curve_thresholds(ranking))
            plot = curves.build_curve_plot(kind, {self.analysis.model: counts}, self.methods)
            return replace(plot, **size)

        return self.get_or_compute("curve", draw_curve, kind, size)

    def pack_panel(self, name: str, build: Callable[[], Tag], *inputs: object) -> bytes:
        def pack_content() -> bytes:
            return live.pack_content(build(), self.stops)

        return self.get_or_compute(f"panel-{name}", pack_content, self._extra_stops, *inputs)

    def build_slider(self, *, tall: bool = False, typing: bool = True) -> Tag:
        return build_slider(
            self.predictions,
            self.axis,
            self.stops,
            self.counts,
            self.predictions.get_or_compute("backdrop", self._build_backdrop),
            tall=tall,
            typing=typing,
            has_outcomes=self.analysis.dataset.has_outcomes,
        )

    def pack_slider(self, *, tall: bool) -> bytes:
        return self.pack_panel("slider", partial(self.build_slider, tall=tall), tall)

    def pack_overview(self) -> bytes:
        attribute, fairness = self.analysis.attribute, self.settings.fairness

        def build_content() -> Tag:
            audit = None
            if attribute is not None:
                groups = split_by_attribute(self.predictions, attribute)
                audit = Audit(groups, self.stops, fairness, self.methods)
            curve = self.get_curve("pr", width=300, height=198)
            return build_overview_panel(self.analysis, self.stops, self.counts, curve, audit)

        is_locked = self.analysis.threshold.locked
        return self.pack_panel("overview", build_content, attribute, fairness, is_locked)

    def _build_backdrop(self) -> Plot:
        return distribution.to_backdrop(self.build_distribution_plot())

    def build_distribution_plot(self) -> Plot:
        predictions = self.predictions
        edges = distribution.select_bar_edges(self.axis, predictions.cohort.size)
        counts = predictions.ranking.compute_counts(edges, clustered=False)
        return distribution.build_distribution_plot(
            self.axis, edges, counts, lower_is_positive=predictions.lower_is_positive
        )


def prepare_first_page() -> None:
    """Fill `startup.initial_cache` with the panels of the Explore page."""
    panels = Panels(Workspace(*startup.get_initial_state(), startup.initial_cache))
    with use_terms(panels.settings.terms):
        panels.pack_slider(tall=True)
        panels.pack_overview()
