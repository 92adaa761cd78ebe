"""The unchanged threshold on the test data of --test-on or --test-filter."""

from collections.abc import Iterator
from typing import Any

from ...analyses.threshold_selection.locking import Overlap
from ...dataset.locking import apply_locked_criteria
from ..blocks import Block, EstimateCell, Heading
from ..view import Query, View
from .common import NOTICE_KEYS, POINT_KEYS, RATES, build_cells, build_rate_table
from .data import describe_selection
from .flow import describe_flow, serialize_exclusions
lazy from ..threshold_selection import retest as retest_text


def _serialize_retest(query: Query) -> dict[str, Any]:
    if query.run_retest is None:
        return {}
    retest = query.run_retest(query.analysis)
    assert retest.flow is not None
    return {
        "retest": {
            "goal": retest.goal,
            "untested": retest.untested,
            "original": retest.original,
            "new": retest.new,
            "changes": retest.changes,
            "same_rows": retest.same_rows,
            "scales_differ": retest.scales_differ,
            "shared_identifiers": retest.shared_identifiers,
            "overlap": retest.overlap,
            "independence": retest.independence,
            "earlier_tests": retest.earlier_tests,
            "compromised": retest.is_compromised,
            "warnings": retest_text.list_test_warnings(retest),
            "columns": retest.sample.selection,
            "rows_read": retest.flow.rows_read,
            "rows_used": retest.flow.rows_used,
            "excluded": serialize_exclusions(retest.flow),
            "notices": retest.notices,
        }
    }


def _describe_retest(query: Query) -> Iterator[Block]:
    if query.run_retest is None:
        return
    retest = query.run_retest(query.analysis)
    yield Heading("The same threshold on other data")
    yield from (f"Warning: {warning}" for warning in retest_text.list_test_warnings(retest))
    if retest.sample.selection and retest.flow:
        yield from describe_selection(retest.sample.selection, retest.notices)
        yield from describe_flow(retest.flow, retest.sample.selection.unit)
    columns = {
        "Here": build_cells(retest.original.estimates),
        "There": build_cells(retest.new.estimates),
        "Change, in points": [EstimateCell(retest.changes[name], "points") for name in RATES],
    }
    yield build_rate_table(columns)
    locked_settings = apply_locked_criteria(query.analysis).settings
    yield from retest_text.describe_goal_outcome(retest, locked_settings)
    yield retest_text.describe_overlap_check(retest)


VIEW = View(
    name="retest",
    serialize=_serialize_retest,
    json_keys=POINT_KEYS | NOTICE_KEYS | {Overlap: "basis shared_count total_count is_conclusive"},
    describe=_describe_retest,
)
