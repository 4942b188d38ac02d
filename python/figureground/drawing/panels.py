"""A scene's maps as pictures of a chosen size."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from figureground._base.types import Shape
from figureground.io import colour
from figureground.io.picture import Picture, sampled


def shrunk_to_fit(shape: Shape, longest: int) -> Shape:
    scale = min(1, longest / max(shape))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def photo(image: NDArray[np.uint8], profile: bytes | None, shape: Shape) -> Image.Image:
    """In sRGB. Antialiased when it shrinks; when it grows, its pixels show, as the regions' do."""
    grows = shape[0] > image.shape[0]
    sized = sampled(image, shape) if grows else Picture(image).resized(shape).pixels
    return Image.fromarray(colour.to_srgb(sized, profile))


def lines(
    labels: NDArray[np.int32], weigh: Callable[[NDArray[np.int32], NDArray[np.int32]], ArrayLike]
) -> Image.Image:
    """Lines that are centred on the cracks between unlike labels, so a pixel wide on each side.

    `weigh` gives their opacity, 0 to 1, from the labels on either side. A mask has no outline.
    """
    flat, width = labels.ravel(), labels.shape[1]
    beside = np.zeros(labels.shape, bool)
    np.not_equal(labels[:, :-1], labels[:, 1:], out=beside[:, :-1])
    lefts, tops = np.flatnonzero(beside), np.flatnonzero(labels[:-1] != labels[1:])
    sides = np.array([np.r_[lefts, tops], np.r_[lefts + 1, tops + width]])
    sides = sides[:, flat[sides].all(axis=0)]
    opacity = (255 * np.asarray(weigh(*flat[sides])) + 0.5).astype(np.uint8)
    ink = np.zeros(labels.size, np.uint8)
    for side in sides:
        np.maximum.at(ink, side, opacity)
    return Image.fromarray(ink.reshape(labels.shape))


def painted(labels: NDArray[np.integer], colours: NDArray[np.uint8]) -> Image.Image:
    """Each region in `colours[label]`."""
    padded = np.pad(colours, ((0, 0), (0, 1))).view(np.uint32)[:, 0]  # a colour is one word
    return Image.frombytes("RGB", labels.shape[::-1], padded.take(labels).data, "raw", "RGBX")
