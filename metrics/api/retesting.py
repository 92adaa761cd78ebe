"""Test an analysis's threshold on a second source, or on other rows of its table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..analyses.threshold_selection.locking import Retest
from ..dataset.analysis import Analysis
from ..dataset.normalization import normalize_name
from ..errors import InputError
from ..io import Table
from ..io.text import ensure_list, format_count, format_list, quote_text
from ..settings import Trial
from . import values
from .loading import build_selection_changes
from .options import OPTIONS
from .provenance.overlap import get_rows
from .provenance.retest import READER_OPTIONS, prepare_test_data, read_test_table, run_test

# Options that describe how a file is written. Those that define the analysis cannot differ.
_TEST_OPTIONS = (
    *READER_OPTIONS,
    *("label", "positive", "negative", "missing_value", "score", "model_column", "id", "no_id"),
    *("weight", "no_weight", "review_strata", "no_review_strata", "complete_cases"),
    *("count", "no_count", "skip_unreadable", "date_order", "score_class"),
)
_ADVICE = (
    "For the test, give options as in --test-option positive=VALUE or --test-option score=COL, "
    "and filters with --test-filter, where all removes those of the analysis."
)
# By outcome and model.
type TrialLog = dict[tuple[str, str], tuple[Trial, ...]]


def retest_on(
    analysis: Analysis,
    table: Table,
    source: Any,
    filters: Any,
    trial_log: TrialLog | None = None,
    **options: Any,
) -> Retest:
    """Test on `source`, or on `table` if it is None, and add the test to `trial_log`.

    `options` replace the reading options of the analysis for the test data.
    """
    for name in options.keys() - set(_TEST_OPTIONS):
        choices = format_list(_TEST_OPTIONS, 30)
        raise InputError(f"{quote_text(name)} is not an option of a test. Use {choices}.")
    table.require_rows()
    coerced, test_table = values.coerce_options(options), table
    if source is not None:
        reader_options = {name: coerced[name] for name in READER_OPTIONS if name in coerced}
        test_table = read_test_table(source, analysis.dataset.selection, **reader_options)
    try:
        changes = build_selection_changes(coerced, test_table)
        dataset = prepare_test_data(analysis, table, test_table, filters, changes)
    except InputError as error:
        raise InputError(t"In the test data: {error.message} {_ADVICE}") from error
    if source is None and (
        shared_count := len(np.intersect1d(get_rows(analysis.dataset), get_rows(dataset)))
    ):
        raise InputError(
            f"The test shares {format_count(shared_count, 'row')} with the analysis, "
            "so it would be no test. Keep them apart, as in "
            "--filter split=train --test-filter split=test."
        )
    trial_log = {} if trial_log is None else trial_log
    analysis = add_trials(analysis, trial_log)
    result = run_test(analysis, table, (test_table, dataset))
    trial_log[analysis.outcome, analysis.model] = analysis.threshold.with_trial(
        result.sample
    ).trials
    return result


def add_trials(analysis: Analysis, trial_log: TrialLog) -> Analysis:
    """Return `analysis` with the tests in `trial_log` recorded on its thresholds."""
    if analysis.dataset.outcomes:
        return analysis.map_outcomes(lambda part: add_trials(part, trial_log))
    settings = analysis.settings
    for (outcome, model), trials in trial_log.items():
        if outcome != analysis.outcome:
            continue
        threshold = analysis.select_model(model).threshold
        new_trials = (trial for trial in trials if trial not in threshold.trials)
        threshold = replace(threshold, trials=(*threshold.trials, *new_trials))
        settings = settings.with_threshold(model, threshold)
    return replace(analysis, settings=settings)


def parse_test_options(items: Any) -> dict[str, Any]:
    """Convert items such as "positive=Yes" or "skip-unreadable" to keywords of `retest_on`."""
    if isinstance(items, Mapping):
        return dict(items)
    options: dict[str, Any] = {}
    for item in ensure_list(items):
        key, _, value = str(item).partition("=")
        name = key.strip().replace("-", "_")
        if name in OPTIONS and OPTIONS[name].kind == "flag":
            options[name] = normalize_name(value) not in ("false", "no", "0")
        else:
            options[name] = [*ensure_list(options[name]), value] if name in options else value
    return options
