from playwright.sync_api import expect

EMISSIONS = (
    "timestamp,project_name,run_id,duration,emissions,energy_consumed\n"
    "2026-01-01T10:00:00,Boosted model,r1,90,0.5,2\n"
)


def test_matching_moves_the_model_to_the_rules_recall(open_app):
    app = open_app("compare").click("Head to head", "tab")

    app.select_option("Compared at", "Same recall")

    expect(app.page.locator(".tl-lead")).to_contain_text("no change in missed positives")


def test_files_joined_on_an_identifier_are_compared_on_the_rows_in_common(open_app, tmp_path):
    (first := tmp_path / "first.csv").write_text("id,y,score\na,1,.9\nb,1,.2\nc,0,.1\nd,0,.7\n")
    (second := tmp_path / "second.csv").write_text("id,score\nd,.3\nb,.8\na,.6\n")

    app = open_app().upload(first, second).go_to_page("Compare")

    expect(app.page.get_by_role("region", name="Results")).to_contain_text("3 (75.00%)")
    expect(app.click("Head to head", "tab").page.locator(".tl-lead")).to_contain_text(
        "1 more missed positive and 1 more false alarm, among the 3 that both scored"
    )


def test_codecarbon_and_typed_costs_reach_the_table(open_app, tmp_path):
    (path := tmp_path / "emissions.csv").write_text(EMISSIONS)
    app = open_app("compare").click("Time, energy", "tab")
    app.page.get_by_text("Read time and energy from CodeCarbon").click()
    app.page.locator("input[type=file]").set_input_files(path)

    app.click("Use these runs")
    app.page.get_by_label("Minutes").first.fill("3")
    app.page.keyboard.press("Enter")

    rows = app.page.get_by_role("region", name="Costs").locator("tbody tr")
    expect(rows.nth(0).locator("td")).to_have_text(["4,521", "3.00", "", "", "0.664", "", ""])
    expect(rows.nth(1).locator("td")).to_contain_text(["4,521", "1.50", "2.00", "0.414"])
    expect(app.page.get_by_text("Efficient: Boosted model.")).to_be_visible()
