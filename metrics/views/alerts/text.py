"""Sentences and number formats for alerts, which the page and the exports share."""

from typing import Any

import numpy as np

from ...analyses.alerts import Alerts
from ...selection import Selection
from ..elements import formats
from ..elements.formats import format_amount


def format_hours(values: Any) -> Any:
    return format_amount(values) + formats.select_text(np.equal(values, 1), " hour", " hours")


def format_lead_label(hours: float) -> str:
    return f"At least {format_hours(hours)} ahead" if hours else "At any time before"


def describe_window(selection: Selection) -> str:
    """Return when a flag detects an event, such as "4 to 24 hours before it"."""
    horizon, lead = selection.horizon, selection.min_lead
    if horizon is None:
        return f"at least {format_hours(lead)} before it" if lead else "at any time before it"
    if lead:
        return f"{format_amount(lead)} to {format_hours(horizon)} before it"
    return f"in the {format_hours(horizon)} before it"


def describe_snooze(selection: Selection) -> str:
    if not selection.snooze:
        return "Every flagged score is an alert."
    return f"After an alert, the stay is snoozed for {format_hours(selection.snooze)}."


def describe_alerts(alerts: Alerts, beds: float) -> str:
    """Summarise the lead time and the workload at the first threshold, where they are defined."""
    median = alerts.leads.median.value[0]
    daily = alerts.burden.estimate_per_ward_day(beds).value[0]
    lead = f"A detected event is typically flagged {format_hours(median)} ahead."
    ward = (
        f"A ward with {beds:,g} occupied beds would get about {format_amount(daily)} alerts a day."
    )
    return " ".join(text for text, value in ((lead, median), (ward, daily)) if np.isfinite(value))


def describe_rules(selection: Selection) -> str:
    return (
        f"An event is detected if its stay is flagged {describe_window(selection)}. A stay without "
        "an event is a false alarm if it is ever flagged. Scores at or after the event are "
        f"excluded. {describe_snooze(selection)}"
    )
