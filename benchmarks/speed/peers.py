"""Comparison with libraries that compute bootstrap intervals."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from sklearn.metrics import precision_score
lazy import rapidstats

import metrics
from metrics.analyses.fairness.gaps import Audit
from metrics.analyses.fairness.groups import split_by_attribute
from metrics.analyses.fairness.measures import MEASURES

from .functions import GRID
from .inputs import Case
from .results import clear_caches
from .tables import (
    format_duration,
    format_ratio,
    measure_medians,
    print_heading,
    print_row,
    time_once,
)

# With more rows, one run of a peer takes minutes.
CASE = Case("plain", 100_000)


def benchmark_peers(_: Sequence[Case]) -> None:
    frame = CASE.build_frame()
    y, scores = frame["outcome"].to_numpy(), frame["score"].to_numpy()
    result = metrics.analyse(frame)

    def run_audit() -> object:
        analysis = clear_caches(result).analysis
        groups = split_by_attribute(analysis.predictions, "region")
        audit = Audit(groups, GRID, analysis.settings.fairness, analysis.methods)
        return [audit.get_gaps(measure).verdict for measure in MEASURES]

    def build_metric_frame() -> object:
        rates = (selection_rate, true_positive_rate, false_positive_rate, precision_score)
        return MetricFrame(
            metrics={rate.__name__: rate for rate in rates},
            y_true=y,
            y_pred=scores >= 0.2,
            sensitive_features=frame["region"].astype(str),
            n_boot=20,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        ).difference_ci()

    pairs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "Audit at 1,001 thresholds; Fairlearn at one, 20 resamples": (
            run_audit,
            build_metric_frame,
        ),
    }
    if find_spec("rapidstats") is None:
        print("\nrapidstats is not installed, so its comparisons are skipped.")
    else:
        bootstrap = rapidstats.Bootstrap(100, seed=0)
        pairs |= {
            "`sweep`; rapidstats, 100 resamples": (
                partial(metrics.sweep, y, scores, GRID),
                partial(
                    bootstrap.confusion_matrix_at_thresholds,
                    y,
                    scores,
                    list(GRID),
                    strategy="cum_sum",
                ),
            ),
            "`auroc`; rapidstats, 100 resamples": (
                partial(metrics.auroc, y, scores),
                partial(bootstrap.roc_auc, y, scores),
            ),
            "`average_precision`; rapidstats, 100 resamples": (
                partial(metrics.average_precision, y, scores),
                partial(bootstrap.average_precision, y, scores),
            ),
        }
    print_heading(
        f"Peers with intervals, at {CASE.rows:,} rows", "Analysis", "Ours", "Peer", "Faster"
    )
    for name, (run_own, run_peer) in pairs.items():
        with warnings.catch_warnings(action="ignore"):
            (own_seconds,), peer_seconds = measure_medians(run_own), time_once(run_peer)
        print_row(
            name,
            format_duration(own_seconds),
            format_duration(peer_seconds),
            format_ratio(peer_seconds / own_seconds),
        )
