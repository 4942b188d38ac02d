"""Wide views, crowded with small objects, from which the network learns boxes alone.

Most photos have one large subject. Mosaics (Bochkovskiy et al. 2020) make it small, and
copy-paste (Ghiasi et al. 2021) makes objects hide each other.
"""

import numpy as np
from numpy.random import Generator

from figureground._base.types import Bytes
from figureground.training.objects.library import Library
from figureground.training.objects.warp import Warp

_TILES, _LEAST_TILE = (1, 1, 1, 2, 2, 2, 2, 3), 110  # along a side; and pixels
_PASTED_SHARE, _MOST_PASTED = 0.5, 5
_LEAST_PASTED, _LARGEST_PASTED = 24, 0.55  # pixels; and of the side
_LABELS = 255


def _tile(library: Library, side: int, random: Generator) -> tuple[Bytes, Bytes]:
    """In nearly true proportions, as `objects` shows a photo."""
    pixels, catalogue = library.cluttered(random)
    size = np.array(catalogue.shape[::-1])
    spans = size.min() * random.uniform(0.6, 1.2) * np.exp(random.uniform(-0.12, 0.12, 2))
    spans = np.minimum(spans, size)
    corner = random.random(2) * (size - spans)
    warp = Warp.random(np.array([corner, corner + spans]), side, random)
    return warp.photo(pixels), warp.labels(catalogue.instances())


def _mosaic(library: Library, side: int, random: Generator) -> tuple[Bytes, Bytes]:
    count = max(min(random.choice(_TILES), side // _LEAST_TILE), 1)
    step = -(-side // count) + (count > 1) * int(random.integers(side // 12))
    image = np.empty((count * step, count * step, 3), np.uint8)
    instances, used = np.empty(image.shape[:2], np.uint8), 0
    for top, left in np.ndindex(count, count):
        place = np.s_[top * step : (top + 1) * step, left * step : (left + 1) * step]
        image[place], labels = _tile(library, step, random)
        renamed = (np.arange(used - 1, used + _LABELS) % (_LABELS - _MOST_PASTED) + 1).astype("u1")
        renamed[0] = 0
        instances[place], used = renamed[labels], used + int(labels.max())
    top, left = random.integers(count * step - side + 1, size=2)
    kept = np.s_[top : top + side, left : left + side]
    return image[kept].copy(), instances[kept].copy()


def _paste(library: Library, image: Bytes, instances: Bytes, label: int, random: Generator) -> None:
    pixels, catalogue = library.cluttered(random)
    if not (named := [entry for entry in catalogue.entries if entry.named]):
        return
    entry = named[random.integers(len(named))]
    corners = np.reshape(entry.bounds, (2, 2))
    span = 1.1 * max(entry.bounds.shape)
    wanted = np.geomspace(_LEAST_PASTED, _LARGEST_PASTED * len(image), 20)[random.integers(20)]
    side = max(int(min(wanted, 1.5 * span)), 2)
    warp = Warp.random(corners.mean(axis=0) + span * np.array([[-0.5], [0.5]]), side, random)
    top, left = random.integers(len(image) - side + 1, size=2)
    place, alpha = np.s_[top : top + side, left : left + side], warp.mask(entry.mask())
    image[place] = alpha[..., None] * warp.photo(pixels) + (1 - alpha[..., None]) * image[place]
    instances[place][alpha > 0.5] = label


def survey(library: Library, side: int, random: Generator) -> tuple[Bytes, Bytes]:
    """The view, and a label for each named object in it."""
    image, instances = _mosaic(library, side, random)
    if random.random() < _PASTED_SHARE:
        for count in range(random.integers(_MOST_PASTED) + 1):
            _paste(library, image, instances, _LABELS - count, random)
    return image, instances
