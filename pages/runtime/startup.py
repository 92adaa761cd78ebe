"""A new visitor's initial state: the preloaded data, or else the demo."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Any

from metrics.analyses.fairness.groups import split_by_attribute
from metrics.api.loading import load_analysis
from metrics.dataset.analysis import Analysis
from metrics.dataset.cache import ResultCache
from metrics.dataset.dataset import Dataset
from metrics.errors import InputError
from metrics.io import Table
from metrics.settings import Settings

# Shared by every visitor, who can replace it in their own workspace but never change it.
_preloaded: tuple[Table, Analysis] | None = None
# Each new visitor starts with a copy.
initial_cache = ResultCache()
_sort_thread: Thread | None = None
# Empty unless every source is a regular file, which can be read again.
_paths: tuple[Path, ...] = ()


def preload_data(sources: Sequence[Any], options: Mapping[str, Any], progress: Any) -> list[str]:
    """Load `sources` before the server starts, and return the warnings about them."""
    global _preloaded, _sort_thread, _paths
    if all(isinstance(source, str | Path) and Path(source).is_file() for source in sources):
        _paths = tuple(Path(source).absolute() for source in sources)
    _preloaded = load_analysis(sources, options, progress)
    _sort_thread = Thread(target=_sort_scores, args=[_preloaded[1]], daemon=True)
    _sort_thread.start()
    return [notice.text for notice in _preloaded[1].dataset.notices if notice.warning]


def get_source_paths(table: Table) -> tuple[Path, ...]:
    """Return the files that `table` was read from, if it is the preloaded table."""
    return _paths if _preloaded and table is _preloaded[0] else ()


def _sort_scores(analysis: Analysis) -> None:
    """Fill the rankings that the first page needs, while the server starts."""
    # The page raises the same error, and shows it.
    with suppress(InputError):
        models = [analysis.predictions]
        if analysis.attribute is not None:
            models += split_by_attribute(analysis.predictions, analysis.attribute).members.values()
        for predictions in models:
            predictions.ranking.compute_counts(analysis.threshold.value)


@cache
def _load_demo() -> tuple[Table, Analysis]:
    return load_analysis([], {"demo": "nhanes"})


def get_initial_state() -> tuple[Table, Dataset, Settings]:
    if _sort_thread is not None:
        _sort_thread.join()
    table, analysis = _preloaded or _load_demo()
    return table, analysis.dataset, analysis.settings
