import numpy as np
import pytest
from scipy.stats import binomtest

from metrics import InputError
from metrics.analyses.threshold_selection import parse_constraint
from metrics.settings import Constraint, Practice, Threshold
from tests.support.analyses import check_constraint, compute_workload
from tests.support.builders import build_analysis, draw_binormal


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("recall>=0.95", ("recall", ">=", 0.95, False)),
        ("recall>=99.9%", ("recall", ">=", 0.999, False)),
        (" Sensitivity ≥ 95 % ", ("recall", ">=", 0.95, False)),
        ("recall_low>=.9", ("recall", ">=", 0.9, True)),
        ("flags_per_week<=40", ("flags_per_week", "<=", 40, False)),
        ("flag rate high <= 1e-1", ("flag_rate", "<=", 0.1, True)),
        ("f1>=0.5", ("f1", ">=", 0.5, False)),
    ],
)
def test_reads_limits(text, expected):
    metric, relation, limit, on_bound = expected

    assert parse_constraint(text) == Constraint(
        metric=metric, relation=relation, limit=limit, on_bound=on_bound
    )


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("recall", "such as recall>=0.95"),
        ("recall>0.9", ">= or <="),
        ("recall>=95", "write 95%"),
        ("recal>=0.9", "Use one of: accuracy"),
        ("recall_high>=0.9", "use recall_low"),
        ("flags_per_week<=40%", "not a percentage"),
        ("flags_per_week<=-1", "from 0 upwards"),
        ("dor>=1e999", "must be a number"),
    ],
)
def test_an_invalid_constraint_names_the_correction(text, advice):
    with pytest.raises(InputError, match=advice):
        parse_constraint(text)


def test_the_estimate_can_hold_where_its_bound_does_not():
    analysis = build_analysis([1, 1, 0], [0.9, 0.1, 0.1], counts=[19, 1, 30])

    bound = check_constraint(analysis, "recall_low>=0.95")

    assert check_constraint(analysis, "recall>=0.95").holds
    assert not bound.holds
    assert bound.tested == pytest.approx(binomtest(19, 20).proportion_ci(method="wilson").low)


def test_an_undefined_value_never_holds():
    analysis = build_analysis([1, 0], [0.4, 0.1], thresholds={"score": Threshold(value=0.9)})

    actual = check_constraint(analysis, "precision<=1")

    assert (actual.holds, actual.estimate.reason) == (False, "Nobody is flagged at this threshold.")


@pytest.mark.parametrize("prevalence", [None, 0.04])
def test_flags_a_week_agree_with_the_practice_figures(prevalence):
    practice = Practice(prevalence=prevalence, weekly_volume=300)
    analysis = build_analysis(*draw_binormal(400), patients=np.arange(400) // 2, practice=practice)

    actual = check_constraint(analysis, "flags_per_week<=40").estimate

    flags = compute_workload(analysis).weekly["flags"].get_estimate()
    assert (actual.value, actual.low, actual.high) == pytest.approx(
        (flags.value, flags.low, flags.high)
    )


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("name", ["precision", "npv"])
def test_local_limits_agree_with_the_practice_figures(name, repeats):
    patients = np.arange(600) // repeats if repeats > 1 else None
    analysis = build_analysis(
        *draw_binormal(600), patients=patients, practice=Practice(prevalence=0.05)
    )
    expected = getattr(compute_workload(analysis), name).get_estimate()

    actual = check_constraint(analysis, f"local_{name}>=50%").estimate

    assert (actual.value, actual.low, actual.high) == pytest.approx(
        (expected.value, expected.low, expected.high)
    )


def test_the_cards_precision_meets_a_limit_that_its_local_precision_fails():
    card = [1, 0, 0, 1], [1, 1, 0, 0]
    analysis = build_analysis(*card, counts=[354, 38, 80, 12], practice=Practice(prevalence=0.1))

    local = check_constraint(analysis, "local_precision>=50%")

    assert check_constraint(analysis, "precision>=50%").holds
    assert (local.holds, round(local.tested, 2)) == (False, 0.25)
