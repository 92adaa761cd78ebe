"""Mounts live panels, and synchronises the threshold between the browser and Python."""

import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from metrics.core.arrays import Array
from metrics.dataset.locking import get_provenance
from metrics.render import live_panel
from metrics.render.html_page import read_asset
from metrics.views.elements import palette
from metrics.views.elements.markup import Tag
from metrics.views.provenance import get_origin_label

from .workspace import Workspace

_DIRECTORY = Path(__file__).parent


def _read_scripts(*names: str) -> str:
    return "".join((_DIRECTORY / f"{name}.js").read_text("utf-8") for name in names)


_SOURCES = {
    "panel": {
        "html": '<div class="tl"></div>',
        "js": live_panel.read_script() + _read_scripts("panel"),
    },
    "cursor": {"js": live_panel.read_script() + _read_scripts("tab", "barrier", "cursor")},
    "presentation": {"js": read_asset("presentation.js") + "export default () => {};"},
    "tab": {
        "js": _read_scripts("tab") + 'export default (c) => c.setStateValue("tab", readTab());'
    },
}
_STYLE = (
    f"<style>{palette.build_style_sheet()}{(_DIRECTORY / 'app.css').read_text('utf-8')}</style>"
)


def _register_component(name: str) -> ComponentRenderer:
    # Registering the same definition again is harmless, and AppTest starts each run without it.
    return st.components.v2.component(
        f"thresholdlab_{name}", isolate_styles=False, **_SOURCES[name]
    )


def pack_content(content: Tag, stops: Array | None = None) -> bytes:
    body = live_panel.pack_panel(content, np.array([]) if stops is None else stops).encode()
    return hashlib.blake2b(body, digest_size=16).hexdigest().encode() + body


def mount_style() -> None:
    st.html(_STYLE)


def mount_presentation_assets() -> None:
    app_style = (_DIRECTORY / "presentation.css").read_text("utf-8")
    st.html(f"<style>{read_asset('presentation.css')}{app_style}</style>")
    _register_component("presentation")(key="presentation-script")


def mount_panel(name: str, data: bytes) -> None:
    _register_component("panel")(key=f"panel-{name}", data=data)


def request_previous_tab() -> tuple[str | None, bool]:
    """Return the tab ID stored in the browser, and whether the page that stored it was unloaded.

    Stops the script run until the browser has answered.
    """
    tab = _register_component("tab")(key="previous-tab", on_tab_change=lambda: None).get("tab")
    if tab is None:
        st.stop()
    return tab.get("id"), bool(tab.get("unloaded"))


@dataclass
class _Cursor:
    """The threshold state that was last sent to the browser."""

    # The data's digest and the outcome, since outcomes may share a score column.
    source: tuple[str, str] = "", ""
    model: str = ""
    value: float = 0.0
    # Changes only when Python moves the threshold. Reports under an older revision are ignored.
    revision: str = ""
    # Sequence number of the last report that was processed.
    acknowledged: int = 0


def apply_cursor_report(workspace: Workspace) -> None:
    """Apply the browser's latest threshold, once.

    This is not a widget callback, because a rerun that interrupts a callback discards it.
    """
    cursor = st.session_state.setdefault("cursor-state", _Cursor())
    report = st.session_state.get("cursor", {}).get("report")
    if not report or report["sequence"] <= cursor.acknowledged:
        return
    cursor.acknowledged = report["sequence"]
    source = workspace.dataset.digest, workspace.analysis.outcome
    if (report["revision"], source) != (cursor.revision, cursor.source):
        return
    if cursor.model not in workspace.dataset.models:
        return
    # A callback in this run may have moved or locked the threshold, or changed the model in view.
    threshold = workspace.analysis.select_model(cursor.model).threshold
    if not threshold.locked and threshold.value == cursor.value != report["value"]:
        cursor.value = float(report["value"])
        workspace.move_threshold(cursor.value, cursor.model)


def mount_cursor(workspace: Workspace) -> None:
    """Send the threshold in use to the browser, and acknowledge its latest report."""
    analysis, cursor = workspace.analysis, st.session_state["cursor-state"]
    threshold = analysis.threshold
    position = (analysis.dataset.digest, analysis.outcome), analysis.model, threshold.value
    if (cursor.source, cursor.model, cursor.value) != position:
        cursor.source, cursor.model, cursor.value = position
        cursor.revision = secrets.token_hex(4)
    label = get_origin_label(get_provenance(analysis))
    origin = "" if label == "Chosen by hand" else label
    data = {
        "value": threshold.value,
        "revision": cursor.revision,
        "acknowledged": cursor.acknowledged,
        "tab_id": st.session_state.get("tab_id"),
        "locked": threshold.locked,
        "origin": "Locked on the Choose page" if threshold.locked else origin,
    }
    _register_component("cursor")(key="cursor", data=data, on_report_change=lambda: None)
