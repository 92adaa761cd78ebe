"""Print the coverage of each default 95% interval as a Markdown table."""

import argparse
from dataclasses import replace
from functools import partial

from . import areas, calibration, differences, gaps, matched, net_benefit, practice, table_metrics
from .grid import (
    CLUSTERED,
    CLUSTERED_IN_TURN,
    INDEPENDENT,
    alternate_gaps,
    expand_gaps,
    expand_shapes,
)
from .rows import HELD_OUT, TUNED_ON
from .study import LOWEST_WORST, MEAN_RANGE, Coverage, Study, run_study

_SOME_GAPS, _SOME_GAPS_PATIENTS = map(alternate_gaps, (INDEPENDENT, CLUSTERED_IN_TURN))
_BY_RECALL, _BY_FLAGS = (
    partial(matched.generate_trials, "recall"),
    partial(matched.generate_trials, "flag_rate"),
)

STUDIES = (
    Study("table", table_metrics.generate_trials, INDEPENDENT, 10_000),
    Study("table-patients", table_metrics.generate_trials, CLUSTERED, 2000),
    Study("gaps", gaps.generate_trials, expand_gaps(INDEPENDENT), 2000),
    Study("gaps-patients", gaps.generate_trials, expand_gaps(CLUSTERED_IN_TURN), 2000),
    Study("most-favoured", gaps.generate_most_favoured_trials, expand_gaps(INDEPENDENT), 2000),
    Study("most-favoured-patients", gaps.generate_most_favoured_trials, _SOME_GAPS_PATIENTS, 1000),
    Study("benefit", net_benefit.generate_trials, INDEPENDENT, 10_000),
    Study("benefit-patients", net_benefit.generate_trials, CLUSTERED_IN_TURN, 4000),
    Study("practice", practice.generate_trials, INDEPENDENT, 10_000),
    Study("practice-patients", practice.generate_trials, CLUSTERED_IN_TURN, 4000),
    Study("differences", differences.generate_table_trials, expand_gaps(INDEPENDENT), 2000),
    Study("differences-patients", differences.generate_table_trials, _SOME_GAPS_PATIENTS, 2000),
    Study("matched-recall", _BY_RECALL, _SOME_GAPS, 400),
    Study("matched-recall-patients", _BY_RECALL, _SOME_GAPS_PATIENTS, 250),
    Study("matched-flags", _BY_FLAGS, _SOME_GAPS, 400),
    Study("matched-flags-patients", _BY_FLAGS, _SOME_GAPS_PATIENTS, 250),
    Study("areas", areas.generate_trials, expand_shapes(INDEPENDENT, *TUNED_ON), 250),
    Study("areas-held-out", areas.generate_trials, expand_shapes(INDEPENDENT, *HELD_OUT), 300),
    Study("areas-patients", areas.generate_trials, CLUSTERED_IN_TURN, 300),
    Study("area-differences", differences.generate_area_trials, _SOME_GAPS, 300),
    Study("area-differences-patients", differences.generate_area_trials, _SOME_GAPS_PATIENTS, 200),
    Study("calibration", calibration.generate_trials, _SOME_GAPS, 300),
    Study("calibration-patients", calibration.generate_trials, _SOME_GAPS_PATIENTS, 200),
    Study("calibration-fit", calibration.fit_trials, _SOME_GAPS, 240),
    Study("calibration-fit-patients", calibration.fit_trials, _SOME_GAPS_PATIENTS, 240),
    Study("band", calibration.generate_band_trials, _SOME_GAPS, 200),
    Study("band-patients", calibration.generate_band_trials, _SOME_GAPS_PATIENTS, 150),
)
COLUMNS = ("Study", "Interval", "Mean", "Worst", "Its range", "Below", "In doubt", "Worst setting")


def format_row(study: Study, coverage: Coverage) -> tuple[object, ...]:
    """Return the cells of one row, with coverage outside the target in bold."""
    worst, mean = f"{coverage.worst.share:.1%}", f"{coverage.mean:.1%}"
    if coverage.worst.share < LOWEST_WORST:
        worst = f"**{worst}**"
    if not MEAN_RANGE[0] <= coverage.mean <= MEAN_RANGE[1]:
        mean = f"**{mean}**"
    limits = "{:.1%} to {:.1%}".format(*coverage.worst.limits)
    details = (limits, coverage.below, coverage.in_doubt, coverage.worst_setting)
    return study.name, coverage.interval, mean, worst, *details


def print_row(cells: tuple[object, ...]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[study.name for study in STUDIES])
    parser.add_argument("--quick", action="store_true", help="fewer settings and samples; rough")
    parser.add_argument("--effort", type=int, default=1, help="multiplies the number of samples")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    print_row(COLUMNS)
    print_row(("---",) * len(COLUMNS))
    for study in STUDIES:
        if options.only and study.name not in options.only:
            continue
        study = replace(study, samples=study.samples * options.effort)
        if options.quick:
            study = replace(study, settings=study.settings[::13], samples=study.samples // 5)
        for coverage in run_study(study, options.seed):
            print_row(format_row(study, coverage))


if __name__ == "__main__":
    main()
