"""Contour strength for each orientation."""

from figureground._base.native import core
from figureground._base.types import Floats

ORIENTATIONS = 8
MAX_ORIENTATIONS = 64
_SELECTIVITY = 0.7  # the share of a contour's strength that an arc across it does not get


def orient(edges: Floats, normals: Floats | None, threads: int) -> Floats:
    """(H, W, 8) from a plain map, and (cos 2θ, sin 2θ) of its normals, estimated if not given."""
    if normals is None:
        normals = core.estimate_normals(edges, threads)
    return core.orient(edges, normals, _SELECTIVITY, threads)
