"""Net benefit of the model, of flagging everyone, and of the one over the other."""

from collections.abc import Iterator
from functools import partial

from numpy.random import Generator

from metrics import Methods
from metrics.analyses import net_benefit

from .grid import Setting
from .study import Trial
from .tables import draw_tables

RISK_THRESHOLDS = (0.1, 0.5)


def generate_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    tables, truth = draw_tables(setting, samples, random)
    for risk in RISK_THRESHOLDS:
        odds = risk / (1 - risk)
        model = (truth.tp - odds * truth.fp) / truth.total
        flag_all = (truth.positives - odds * truth.negatives) / truth.total
        for name, estimate, value in (
            ("Net benefit", net_benefit.estimate_net_benefit, model),
            ("Flagging everyone", net_benefit.estimate_flag_everyone, flag_all),
            ("Gain over everyone", net_benefit.estimate_gain_over_everyone, model - flag_all),
        ):
            yield f"{name} at {risk}", partial(estimate, tables, risk, Methods()), float(value)
