"""Checks on the sparse matrices that users pass in."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ROUNDING = 1e-5  # relative; a matrix computed in single precision still counts as symmetric
_PARTS = ("indptr", "indices", "data")
_PLAIN_EXPONENT = 40  # confidences within 2^±40 are safe as they are, even in single precision
_WIDEST_EXPONENT = 1003  # and within 2^±1003, sums of a million and their inverses stay finite


def _square(name: str, value: Any) -> tuple[csr_array, float]:
    """A canonical float64 copy, and the least error that its own type can show."""
    from scipy import sparse

    source = value if sparse.issparse(value) else np.asarray(value)
    if source.dtype.kind not in "biuf":
        raise TypeError(f"{name} has dtype {source.dtype}, expected a matrix of real numbers")
    if (
        source.ndim != 2
        or source.shape[0] != source.shape[1]
        or not 0 < source.shape[0] < 2**31 - 1
    ):
        raise ValueError(f"{name} has shape {source.shape}, expected a square matrix")
    matrix = sparse.csr_array(source.astype(np.float64))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not np.isfinite(matrix.data).all():
        raise ValueError(f"{name} holds NaN or infinity, expected finite entries")
    floating = source.dtype.kind == "f" and source.dtype.itemsize <= 8
    return matrix, float(np.finfo(source.dtype if floating else np.float64).smallest_subnormal)


def _mirrored(name: str, matrix: csr_array, grain: float, sign: int, expected: str) -> csr_array:
    """`matrix`, made exactly equal to `sign` times its transpose if it nearly is."""
    mirror = matrix.T.tocsr()
    mirror.data *= sign
    if all(np.array_equal(getattr(matrix, part), getattr(mirror, part)) for part in _PARTS):
        return matrix
    error = (matrix - mirror).tocoo()
    # A confidence is judged against its own two nodes, however faint they are in the graph.
    largest = abs(matrix).max(axis=1).toarray().ravel()
    scale = np.minimum(largest[error.row], largest[error.col]) if sign > 0 else largest.max()
    excess = np.abs(error.data) - _ROUNDING * scale - 4 * grain
    worst = excess.argmax()
    if excess[worst] > 0:
        p, q = error.row[worst], error.col[worst]
        raise ValueError(
            f"{name}[{p}, {q}] is {matrix[p, q]:g} and {name}[{q}, {p}] is {matrix[q, p]:g}, "
            f"expected a {expected} matrix"
        )
    return matrix.maximum(mirror) if sign > 0 else (matrix + mirror) / 2


def confidence(value: Any) -> csr_array:
    matrix, grain = _square("confidence", value)
    if matrix.nnz and matrix.data.min() < 0:
        raise ValueError(f"confidence holds {matrix.data.min():g}, expected no negative entry")
    return _mirrored("confidence", matrix, grain, 1, "symmetric")


def ordering(value: Any, shape: tuple[int, int]) -> csr_array:
    matrix, grain = _square("ordering", value)
    if matrix.shape != shape:
        raise ValueError(f"ordering has shape {matrix.shape}, expected the confidence's {shape}")
    # Larger angles would wrap round, and turn "far in front" into "behind".
    if (largest := np.abs(matrix.data).max(initial=0)) > np.pi * (1 + _ROUNDING):
        raise ValueError(f"ordering reaches {largest:g}, expected radians up to π: scale it down")
    return _mirrored("ordering", matrix, grain, -1, "skew-symmetric")


def centre(matrix: csr_array) -> int:
    """Divide the entries by 4^k, which is exact, so that they lie evenly about 1. Returns k."""
    least, greatest = matrix.data.min(), matrix.data.max()
    low, high = math.frexp(least)[1], math.frexp(greatest)[1]
    if max(-low, high) <= _PLAIN_EXPONENT:
        return 0
    if high - low > 2 * _WIDEST_EXPONENT:
        raise ValueError(
            f"confidence runs from {least:g} to {greatest:g}, expected a span of at most 600 "
            "decades: set the faintest entries to zero"
        )
    power = (low + high) // 4
    matrix.data = np.ldexp(matrix.data, -2 * power)
    return power
