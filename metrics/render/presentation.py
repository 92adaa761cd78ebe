"""Renders the presentation as one self-contained HTML file."""

import numpy as np

from ..dataset.analysis import Analysis
from ..views.elements import palette
from ..views.elements.markup import Raw
from ..views.registry import get_export_data
from . import live_panel
from .html_page import build_policy, load_template, read_asset
lazy from ..views.presentation.offline import build_offline_presentation

_MOUNT_SCRIPT = """
const root = document.querySelector(".pr");
thresholdLab.set(Number(root.dataset.threshold));
thresholdLab.mount(root, JSON.parse(document.getElementById("panel").textContent));
"""


def render_presentation(analysis: Analysis) -> str:
    """Return the presentation, under the same disclosure rules as the report."""
    data = get_export_data(analysis)
    content, stops = build_offline_presentation(data), data.grid.stops
    index = int(np.searchsorted(stops, data.current.threshold))
    script = live_panel.read_script() + read_asset("presentation.js") + _MOUNT_SCRIPT
    return "<!doctype html>\n" + load_template("presentation.html.jinja").render(
        title=f"{data.model}: presentation",
        threshold=repr(data.current.threshold),
        # A viewer without scripts, such as a phone's file preview, shows this copy.
        content=Raw(content.to_html(index)),
        panel=Raw(live_panel.pack_panel(content, stops, index)),
        policy=build_policy(script),
        style=Raw(palette.build_style_sheet() + read_asset("presentation.css")),
        script=Raw(script),
    )
