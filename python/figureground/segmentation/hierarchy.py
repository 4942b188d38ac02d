"""Nested partitions of an image, and the oriented watershed that makes them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks, timing
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Floats, Labels, PathLike, Tree
from figureground.io import matlab
from figureground.models.cues import unit_map
from figureground.models.orientation import orient, orientations_last


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """A finest partition, and the order in which its regions merge.

    As in SciPy's linkage, node i < `n_leaves` is the leaf labelled i + 1, and merge j makes node
    `n_leaves` + j. Parts of the image that a mask keeps apart never merge.
    """

    leaves: Labels  #: (H, W), 1..n_leaves in raster order, and 0 where masked
    merges: NDArray[np.int32]  #: (m, 2) nodes
    levels: Floats  #: (m,), ascending, in 0..1
    n_leaves: int = field(init=False)

    def __post_init__(self) -> None:
        if self.leaves.ndim != 2 or self.leaves.size == 0 or self.leaves.min() < 0:
            raise ValueError("leaves must be an (H, W) array with no negative label")
        object.__setattr__(self, "n_leaves", int(self.leaves.max()))
        object.__setattr__(self, "merges", self.merges.reshape(-1, 2))
        if self.n_leaves > self.leaves.size:
            raise ValueError(f"leaves go up to {self.n_leaves}, expected at most one per pixel")
        if self.levels.ndim != 1 or not (np.diff(self.levels, prepend=0, append=1) >= 0).all():
            raise ValueError("levels must rise from 0 to 1")
        core.regions_after(self.tree, 0)  # raises unless the merges form a tree

    def __repr__(self) -> str:
        return f"<Hierarchy of shape {self.shape} with {self.n_leaves} leaves>"

    @property
    def shape(self) -> tuple[int, int]:
        return self.leaves.shape[0], self.leaves.shape[1]

    @property
    def tree(self) -> Tree:
        """The merges as the core takes them."""
        return self.n_leaves, self.merges, self.levels

    def leaf_areas(self) -> NDArray[np.float64]:
        """(n_leaves + 1,): the pixels of each label."""
        return core.region_sums(
            self.leaves, self.n_leaves, np.empty((0, 0, 0), np.float32), 1
        ).ravel()

    def region_of_leaf(self, *, threshold: float | None, n_regions: int | None) -> Labels:
        """(n_leaves + 1,): the label that `cut` gives each leaf."""
        if (threshold is None) == (n_regions is None):
            raise TypeError("expected one of threshold= and n_regions=")
        if n_regions is not None:
            merges = max(self.n_leaves - checks.integer("n_regions", n_regions, 1), 0)
        else:
            level = np.float32(checks.number("threshold", threshold, 0, 1))
            merges = int(np.searchsorted(self.levels, level, side="right"))
        return core.regions_after(self.tree, merges)

    def cut(self, *, threshold: float | None = None, n_regions: int | None = None) -> Labels:
        """(H, W) connected regions, numbered 1..n in raster order.

        Boundaries above `threshold` stay. `n_regions` is met exactly, unless there are fewer
        leaves than that, or a mask leaves more separate parts.
        """
        table = self.region_of_leaf(threshold=threshold, n_regions=n_regions)
        return core.relabel(self.leaves, table, thread_count(None))

    def to_ucm2(self) -> Floats:
        """The (2H + 1, 2W + 1) array of BSDS. The outline of a mask has level 1."""
        return core.to_ucm2(self.leaves, self.tree, thread_count(None))

    def to_linkage(self) -> NDArray[np.float64]:
        """The matrix of `scipy.cluster.hierarchy`. Parts that never merge are joined at 1."""
        merges = self.merges.tolist()
        top, *others = np.setdiff1d(np.arange(self.n_leaves + len(merges)), merges).tolist() or [0]
        for root in others:
            merges.append([top, root])
            top = self.n_leaves + len(merges) - 1
        sizes = [1] * self.n_leaves
        for first, second in merges:
            sizes.append(sizes[first] + sizes[second])
        levels = np.r_[self.levels, np.ones(len(others))]
        return np.column_stack([np.reshape(merges, (-1, 2)), levels, sizes[self.n_leaves :]])

    def to_mat(self, path: PathLike) -> None:
        """Write `ucm2` as the BSDS tools read it."""
        matlab.write(path, {"ucm2": self.to_ucm2().astype(np.float64)})

    @classmethod
    def from_ucm2(cls, ucm2: ArrayLike) -> Hierarchy:
        """The hierarchy whose regions at threshold t are the components of `ucm2 <= t`."""
        shape = np.shape(ucm2)
        if len(shape) != 2 or any(side < 3 or side % 2 == 0 for side in shape):
            raise ValueError(f"ucm2 has shape {shape}, expected (2H + 1, 2W + 1)")
        return cls(*core.from_ucm2(unit_map("ucm2", ucm2)))

    @classmethod
    def from_mat(cls, path: PathLike) -> Hierarchy:
        """Read the variable `ucm2` of a MATLAB file."""
        return cls.from_ucm2(matlab.read(path, "ucm2"))


@timing.stage("hierarchy")
def owt_ucm(
    edges: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    small_area: float = 0,
    orientation_axis: int | None = None,
    threads: int | None = None,
) -> Hierarchy:
    """The oriented watershed of a contour map, merged by mean strength (Arbeláez et al. 2011).

    Args:
        edges: (H, W, orientations); or (H, W), thick or thin, whose orientation is estimated.
        small_area: Borders of regions up to about this many pixels are weakened. With 0
            the levels are mean strengths; about 20 keeps the specks of a noisy map from lasting.
        orientation_axis: Needed where the shape could also be a volume's, which is refused: with
            over 16 orientations, or over 8 and no fewer than the rows or the columns.

    >>> edges = np.zeros((2, 5))
    >>> edges[:, 2] = 1
    >>> int(owt_ucm(edges).cut(threshold=0.5).max())
    2
    """
    edges = orientations_last(edges, orientation_axis)
    kept = None if mask is None else checks.mask("mask", mask, edges.shape[:2])
    if kept is not None and not kept.any():
        raise ValueError("every pixel is masked, expected at least one to be kept")
    count = thread_count(threads)
    strength = unit_map("edges", edges, kept)
    oriented = strength if strength.ndim == 3 else orient(strength, None, count)
    return Hierarchy(
        *core.owt_ucm(oriented, kept, checks.number("small_area", small_area, 0), count)
    )
