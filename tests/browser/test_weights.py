"""A review sample in the app."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_one_click_corrects_a_review_sample(open_app, tmp_path):
    # Above 0.5 all 100 rows are reviewed, and below it every tenth of 1,000.
    scores = np.r_[np.linspace(0, 0.49, 1000), np.linspace(0.5, 1, 100)]
    labels = np.full(1100, np.nan)
    labels[:1000:10], labels[1000:] = np.arange(100) % 20 == 19, np.arange(100) % 4 > 0
    pd.DataFrame({"y": labels, "score": scores}).to_csv(tmp_path / "review.csv", index=False)
    app = open_app().upload(tmp_path / "review.csv")

    app.page.get_by_role("button", name="Correct within bands").click()
    app.wait_until_idle().go_to_page("Explore")

    assert app.read_counts() == {"tp": 75, "fp": 25, "tn": 950, "fn": 50}
    expect(app.page.locator(".tl-cell.tl-fn")).to_contain_text("5 observed")
    expect(app.page.get_by_test_id("weighting")).to_contain_text("Effective sample size: 120")
