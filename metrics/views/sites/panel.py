"""The live panel of the Sites page: a sentence and a forest plot that follow the threshold."""

from typing import Any

import numpy as np

from ...analyses.grouped import Groups
from ...analyses.sites.pooled import TOO_FEW_SITES, pool_sites, summarize_folds
from ...analyses.sites.summary import count_sites_per_patient, split_by_kind
from ...core.arrays import Array
from ...core.cohort import MISSING_GROUP
from ...core.estimate import Estimates
from ...core.registry import ALL_METRICS, METRICS
from ...dataset.predictions import Predictions
from ...settings import Methods
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import build_card, build_hint, build_note, build_term
from ..fairness.by_group import build_forest_rows
from . import sentences


def build_sites_panel(
    predictions: Predictions, name: str, methods: Methods, stops: Array, rows: slice
) -> Tag:
    """Return the panel of the metric `name`. It draws the sites in `rows`, and pools them all."""
    sites, metric = split_by_kind(predictions, "site"), ALL_METRICS[name]
    overlap = count_sites_per_patient(predictions)
    estimates, pooled = pool_sites(sites, name, methods, stops, overlap)
    prediction, level = pooled.prediction, formats.format_level(methods.level)
    parts = sentences.list_prediction_parts(metric, methods.level, prediction.low, prediction.high)
    value = formats.format_styled(pooled.mean.value, metric.style)
    heterogeneity = [
        build_hint("I²", "The share of the variation between sites that chance does not explain."),
        " is ",
        formats.format_percent(pooled.i_squared, 0),
        ". ",
    ]
    site_count = formats.format_count(pooled.site_count)
    details = div(
        "tl-site-details",
        ["Pooled over ", site_count, f" of {len(sites.names):,} sites, it is ", value, ". "],
        heterogeneity,
        sentences.describe_heterogeneity(pooled.i_squared),
        " ",
        sentences.describe_site_count(pooled.site_count),
    )
    summary = _build_summary(parts, details, pooled.site_count > 1, TOO_FEW_SITES)
    forest = build_forest_rows(
        metric,
        _label_groups(sites)[rows],
        _drop_fixed_axis(name, estimates[rows]),
        {
            "Pooled": _drop_fixed_axis(name, pooled.mean),
            "Next hospital": _drop_fixed_axis(name, prediction),
        },
    )
    notes = [sentences.POOLING_METHOD]
    notes += ["Rows with no site are not pooled."] * (MISSING_GROUP in sites.names)
    notes += ["Intervals allow for patients seen at several sites."] * (overlap > 1)
    aside = f"Bars are {level} intervals; the dashed line is the pooled value"
    title = [build_term(metric), " by site"]
    card = build_card(title, forest, build_note(" ".join(notes)), aside=aside, classes="tl-sites")
    return div("tl-stack", summary, card)


def build_folds_panel(
    predictions: Predictions, name: str, methods: Methods, stops: Array, rows: slice
) -> Tag:
    folds, metric = split_by_kind(predictions, "fold"), ALL_METRICS[name]
    estimates, spread = summarize_folds(folds, name, methods, stops)
    reason = "Fewer than two folds have a value."
    parts = sentences.list_spread_parts(metric, spread)
    details = div("tl-site-details", sentences.FOLD_METHOD)
    summary = _build_summary(parts, details, spread.fold_count > 1, reason)
    mean = Estimates(
        value=spread.mean,
        low=spread.minimum,
        high=spread.maximum,
        level=methods.level,
        method="",
        reasons=((spread.fold_count == 0, reason),),
    )
    forest = build_forest_rows(
        metric,
        _label_groups(folds)[rows],
        _drop_fixed_axis(name, estimates[rows]),
        {"Mean and range": _drop_fixed_axis(name, mean)},
    )
    level = formats.format_level(methods.level)
    aside = f"A fold's bar is its {level} interval; the dashed line is the mean"
    card = build_card([build_term(metric), " by fold"], forest, aside=aside)
    return div("tl-stack", summary, card)


def _build_summary(parts: Any, details: Tag, is_defined: Array, reason: str) -> Tag:
    lead = [span("tl-value", part) if isinstance(part, np.ndarray) else part for part in parts]
    return div(
        "tl-card tl-site-summary",
        div("", tag("p", "tl-lead", lead), details),
        tag("p", "tl-lead", reason),
        data_defined=formats.format_boolean(is_defined),
        data_testid="site-summary",
    )


def _label_groups(groups: Groups) -> list[str]:
    names = (f"{groups.attribute.capitalize()} {n}" if n.isdigit() else n for n in groups.names)
    return [f"{name} ({size:,})" for name, size in zip(names, groups.sizes.tolist(), strict=True)]


def _drop_fixed_axis(name: str, estimates: Estimates) -> Estimates:
    """Remove the threshold axis of a metric that does not depend on the threshold."""
    return estimates if name in METRICS else estimates[..., 0]
