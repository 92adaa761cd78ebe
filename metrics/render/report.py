"""Renders the views as one self-contained HTML file."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import count, groupby

import numpy as np

from ..dataset.analysis import Analysis
from ..disclosure import ExportData
from ..errors import InputError
from ..settings import ReportOptions
from ..views.elements import palette
from ..views.elements.markup import Deferred, Raw, Tag, div, tag
from ..views.registry import DOCUMENT_ORDER, get_export_data, list_exported_views, sort_views
from ..views.view import Section, View
from . import live_panel
from .html_page import build_policy, load_template, read_asset
lazy from ..views.report import layout, methods, privacy
lazy from ..views.report.slider import build_report_slider

_PAPER_RULES = {"auto": "", "a4": "@page{size:A4}", "letter": "@page{size:letter}"}
_SVG_ID = re.compile(r'(<(?:clipPath|pattern|mask)\b[^<>]*? id="|="url\(#)([\w-]+)')
_TEST_ID = re.compile(r' data-testid="[^"<>]*"(?=[^<>]*>)')


def list_section_titles(analysis: Analysis | None = None) -> dict[str, str]:
    """Return the title of each section by name. With `analysis`, only those with content."""
    views = sort_views(DOCUMENT_ORDER)
    if analysis is not None:
        views = list_exported_views(get_export_data(analysis), DOCUMENT_ORDER)
    return {view.name: view.title for view in views if view.section or view.export}


def render_report(analysis: Analysis) -> str:
    """Return the report, with the options in `analysis.settings.report`."""
    data, today = get_export_data(analysis), date.today()
    options, views = data.settings.report, select_views(data)
    # Live sections come first, so that their one slider is on the first screen.
    # The overview of several outcomes precedes it, because the slider moves only one of them.
    views.sort(key=lambda view: (view.name != "outcomes", not _get_section(view).live))
    sample = methods.describe_sample(data)
    script = live_panel.read_script() + read_asset("report.js")
    style = palette.build_style_sheet() + read_asset("report.css") + _PAPER_RULES[options.paper]
    return "<!doctype html>\n" + load_template("report.html.jinja").render(
        data=data,
        title=options.title.strip() or ReportOptions.title,
        notes=options.notes.strip(),
        facts=(data.model, data.data_name, sample, f"{today.day} {today:%B %Y}"),
        protection=privacy.describe_protection(data),
        views=views,
        # Every section is built before any is written, so that the charts render meanwhile.
        sections=list(_SectionBuilder(data).build_sections(views)),
        policy=build_policy(script),
        style=Raw(style),
        script=Raw(script),
    )


def select_views(data: ExportData) -> list[View]:
    """Return the views that have content and that `settings.report.sections` includes."""
    known, names = list_section_titles(), data.settings.report.sections
    for name in names or ():
        if name not in known:
            raise InputError(f"{name!r} is not a section. Choose from: {', '.join(known)}.")
    views = list_exported_views(data, DOCUMENT_ORDER)
    return [view for view in views if view.name in (known if names is None else names)]


def _get_section(view: View) -> Section:
    return view.section or Section(
        fixed=lambda data: map(layout.build_block, view.build_export_blocks(data))
    )


class _SectionBuilder:
    """Writes live content twice: packed for the script, and static for print or without scripts."""

    def __init__(self, data: ExportData) -> None:
        self._data, self._stops = data, data.grid.stops
        self._stop_index = int(np.searchsorted(self._stops, data.current.threshold))
        # The slider starts at the threshold, so it needs the counts there.
        self._has_counts = data.current.counts is not None
        self._copy_numbers = count()

    def build_sections(self, views: list[View]) -> Iterator[Tag]:
        """Yield the sections, with one slider above each run of live ones."""
        for is_live, run in groupby(views, lambda view: _get_section(view).live is not None):
            sections = list(map(self._build_section, run))
            if is_live and self._has_counts and len(self._stops) > 1:
                slider = self._pack_content(build_report_slider(self._data))
                yield div("", div("rp-slider", slider), sections)
            else:
                yield from sections

    def _build_section(self, view: View) -> Tag:
        section, data = _get_section(view), self._data
        children: list[Tag | Deferred] = [tag("h2", "rp-heading", view.title)]
        if section.live and self._has_counts:
            content = section.live(data)
            children += [self._pack_content(content), div("rp-fixed", self._render_static(content))]
        elif section.live:
            if section.without_counts:
                content = section.without_counts(data)
            else:
                content = layout.build_paragraph(privacy.describe_withheld_counts(data))
            children.append(self._render_static(div("rp-flow", content)))
        if section.fixed:
            children.append(self._render_static(div("rp-flow", section.fixed(data))))
        return tag("section", "rp-section", children, id=view.name)

    def _pack_content(self, content: Tag) -> Tag:
        packed = Deferred(
            lambda: Raw(live_panel.pack_panel(content, self._stops, self._stop_index))
        )
        return div("rp-live", tag("script", "", packed, type="application/json"))

    def _render_static(self, content: Tag) -> Deferred:
        # Clips, masks and patterns in a hidden SVG do not render, so each copy needs its own ids.
        replacement = rf"\1\2-{next(self._copy_numbers)}"

        def write_content() -> Raw:
            html = content.to_html(self._stop_index)
            return Raw(_TEST_ID.sub("", _SVG_ID.sub(replacement, html)))

        return Deferred(write_content)
