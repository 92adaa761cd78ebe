"""The context of a page script: the visitor's analysis, the toolbar and live panels."""

from collections.abc import Callable

from metrics.views.elements.markup import Tag

from ..runtime import live, session
from ..runtime.panels import Panels
from .controls import enter_page
from .notices import show_data_warnings
from .toolbar import show_toolbar


class Page(Panels):
    """Draws the toolbar. Each page creates its own, because a direct link can bypass app.py."""

    def __init__(
        self,
        title: str,
        *,
        with_model: bool = True,
        with_warnings: bool = True,
        needs_outcomes: bool = True,
    ) -> None:
        super().__init__(session.get_workspace())
        enter_page(title)
        live.mount_style()
        live.mount_cursor(self.workspace)
        self.toolbar = show_toolbar(self.workspace, title, with_model=with_model)
        if with_warnings:
            show_data_warnings(self.workspace, all_models=not with_model)
        if needs_outcomes:
            self.analysis.dataset.require_outcomes()

    def show_live_panel(self, name: str, build: Callable[[], Tag], *inputs: object) -> None:
        """Show a panel that follows the slider. Its arrays have one value for each of `stops`."""
        live.mount_panel(name, self.pack_panel(name, build, *inputs))

    def show_panel(self, name: str, content: Tag) -> None:
        """Show static markup."""
        live.mount_panel(name, live.pack_content(content))

    def show_cached_panel(self, name: str, build: Callable[[], Tag], *inputs: object) -> None:
        self.show_panel(name, self.get_or_compute(name, build, *inputs))

    def show_slider(self, *, tall: bool = False) -> None:
        live.mount_panel("slider", self.pack_slider(tall=tall))
