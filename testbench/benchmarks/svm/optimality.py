"""Measures in binary64 how far a C-SVC or epsilon-SVR model is from LIBSVM's stopping rule.

Both duals have a coefficient b for each row, inside a box and with a sum of 0, and both maximise
t·b − epsilon |b| − b·Kb / 2, where t is the target or the class's sign and epsilon is 0 for classes.
At the optimum, −rho is at least the slope of each b that can rise and at most that of each that can
fall. The violation is the width by which the two sets of slopes overlap; `-e` bounds it.
"""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.metrics.pairwise import pairwise_kernels

from .files import Model, dense_if_full

LIMIT = 0.002
"""The default tolerance, and as much again for a solver's binary32 kernel values."""

EPSILON = 0.1
"""The default of `-p`, and of scikit-learn."""

BLOCK = 1000


def violation(model: Model, x: csr_matrix, y: np.ndarray, cost: float, kernel: dict[str, Any]) -> float:
    """The largest violation of any pair of classes, or infinity if the model is not feasible.

    `kernel` holds the arguments of `pairwise_kernels`. Equal rows of a class count as one with a
    larger box. In regression all rows must differ.
    """
    regression = "label" not in model.header
    if regression:
        row_class, vector_class = np.zeros(len(y)), np.zeros(len(model.coefficients))
        weights = model.coefficients
    else:
        labels = model.numbers("label")
        row_class, vector_class = y, labels.repeat(model.numbers("nr_sv").astype(int))
        pairs = list(combinations(enumerate(labels), 2))
        weights = np.column_stack(
            [
                model.coefficients[:, j - 1] * (vector_class == first)
                + model.coefficients[:, i] * (vector_class == second)
                for (i, first), (j, second) in pairs
            ]
        )
    keys = _keys(x, row_class)
    row_of, copies = {key: row for row, key in enumerate(keys)}, Counter(keys)
    homes = [row_of.get(key, -1) for key in _keys(model.vectors, vector_class)]
    if -1 in homes:
        return np.inf
    b = np.zeros((len(y), weights.shape[1]))
    np.add.at(b, homes, weights)
    kept = np.array(list(row_of.values()))
    b, y, box = b[kept], y[kept], cost * np.array([copies[key] for key in row_of])

    vectors, rho = dense_if_full(model.vectors, x), model.numbers("rho")
    blocks = (dense_if_full(x[kept[start : start + BLOCK]], x) for start in range(0, len(kept), BLOCK))
    sums = np.vstack([pairwise_kernels(block, vectors, **kernel) @ weights for block in blocks])
    if regression:
        return _overlap(b[:, 0], -box, box, y - sums[:, 0] + rho[0], EPSILON)
    overlaps = []
    for pair, ((_, first), (_, second)) in enumerate(pairs):
        positive, negative = y == first, y == second
        slope = 1.0 * positive - negative - sums[:, pair] + rho[pair]
        overlaps.append(_overlap(b[:, pair], -box * negative, box * positive, slope, 0))
    return max(overlaps)


def _overlap(b: np.ndarray, low: np.ndarray, high: np.ndarray, slope: np.ndarray, epsilon: float) -> float:
    """`slope` has rho added, so 0 should part the two sets. A row whose box is empty is in neither."""
    slack = 1e-9 * (high - low)
    inside = np.all((low - slack <= b) & (b <= high + slack))
    if not (inside and abs(b.sum()) <= 1e-6 * abs(b).sum() and np.isfinite(slope).all()):
        return np.inf
    rising = np.where(b < 0, slope + epsilon, slope - epsilon)[b < high - slack]
    falling = np.where(b > 0, slope - epsilon, slope + epsilon)[b > low + slack]
    return float(rising.max(initial=0) - falling.min(initial=0))


def _keys(rows: csr_matrix, classes: np.ndarray) -> list[tuple[float, bytes, bytes]]:
    """Keys that are equal for equal rows of the same class."""
    rows = rows.astype(np.float32)
    rows.eliminate_zeros()
    columns = rows.indices.astype(np.int32)
    spans = map(slice, rows.indptr[:-1], rows.indptr[1:])
    return [(c, columns[at].tobytes(), rows.data[at].tobytes()) for c, at in zip(classes, spans, strict=True)]
