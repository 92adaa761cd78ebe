"""Many synthetic confusion tables at once, with or without repeated patients."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from metrics.analyses.comparison.joint import TO_A, Joint
from metrics.core.arrays import Array
from metrics.core.counts import Base, Clusters, Counts

from .grid import Setting
from .rows import draw_pair

_POOL = 20_000
# Row k marks the cells of a confusion table that make up the k-th Base.
_IN_BASE = np.array([Counts.from_cells(*np.eye(4)).get_base_size(base) for base in Base])


def draw_tables(setting: Setting, samples: int, random: Generator) -> tuple[Counts, Counts]:
    """Return `samples` sampled tables, and the table of their population."""
    if setting.repeats is None:
        tables = random.multinomial(setting.size, setting.shares, samples)
        return Counts.from_cells(*tables.T), Counts.from_cells(*setting.shares)
    pool = _build_pool(replace(setting, size=_POOL, gap=0.0)) @ TO_A.T
    cells, products, patients, truth = _draw_from(pool, _IN_BASE, setting.size, samples, random)
    return replace(
        Counts.from_cells(*cells.T), clusters=Clusters(products, patients)
    ), Counts.from_cells(*truth)


def draw_joint_tables(
    setting: Setting, samples: int, random: Generator
) -> tuple[Joint, Array, Array]:
    """Return two models' joint tables, their independent units, and the population's table."""
    pool, bases = _build_pool(replace(setting, size=_POOL)), _IN_BASE[: Base.NEGATIVES + 1] @ TO_A
    cells, products, patients, truth = _draw_from(pool, bases, setting.size, samples, random)
    joint = Joint(cells=cells, products=products if setting.repeats else None, by_group={})
    return joint, patients.T, truth


def _draw_from(
    pool: Array, bases: Array, size: int, samples: int, random: Generator
) -> tuple[Array, Array, Array, Array]:
    """Return each sample's cells, sums of products and patients per base, and the true cells."""
    width = pool.shape[1]
    # A patient's counts are the digits of one number, which is quick to tally.
    digit_weights = 100 ** np.arange(width)
    codes, patients = np.unique(pool.astype(np.int64) @ digit_weights, return_counts=True)
    # Drawing the commonest kinds of patient first lets a multinomial stop early.
    order = np.argsort(-patients)
    kinds, shares = codes[order, None] // digit_weights % 100, patients[order] / len(pool)
    products = np.einsum("ki,kj->kij", kinds, kinds).reshape(len(kinds), -1)
    columns = np.hstack([kinds, products, kinds @ bases.T > 0]).astype(np.float32)
    batches = np.diff([*range(0, samples, 250), samples])
    sums = np.vstack(
        [random.multinomial(size, shares, n).astype(np.float32) @ columns for n in batches]
    )
    cells, products, contributing = np.hsplit(sums.astype(float), [width, width + width**2])
    return cells, products.reshape(-1, width, width), contributing, shares @ kinds


@lru_cache(maxsize=4)
def _build_pool(setting: Setting) -> Array:
    """Return the joint table of each patient in a large sample that serves as the population."""
    cohort, a, b = draw_pair(setting, np.random.default_rng(0))
    patients = np.arange(setting.size) if cohort.design.clusters is None else cohort.design.clusters
    cell = 4 * cohort.labels + 2 * (a >= 0) + (b >= 0)
    return np.bincount(8 * patients + cell, minlength=8 * setting.size).reshape(-1, 8)
