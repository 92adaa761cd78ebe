"""Files to validated predictions: `prepare(read_table(path), selection)`."""

lazy from .examples import DEMOS, Demo, build_counts_table, build_template_csv
lazy from .joining import join_tables
lazy from .limits import LIMITS
lazy from .outcomes import get_outcome_states
lazy from .preparation import prepare
lazy from .readers.dispatch import read_table
lazy from .schema.inference import infer_selection
lazy from .schema.profile import find_candidates
lazy from .table import Table

__all__ = [
    "DEMOS",
    "LIMITS",
    "Demo",
    "Table",
    "build_counts_table",
    "build_template_csv",
    "find_candidates",
    "get_outcome_states",
    "infer_selection",
    "join_tables",
    "prepare",
    "read_table",
]
