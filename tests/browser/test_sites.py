from playwright.sync_api import expect

import metrics
from tests.support.sites import make_sites


def test_the_prediction_follows_the_drag(open_app, tmp_path):
    make_sites().to_csv(path := tmp_path / "sites.csv", index=False)
    app = open_app()
    assert "Sites" not in app.list_titles()
    app.upload(path).go_to_page("Sites")
    summary = app.page.get_by_test_id("site-summary")

    with app.hold_slider(0.5):
        app.move_pointer(0.3)
        expect(app.page.locator(".tl-typed")).not_to_have_value("0.5")
        threshold = float(app.page.locator(".tl-typed").input_value())
        pooled = metrics.analyse(path, threshold=threshold).sites().pooled["recall"]
        limits = f"between {pooled.prediction_low:.1%} and {pooled.prediction_high:.1%}"
        expect(summary).to_contain_text(limits)
