"""The screens of the offline presentation, from data that passed the disclosure step."""

from dataclasses import replace

from ...disclosure import ExportData
from ...settings import ReportOptions
from .. import wording
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..report import caveats, group_text, methods, privacy
from ..report.slider import build_export_slider
from .frame import build_navigation, build_screen, describe_threshold, emphasize_text
from .groups import build_groups_screen
from .impact import build_impact_screen
from .sites import build_site_choice
from .uncertainty import build_uncertainty_screen, list_caveats

_NO_COUNTS = "There are no figures to present at this threshold."


def build_offline_presentation(data: ExportData) -> Tag:
    """Return the screens, whose arrays have one value for each of `data.grid.stops`."""
    # The slider's own sentence explains yes/no predictions.
    notices = tuple(notice for notice in data.notices if notice.kind != "hard_labels")
    warnings = caveats.list_warnings(replace(data, notices=notices))
    if not data.is_protected:
        warnings["Full detail"] = privacy.UNPROTECTED
    banners = [
        tag("p", "pr-warning", emphasize_text(f"{k}. "), text) for k, text in warnings.items()
    ]
    settings, model, counts = data.settings, data.current, data.current.counts
    if counts is None:
        cause = tag("p", "pr-message", privacy.describe_withheld_counts(data))
        return div("pr-content", banners, build_screen(0, _NO_COUNTS, cause))

    stops, stop_counts = data.grid.stops, data.stop_counts
    labels = wording.format_score_threshold(model.scale, stops)
    pins = {name: pin.threshold for name, pin in data.pins.items() if pin.model == data.model}
    if model.threshold not in pins.values():
        name = "Locked" if data.is_locked else "Start"
        pins = {f"{name} threshold" if name in pins else name: model.threshold} | pins
    slider = build_export_slider(data)

    is_moved = formats.format_boolean(stops != model.threshold)
    note = span("pr-gap", "These figures do not follow the slider.", data_shown=is_moved)
    scope = describe_threshold(model.scale, model.threshold)
    filters = methods.list_source_facts(data).get("Filtered on", "")
    limits = list_caveats(counts, model.flow, data.provenance, settings, filters)
    if len(stops) > 1:
        # The provenance describes the exported threshold, wherever the slider is.
        heading = f"The threshold of {wording.format_score_threshold(model.scale, model.threshold)}"
        limits = {heading if key == "The threshold" else key: text for key, text in limits.items()}
    protection = privacy.describe_protection(data) if data.is_protected else ""
    if data.has_omitted_thresholds:
        protection += " A pin or grey zone that could reveal a few people's outcomes is left out."
    title = settings.report.title.strip() * (settings.report.title != ReportOptions.title)
    sites = data.view_data.get("sites")
    site_choice = sites and build_site_choice(
        sites, sites.column, settings.practice, sites.withheld_count
    )
    no_groups = group_text.explain_no_groups(data)
    return div(
        "pr-content",
        banners,
        build_impact_screen(slider, stops, labels, stop_counts, settings, pins),
        build_groups_screen(data.attributes, settings, scope, no_groups, note, sites=site_choice),
        build_uncertainty_screen(
            stop_counts, describe_threshold(model.scale, stops), settings, limits, protection
        ),
        build_navigation(settings.selection.label, title, data.data_name),
    )
