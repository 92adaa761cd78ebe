"""Every tab of every page, on data where most statistics are undefined."""

import pandas as pd
import pytest

from tests.support.app import UNCONDITIONAL_PAGES, iter_tabs, run_page
from tests.support.samples import DEGENERATE_CASES


@pytest.mark.parametrize("case", DEGENERATE_CASES)
@pytest.mark.parametrize("page", UNCONDITIONAL_PAGES)
def test_the_page_draws_without_an_error(page, case):
    columns, settings = DEGENERATE_CASES[case]
    app = run_page(page, pd.DataFrame(columns), settings)
    for _ in iter_tabs(app):
        assert app.title
