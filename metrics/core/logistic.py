"""Unpenalised logistic regression by Newton's method, a block of rows at a time."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, split_blocks

_MAX_ITERATIONS = 200
_TOLERANCE = 1e-7
_LIKELIHOOD_NOISE = 1e-12


@np.errstate(divide="ignore")
def logit(risk: Array) -> Array:
    return np.log(np.divide(risk, 1 - risk, dtype=float))


@np.errstate(over="ignore")
def expit(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-log_odds))


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Array  # the intercept comes first
    covariance: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression:
    predictors: Array  # one row for each predictor; an intercept is always added
    outcomes: Array  # the share of each row's units that are positive
    weights: Array
    offset: Array | None = None

    def fit_coefficients(self, start: Array | None = None) -> Fit | None:
        """Return the maximum-likelihood fit, or None if it is not unique or finite.

        `start` holds initial coefficients. Near the optimum, they save most of the iterations.
        """
        current = np.zeros(len(self.predictors) + 1) if start is None else start
        best, step = -np.inf, np.zeros_like(current)
        for _ in range(_MAX_ITERATIONS):
            likelihood, gradient, information = self._compute_derivatives(current + step)
            if not likelihood >= best * (1 + _LIKELIHOOD_NOISE):
                step = step / 2
                continue
            best, current = likelihood, current + step
            if not np.linalg.cond(information) < 1e15 or information[0, 0] < 1e-300:
                return None
            covariance = np.linalg.inv(information)
            step = covariance @ gradient
            relative_step = np.abs(step).max() / (1 + np.abs(current).max())
            if relative_step < _TOLERANCE:
                return Fit(current + step, covariance)
            # Far from the optimum the likelihood is flat, and a full step would diverge.
            step *= min(1, 3 / relative_step)
        return None

    def compute_influence(self, fit: Fit, index: int) -> Array:
        """Return each row's per-unit influence on the coefficient at `index`."""
        influence = np.empty(len(self.outcomes))
        for block in split_blocks(len(self.outcomes)):
            design, log_odds = self._predict_block(block, fit.coefficients)
            leverage = np.einsum("i,ij", fit.covariance[index], design)
            influence[block] = leverage * (self.outcomes[block] - expit(log_odds))
        return influence

    def _predict_block(self, block: slice, coefficients: Array) -> tuple[Array, Array]:
        design = np.vstack([np.ones(len(self.outcomes[block])), self.predictors[:, block]])
        log_odds = np.einsum("i,ij", coefficients, design)
        return design, log_odds if self.offset is None else log_odds + self.offset[block]

    def _compute_derivatives(self, coefficients: Array) -> tuple[float, Array, Array]:
        size = len(coefficients)
        likelihood, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
        for block in split_blocks(len(self.outcomes)):
            design, log_odds = self._predict_block(block, coefficients)
            # Written through the smaller of the two odds, which neither overflows nor rounds to 1.
            odds = np.exp(-np.abs(log_odds))
            rarer = odds / (1 + odds)
            error = self.outcomes[block] - (log_odds > 0).astype(float)
            residual = error + np.where(log_odds > 0, rarer, -rarer)
            weighted = design * self.weights[block]
            likelihood += np.einsum("i,i", weighted[0], error * log_odds - np.log1p(odds))
            gradient += np.einsum("ij,j", weighted, residual)
            information += np.einsum("ij,kj", weighted * (rarer * (1 - rarer)), design)
        return likelihood, gradient, information
