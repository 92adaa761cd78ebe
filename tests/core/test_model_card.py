"""The results row of the model card by Stammers et al., from its four counts."""

import pytest

from metrics import from_counts

CARD = {"tp": 354, "fp": 38, "tn": 80, "fn": 12}


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("accuracy", "89.67% 86.64% 92.08%"),
        ("precision", "90.31% 86.97% 92.86%"),
        ("recall", "96.72% 94.36% 98.11%"),
        ("specificity", "67.80% 58.92% 75.55%"),
        ("npv", "86.96% 78.57% 92.38%"),
    ],
)
def test_wilson_intervals_match_to_the_printed_digit(name, printed):
    actual = from_counts(**CARD)[name]

    assert f"{actual.value:.2%} {actual.low:.2%} {actual.high:.2%}" == printed
    assert actual.method == "Wilson"


@pytest.mark.parametrize(
    ("name", "value", "bounds", "tolerance"),
    [("f1", 0.9340, (0.9181, 0.9496), 0.002), ("mcc", 0.7060, (0.6298, 0.7795), 0.01)],
)
def test_the_cards_bootstrap_gives_its_bounds(name, value, bounds, tolerance):
    actual = from_counts(**CARD, f1_mcc="bootstrap")[name]

    assert round(actual.value, 4) == value
    assert (actual.low, actual.high) == pytest.approx(bounds, abs=tolerance)


def test_the_bootstrap_follows_its_seed():
    first, again, other = (
        from_counts(**CARD, f1_mcc="bootstrap", seed=seed)["mcc"] for seed in (1, 1, 2)
    )

    assert first == again != other
