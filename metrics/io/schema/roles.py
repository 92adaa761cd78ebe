"""Each column role, described once for the app, the command line and Python."""

from dataclasses import dataclass

from ...selection import NO_COLUMN, Selection


@dataclass(frozen=True, kw_only=True)
class Role:
    field: str  # of `Selection`
    option: str  # the Python keyword; `--option` on the command line
    title: str
    help: str
    # The property of `io.schema.profile.ColumnProfile` that a candidate column must have.
    requirement: str
    is_multiple: bool = False
    # The help of `--no-FIELD`. Empty for a role that every analysis needs.
    decline_help: str = ""

    @property
    def declined_value(self) -> str | tuple[()]:
        return () if self.is_multiple else NO_COLUMN

    def get_columns(self, selection: Selection) -> tuple[str, ...]:
        """Return the columns that `selection` assigns to this role."""
        value = getattr(selection, self.field)
        return (value,) if value and isinstance(value, str) else tuple(map(str, value or ()))


_ROLES = (
    Role(
        field="label",
        option="label",
        title="Outcome",
        help="the true outcome",
        requirement="can_be_label",
        decline_help="read scores alone, to monitor them before outcomes are known",
    ),
    Role(
        field="scores",
        option="score",
        title="Scores",
        help="scores or yes/no predictions, one column per model",
        requirement="can_be_score",
        is_multiple=True,
    ),
    Role(
        field="groups",
        option="group",
        title="Groups",
        help="attributes to audit for fairness",
        requirement="can_be_group",
        is_multiple=True,
        decline_help="audit no attribute",
    ),
    Role(
        field="id",
        option="id",
        title="Patient identifier",
        help="the patient identifier",
        requirement="can_be_identifier",
        decline_help="treat every row as a different patient",
    ),
    Role(
        field="site",
        option="site",
        title="Site",
        help="the hospital or centre, to pool results and predict those at a new one",
        requirement="can_be_filter",
        decline_help="pool no sites; a column of sites is then a fairness group",
    ),
    Role(
        field="fold",
        option="fold",
        title="Fold",
        help="the cross-validation fold, to show the spread between folds",
        requirement="can_be_filter",
        decline_help="show no spread between folds",
    ),
    Role(
        field="time",
        option="time",
        title="Time",
        help="when each score was made: a date, a timestamp or a number of hours",
        requirement="can_be_time",
        decline_help="use no time column",
    ),
    Role(
        field="event_time",
        option="event_time",
        title="Event time",
        help="when the event happened, blank if it did not; stays are then counted",
        requirement="can_be_time",
        decline_help="count every row, even after an event",
    ),
    Role(
        field="count",
        option="count",
        title="Count",
        help="how many rows each row stands for",
        requirement="can_be_count",
        decline_help="count each row once, whatever the columns are called",
    ),
    Role(
        field="weight",
        option="weight",
        title="Sampling weight",
        help="how many rows of the population each sampled row represents",
        requirement="is_numeric",
        decline_help="use no column as a sampling weight",
    ),
    Role(
        field="review_strata",
        option="review_strata",
        title="Review strata",
        help="the strata from which labelled rows were sampled; a score column means its bands",
        requirement="can_be_group",
        decline_help="use no review strata",
    ),
    Role(
        field="model_column",
        option="model_column",
        title="Model name",
        help="names each row's model, where models are stacked",
        requirement="can_be_model_column",
        decline_help="treat all rows as one model's",
    ),
)
ROLES = {role.field: role for role in _ROLES}


def get_assigned_columns(selection: Selection) -> list[str]:
    """Return every column that has a role in `selection`."""
    names = [name for role in ROLES.values() for name in role.get_columns(selection)]
    return names + list_outcome_columns(selection)


def list_outcome_columns(selection: Selection) -> list[str]:
    """Return the label and score columns of `selection.outcomes`."""
    outcomes = selection.outcomes or ()
    return [name for each in outcomes for name in (each.label, *(each.scores or ())) if name]
