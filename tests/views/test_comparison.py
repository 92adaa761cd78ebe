import pandas as pd
import pytest

from metrics.analyses.cost import compute_footprint
from metrics.core.estimate import Estimate
from metrics.core.registry import ALL_METRICS
from metrics.settings import RunCost
from metrics.views.comparison.costs import build_cost_table, build_efficiency_plot
from metrics.views.comparison.head_to_head import (
    build_head_to_head,
    describe_matching,
    describe_switch,
)
from metrics.views.comparison.side_by_side import compute_model_decision_curve
from tests.support.analyses import compare_models
from tests.support.builders import analyse_pair, make_pair_frame


def compute_footprints(**runs):
    return {
        name: compute_footprint(run, scored=2000, co2e_per_kwh=0.2) for name, run in runs.items()
    }


def test_the_headline_nets_gains_against_losses():
    frame = pd.DataFrame({"y": [1, 1, 1, 0], "a": [0.9, 0.8, 0.1, 0.7], "b": [0, 0, 1, 0]})
    analysis = analyse_pair(frame)

    assert describe_switch(compare_models(analysis, "a", "b")) == (
        "Switching from b to a would mean 1 fewer missed positive and 1 more false alarm, "
        "among the 4 that both scored."
    )
    assert describe_matching(compare_models(analysis, "a", "b", "recall")) == (
        "a is set to 0.9 here, where its recall is 33.3%, against 33.3% for b."
    )


def test_the_better_model_is_named_either_way_round():
    for order in ("ab", "ba"):
        html = build_head_to_head(
            compare_models(analyse_pair(make_pair_frame()), *order, "recall")
        ).to_html()

        assert "a is better" in html
        assert "b is better" not in html


def test_a_rule_flags_the_same_cases_all_along_its_decision_curve():
    y, rule = [1] * 40 + [0] * 60, [1] * 30 + [0] * 10 + [1] * 20 + [0] * 40
    analysis = analyse_pair(pd.DataFrame({"y": y, "a": 0.3, "b": rule}))

    curve = compute_model_decision_curve(analysis.select_model("b").predictions, analysis.settings)

    benefit = dict(zip(curve.risks, curve.model.value, strict=True))
    assert [benefit[risk] for risk in (0, 0.2, 0.5)] == pytest.approx([0.3, 0.25, 0.1])


def test_unknown_costs_are_blank_and_small_ones_are_not_zero():
    tiny, timed, total = build_cost_table(
        compute_footprints(a=RunCost(minutes=2, kwh=3e-5), b=RunCost(minutes=1))
    ).format_rows()

    assert tiny == ["a", "2,000", "2.00", "0.0000300", "0.00000600", "1.00", "0.0150", "0.00300"]
    assert timed == ["b", "2,000", "1.00", "", "", "0.500", "", ""]
    assert total == ["All models", "", "3.00", "", "", "", "", ""]


@pytest.mark.parametrize("lean", [0, 1e-6, 1])
def test_the_chart_names_the_efficient_models(lean):
    runs = compute_footprints(
        lean=RunCost(kwh=lean), best=RunCost(kwh=2), worse=RunCost(kwh=3), new=RunCost()
    )
    performance = {
        name: Estimate(value=x, low=x - 0.1, high=x + 0.05, level=0.95, method="")
        for name, x in zip(runs, (0.7, 0.9, 0.8, 0.95), strict=True)
    }

    plot = build_efficiency_plot(runs, performance, ALL_METRICS["auroc"])

    assert plot.caption.endswith("Efficient: lean, best.")
    assert plot.to_altair().to_dict()["layer"]
