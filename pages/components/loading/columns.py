"""The role of each column: inferred, shown and changeable."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from metrics.errors import InputError
from metrics.io import Table, find_candidates, get_outcome_states
from metrics.io.schema.outcome_sets import is_paired_by_name
from metrics.io.schema.roles import ROLES, Role
from metrics.io.text import format_list, quote_text
from metrics.io.times import AS_WRITTEN, TIME_UNITS
from metrics.selection import NO_COLUMN, SAMPLING_DEFAULTS
from metrics.views.elements import formats, text

from ...runtime.workspace import Workspace
from ..controls import bind_widget
from ..tabs import show_lazy_section
from . import outcome_sets
from .draft import Draft, change_selection
from .filters import show_filters
from .outcomes import show_outcome_states

_ROLL_UPS = {
    "score_roll_up": (
        "A patient's score",
        {"max": "Highest", "mean": "Mean", "first": "First row's", "last": "Last row's"},
    ),
    "label_roll_up": (
        "A patient's outcome",
        {"any": "Positive if any row is", "first": "First row's", "last": "Last row's"},
    ),
}
# Every other role in ROLES goes in the section "More column roles".
_MAIN_ROLES = ("label", "scores", "groups", "id", "weight", "review_strata")
_OUTCOME_DEFAULTS: dict[str, Any] = {"other_positives": (), "negatives": None, "score_class": None}


class ColumnChoices:
    def __init__(self, workspace: Workspace, table: Table, draft: Draft) -> None:
        self.workspace, self.table, self.draft = workspace, table, draft
        self.selection = draft.displayed_selection
        self.candidates = find_candidates(table)
        datasets = () if draft.problem else workspace.dataset.split_outcomes().values()
        self.notices = [notice for dataset in datasets for notice in dataset.notices]

    def show_controls(self) -> None:
        selection = self.selection
        if selection.outcomes:
            self._show_outcomes()
        else:
            self._show_outcome()
            self._show_role(ROLES["scores"])
        self._offer_logit_conversion()
        required_count = 1 if selection.label == NO_COLUMN else 2
        has_other_columns = len(self.table.columns) > required_count
        if has_other_columns:
            self._show_role(ROLES["groups"])
            self._offer_group_confirmation()
            self._show_role(ROLES["id"])
            self._show_roll_ups()

        kinds = {notice.kind for notice in self.notices}
        has_error = self.draft.problem and not self.draft.readings
        needs_attention = has_error or kinds & {"reversed", "maybe_percent"}
        in_use = (
            selection.lower_is_positive,
            selection.percentages,
            selection.logits,
            selection.skip_unreadable,
            selection.raw_scores,
            selection.score_class,
        )
        show_lazy_section(
            "How to read the scores",
            self._show_score_options,
            expanded=bool(needs_attention or any(in_use)),
        )
        show_lazy_section(
            "Missing-value codes",
            self._show_missing_values,
            expanded=selection.missing_values is not None,
        )
        if banded := [name for name in selection.groups or () if name in selection.bands]:
            show_lazy_section("Bands for numeric groups", partial(self._show_bands, banded))
        is_filtered = bool(selection.filters or selection.conditions)
        if has_other_columns or is_filtered:
            filters = partial(show_filters, self.workspace, self.table, selection)
            show_lazy_section("Filter to a cohort", filters, expanded=is_filtered)
        is_sampled = any(getattr(selection, name) for name in SAMPLING_DEFAULTS)
        if has_other_columns or is_sampled:
            show_lazy_section(
                "Weights and review samples", self._show_sampling, expanded=is_sampled
            )
        if has_other_columns:
            roles = [role for field, role in ROLES.items() if field not in _MAIN_ROLES]
            is_set = any(role.get_columns(selection) for role in roles)
            show_lazy_section(
                "More column roles", partial(self._show_roles, roles), expanded=is_set
            )

    def _update_selection(self, **changes: Any) -> None:
        change_selection(self.workspace, **changes)

    def _show_field(
        self,
        widget: Any,
        label: str,
        field: str,
        *args: Any,
        apply: Callable[[Any], object] | None = None,
        **options: Any,
    ) -> None:
        """Show the widget of one field of the selection. By default, a change sets that field."""
        value = getattr(self.selection, field)
        convert: Any = tuple if widget is st.multiselect else lambda new: new
        if widget is st.multiselect:
            value = list(value) if isinstance(value, tuple) else []
            options |= {"placeholder": "None", "wrap": True}
        elif widget is st.selectbox and value is None:
            options["index"] = None
        apply = apply or (lambda new: self._update_selection(**{field: convert(new)}))
        bind_widget(
            widget, label, *args, key=f"column-{field}", value=value, apply=apply, **options
        )

    def _show_sampling(self) -> None:
        self._show_roles([ROLES["weight"], ROLES["review_strata"]])
        self._show_field(
            st.checkbox,
            "Use the labelled rows as they are",
            "complete_cases",
            apply=lambda is_on: self._update_selection(
                **SAMPLING_DEFAULTS | {"complete_cases": is_on}
            ),
            help="No weights. The figures are biased if the labelled rows differ from the rest.",
        )

    def _show_roles(self, roles: Iterable[Role]) -> None:
        for role in roles:
            self._show_role(role)
            if role.field == "event_time" and self.selection.time:
                self._show_time_options()

    def _show_time_options(self) -> None:
        choices: dict[str, tuple[str, dict[str, str]]] = {
            "date_order": ("03/04/2024 is", {"dmy": "3 April", "mdy": "4 March"}),
            "time_unit": ("Numbers are", {unit: about[0] for unit, about in TIME_UNITS.items()}),
            "time_zone": (
                "Times with no zone are",
                {AS_WRITTEN: "As written", **{z: z for z in sorted(available_timezones())}},
            ),
        }
        for column, (field, (label, names)) in zip(st.columns(3), choices.items(), strict=True):
            with column:
                options: dict[str, Any] = {"index": None, "placeholder": "Inferred"}
                self._show_field(
                    st.selectbox, label, field, list(names), format_func=names.get, **options
                )

    def _show_role(self, role: Role) -> None:
        # Likely columns come first, but any may be chosen, since inference can be wrong.
        names = _merge_names(
            self.candidates[role.field], self.table.columns, role.get_columns(self.selection)
        )
        if role.field != "label":
            names = [
                name
                for name in names
                if name != self.selection.label or name in role.get_columns(self.selection)
            ]
        is_optional = role.decline_help and not role.is_multiple
        self._show_field(
            st.multiselect if role.is_multiple else st.selectbox,
            role.title,
            role.field,
            [NO_COLUMN, *names] if is_optional else names,
            apply=partial(self._assign_role, role),
            format_func=lambda name: name or "(none)",
            help=f"{role.help[0].upper()}{role.help[1:]}.",
        )

    def _assign_role(self, role: Role, value: Any) -> None:
        selection = self.selection
        names = tuple(value) if role.is_multiple else (value,)
        changes: dict[str, Any] = {role.field: names if role.is_multiple else value}
        if role.field in ("label", "model_column"):
            # The column gives up any other role.
            for other in ROLES.values():
                columns = other.get_columns(selection)
                if other is not role and value in columns:
                    rest = tuple(name for name in columns if name != value)
                    changes[other.field] = rest or (
                        other.declined_value if other.decline_help else None
                    )
        if role.field == "label":
            changes |= {"positive": None, "derivations": {}, **_OUTCOME_DEFAULTS}
            changes |= {"label_delimiter": None, "outcome": None, "outcomes": None}
            if is_paired_by_name(self.table, value):
                changes["scores"] = None
        if role.field in SAMPLING_DEFAULTS and value:
            changes = SAMPLING_DEFAULTS | changes
        if role.field == "id" and not value:
            changes["unit"] = "row"
        if role.field == "site" and not value and selection.site:
            # As with --no-site, the column becomes a fairness group.
            changes["groups"] = tuple(_merge_names(selection.groups or (), [selection.site]))
        if "groups" in changes:
            # Choosing some groups does not confirm those that were inferred.
            changes["unconfirmed_groups"] = tuple(
                name
                for name in selection.unconfirmed_groups
                if name in (*changes["groups"], selection.site)
            )
        self._update_selection(**changes)

    def _show_outcomes(self) -> None:
        arguments = self.workspace, self.table
        outcome_sets.show_outcome_picker(*arguments, self.selection)
        outcome_sets.show_uncertain_labels(*arguments, self.selection)
        pairing = partial(outcome_sets.show_pairing, *arguments, self.selection.outcomes or ())
        show_lazy_section("The scores of each outcome", pairing)

    def _show_outcome(self) -> None:
        selection = self.selection
        try:
            states = get_outcome_states(self.table, selection) if selection.label else {}
        except InputError:
            states = {}
        left, right = st.columns(2)
        with left:
            self._show_role(ROLES["label"])
        with right:
            self._show_field(
                st.selectbox,
                "Positive class",
                "positive",
                _merge_names(states, [selection.positive]),
                apply=lambda value: self._update_selection(positive=value, **_OUTCOME_DEFAULTS),
                placeholder="Choose one",
                help="The outcome that the model looks for.",
                disabled=selection.label == NO_COLUMN,
            )
        if len(states) > 2 or (
            states and selection.positive and sorted(states.values()) != ["negative", "positive"]
        ):
            show = partial(show_outcome_states, self.workspace, states)
            show_lazy_section("What each outcome value means", show, expanded=len(states) <= 12)

        has_others = (
            len(self.candidates["label"]) > 1 or len(states) > 2 or selection.label_delimiter
        )
        if has_others and len(self.table.columns) > 2:
            show = partial(outcome_sets.show_outcome_picker, self.workspace, self.table, selection)
            show_lazy_section("Several outcomes", show, expanded=bool(selection.blank_outcome))

    def _offer_logit_conversion(self) -> None:
        names = _merge_names(n.model for n in self.notices if n.kind == "maybe_logits")
        if names and not isinstance(logits := self.selection.logits, bool):
            st.button(
                text.escape_widget_text(
                    f"Turn the logits in {format_list(names, 3)} into probabilities"
                ),
                icon=":material/function:",
                on_click=partial(self._update_selection, logits=(*logits, *names)),
            )

    def _offer_group_confirmation(self) -> None:
        groups, unconfirmed = self.selection.groups, self.selection.unconfirmed_groups
        if not unconfirmed:
            return
        with st.container(border=True, gap="xsmall"):
            st.caption(
                "Guessed from values alone, so left out of exports. "
                "Confirm a column only if it names no person."
            )
            with st.container(horizontal=True):
                for name in unconfirmed:
                    rest = tuple(other for other in unconfirmed if other != name)
                    role = "a group" if name in (groups or ()) else "the site"
                    st.button(
                        text.escape_widget_text(f"Confirm {quote_text(name)} as {role}"),
                        key=f"confirm-{name}",
                        icon=":material/check:",
                        on_click=partial(
                            self._update_selection, groups=groups, unconfirmed_groups=rest
                        ),
                    )

    def _show_roll_ups(self) -> None:
        if self.selection.unit != "patient":
            return
        for column, (field, (label, names)) in zip(st.columns(2), _ROLL_UPS.items(), strict=True):
            with column:
                self._show_field(st.selectbox, label, field, list(names), format_func=names.get)

    def _show_score_options(self) -> None:
        selection = self.selection
        for label, field in (
            ("Lower means positive", "lower_is_positive"),
            ("Risks in percent, from 0 to 100", "percentages"),
            ("Logits, to turn into probabilities", "logits"),
        ):
            current = getattr(selection, field)
            names = _merge_names(
                *(each.scores or () for each in selection.outcomes or [selection]),
                () if isinstance(current, bool) else current,
            )
            self._show_field(st.multiselect, label, field, names)
        self._show_field(
            st.checkbox, "Leave out rows whose score cannot be read", "skip_unreadable"
        )
        if selection.raw_scores or selection.derivations:
            self._show_field(
                st.checkbox,
                "Use scores as written",
                "raw_scores",
                apply=lambda is_raw: self._update_selection(raw_scores=is_raw, derivations={}),
                help="Do not derive the score from a confidence, class probabilities or grades.",
            )
        if selection.score_class is not None:
            st.button(
                text.escape_widget_text(
                    f"Change the model's positive class from {quote_text(selection.score_class)}"
                ),
                on_click=partial(self._update_selection, score_class=None, derivations={}),
            )

    def _show_missing_values(self) -> None:
        codes = self.selection.missing_values
        bind_widget(
            st.multiselect,
            "Values that mean missing",
            _merge_names(("-1", "-9", "-99", "99", "999", "9999"), codes or ()),
            key="missing-values",
            value=list(codes or ()),
            apply=lambda values: self._update_selection(missing_values=tuple(values) or None),
            accept_new_options=True,
            placeholder="Choose or type a code",
            help="They apply to scores, outcomes, groups and filters.",
        )
        bind_widget(
            st.checkbox,
            "Detect codes, such as 999 among probabilities or ages",
            key="detect-missing-values",
            value=codes != (),
            apply=lambda is_on: self._update_selection(missing_values=None if is_on else ()),
            disabled=bool(codes),
        )

    def _show_bands(self, banded: list[str]) -> None:
        bands = self.selection.bands
        for name in banded:
            bind_widget(
                st.text_input,
                f"Edges for {text.escape_widget_text(name)}",
                key=f"bands-{name}",
                value=", ".join(map(formats.format_threshold, bands[name])),
                apply=lambda value, name=name: self._update_selection(  # type: ignore[misc]
                    bands={**bands, name: _parse_edges(value)}
                ),
                help="Each band starts at an edge. Leave it empty to keep every value.",
            )


def _merge_names(*groups: Iterable[str | None]) -> list[str]:
    """Return the distinct names in `groups`, in order."""
    return list(dict.fromkeys(name for names in groups for name in names if name is not None))


def _parse_edges(value: str) -> tuple[float, ...]:
    try:
        return tuple(float(edge) for edge in re.split(r"[,;\s]+", value) if edge)
    except ValueError:
        raise InputError("Write the edges as numbers, such as 40, 60, 80.") from None
