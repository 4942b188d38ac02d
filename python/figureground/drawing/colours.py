"""The colours of the order: blue behind, red in front."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from figureground.io import colour

#: Evenly spaced from back to front. The blue and the red differ for the colour-blind too.
ORDER_COLOURS = (
    (33, 56, 140),
    (58, 125, 200),
    (150, 205, 228),
    (246, 240, 200),
    (250, 180, 100),
    (230, 90, 55),
    (165, 15, 40),
)


#: A smaller region, such as an eye, is often the very frontmost, and would use up the scale.
SPECK_SHARE = 0.01


def ramp(nearness: ArrayLike) -> NDArray[np.uint8]:
    """(..., 3) colours for values from 0, at the back, to 1."""
    stops = np.linspace(0, 1, len(ORDER_COLOURS))
    channels = [np.interp(np.asarray(nearness), stops, c) for c in np.transpose(ORDER_COLOURS)]
    return np.stack(channels, axis=-1).round().astype(np.uint8)


def order_colours(order: NDArray[np.floating], area: NDArray[np.floating]) -> NDArray[np.uint8]:
    """The ramp stretched over the order of the regions that are not specks; its middle if flat."""
    ends = order[area >= SPECK_SHARE * area.sum()]
    ends = ends if ends.size and np.ptp(ends) > 0 else order
    span = np.ptp(ends)
    return ramp((order - ends.min()) / span if span > 0 else np.full(order.shape, 0.5))


def shown(colours: ArrayLike, profile: bytes | None) -> NDArray[np.uint8]:
    """(n, 3) of a photo's own colours, in sRGB."""
    return colour.to_srgb(np.asarray(colours, np.uint8)[None], profile)[0]
