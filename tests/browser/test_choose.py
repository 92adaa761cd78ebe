from playwright.sync_api import expect

from tests.support.browser import ROOT


def test_one_click_applies_a_goal_everywhere(open_app):
    app = open_app("choose")
    app.page.get_by_text("Find 95% of cases").click()

    app.wait_until_idle().click("everywhere")

    expect(app.page.get_by_test_id("answer")).to_contain_text(f"is {app.threshold}.")
    counts = app.go_to_page("Explore").read_counts()
    assert 0.95 <= counts["tp"] / (counts["tp"] + counts["fn"]) < 0.96


def test_whether_the_goal_is_met_follows_the_drag(open_app):
    app = open_app("choose")
    app.page.get_by_text("Find 95% of cases").click()
    on_slider = app.wait_until_idle().page.locator("tbody .tl-met").first

    with app.hold_slider(0.5):
        expect(on_slider).to_have_text("✕ Not met")
        app.move_pointer(0.005)
        expect(on_slider).to_have_text("✓ Met")


def test_limits_combine_into_an_impossible_goal(open_app):
    app = open_app("choose")
    app.page.get_by_text("Find 95% of cases").click()

    app.wait_until_idle().click("Add a limit")

    expect(app.page.get_by_test_id("answer")).to_contain_text("This goal is impossible")
    expect(app.page.get_by_role("button", name="everywhere")).to_have_count(3)


def test_a_pin_keeps_its_name_and_brings_its_threshold_back(open_app):
    app = open_app("choose").click("Compare pins", "tab").type_threshold(0.3125)
    app.page.get_by_role("textbox", name="Name").fill("<i>*Ward*</i>")
    app.click("Pin this threshold").type_threshold(0.6)

    app.click("Use 0.3125")

    assert app.threshold == 0.3125
    expect(app.page.get_by_role("columnheader", name="<i>*Ward*</i>")).to_be_visible()


def test_a_locked_threshold_stays_put_and_is_tested_on_a_second_file(open_app, tmp_path):
    second = tmp_path / "second.csv"
    second.write_text("outcome,risk\n" + "1,0.9\n" * 100 + "1,0.1\n" * 100 + "0,0.1\n" * 90)
    app = open_app("choose").click("Lock and test", "tab").click("Lock the threshold")
    with app.hold_slider(0.8):
        app.move_pointer(0.9)
    assert app.wait_until_idle().threshold == 0.2

    app.page.locator("input[type=file]").set_input_files(second)

    expect(app.page.get_by_test_id("retest")).to_contain_text("to 50.0%, by more than chance")
    app.click("Grey zone", "tab").click("Lock and test", "tab")
    expect(app.page.get_by_test_id("retest")).to_be_visible()


def test_a_differently_coded_outcome_is_corrected_in_the_app(open_app, tmp_path):
    second = tmp_path / "second.csv"
    second.write_text("outcome,risk\n" + "2,0.9\n" * 75 + "2,0.1\n" * 25 + "1,0.1\n" * 90)
    app = open_app("choose").click("Lock and test", "tab").click("Lock the threshold")
    app.page.locator("input[type=file]").set_input_files(second)

    app.select_option("Positive values", "2")

    expect(app.page.get_by_test_id("retest")).to_contain_text("to 75.0%")


def test_the_same_file_again_is_not_called_a_test(open_app):
    app = open_app("choose").click("Lock and test", "tab").click("Lock the threshold")

    app.page.locator("input[type=file]").set_input_files(ROOT / "data" / "nhanes_diabetes.csv")

    expect(app.page.get_by_text("so this is not a test")).to_be_visible()


def test_a_fairness_rule_moves_the_choice_and_is_checked_on_the_slider(open_app):
    app = open_app("choose")
    rule = app.page.get_by_role("row", name="Equal opportunity by Ethnicity").locator(".tl-met")
    unconstrained = app.page.get_by_test_id("answer").inner_text()

    app.click("Add a fairness rule")

    expect(app.page.get_by_test_id("answer")).not_to_have_text(unconstrained)
    expect(rule).to_have_text(["✕ Not met", "✓ Met"])
    app.click("everywhere")
    expect(rule).to_have_text(["✓ Met", "✓ Met"])


def test_three_columns_fit_a_phone(open_app):
    table = open_app("choose", width=420).page.get_by_role("region", name="Thresholds side by side")

    assert table.evaluate("box => box.scrollWidth <= box.clientWidth")
