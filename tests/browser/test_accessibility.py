"""axe-core on our own markup, which is everything inside a live panel, and contrast everywhere."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from app import NAVIGATION
from tests.support import outcomes, sites


def find_serious_faults(page, within):
    response = Axe().run(page, context=within).response
    assert response["passes"]
    return [
        (fault["id"], node["html"][:160], node["failureSummary"])
        for fault in response["violations"]
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"][:3]
    ]


def find_low_contrast(page):
    """Return all text under 4.5:1, including large text, for which axe accepts 3:1."""
    options = {"runOnly": ["color-contrast"], "iframes": False}
    response = Axe().run(page, options=options).response
    return [
        (check["data"]["contrastRatio"], node["html"][:160])
        for rule in response["violations"] + response["passes"]
        for node in rule["nodes"]
        for check in node["any"]
        if check["data"] and check["data"].get("contrastRatio", 21) < 4.5
    ]


def iter_all_views(app, directory):
    """Open every view of the first demo, then each page that needs other data."""
    yield from app.iter_views()
    app.click("More pages")
    yield "More pages"
    app.page.keyboard.press("Escape")
    for index, step in enumerate(app.go_to_page("Present").page.locator(".pr-step").all()):
        step.click()
        yield f"Present: screen {index + 1}"
    for title, frame in {"Sites": sites.make_sites(), "Outcomes": outcomes.make_frame()}.items():
        frame.to_csv(path := directory / f"{title}.csv", index=False)
        app.upload(path).go_to_page(title)
        yield title
    demos = {"Hourly deterioration": ["Alerts", "Over time"], "A chart review": ["Plan the review"]}
    for demo, titles in demos.items():
        app.go_to_page("Data").click("Demos", "tab").click(demo)
        for title in titles:
            app.go_to_page(title)
            yield title


@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
def test_nothing_serious_on_any_page_or_tab(open_app, dark, tmp_path):
    app, faults = open_app(dark=dark), {}
    for view in iter_all_views(app, tmp_path):
        faults[view] = find_low_contrast(app.page)
        if app.page.locator(".tl > *").count():
            faults[view] += find_serious_faults(app.page, ".tl")
    assert faults.keys() >= {entry.title for entries in NAVIGATION.values() for entry in entries}
    assert faults.keys() >= {"Calibration: Recalibrate", "Report: Hand over"}
    assert {view: violations for view, violations in faults.items() if violations} == {}
