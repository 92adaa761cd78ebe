"""Adaptive simulation, with extra samples for settings whose coverage is near the target."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from metrics.core.arrays import Array
from metrics.core.estimate import Estimate, Estimates
from metrics.core.intervals import compute_wilson_interval

from .grid import Setting

LOWEST_WORST = 0.92
MEAN_RANGE = (0.94, 0.97)
# A setting in doubt has its samples doubled, at most this many times.
DOUBLINGS = 4

# The name of an interval, a call that gives one or many estimates, and the true value.
# The call is deferred, so that extra samples for one interval do not compute the others.
type Trial = tuple[str, Callable[[], Estimate | Estimates], float | Array]


@dataclass(frozen=True)
class Study:
    name: str
    trials: Callable[[Setting, int, Generator], Iterable[Trial]]
    settings: list[Setting]
    samples: int


@dataclass
class Tally:
    """The number of defined intervals, and of those that cover the true value."""

    covered_count: int = 0
    defined_count: int = 0

    def add(self, covered_count: int, defined_count: int) -> None:
        self.covered_count, self.defined_count = (
            self.covered_count + covered_count,
            self.defined_count + defined_count,
        )

    @property
    def share(self) -> float:
        return self.covered_count / self.defined_count

    @property
    def limits(self) -> tuple[float, float]:
        """The Monte Carlo error of `share`, as a 95% Wilson interval."""
        low, high = compute_wilson_interval(
            np.array(self.covered_count), np.array(self.defined_count), 0.95
        )
        return float(low), float(high)

    @property
    def in_doubt(self) -> bool:
        low, high = self.limits
        return low < LOWEST_WORST <= high


@dataclass(frozen=True)
class Coverage:
    interval: str
    mean: float
    # The minimum of many noisy estimates, so it is biased slightly downwards.
    worst: Tally
    worst_setting: Setting
    # Settings that are below the target, and those too near it to tell, given simulation error.
    below: int
    in_doubt: int


def tally_trials(trials: Iterable[Trial], only: set[str] | None = None) -> dict[str, Tally]:
    """Count coverage by interval name, excluding undefined estimates."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    for name, estimate, truth in trials:
        if only is None or name in only:
            estimates = estimate()
            covered_count = np.count_nonzero((estimates.low <= truth) & (truth <= estimates.high))
            tallies[name].add(int(covered_count), int(np.count_nonzero(~np.isnan(estimates.value))))
    return {name: tally for name, tally in tallies.items() if tally.defined_count}


def run_study(study: Study, seed: int) -> Iterator[Coverage]:
    tallies: dict[str, dict[Setting, Tally]] = defaultdict(lambda: defaultdict(Tally))
    sample_counts = dict.fromkeys(study.settings, 0)

    def sample_setting(setting: Setting, samples: int, only: set[str] | None = None) -> None:
        random = np.random.default_rng(
            [seed, sample_counts[setting], zlib.crc32(str(setting).encode())]
        )
        sample_counts[setting] += samples
        for name, tally in tally_trials(study.trials(setting, samples, random), only).items():
            tallies[name][setting].add(tally.covered_count, tally.defined_count)

    for setting in study.settings:
        sample_setting(setting, study.samples)
    # Only low figures are sampled further, which would bias a mean that included the extra samples.
    means = {
        name: np.mean([t.share for t in by_setting.values()])
        for name, by_setting in tallies.items()
    }
    for doubling in range(DOUBLINGS):
        # Each round costs the same: half as many settings, with twice as many samples.
        max_count = max(len(study.settings) // 5, 16) >> doubling
        for setting, names in _find_uncertain_settings(tallies, max_count).items():
            sample_setting(setting, study.samples * 2**doubling, names)
    for name, by_setting in tallies.items():
        worst = min(by_setting, key=lambda setting: by_setting[setting].share)
        yield Coverage(
            interval=name,
            mean=float(means[name]),
            worst=by_setting[worst],
            worst_setting=worst,
            below=sum(tally.limits[1] < LOWEST_WORST for tally in by_setting.values()),
            in_doubt=sum(tally.in_doubt for tally in by_setting.values()),
        )


def _find_uncertain_settings(
    tallies: dict[str, dict[Setting, Tally]], max_count: int
) -> dict[Setting, set[str]]:
    """Return up to `max_count` settings per interval whose limits contain `LOWEST_WORST`."""
    names: dict[Setting, set[str]] = defaultdict(set)
    for name, by_setting in tallies.items():
        uncertain = {
            setting: tally.share for setting, tally in by_setting.items() if tally.in_doubt
        }
        for setting in sorted(uncertain, key=uncertain.__getitem__)[:max_count]:
            names[setting].add(name)
    return names
