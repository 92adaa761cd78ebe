from playwright.sync_api import expect

from tests.support.periods import lower_scores, make_year


def test_scores_alone_load_and_their_trend_follows_the_drag(open_app, tmp_path):
    lower_scores(make_year(), 7).drop(columns="y").to_csv(tmp_path / "scores.csv", index=False)
    app = open_app().upload(tmp_path / "scores.csv")
    assert app.list_titles() == ["Data", "Plan the review", "Over time"]
    summary = app.click("Explore it").page.get_by_test_id("drift-summary")
    expect(summary).to_contain_text("since Jul 2024: flag rate fell")
    line = app.page.locator(".tl-trend-line").first
    before = line.get_attribute("d")

    with app.hold_slider(0.5):
        app.move_pointer(0)
        expect(summary).to_contain_text("score level fell")
        expect(line).not_to_have_attribute("d", before)
