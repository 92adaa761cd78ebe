"""Server memory over repeated uploads and page views, equivalent to an hour of use."""

from collections.abc import Sequence

import psutil

from .browsing import start_product
from .inputs import Case
from .tables import print_heading, print_row

LOADS, ROWS = 20, 200_000
_SHAPES = ("plain", "30-groups", "patients", "rare")


def benchmark_memory(_: Sequence[Case]) -> None:
    print_heading(
        f"Server memory over {LOADS} uploads of {ROWS:,} rows", "Uploads", "Pages", "Memory"
    )
    with start_product(Case("plain", ROWS)) as started:
        app, pid = started.app, started.pid
        titles = app.list_titles()
        for load in range(1, LOADS + 1):
            app.upload(Case(_SHAPES[load % len(_SHAPES)], ROWS, seed=load).get_file("csv"))
            for title in titles:
                app.go_to_page(title)
            if load % len(_SHAPES) == 0:
                print_row(
                    load,
                    load * len(titles),
                    f"{psutil.Process(pid).memory_info().rss / 1e6:.0f} MB",
                )
