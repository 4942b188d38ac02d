"""Checks on the sparse matrices that users pass in."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ROUNDING = 1e-5  # relative; a matrix computed in single precision still counts as symmetric


def _square(name: str, value: Any) -> "csr_array":
    """A canonical float64 copy."""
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
    return matrix


def _mirrored(name: str, matrix: "csr_array", sign: int, expected: str) -> "csr_array":
    """`matrix`, made exactly equal to `sign` times its transpose if it nearly is."""
    error = (matrix - sign * matrix.T).tocoo()
    if error.nnz == 0:
        return matrix
    # A confidence is judged against its own two nodes, however faint they are in the graph.
    largest = abs(matrix).max(axis=1).toarray().ravel()
    scale = np.minimum(largest[error.row], largest[error.col]) if sign > 0 else largest.max()
    excess = np.abs(error.data) - _ROUNDING * scale
    worst = excess.argmax()
    if excess[worst] > 0:
        p, q = error.row[worst], error.col[worst]
        raise ValueError(
            f"{name}[{p}, {q}] is {matrix[p, q]:g} and {name}[{q}, {p}] is {matrix[q, p]:g}, "
            f"expected a {expected} matrix"
        )
    return (matrix / 2 + sign * matrix.T / 2).tocsr()


def confidence(value: Any) -> "csr_array":
    matrix = _square("confidence", value)
    if matrix.nnz and matrix.data.min() < 0:
        raise ValueError(f"confidence holds {matrix.data.min():g}, expected no negative entry")
    return _mirrored("confidence", matrix, 1, "symmetric")


def ordering(value: Any, shape: tuple[int, int]) -> "csr_array":
    matrix = _square("ordering", value)
    if matrix.shape != shape:
        raise ValueError(f"ordering has shape {matrix.shape}, expected the confidence's {shape}")
    # Larger angles would wrap round, and turn "far in front" into "behind".
    if (largest := np.abs(matrix.data).max(initial=0)) > np.pi * (1 + _ROUNDING):
        raise ValueError(f"ordering reaches {largest:g}, expected radians up to π: scale it down")
    return _mirrored("ordering", matrix, -1, "skew-symmetric")
