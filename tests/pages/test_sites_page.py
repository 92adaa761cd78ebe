import numpy as np

from tests.support.app import run_page
from tests.support.sites import make_sites


def test_the_metric_is_saved_and_folds_can_be_shown():
    frame = make_sites(3, 40).assign(fold=np.arange(120) % 4)
    app = run_page("sites", frame)

    app.selectbox(key="site_metric").set_value("calibration_slope").run()
    app.selectbox(key="site-kind").set_value("fold").run()

    assert not app.exception
    assert app.session_state.workspace.settings.views.site_metric == "calibration_slope"
