"""Contours from the eigenvectors, sPb, and their mix with the local ones, gPb."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks, timing
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Floats
from figureground.graphs.embedding import Embedding
from figureground.models.cues import Cues
from figureground.models.orientation import MAX_ORIENTATIONS, ORIENTATIONS, orient
from figureground.models.settings import Settings


def _whole_rows(vectors: NDArray[Any]) -> NDArray[Any]:
    """The solver's padded block if `vectors` is its first columns, which spares a copy."""
    block = vectors.base
    same = isinstance(block, np.ndarray) and all(
        (block.dtype == vectors.dtype, block.strides == vectors.strides, len(block) == len(vectors))
    )
    return block if same and block.ctypes.data == vectors.ctypes.data else vectors  # type: ignore[return-value,union-attr]


@timing.stage("contours")
def spectral_contours(
    embedding: Embedding,
    shape: tuple[int, int],
    *,
    orientations: int = ORIENTATIONS,
    mask: ArrayLike | None = None,
    threads: int | None = None,
) -> Floats:
    """sPb of Maire's eq. 15, (H, W, orientations): Σ |∇_θ z_k| / √λ_k over all vectors but z₀."""
    checks.instance("embedding", embedding, Embedding)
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


@timing.stage("contours")
def local_contours(cues: Cues, *, threads: int | None = None) -> Floats:
    return (
        orient(cues.edges, None, thread_count(threads)) if cues.oriented is None else cues.oriented
    )


@timing.stage("contours")
def global_contours(
    cues: Cues,
    spectral: ArrayLike,
    settings: Settings,
    *,
    overwrite: bool = False,
    threads: int | None = None,
) -> Floats:
    """gPb, (H, W, orientations): the local contours of `cues`, mixed with sPb.

    `overwrite` lets the result take the memory of `spectral`.
    """
    checks.instance("cues", cues, Cues)
    checks.instance("settings", settings, Settings)
    threads = thread_count(threads)
    local = local_contours(cues, threads=threads)
    mixed = checks.real_array("spectral", spectral).astype(np.float32, "C", copy=not overwrite)
    if mixed.shape != local.shape:
        raise ValueError(f"spectral has shape {mixed.shape}, expected {local.shape}")
    core.mix_contours(local, mixed, settings.spectral_share, settings.spectral_half, threads)
    return mixed
