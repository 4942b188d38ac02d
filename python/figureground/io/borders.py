"""Finds the photo within black bars or a plain frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground.io.picture import Picture

_PLAIN = 12  # grey levels by which a bar may vary, as beside an edge in a JPEG
_MOSTLY_PLAIN = 0.97  # of a bar's line
_SQUARE_EDGE = 0.6  # of the photo's outermost line, that must differ from the bar
_LEAST_SIDE, _LEAST_SHARE = 32, 0.25  # of the photo, in pixels and of the picture's side
_LEAST_TEXTURE = 3  # grey levels: a flat rectangle is a thing on a page, and no photo
_SAMPLES = 256  # along a line


def content_box(picture: Picture) -> tuple[int, int, int, int] | None:
    """(left, top, right, bottom) of the photo, if bars of one colour lie on opposite sides."""
    pixels, (height, width) = picture.pixels, picture.shape
    scale = 1 if pixels.dtype == np.uint8 else 255
    colour = pixels[0, 0] * np.float32(scale)

    def margins(lines: NDArray[Any]) -> tuple[int, int]:
        sample = lines[:, :: 1 + lines.shape[1] // _SAMPLES]
        first = _thickness(sample, colour, scale)
        last = first and _thickness(sample[::-1], colour, scale)
        inner = len(lines) - first - last
        fits = last and inner >= max(_LEAST_SIDE, _LEAST_SHARE * len(lines))
        return (first, len(lines) - last) if fits else (0, len(lines))

    (top, bottom), (left, right) = margins(pixels), margins(pixels.swapaxes(0, 1))
    if (left, top, right, bottom) == (0, 0, width, height):
        return None
    photo = pixels[top:bottom, left:right]
    sides = [photo[0], photo[-1]] * (top > 0) + [photo[:, 0], photo[:, -1]] * (left > 0)
    edges = [_differs(side * np.float32(scale), colour).mean() for side in sides]
    inside = photo[2:-2:4, 2:-2:4] * np.float32(scale)
    is_flat = inside.size == 0 or inside.std(axis=(0, 1)).max() < 4 * _LEAST_TEXTURE
    return None if is_flat or np.mean(edges) < _SQUARE_EDGE else (left, top, right, bottom)


def _differs(line: NDArray[Any], colour: NDArray[Any]) -> NDArray[np.bool_]:
    return np.abs(line - colour).max(axis=-1) > _PLAIN


def _thickness(lines: NDArray[Any], colour: NDArray[Any], scale: int) -> int:
    """How many lines from the first are bar, counting one that resampling has mixed with it."""
    for count, line in enumerate(lines[:-2]):
        if _differs(line * np.float32(scale), colour).mean() > 1 - _MOSTLY_PLAIN:
            steps = np.abs(np.diff(lines[count : count + 3] * np.float32(scale), axis=0))
            outer, inner = steps.mean(axis=(1, 2))
            return count and count + int(outer > 1.5 * inner + _LEAST_TEXTURE)
    return 0
