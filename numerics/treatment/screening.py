"""Find the covariates on which a response depends, so that the kernel can ignore the others."""

import numpy as np
from scipy.special import chdtri

from rateaudit.numerics.newton import Array

_DEGREE = 6
_FALSE_ALARMS = 0.05  # expected in each family of tests
_MOST_PAIRED, _MOST_CELLS = 60, 2_000_000


class Screen:
    """Tests a response against orthogonal polynomials in each covariate, and against products of two."""

    def __init__(self, table: Array) -> None:
        self.step = 1 + table.size // _MOST_CELLS
        bounded = np.clip(np.divide(table[:: self.step].T, 2, order="C"), -1, 1)
        powers = np.empty((len(bounded), _DEGREE, bounded.shape[1]))
        powers[:, 0] = bounded
        for degree in range(1, _DEGREE):
            np.multiply(powers[:, degree - 1], bounded, out=powers[:, degree])
        powers -= powers.mean(axis=2, keepdims=True)
        gram = powers @ powers.transpose(0, 2, 1) / powers.shape[2]
        # The ridge sends to 0 the polynomials for which a covariate has too few values.
        self.polynomials = (np.linalg.inv(np.linalg.cholesky(gram + 1e-10 * np.eye(_DEGREE))) @ powers).astype("f")
        self.squares = np.square(self.polynomials)

    def relevance(self, response: Array) -> Array:
        """Return each covariate's share of the kernel's metric: all 0 if none shows an effect."""
        centred = response[:: self.step] - response[:: self.step].mean(axis=0)
        centred = (centred / (np.abs(centred).max() or 1)).astype("f")
        count, outputs = len(self.polynomials), centred.shape[1]
        degrees = np.arange(1, _DEGREE + 1)

        size, score = _tested(self.polynomials @ centred, self.squares @ centred**2)
        excess = np.cumsum(score, axis=1) / chdtri(outputs * degrees, _FALSE_ALARMS / count / 2)
        alone = excess.max(axis=1) > 1
        steepness = alone * ((size * (score > 3 * outputs)) @ degrees**2)

        paired = np.argsort(-excess.max(axis=1))[:_MOST_PAIRED]
        low, squares = (part[paired, :2].reshape(2 * len(paired), -1) for part in (self.polynomials, self.squares))
        sums = np.stack([(low * column) @ low.T for column in centred.T], axis=-1)
        variances = np.stack([(squares * column**2) @ squares.T for column in centred.T], axis=-1)
        size, score = _tested(sums, variances)
        owner, known = np.repeat(paired, 2), np.repeat(alone[paired], 2)
        # Pairs with a covariate that matters alone are fewer, so they face a lower bar.
        tests = np.array([max(known.sum(), 1) * len(owner), len(owner) ** 2 / 2])
        limit = np.where(known | known[:, None], *chdtri(outputs, _FALSE_ALARMS / tests))
        found = (score > limit) & (owner != owner[:, None])
        steepness[paired] += (size * found).sum(axis=1).reshape(-1, 2) @ degrees[:2] ** 2
        return np.sqrt(steepness) / (np.sqrt(steepness).sum() or 1)


def _tested(sums: Array, variances: Array) -> tuple[Array, Array]:
    """Return squared coefficients, and score statistics that allow for uneven noise. Both add over the outputs."""
    squares = np.square(sums, dtype=float)
    scores = squares / (variances + 1e-6 * variances.max() + 1e-30)
    return squares.sum(axis=-1), scores.sum(axis=-1)
