"""Contours from the eigenvectors: sPb."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground import checks
from figureground._native import core
from figureground.cues import MAX_ORIENTATIONS, ORIENTATIONS, Floats
from figureground.embedding import Embedding
from figureground.threads import thread_count


def _whole_rows(vectors: NDArray[Any]) -> NDArray[Any]:
    """The solver's padded block if `vectors` is its first columns, which spares a copy."""
    block = vectors.base
    same = isinstance(block, np.ndarray) and all(
        (block.dtype == vectors.dtype, block.strides == vectors.strides, len(block) == len(vectors))
    )
    return block if same and block.ctypes.data == vectors.ctypes.data else vectors  # type: ignore[return-value,union-attr]


def spectral_contours(
    embedding: Embedding,
    shape: tuple[int, int],
    *,
    orientations: int = ORIENTATIONS,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Floats:
    """sPb of eq. 15, (H, W, orientations): Σ |∇_θ z_k| / √λ_k over all the vectors but z₀."""
    if not isinstance(embedding, Embedding):
        raise TypeError(
            f"embedding is of type {type(embedding).__name__}, expected an fg.Embedding"
        )
    if np.shape(shape) != (2,) or np.prod(shape) != len(embedding.vectors):
        raise ValueError(
            f"shape is {shape}, expected (H, W) with {len(embedding.vectors)} pixels in all"
        )
    rows, cols = (checks.integer("shape", side, 1) for side in shape)
    checks.integer("orientations", orientations, 1, MAX_ORIENTATIONS)
    kept = None if mask is None else checks.mask("mask", mask, (rows, cols))

    weights = core.spectral_weights(embedding.values)
    block = _whole_rows(embedding.vectors)
    if embedding.component_values is not None:
        each = np.array([core.spectral_weights(values) for values in embedding.component_values])
        block, weights = embedding.vectors * each[embedding.components], np.ones_like(weights)
    block = block.reshape(rows, cols, block.shape[1])
    return np.atleast_3d(
        core.spectral_contours(block, weights, orientations, kept, thread_count(threads))
    )
