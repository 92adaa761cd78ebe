"""Everything that describes an analysis, apart from the data.

The app, the command line and a saved file are three ways to fill in one `Settings`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from .errors import InputError
from .selection import Selection as Selection
from .terminology import Terms, translate_rationale

DEFAULT_CO2E_PER_KWH = 0.20705
SAVED_BASELINE = "saved"
PeriodUnit = Literal["day", "week", "month", "quarter", "year"]


def _check_value(is_valid: bool, message: str) -> None:
    if not is_valid:
        raise InputError(message)


def _check_threshold(value: float) -> None:
    _check_value(math.isfinite(value), f"A threshold must be a number, not {value}.")


def _check_amount(name: str, value: float | None) -> None:
    _check_value(value is None or 0 <= value < 1e15, f"{name} must be zero or more, not {value}.")


@dataclass(frozen=True, kw_only=True)
class Methods:
    """How estimates and their intervals are computed."""

    level: float = 0.95
    proportions: Literal["wilson", "clopper-pearson"] = "wilson"
    f1_mcc: Literal["closed-form", "bootstrap"] = "closed-form"
    areas: Literal["score", "delong"] = "score"
    ratios: Literal["widened-log", "log"] = "widened-log"
    beta: float = 2.0
    seed: int = 0
    # True selects the textbook method, with no adjustment, for every figure that has one.
    standard: bool = False

    def __post_init__(self) -> None:
        message = f"The confidence level must lie between 0.5 and 0.9999, not {self.level}."
        _check_value(0.5 <= self.level <= 0.9999, message)
        _check_value(
            0.01 <= self.beta <= 100, f"Beta must lie between 0.01 and 100, not {self.beta}."
        )
        _check_value(self.seed >= 0, f"The seed must be zero or more, not {self.seed}.")
        for method, choices in (
            (self.proportions, ("wilson", "clopper-pearson")),
            (self.f1_mcc, ("closed-form", "bootstrap")),
            (self.areas, ("score", "delong")),
            (self.ratios, ("widened-log", "log")),
        ):
            _check_value(
                method in choices, f"Unknown method {method!r}. Use {' or '.join(choices)}."
            )


@dataclass(frozen=True, kw_only=True)
class Fairness:
    """Which groups are compared with which, and how large a gap is tolerated."""

    attribute: str | None = None
    crossed_with: str | None = None
    references: Mapping[str, str] = field(default_factory=dict)
    most_favoured: bool = False
    # By measure: the largest gap, or for disparate impact the lowest ratio.
    tolerances: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for measure, tolerance in self.tolerances.items():
            message = f"The tolerance for {measure} must lie between 0 and 1, not {tolerance}."
            _check_value(0 < tolerance < 1, message)


@dataclass(frozen=True, kw_only=True)
class Constraint:
    """A limit on one metric, or on `flags_per_week`."""

    metric: str
    relation: Literal[">=", "<="]
    limit: float
    # Binds on the interval's unfavourable end instead of on the estimate.
    on_bound: bool = False

    def __post_init__(self) -> None:
        _check_value(math.isfinite(self.limit), f"The limit on {self.metric} must be a number.")


@dataclass(frozen=True, kw_only=True)
class FairnessRule:
    """Every group of an attribute must keep one measure inside its tolerance."""

    attribute: str
    measure: str
    on_bound: bool = False


@dataclass(frozen=True, kw_only=True)
class Goal:
    """What a threshold should achieve."""

    objective: str = "youden"
    # How many false alarms one miss is worth, for the objective "cost".
    miss_cost: float = 10.0
    constraints: tuple[Constraint, ...] = ()
    fairness_rules: tuple[FairnessRule, ...] = ()

    def __post_init__(self) -> None:
        message = f"A miss must cost more than 0, not {self.miss_cost}."
        _check_value(0 < self.miss_cost < 1e15, message)


@dataclass(frozen=True, kw_only=True)
class Practice:
    """The local prevalence and volume, and the terms that the outputs use."""

    condition: str = "the condition"
    units: str = "people"
    # None uses the prevalence in the data.
    prevalence: float | None = None
    weekly_volume: float = 500.0
    # Occupied beds, for the alerts in one day.
    ward_size: float = 30.0

    def __post_init__(self) -> None:
        _check_value(
            0 < self.ward_size < 1e9, f"The ward size must be more than 0, not {self.ward_size}."
        )
        message = f"Prevalence must lie between 0 and 1, not {self.prevalence}."
        _check_value(self.prevalence is None or 0 < self.prevalence < 1, message)
        _check_value(
            0 < self.weekly_volume < 1e15,
            f"The weekly volume must be more than 0, not {self.weekly_volume}.",
        )


@dataclass(frozen=True, kw_only=True)
class Criteria:
    """A goal, with every other setting that decides whether it is met."""

    goal: Goal | None = None
    fairness: Fairness = field(default_factory=Fairness)
    practice: Practice = field(default_factory=Practice)
    methods: Methods = field(default_factory=Methods)


@dataclass(frozen=True, kw_only=True)
class SampleReference:
    """Identifies a sample without holding its rows. An empty field is unknown."""

    # Hash of one model's labelled scores.
    fingerprint: str = ""
    # The table's hash and the selection, which reproduce the rows if that table is loaded.
    digest: str = ""
    selection: Selection | None = None


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One evaluation of a threshold on a sample other than the one that it was chosen on."""

    value: float
    sample: SampleReference
    # None if the threshold was not locked.
    criteria: Criteria | None = None


