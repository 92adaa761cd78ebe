"""Every page and tab in Chromium: the first visit, going back, the drag and the release."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from .browsing import Started, TimedApp, start_product, time_plain_app
from .inputs import Case
from .tables import format_duration, format_ratio, print_transposed, read_peak_gigabytes


def _time_drags(app: TimedApp) -> list[float]:
    """Return the medians of `time_drag` and `time_settling` over three drags."""
    drags = ((0.05, 0.75), (0.75, 0.05), (0.05, 0.5))
    runs = [(*app.time_drag(*ends), app.time_settling()) for ends in drags]
    return [median(timings) for timings in zip(*runs, strict=True)]


def _time_tour(
    started: Started,
) -> tuple[dict[str, float], dict[str, float], dict[str, list[float]]]:
    app, live = started.app, {}
    first = {"Explore, on a new server": started.first_visit}
    for view in app.iter_views():
        first[view] = app.time_settling()
        if app.slider.count():
            live[view] = _time_drags(app)
    home, *others = app.list_titles()
    del first[home]
    visitor = TimedApp(app.page.context.browser, app.address)
    first["Explore, for a new visitor"] = visitor.time_opening()
    visitor.page.context.close()
    rounds = [
        {title: app.go_to_page(title).time_settling() for title in [*others, home]}
        for _ in range(5)
    ]
    return first, {title: median(timings[title] for timings in rounds) for title in rounds[0]}, live


def benchmark_pages(cases: Sequence[Case]) -> None:
    tables: dict[str, dict[str, dict[str, str]]] = {}
    for case in cases:
        plain_start, plain = time_plain_app(case)
        with start_product(case) as started:
            first, back, live = _time_tour(started)
            peak = read_peak_gigabytes(Path(f"/proc/{started.pid}/status").read_text())
        released = {name: timings[3] for name, timings in live.items()}
        sections = {
            "From the command to the first page": {
                "The plain app": format_duration(plain_start),
                "Explore": format_duration(started.from_command),
            },
            "The server's peak memory": {"After every page and tab": f"{peak:.2f} GB"},
            "Drag: updates a second, p95 pointer to paint, messages to Python": {
                name: f"{rate:.0f}, {format_duration(delay)}, {sent}"
                for name, (rate, delay, sent, _) in live.items()
            },
            "First visit, and how many of the plain app's reruns that is": {
                "The plain app's rerun": format_duration(plain),
                **{
                    name: f"{format_duration(s)}, {format_ratio(s / plain)}"
                    for name, s in first.items()
                },
            },
            **{
                f"{action}, and how much faster than the plain app's rerun": {
                    name: f"{format_duration(s)}, {format_ratio(plain / s)}"
                    for name, s in seconds.items()
                }
                for action, seconds in (("Going back", back), ("Releasing the slider", released))
            },
        }
        for title, column in sections.items():
            tables.setdefault(title, {})[str(case)] = column
    for title, columns in tables.items():
        print_transposed(title, "Page", columns)
