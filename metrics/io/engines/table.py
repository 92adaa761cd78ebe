"""A `Table` whose rows stay in their engine."""

# `EngineFrame` is imported lazily, and annotations would resolve it.
from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

from ...dataset.dataset import Dataset
from ...errors import InputError
from ...selection import Selection
from ..recalibration import add_recalibrated_models
from ..source import Progress
from ..table import Table
lazy from .frame import EngineFrame, SummaryTable
lazy from .preparation import check_recalibration, prepare_counts

_LAZY_TYPES = {"duckdb": "DuckDBPyRelation", "polars": "LazyFrame", "pyspark": "DataFrame"}


def is_lazy_frame(source: object) -> bool:
    """Return whether `source` is a DuckDB relation, a Polars LazyFrame or a Spark DataFrame."""
    package = type(source).__module__.split(".")[0].lstrip("_")
    return (
        _LAZY_TYPES.get(package) == type(source).__name__
        and ".pandas" not in type(source).__module__
    )


class LazyTable(Table):
    """Has column names, a sample and a length. Any access to rows raises `InputError`."""

    def __init__(self, native: Any, name: str | None = None) -> None:
        frame = EngineFrame(native, name)
        vars(self).update(vars(frame.sample), sample=frame.sample.sample)
        self._inference_table = frame.sample
        self.engine, self._row_count = frame.engine, frame.row_count
        # None in a pickled copy, which can only return `_datasets` again.
        self._frame: EngineFrame | None = frame
        self._datasets: list[Dataset] = []
        # The thresholds at which counts must stay exact.
        self.exact_thresholds: Sequence[float] = ()

    def __len__(self) -> int:
        return self._row_count

    def __getstate__(self) -> dict[str, Any]:
        # `replace` drops the cached rankings and results.
        datasets = [
            replace(dataset, models={name: replace(m) for name, m in dataset.models.items()})
            for dataset in self._datasets
        ]
        return vars(self) | {"_frame": None, "_datasets": datasets}

    def get_inference_table(self) -> Table:
        return self._inference_table

    def get_summary_table(self) -> Table:
        return SummaryTable(self._frame) if self._frame else self._inference_table

    def prepare_in_engine(self, selection: Selection, progress: Progress) -> Dataset:
        # Recalibration works on the counts, so it needs no further query.
        plain = replace(selection, recalibrate=None, recalibrations=())
        dataset = next((each for each in self._datasets if each.selection == plain), None)
        if dataset is None:
            if self._frame is None:
                self.require_rows()
            dataset = prepare_counts(self._frame, plain, self.exact_thresholds, progress)
            self._datasets.append(dataset)
        requested = replace(
            dataset.selection,
            recalibrate=selection.recalibrate,
            recalibrations=selection.recalibrations,
        )
        check_recalibration(dataset := replace(dataset, selection=requested))
        return add_recalibrated_models(self, dataset, self.require_rows)

    def require_rows(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"This needs individual rows, and only counts came back from {self.engine}. "
            "Load the rows that you need into memory instead."
        )

    get_column = get_rows = get_row_numbers = load_columns = require_rows
