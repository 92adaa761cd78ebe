import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize(
    ("tab", "part"),
    [
        ("Overview", ".tl-worst"),
        ("Gauges", ".tl-gauges"),
        ("Each group", ".tl-forest"),
        ("Each group", ".tl-tallies"),
    ],
)
def test_figures_follow_the_drag_before_release(open_app, tab, part):
    app = open_app("fairness").click(tab, "tab")
    figures = app.page.locator(part)
    before = figures.text_content()

    with app.hold_slider(0.2):
        app.move_pointer(0.4)
        expect(figures).not_to_have_text(before)
        # Rows below the window's edge are drawn once the pointer rests.
        app.page.wait_for_timeout(1000)
        during = figures.text_content()

    app.wait_until_idle()
    assert figures.text_content() == during


def test_a_listed_range_leads_to_a_threshold_where_the_rules_hold(open_app):
    app = open_app("fairness").click("Gaps by threshold", "tab")
    holds = app.page.get_by_test_id("rules-hold")
    expect(holds).to_have_text("They do not hold here")

    app.click("Go to")

    expect(holds).to_have_text("They hold here")


def test_chosen_rules_become_constraints_on_the_choose_page(open_app):
    app = open_app("fairness").click("Gaps by threshold", "tab")

    app.click("Choose a threshold under these rules")

    expect(app.page.get_by_role("heading", name="Choose", level=1)).to_be_visible()
    expect(app.page.get_by_text("with equal opportunity by Ethnicity").first).to_be_visible()


def test_the_controls_show_their_settings_after_a_change_of_page(open_app):
    options = {"Model": "Boosted model", "Compare groups by": "Sex"}
    app = open_app("fairness")
    for label, option in options.items():
        app.select_option(label, option)

    for title in ("Explore", "Fairness", "Explore"):
        app.go_to_page(title)
        for label, option in options.items():
            expect(app.page.get_by_role("combobox", name=label)).to_have_value(option)


def test_the_reference_can_be_changed_and_is_named(open_app):
    app = open_app("fairness").click("Gauges", "tab")
    card = app.page.locator(".tl-gauge-card")
    expect(card).to_contain_text("Compared with White")

    app.select_option("Reference group", "Reference: Asian")
    expect(card).to_contain_text("Compared with Asian")

    app.select_option("Crossed with", "Crossed with Sex")
    expect(card).to_contain_text("Asian × Female")
