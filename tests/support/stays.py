"""Synthetic stays, and their alerts by a plain loop over the definitions in docs/alerts.md."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

ROLES = {"id": "stay", "time": "hour", "event_time": "onset", "score": "risk"}


def make_stays(stay_count=200, seed=0):
    """Return hourly scores that rise before an event, and continue for three hours after it."""
    rng, frames = np.random.default_rng(seed), []
    for stay in range(stay_count):
        hours = np.arange(rng.integers(6, 30))
        onset = hours[-3] if rng.random() < 0.35 else np.nan
        rise = np.nan_to_num(3 * np.exp((hours - onset) / 8))
        logits = rng.normal(-2.5, 0.6) + rng.normal(0, 0.6, len(hours)) + rise
        risk = np.round(1 / (1 + np.exp(-logits)), 3)
        frames.append((np.full(len(hours), stay), hours, np.full(len(hours), onset), risk))
    stay, hour, onset, risk = map(np.concatenate, zip(*frames, strict=True))
    sex = np.where(stay % 3, "F", "M")
    return pd.DataFrame({"stay": stay, "hour": hour, "onset": onset, "risk": risk, "sex": sex})


def to_timestamps(frame, columns=("hour", "onset"), start="2024-03-20"):
    """Convert hours to timestamps, with each stay beginning on another day."""
    starts = pd.Timestamp(start) + pd.to_timedelta(frame["stay"] % 50, unit="D")
    return frame.assign(**{c: starts + pd.to_timedelta(frame[c], unit="h") for c in columns})


@dataclass
class LoopResult:
    counts: dict = field(default_factory=lambda: dict.fromkeys(("tp", "fp", "tn", "fn"), 0))
    # One entry for each stay that has a usable row.
    alerts: list = field(default_factory=list)
    detected: list = field(default_factory=list)
    leads: list = field(default_factory=list)


def loop_over_stays(frame, threshold, horizon=None, min_lead=0, snooze=0):
    rows, result = defaultdict(list), LoopResult()
    for stay, hour, onset, risk in frame[["stay", "hour", "onset", "risk"]].to_numpy().tolist():
        if not hour >= onset:
            rows[stay, None if math.isnan(onset) else onset].append((hour, risk))
    for (_, onset), scores in rows.items():
        flags, alerts = sorted(hour for hour, risk in scores if risk >= threshold), []
        for hour in flags:
            if not alerts or hour - alerts[-1] >= snooze:
                alerts.append(hour)
        if onset is None:
            cell = "fp" if flags else "tn"
        else:
            leads = [onset - h for h in flags if min_lead <= onset - h <= (horizon or math.inf)]
            cell = "tp" if leads else "fn"
            result.leads += leads[:1]
        result.counts[cell] += 1
        result.alerts.append(len(alerts))
        result.detected.append(cell == "tp")
    return result