# How the loaded rows relate to those that influenced a threshold. "tuned" means that the
# threshold was changed after a trial on some of them.
Independence = Literal["same", "partial", "tuned", "unchecked", "separate"]


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """One model's threshold, in the units of its scores, and where it came from."""

    value: float
    # "advance" is the user's statement that it was fixed before they saw the loaded rows.
    origin: Literal["start", "manual", "goal", "advance"] = "manual"
    rationale: str = ""
    # True if `rationale` describes a goal and was not typed by the user.
    rationale_is_generated: bool = False
    locked: bool = False
    # The criteria at the time of locking.
    criteria: Criteria | None = None
    # The sample that it was chosen on. None is the loaded sample.
    source: SampleReference | None = None
    trials: tuple[Trial, ...] = ()
    # Derived from `source` and `trials` by `api.provenance` whenever the loaded rows change.
    independence: Independence = "same"

    def __post_init__(self) -> None:
        _check_threshold(self.value)

    def move_to(self, value: float) -> Threshold:
        """Return a manual choice of `value` that keeps the typed rationale and the trials."""
        rationale = "" if self.rationale_is_generated else self.rationale
        return Threshold(value=value, rationale=rationale, trials=self.trials)

    def with_rationale(self, rationale: str) -> Threshold:
        return replace(self, rationale=rationale, rationale_is_generated=False)

    def with_advance_statement(self, is_stated: bool) -> Threshold:
        """Record or withdraw the user's statement that it predates the loaded rows."""
        origin: Literal["manual", "advance"] = "advance" if is_stated else "manual"
        return replace(self, origin=origin, source=None, independence="same")

    @property
    def can_predate_data(self) -> bool:
        """False if the product saw these rows determine it, which no statement can override."""
        was_searched = self.origin == "goal" and self.independence in ("same", "partial")
        return not was_searched and self.independence != "tuned"

    def with_trial(self, sample: SampleReference) -> Threshold:
        trial = Trial(value=self.value, sample=sample, criteria=self.criteria)
        # Any later threshold differs from one of two tested values, so more add nothing.
        tested_values = {previous.value for previous in self.trials if previous.sample == sample}
        if trial in self.trials or len(tested_values) > 1:
            return self
        return replace(self, trials=(*self.trials, trial))

    def unlock(self) -> Threshold:
        return replace(self, locked=False, criteria=None)


@dataclass(frozen=True, kw_only=True)
class Pin:
    """A named threshold kept for comparison."""

    name: str
    model: str
    value: float

    def __post_init__(self) -> None:
        _check_threshold(self.value)


@dataclass(frozen=True, kw_only=True)
class GreyZone:
    rule_out: float
    rule_in: float

    def __post_init__(self) -> None:
        are_finite = math.isfinite(self.rule_out) and math.isfinite(self.rule_in)
        _check_value(are_finite, "The rule-out and rule-in thresholds must be numbers.")


@dataclass(frozen=True, kw_only=True)
class RunCost:
    """The time and energy of one model's run. None means unknown, not zero."""

    minutes: float | None = None
    kwh: float | None = None
    watts: float | None = None
    # How many predictions the run made; None means the rows that the model scored.
    predictions: int | None = None

    def __post_init__(self) -> None:
        for name in ("minutes", "kwh", "watts", "predictions"):
            _check_amount(name.capitalize(), getattr(self, name))


@dataclass(frozen=True, kw_only=True)
class ScoreProfile:
    """One model's score distribution in at most 21 bins, without any outcome or row."""

    total: int
    # By each edge between bins, the number of units that it flags as a threshold.
    flagged: Mapping[float, int]
    # The variance inflation of a mean rank where patients repeat.
    design_effect: float = 1.0

    def __post_init__(self) -> None:
        counts = [count for edge, count in self.flagged.items() if math.isfinite(edge)]
        _check_value(
            0 < len(counts) == len(self.flagged)
            and 0 <= min(counts) <= max(counts) <= self.total
            and 0 < self.total < 1e15
            and 1 <= self.design_effect < 1e15,
            "A score profile needs flagged counts from 0 to its total, and a design effect of 1 "
            "or more.",
        )


