"""What the pipeline needs to know about a photo: its contours, and which side owns them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground._base import checks, scaling, timing
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground._base.types import Floats
from figureground.io.images import ImageLike, read_image
from figureground.io.picture import Picture
from figureground.models import depth as depth_steps
from figureground.models.base import Model
from figureground.models.classic import MERGE_WEIGHTS
from figureground.models.detection import Roles, channel_roles, detect_maps
from figureground.models.loading import cue_model
from figureground.models.orientation import MAX_ORIENTATIONS, ORIENTATIONS, orientations_last

_PHOTO_SHARE = 0.6  # a painted contour parts regions less surely than a step in depth does


def unit_map(name: str, value: ArrayLike, mask: NDArray[np.bool_] | None = None) -> Floats:
    """A map of contour strength, (H, W) or (H, W, K), as float32 in 0..1 and 0 where masked.

    uint8, bool and floats in 0..1 are taken as they are; anything else is scaled by its range.
    """
    array = checks.real_array(name, value)
    if array.ndim not in (2, 3) or array.shape[2:] > (MAX_ORIENTATIONS,):
        raise ValueError(
            f"{name} has shape {array.shape}, expected (H, W), or (H, W, K) with "
            f"K up to {MAX_ORIENTATIONS} orientations last"
        )
    checks.size(name, array.shape)
    kept = array if mask is None else array[mask]
    low, high = (float(kept.min()), float(kept.max())) if kept.size else (0.0, 0.0)
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(f"{name} holds NaN or infinity, expected finite strengths")
    white = scaling.nominal_white(array.dtype, low, high)
    if white is None or white > 255:  # a deep map seldom fills its type
        array = scaling.rescaled(array, low, high)
    elif white > 1 or low < 0 or high > 1:  # the last two by rounding, as after resizing
        array = scaling.rescaled(array, 0, white)
    if mask is not None:
        array = np.where(mask if array.ndim == 2 else mask[..., None], array, 0)
    return np.ascontiguousarray(array[..., 0] if array.shape[2:] == (1,) else array, np.float32)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Cues:
    """Contours and their ownership, from a model or from your own maps.

    Args:
        edges: Contour strength, thick or thin: (H, W), or (H, W, K) for K orientations.
        ownership: (H, W, 2) vectors (row, column) that point at the figure, whose length, up to
            1, is the confidence. Without them the order is flat.
        oriented: (H, W, K) strengths for the hierarchy, if they differ from `edges`.
        figure: (H, W), the probability that a pixel is part of the main object.
        known_order: (H, W), larger in front, in steps of φ. It gives each owned contour the size
            of its step, where ownership alone gives only the sign.
        merge_weights: Of a classifier that was fitted to these cues; see `regroup`.
        orientation_axis: Of `edges`, where its shape could also be a volume's.
        copy: False lets the cues share the memory of maps that will not change.
    """

    edges: Floats  #: (H, W) in 0..1
    ownership: Floats | None
    oriented: Floats | None  #: None if it is to be estimated from `edges`
    figure: Floats | None
    known_order: Floats | None
    merge_weights: Floats | None

    def __init__(
        self,
        edges: ArrayLike,
        ownership: ArrayLike | None = None,
        *,
        oriented: ArrayLike | None = None,
        figure: ArrayLike | None = None,
        known_order: ArrayLike | None = None,
        merge_weights: ArrayLike | None = None,
        orientation_axis: int | None = None,
        copy: bool = True,
    ) -> None:
        strength = unit_map("edges", orientations_last(edges, orientation_axis))
        channels = None if oriented is None else np.atleast_3d(unit_map("oriented", oriented))
        if strength.ndim == 3:
            channels = strength if channels is None else channels
            strength = core.channel_maximum(strength, 1)
        shape = strength.shape
        maps = {
            "edges": (strength, shape),
            "oriented": (channels, None if channels is None else shape + channels.shape[2:]),
            "ownership": (_finite("ownership", ownership), (*shape, 2)),
            "figure": (None if figure is None else unit_map("figure", figure), shape),
            "known_order": (_finite("known_order", known_order), shape),
            "merge_weights": (_finite("merge_weights", merge_weights), (MERGE_WEIGHTS,)),
        }
        for name, (array, expected) in maps.items():
            if array is not None and array.shape != expected:
                raise ValueError(f"{name} has shape {array.shape}, expected {expected}")
            object.__setattr__(self, name, array.copy() if copy and array is not None else array)

    def __repr__(self) -> str:
        maps = ", ".join(name for name, array in vars(self).items() if array is not None)
        return f"<Cues of shape {self.shape}: {maps}>"

    @property
    def shape(self) -> tuple[int, int]:
        return self.edges.shape[0], self.edges.shape[1]

    @property
    def orientations(self) -> int:
        return ORIENTATIONS if self.oriented is None else self.oriented.shape[2]

    def masked(self, mask: NDArray[np.bool_] | None) -> Cues:
        """These cues with zeros outside `mask`."""
        if mask is None:
            return self
        maps = {name: array for name, array in vars(self).items() if array is not None}
        kept = {1: True, 2: mask, 3: mask[..., None]}
        return Cues(**{name: array * kept[array.ndim] for name, array in maps.items()}, copy=False)

    @classmethod
    def from_depth(cls, depth: ArrayLike, *, image: ImageLike | None = None) -> Cues:
        """Cues from the steps in a map of distance, in any unit: the nearer side is the figure.

        Zero, NaN and infinity are holes. `image` adds that photo's own contours.
        """
        return _of_nearness(depth_steps.nearness_of_depth(depth), image)

    @classmethod
    def from_disparity(cls, disparity: ArrayLike, *, image: ImageLike | None = None) -> Cues:
        """As `from_depth`, for a map in which larger is nearer."""
        return _of_nearness(depth_steps.nearness_of_disparity(disparity), image)


@timing.stage("cues")
def detect_cues(
    image: ImageLike,
    model: str | Model = "learned",
    *,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
    channel_axis: int | None = None,
    dark_field: bool | None = None,
    threads: int | None = None,
) -> Cues:
    """The contours of a photo and their ownership, at the photo's own resolution.

    `model` is "learned", "classic", or one from `load_model`. The options are `segment`'s.
    """
    detector = cue_model(model, "model")
    picture = read_image(image, mask=mask, value_range=value_range, channel_axis=channel_axis)
    roles = channel_roles(picture, detector, dark_field)
    return cues_of_picture(picture, detector, roles, thread_count(threads))


def cues_of_picture(picture: Picture, model: Model, roles: Roles, threads: int) -> Cues:
    maps = detect_maps(model, picture.shown(), roles, threads)
    return Cues(**maps._asdict(), copy=False).masked(picture.mask)


def _of_nearness(nearness: NDArray[np.float64], image: ImageLike | None) -> Cues:
    edges, ownership, known_order = depth_steps.occlusion_edges(nearness)
    if image is not None:
        picture = read_image(image)
        if picture.shape != edges.shape:
            raise ValueError(f"image has shape {picture.shape}, expected the map's {edges.shape}")
        edges = np.maximum(edges, _PHOTO_SHARE * detect_cues(picture).edges)
    return Cues(edges, ownership, known_order=known_order, copy=False)


def check_shape(cues: Cues, shape: tuple[int, int]) -> None:
    if cues.shape != shape:
        raise ValueError(f"cues have shape {cues.shape}, expected the image's {shape}")


def _finite(name: str, value: ArrayLike | None) -> Floats | None:
    if value is None:
        return None
    array = np.ascontiguousarray(checks.real_array(name, value), np.float32)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity, expected zero where it is unknown")
    return array
