"""Reads the files in which users paint their hints."""

import numpy as np

from figureground._base.types import Mask, PathLike
from figureground.io import images

_MID_TONES = 0.15, 0.7  # of the range of brightness
_MOST_MID_TONES = 0.1  # of the pixels; with more it is a photo


def read_scribble(path: PathLike) -> Mask:
    """The strokes on a transparent layer, whatever their colour, or else the light on the dark."""
    layer = images.read_image(path)
    if layer.mask is not None:
        return layer.mask
    brightness = layer.pixels.max(axis=2).astype(np.float32)
    tone = (brightness - brightness.min()) / (np.ptp(brightness) or 1)
    is_photo = np.mean((tone > _MID_TONES[0]) & (tone < _MID_TONES[1])) > _MOST_MID_TONES
    if is_photo or np.mean(tone > 0.5) > 0.5:  # light strokes, or light paper?
        raise ValueError(
            f"{path} is {'full of mid-tones' if is_photo else 'mostly light'}, expected light "
            "strokes on a dark ground; a transparent layer may hold marks of any colour and size"
        )
    return tone > 0.5