@dataclass(frozen=True, kw_only=True)
class Monitoring:
    """How the rows are divided by date, and what later periods are compared with."""

    # None chooses by the span of the dates.
    period: PeriodUnit | None = None
    # A range such as "2024-01..2024-03", or SAVED_BASELINE. None is the earliest periods.
    baseline: str | None = None
    # The days until an outcome is known.
    outcome_delay: float = 0.0
    # By model, the scores of the data that the analysis was first saved with, if that differs.
    saved_profiles: Mapping[str, ScoreProfile] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_amount("The outcome delay", self.outcome_delay)


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    title: str = "Threshold decision report"
    notes: str = ""
    # None includes every section.
    sections: tuple[str, ...] | None = None
    # True only for public or de-identified data: nothing is coarsened or withheld.
    full_detail: bool = False
    # "auto" leaves the size to the printer.
    paper: Literal["auto", "a4", "letter"] = "auto"


@dataclass(frozen=True, kw_only=True)
class ViewOptions:
    """Choices on single pages, such as Compare and Sites. None leaves the choice to the page."""

    current_model: str | None = None
    new_model: str | None = None
    matched_rate: Literal["recall", "flag_rate"] | None = None
    curve_models: tuple[str, ...] | None = None
    # The metric that is plotted against CO₂e.
    cost_metric: str = "auroc"
    gauge_measures: tuple[str, ...] | None = None
    group_metric: str = "recall"
    site_metric: str = "recall"
    exclude_from_slices: tuple[str, ...] = ()
    gap_measures: tuple[str, ...] = ("equal_opportunity",)
    gaps_on_bound: bool = False
    # The groups to draw, by attribute.
    gap_groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    calibration_groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    equalised_rate: Literal["recall", "flag_rate"] = "recall"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Every setting of an analysis. Instances are immutable; change them with `replace`."""

    selection: Selection = field(default_factory=Selection)
    methods: Methods = field(default_factory=Methods)
    # The model in view; None is the first.
    model: str | None = None
    thresholds: Mapping[str, Threshold] = field(default_factory=dict)
    goal: Goal | None = None
    pins: tuple[Pin, ...] = ()
    grey_zones: Mapping[str, GreyZone] = field(default_factory=dict)
    fairness: Fairness = field(default_factory=Fairness)
    practice: Practice = field(default_factory=Practice)
    costs: Mapping[str, RunCost] = field(default_factory=dict)
    co2e_per_kwh: float = DEFAULT_CO2E_PER_KWH
    report: ReportOptions = field(default_factory=ReportOptions)
    views: ViewOptions = field(default_factory=ViewOptions)
    monitoring: Monitoring = field(default_factory=Monitoring)
    # "clinical" names recall and precision sensitivity and PPV. Change it with `with_terms`.
    terms: Terms = "ml"
    # By name, the settings of the outcomes that are not in view. See `with_outcome_settings`.
    other_outcomes: Mapping[str, Settings] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_amount("The CO₂e factor", self.co2e_per_kwh)

    @property
    def criteria(self) -> Criteria:
        """The present criteria, without the fields that only affect the display."""
        fairness = replace(self.fairness, attribute=None, crossed_with=None)
        practice = replace(self.practice, condition=Practice.condition)
        return Criteria(goal=self.goal, fairness=fairness, practice=practice, methods=self.methods)

    def with_criteria(self, criteria: Criteria) -> Settings:
        return replace(self, **vars(criteria))

    def with_terms(self, terms: Terms) -> Settings:
        """Return a copy with `terms`, which also applies to the generated rationales."""
        thresholds = {
            model: replace(threshold, rationale=translate_rationale(threshold.rationale, terms))
            for model, threshold in self.thresholds.items()
            if threshold.rationale_is_generated
        }
        return replace(self, terms=terms, thresholds={**self.thresholds, **thresholds})

    def with_outcome_settings(self, source: Settings) -> Settings:
        """Return a copy with the fields of `source` that each outcome has for itself."""
        practice, profiles = source.practice, source.monitoring.saved_profiles
        return replace(
            self,
            thresholds=source.thresholds,
            goal=source.goal,
            pins=source.pins,
            grey_zones=source.grey_zones,
            costs=source.costs,
            views=source.views,
            practice=replace(
                self.practice, prevalence=practice.prevalence, condition=practice.condition
            ),
            monitoring=replace(self.monitoring, saved_profiles=profiles),
        ).with_terms(self.terms)

    def with_threshold(self, model: str, threshold: Threshold) -> Settings:
        return replace(self, thresholds={**self.thresholds, model: threshold})

    def convert_thresholds(self, model: str, convert: Callable[[float], float]) -> Settings:
        """Apply the increasing function `convert` to every threshold of `model`."""

        def convert_value[T: (Threshold, Trial, Pin)](item: T) -> T:
            return replace(item, value=float(convert(item.value)))

        thresholds, zones = dict(self.thresholds), dict(self.grey_zones)
        if (threshold := thresholds.pop(model, None)) and threshold.origin != "start":
            trials = tuple(map(convert_value, threshold.trials))
            thresholds[model] = replace(convert_value(threshold), trials=trials)
        if zone := zones.get(model):
            zones[model] = GreyZone(**{k: float(convert(v)) for k, v in vars(zone).items()})
        pins = tuple(convert_value(pin) if pin.model == model else pin for pin in self.pins)
        return replace(self, thresholds=thresholds, grey_zones=zones, pins=pins)
