"""Write synthetic_ward.csv.gz: a year of hourly scores, in which one model drifts in September."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

STAY_COUNT = 4800
EVENT_RATE = 0.2
YEAR_START, DRIFT_START = pd.Timestamp("2025-01-01"), pd.Timestamp("2025-09-01")
HOURS_IN_YEAR = 365 * 24


def simulate_noise(rng: np.random.Generator, size: int, scale: float) -> np.ndarray:
    """Return an AR(1) series whose standard deviation is `scale`."""
    return lfilter([0.6 * scale], [1, -0.8], rng.normal(size=size + 20))[20:]


def simulate_stay(rng: np.random.Generator, number: int, start_hour: int) -> pd.DataFrame:
    has_event, age = rng.random() < EVENT_RATE, int(rng.integers(25, 95))
    length = 8 + int(rng.gamma(2.5, 6))
    # Scoring continues for two hours after an event, as it does in real extracts.
    hours = np.arange(length + 2 * has_event)
    start = YEAR_START + pd.Timedelta(hours=start_hour)
    event_hour = length - rng.integers(5, 56) / 60
    rise = has_event * rng.gamma(9, 0.33) * expit((hours - event_hour + rng.uniform(3, 14)) / 3)
    patient_level = -2.75 + 0.008 * (age - 60) + rng.normal(0, 0.5)
    baseline = patient_level + simulate_noise(rng, len(hours), 0.5)
    # From DRIFT_START, one input of the current model is missing, which damps its response.
    gain, shift = (0.7, -0.25) if start >= DRIFT_START else (1.0, 0.0)
    current = baseline + gain * rise + shift + simulate_noise(rng, len(hours), 0.35)
    retrained = baseline + 1.05 * rise + simulate_noise(rng, len(hours), 0.15)
    event_time = (start + pd.Timedelta(hours=event_hour)).round("min") if has_event else pd.NaT
    return pd.DataFrame(
        {
            "Stay": f"S{number:04}",
            "Time": start + pd.to_timedelta(hours, unit="h"),
            "Event time": pd.Series(event_time, hours, dtype="datetime64[s]"),
            "Current model": expit(current).round(3),
            "Retrained model": expit(retrained).round(3),
            "Sex": rng.choice(["Female", "Male"]),
            "Age": age,
        }
    )


def main() -> None:
    rng = np.random.default_rng(0)
    start_hours = np.sort(rng.integers(0, HOURS_IN_YEAR, STAY_COUNT))
    table = pd.concat(simulate_stay(rng, i, int(hour)) for i, hour in enumerate(start_hours, 1))
    table.to_csv(
        Path(__file__).with_name("synthetic_ward.csv.gz"),
        index=False,
        lineterminator="\n",
        date_format="%Y-%m-%d %H:%M",
        # A fixed modification time makes the bytes reproducible.
        compression={"method": "gzip", "mtime": 0},
    )


if __name__ == "__main__":
    main()
