"""One partition of a scene, with its regions numbered from back to front."""

from __future__ import annotations

import math
import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base import checks, scaling
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Floats, Labels
from figureground.segmentation.hierarchy import Hierarchy

Table = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Regions:
    """Made by `Scene.regions`."""

    labels: Labels  #: (H, W), 1..n from back to front, and 0 where masked
    mean_order: Floats  #: (n + 1,), indexed by label
    _image: NDArray[np.uint8]
    _alpha: Floats | None
    _hierarchy: Hierarchy
    _label_of_leaf: Labels

    @classmethod
    def ranked(
        cls,
        hierarchy: Hierarchy,
        region_of_leaf: Labels,
        order: Floats,
        image: NDArray[np.uint8],
        alpha: Floats | None,
        threads: int,
    ) -> Regions:
        """Renumber regions that are in raster order by their mean order."""
        leaf_sums = core.region_sums(hierarchy.leaves, hierarchy.n_leaves, order, threads)
        area, total = (np.bincount(region_of_leaf, column)[1:] for column in leaf_sums.T)
        means = (total / np.maximum(area, 1)).astype(np.float32)
        backmost = np.argsort(means, kind="stable")
        table = np.r_[0, np.argsort(backmost) + 1].astype(np.int32)[region_of_leaf]
        labels = core.relabel(hierarchy.leaves, table, threads)
        return cls(labels, np.r_[np.float32(0), means[backmost]], image, alpha, hierarchy, table)

    def __repr__(self) -> str:
        return f"<{len(self)} Regions of shape {self.labels.shape}>"

    def __len__(self) -> int:
        return len(self.mean_order) - 1

    def at(self, row: int, column: int) -> int:
        """The label of the region under a pixel, or 0 if it is masked."""
        rows, columns = self.labels.shape
        row = checks.integer("row", row, 0, rows - 1)
        return int(self.labels[row, checks.integer("column", column, 0, columns - 1)])

    def table(self) -> Table:
        """Columns with a row per region, ready for `pandas.DataFrame`.

        They are label, area, the box as in Pillow (left, top, right, bottom), the mean colour in
        0..255 (red, green, blue), and order.
        """
        sums = core.region_byte_sums(self.labels, len(self), self._image, thread_count(None))[1:]
        boxes = self._boxes().astype(np.int64)
        return {
            "label": np.arange(1, len(self) + 1),
            "area": sums[:, 0].astype(np.int64),
            **dict(zip(("left", "top", "right", "bottom"), boxes.T, strict=True)),
            **dict(zip(("red", "green", "blue"), sums[:, 1:].T / sums[:, 0], strict=True)),
            "order": self.mean_order[1:].copy(),
        }

    def adjacency(self) -> Table:
        """Columns with a row for each pair of regions that touch.

        They are the labels back and front, the boundary's length in pixel edges, its strength
        (the level at which the two merge), and its owner: front, or 0 where their order is equal.
        """
        back, front, length = core.find_borders(self.labels, thread_count(None))
        a_leaf_of = np.zeros(len(self) + 1, np.int32)
        a_leaf_of[self._label_of_leaf] = np.arange(len(self._label_of_leaf))
        return {
            "back": back,
            "front": front,
            "length": length.astype(np.int64),
            "strength": core.levels_between(
                self._hierarchy.tree, a_leaf_of[back], a_leaf_of[front]
            ),
            "owner": np.where(self.mean_order[front] > self.mean_order[back], front, 0),
        }

    def layers(self) -> Iterator[NDArray[np.uint8]]:
        """An (H, W, 4) RGBA picture of each region, from back to front, made one at a time.

        Only the region's own rows take memory, as the system gives zeros for the rest.
        """
        for label, (left, top, right, bottom) in enumerate(self._boxes().tolist(), 1):
            box = np.s_[top:bottom, left:right]
            inside, layer = self.labels[box] == label, _untouched_zeros((*self.labels.shape, 4))
            opacity = 255 if self._alpha is None else scaling.quantised(self._alpha[box][inside])
            layer[box][inside, :3], layer[box][inside, 3] = self._image[box][inside], opacity
            yield layer

    def _boxes(self) -> Labels:
        return core.region_boxes(self.labels, len(self))[1:]


def _untouched_zeros(shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """NumPy's own large arrays ask for huge pages, of which one write would fill megabytes."""
    options: dict[str, Any] = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}
    return np.frombuffer(mmap.mmap(-1, math.prod(shape), **options), np.uint8).reshape(shape)
