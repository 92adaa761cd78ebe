import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_scores_become_a_list_whose_outcomes_finish_the_analysis(open_app, tmp_path):
    scores = np.random.default_rng(0).beta(1, 3, 1000).round(3)
    pd.DataFrame({"mrn": range(1000), "score": scores}).to_csv(tmp_path / "scores.csv", index=False)
    app = open_app()
    assert "Plan the review" not in app.list_titles()

    app.upload(tmp_path / "scores.csv").click("Plan the review")
    expect(app.page.get_by_text("Review 300 of 1,000 rows")).to_be_visible()
    with app.page.expect_download() as download:
        app.click("As CSV")
    review = pd.read_csv(download.value.path())
    review.assign(Outcome=review.mrn % 2).to_csv(tmp_path / "review.csv", index=False)
    counts = app.upload(tmp_path / "review.csv").go_to_page("Explore").read_counts()

    assert abs(counts["tp"] + counts["fp"] - (scores >= 0.5).sum()) <= 1
    assert abs(sum(counts.values()) - 1000) <= 2
