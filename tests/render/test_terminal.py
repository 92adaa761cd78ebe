"""The layout of tables in a terminal."""

import pytest

from metrics.render.terminal import render_terminal
from metrics.views.blocks import Table


@pytest.mark.parametrize("wrap", [True, False])
def test_cells_are_not_parsed_as_markup(wrap):
    table = Table(["[bold]a[/bold]", ":smile:"], [["[/x]", "\x1b[31m"]], wrap=wrap)

    assert render_terminal([table]).split() == ["[bold]a[/bold]", ":smile:", "[/x]", r"\x1b[31m"]


@pytest.mark.parametrize("width", [40, 80, 120])
def test_a_wide_table_fits_and_keeps_each_interval_whole(width, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    cells = [f"{index}.5% ({index}.1% to {index}.9%)" for index in range(10, 19)]

    text = render_terminal([Table(["Group", *"ABCDEFGHI"], [["North", *cells]])])

    assert max(map(len, text.splitlines())) <= width
    assert all(piece in text for cell in cells for piece in cell.split(" ", 1))
