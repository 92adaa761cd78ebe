"""`analyse`, `explore` and `plan_review`, the entry points for tables and arrays of predictions."""

from typing import Any

lazy from .launcher import RunningApp
lazy from .planning import ReviewPlan
lazy from .result import Result


def analyse(
    *data: Any,
    label: str | None = None,
    positive: Any = None,
    score: Any = None,
    group: Any = None,
    threshold: Any = None,
    **options: Any,
) -> Result:
    """Analyse a classifier's predictions.

    Parameters
    ----------
    *data : array-like, DataFrame, path or bytes
        Either `y_true, y_score`, or one or more tables, which are joined on a row identifier.
        `y_score` is a vector, an (n, classes) array of probabilities or logits, a pipeline's list
        of records, or a dictionary of those by model name.
    label : str, optional
        The outcome column of a table. Inferred by default.
    positive : scalar or list, optional
        The outcome values that count as positive. Inferred by default.
    score : str or list of str, optional
        The score columns of a table, one for each model. Inferred by default.
    group : str, list of str, array-like, dict or DataFrame, optional
        The attributes to audit for fairness: column names for a table, and values for arrays.
    threshold : float or dict, optional
        The decision threshold, or one for each score column.
    **options
        Any command-line option that describes an analysis: `--weekly-volume 300` is
        `weekly_volume=300`, and `--filter site=North` is `filter={"site": "North"}`. With arrays,
        `id` and `count` take an array.

    Returns
    -------
    Result
        The analysis of the first model. `result["name"]` selects another.

    Raises
    ------
    InputError
        If the data or an option is invalid, or the data can be read in more than one way.

    Examples
    --------
    >>> analyse(demo="card").counts["tp"]
    354
    """

    named = {"label": label, "positive": positive, "score": score, "group": group}
    return Result.from_sources(data, {**named, "threshold": threshold, **options})


def plan_review(
    *data: Any,
    budget: int | None = None,
    width: float | None = None,
    auroc: float | None = None,
    keep: Any = None,
    **options: Any,
) -> ReviewPlan:
    """Plan a chart review from scores alone.

    Parameters
    ----------
    *data : array-like, DataFrame, path or bytes
        Scores, or tables that hold them. No outcome is needed.
    budget : int, optional
        The number of charts to review.
    width : float, optional
        Instead of `budget`, the target width of the intervals for recall and precision.
    auroc : float, optional
        The expected AUROC, for scores that are not risks. The default is 0.85.
    keep : str or list of str, optional
        The columns that the reviewer sees. The default is the identifiers.
    **options
        `threshold`, `prevalence`, `level`, `seed`, and the options of `analyse` that read scores.

    Returns
    -------
    ReviewPlan
        With `to_dict()`, `draw_list()` and `export(path)`.

    Raises
    ------
    InputError
        If the data or an option is invalid, or no sample can reach `width`.
    """
    goals = {"budget": budget, "width": width, "auroc": auroc, "keep": keep}
    return ReviewPlan.from_sources(data, goals | options)


def explore(
    *data: Any, port: int | None = None, browser: bool = True, **options: Any
) -> RunningApp:
    """Open the app in a child process.

    Parameters
    ----------
    *data : array-like, DataFrame, path or bytes
        As for `analyse`. Without data, the app opens on a demo.
    port : int, optional
        The port to listen on. By default, the first free one from 8501.
    browser : bool, default True
        Whether to open a browser tab.
    **options
        The keyword arguments of `analyse`.

    Returns
    -------
    RunningApp
        A context manager with `url` and `close()`. The app also stops when Python exits.

    Raises
    ------
    InputError
        If the data or an option is invalid, or `port` is in use.
    """
    if not data and "y_true" not in options:
        options.setdefault("demo", "nhanes")
    return analyse(*data, **options).open(port=port, browser=browser)
