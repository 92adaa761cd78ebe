"""The settings that turn a table into predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

from .errors import InputError

NO_COLUMN = ""
# The fields of `Selection` that say how the rows were sampled. At most one differs from these.
SAMPLING_DEFAULTS: dict[str, Any] = {"weight": None, "review_strata": None, "complete_cases": False}
# The fields of `Selection` that follow from the choice of outcomes, before they are inferred.
OUTCOME_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("label_delimiter", "positive", "negatives", "scores", "outcomes", "outcome")),
    "other_positives": (),
}
# The fields of `Selection` that hold a bool for all score columns, or the names of some.
SCORE_FLAGS = ("lower_is_positive", "percentages", "logits")

RollUp = Literal["max", "mean", "first", "last"]
LabelRollUp = Literal["any", "first", "last"]
TimeUnit = Literal["hours", "minutes", "seconds", "days", "excel", "unix", "unix-ms"]
RecalibrationMethod = Literal["intercept", "logistic", "isotonic"]
Operator = Literal["!=", "<", "<=", ">", ">="]


@dataclass(frozen=True, kw_only=True)
class Condition:
    """A row filter that compares one column with a number, a date or a category."""

    column: str
    operator: Operator
    value: str


@dataclass(frozen=True, kw_only=True)
class Derivation:
    """How a score is computed from a column that does not hold it directly.

    confidence: `columns` is the predicted class, whose probability the score column holds.
    classes: `columns` hold a probability or logit for the outcome `values`, in the same order.
    vector: each cell lists a probability or logit for the outcome `values`, in that order.
    grades: `values` are the column's categories, from lowest to highest.
    """

    kind: Literal["confidence", "classes", "vector", "grades"]
    columns: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Recalibration:
    """A monotonic mapping from one model's scores to risks. Without a `fingerprint`, a request."""

    method: RecalibrationMethod
    model: str = ""
    # The name of the outcome, in a table that has several.
    outcome: str | None = None
    # The score that means certainty: 1 or 100. None for scores that are not risks.
    full_scale: float | None = None
    lower_is_positive: bool = False
    # The risk is expit(intercept + slope * x). x is the logit of a risk, or else the score.
    intercept: float | None = None
    slope: float | None = None
    # For "isotonic", the risk is `risks[k]` for a score that k of `knots` flag as thresholds.
    knots: tuple[float, ...] = ()
    risks: tuple[float, ...] = ()
    # The sample that it was fitted on: its hash, its table's hash, and the filters that select it.
    fingerprint: str = ""
    digest: str = ""
    filters: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    conditions: tuple[Condition, ...] = ()

    def __post_init__(self) -> None:
        sign = -1 if self.lower_is_positive else 1
        is_valid = self.intercept is not None and sign * (self.slope or 0) > 0
        if self.method == "isotonic":
            is_valid = (
                len(self.risks) == len(self.knots) + 1
                and all(a <= b for a, b in pairwise([0, *self.risks, 1]))
                and all(sign * a < sign * b for a, b in pairwise(self.knots))
            )
        if self.fingerprint and not is_valid:
            raise InputError(
                "A fitted recalibration needs an intercept and a slope, or ordered knots and one "
                "more risk, and must increase towards the positive class."
            )


@dataclass(frozen=True, kw_only=True)
class OutcomeColumns:
    """One of several outcomes. Each field but `name` replaces that field of `Selection`."""

    name: str
    label: str | None = None
    label_delimiter: str | None = None
    positive: str | None = None
    other_positives: tuple[str, ...] = ()
    negatives: tuple[str, ...] | None = None
    scores: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Selection:
    """How a table becomes predictions. A role that is None is inferred; NO_COLUMN disables it."""

    sheet: str | None = None
    # The 1-based row that holds the column names.
    header_row: int | None = None
    encoding: str | None = None
    join_on: str | None = None
    join_by_order: bool = False
    label: str | None = None
    positive: str | None = None
    other_positives: tuple[str, ...] = ()
    # Outcome values that are neither positive nor listed here are excluded.
    negatives: tuple[str, ...] | None = None
    # Separates the findings in one cell of `label`. A row that lists `positive` is positive.
    label_delimiter: str | None = None
    # What a blank outcome means. None excludes it, or asks where blanks may mean "not found".
    blank_outcome: Literal["negative", "excluded"] | None = None
    # Every outcome of a table that has several. None infers them, and () reads `label` alone.
    outcomes: tuple[OutcomeColumns, ...] | None = None
    # The name of the one in view, which `label`, `positive` and `scores` then describe.
    outcome: str | None = None
    # Codes that mean "missing" in scores, outcomes and numeric groups, besides those detected.
    # An empty tuple turns detection off.
    missing_values: tuple[str, ...] | None = None
    # The column that names each row's model, in a table in long form.
    model_column: str | None = None
    scores: tuple[str, ...] | None = None
    # By score column. Inferred for a column that has no entry, unless `raw_scores` is set.
    derivations: Mapping[str, Derivation] = field(default_factory=dict)
    raw_scores: bool = False
    # The model's own name for the positive class: a predicted value, or an index into a list.
    score_class: str | None = None
    groups: tuple[str, ...] | None = None
    # Groups inferred from their values alone. Exports omit them until the user confirms them.
    unconfirmed_groups: tuple[str, ...] = ()
    # The hospital that each row comes from, and its cross-validation fold. An inferred site
    # column that is named like an identifier is also listed in `unconfirmed_groups`.
    site: str | None = None
    fold: str | None = None
    id: str | None = None
    count: str | None = None
    # A column of sampling weights, or else of the strata within which rows were sampled for review.
    # A score column as `review_strata` stands for bands of that score.
    weight: str | None = None
    review_strata: str | None = None
    # Use the labelled rows as they are, although they may not represent the rest.
    complete_cases: bool = False
    time: str | None = None
    event_time: str | None = None
    # What numeric times count. None means hours, unless the column suggests another unit.
    time_unit: TimeUnit | None = None
    # The IANA zone of times that state none, or "as-written" to ignore every zone.
    time_zone: str | None = None
    # In hours. A flag detects an event from `horizon` down to `min_lead` before it.
    horizon: float | None = None
    min_lead: float = 0.0
    snooze: float = 0.0
    # It is "stay" exactly when there is an event time.
    unit: Literal["row", "patient", "stay"] = "row"
    score_roll_up: RollUp = "max"
    label_roll_up: LabelRollUp = "any"
    # True stands for every score column that is not a yes/no prediction.
    lower_is_positive: bool | tuple[str, ...] = ()
    percentages: bool | tuple[str, ...] = ()
    logits: bool | tuple[str, ...] = ()
    skip_unreadable: bool = False
    # A request to fit a mapping for every model. Preparation replaces it with `recalibrations`.
    recalibrate: RecalibrationMethod | None = None
    # Each adds a model. A fitted one is applied unchanged to other rows and tables.
    recalibrations: tuple[Recalibration, ...] = ()
    bands: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    filters: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A row must satisfy every condition, as well as `filters`.
    conditions: tuple[Condition, ...] = ()
    # How a filter or a time column reads a date such as 03/04/2024.
    date_order: Literal["dmy", "mdy"] | None = None
