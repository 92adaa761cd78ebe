import pytest

from tests.support.analyses import equalise_rate
from tests.support.builders import analyse_groups, analyse_tables, make_group_frame


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("rate", ["recall", "flag_rate"])
def test_group_thresholds_equalise_the_rate_when_applied_by_hand(rate, lower):
    frame = make_group_frame()
    sign = -1 if lower else 1
    frame = frame.assign(s=sign * frame.s)

    result = equalise_rate(analyse_groups(frame, sign * 0.5, lower_is_positive=lower), rate)

    own = frame.g.map({name: group.threshold for name, group in result.groups.items()})
    flagged = sign * frame.s >= sign * own
    among = frame.y == 1 if rate == "recall" else frame.y >= 0
    assert result.target == pytest.approx((sign * frame.s >= 0.5)[among].mean())
    rates = flagged[among].groupby(frame.g).mean()
    assert rates.tolist() == pytest.approx([result.target] * 3, abs=0.003)
    assert result.after.estimates["accuracy"].value == pytest.approx((flagged == frame.y).mean())
    assert result.after.counts["fp"] == (flagged & (frame.y == 0)).sum()


def test_a_group_without_positives_keeps_the_shared_threshold():
    result = equalise_rate(analyse_tables({"a": (8, 2, 8, 2), "b": (0, 3, 7, 0)}), "recall")

    assert (result.groups["b"].adjusted, result.groups["b"].threshold) == (False, 0.5)
