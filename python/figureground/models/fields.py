"""Cues for small bright things on a dark field, such as stained nuclei.

Such things are too dim and noisy for a model of photos, and where they touch there may be no
contour at all. So they are found by their height above the ground, and parted by their shape.

A channel is (H, W, 1); or (H, W, 3) for a stain in colour, of which the brightest primary counts.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from figureground._base.native import core
from figureground._base.types import Floats, Labels, Mask
from figureground.io.picture import Picture, sampled
from figureground.models.base import CueMaps
from figureground.models.orientation import ORIENTATIONS
from figureground.models.peaks import basins, greatest, joined_basins

# Telling a field from a photo. Heights are those of the things above the ground.
_GLANCE, _BLOCKS = 128, 8  # samples and blocks along a side, for a test that most photos fail
_SURVEY_PIXELS = 640 * 640
_BRIGHTEST_GROUND = 0.48
_MOST_BEND = 0.2  # heights: the ground's second difference from block to block
_LEAST_THINGS = 6
_MOST_CLUTTER = 0.44  # the ground's roughness in heights + the largest clump's share of all
_MOST_STRAGGLE = 3.0  # a clump's area against its largest inscribed disc's; writing has more

# Finding the things. Radii are those of the typical thing.
_SURVEY_SIGMA = 2.0
_SIGNIFICANT = 4.0  # standard deviations of the smoothed ground
_FAINTEST = 0.04  # heights, where there is no noise to set a limit
_CLEAR = 12.0  # smoothing aims at this ratio of height to noise
_OUTLINE = 0.45  # of a thing's own height
_LOWEST_SHOULDER = 0.5  # of the peak above it
_GROUND_WINDOW = 10  # radii
_LARGEST_HOLE = 0.5  # square radii
_NECK = 0.91  # a neck narrower than this share of the smaller side parts two things
_SHADING = 1.5  # the power by which a dark seam narrows a neck
_LEAST_AREA = 0.1  # of the typical thing's
_SHARPNESS = 0.45  # of a thing's height, that is lost across its outline; a glow fades slowly

_OUTLINE_STRENGTH, _SEAM_STRENGTH = 1.0, 0.7
_OUTER_STRENGTH = 0.25  # beside an outline; low, so that narrow strips of ground stay in one piece


class _Survey(NamedTuple):
    """A rough first look at a channel."""

    raised: Floats  # smoothed, and less the ground
    noise: float  # of `raised`
    height: float  # of the typical thing
    bright: Mask


def is_dark_field(channel: NDArray[Any], kept: Mask | None = None) -> bool:
    """Whether a channel shows several separate small things on an even, dark ground."""
    if min(channel.shape[:2]) < 4 * _BLOCKS or not _has_even_dark_ground(channel, kept):
        return False
    from scipy import ndimage

    small, kept = _reduced(channel, kept)
    survey = _survey(_despiked(small), kept)
    clumps = ndimage.label(survey.bright)[0]
    areas = np.bincount(clumps.ravel())[1:]
    counted = areas >= max(areas.max(initial=0) / 50, 9)  # not specks
    clear = ~ndimage.maximum_filter(survey.bright, 7) & (True if kept is None else kept)
    ground = _blur(survey.raised, _SURVEY_SIGMA)[clear]
    if counted.sum() < _LEAST_THINGS or ground.size == 0:
        return False
    roughness = np.ptp(np.percentile(ground, (10, 90))) / survey.height
    if roughness + areas.max() / areas.sum() > _MOST_CLUTTER:
        return False
    discs = np.pi * greatest(_depth(survey.bright), clumps)[1:] ** 2
    return bool(np.median((areas / discs)[counted]) <= _MOST_STRAGGLE)


def _has_even_dark_ground(channel: NDArray[Any], kept: Mask | None) -> bool:
    glance = _brightness(sampled(channel, (_GLANCE, _GLANCE)))
    if kept is not None and (seen := sampled(kept, (_GLANCE, _GLANCE))).any():
        dark = np.percentile(glance[seen], 15)
        glance = np.where(seen, glance, dark)
    blocks = glance.reshape(_BLOCKS, _GLANCE // _BLOCKS, _BLOCKS, -1)
    floors = np.percentile(blocks, 15, axis=(1, 3))
    bends = np.abs([np.diff(floors, 2), np.diff(floors.T, 2)])
    ground = np.median(floors)
    height = np.percentile(glance, 99.9) - ground
    return bool(ground <= _BRIGHTEST_GROUND and np.percentile(bends, 75) <= _MOST_BEND * height)


def is_blank(channel: NDArray[Any], kept: Mask | None) -> bool:
    """Whether a channel shows nothing but noise."""
    small, kept = _reduced(channel, kept)
    smooth = _blur(_despiked(small), _SURVEY_SIGMA)
    ground, noise = _ground(smooth, kept)
    departure = np.abs(smooth - ground) * (True if kept is None else kept)
    return bool(departure[2:-2, 2:-2].max(initial=0) <= 2 * _SIGNIFICANT * noise)


def field_maps(channels: list[NDArray[Any]], kept: Mask | None) -> CueMaps:
    """The outlines of the things in all channels, which the things own."""
    things = find_things(channels[0], kept)
    for channel in channels[1:]:
        things = _overlaid(things, find_things(channel, kept))
    figure = (things > 0).astype(np.float32)

    # Both pixels beside a crack are marked, so that each drains to its own side.
    edges = np.zeros(things.shape, np.float32)
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        parted = things[before] != things[after]
        for side, other in ((before, after), (after, before)):
            inner = np.where(things[other] > 0, _SEAM_STRENGTH, _OUTLINE_STRENGTH)
            strength = np.where(things[side] > 0, inner, _OUTER_STRENGTH)
            edges[side] = np.maximum(edges[side], strength * parted)
    slope = np.dstack([*np.gradient(np.pad(_blur(figure, 1.5), 1, "edge"))])[1:-1, 1:-1]
    ownership = slope / np.maximum(np.linalg.norm(slope, axis=2, keepdims=True), 0.1)
    return CueMaps(edges, ownership, edges[..., None].repeat(ORIENTATIONS, axis=2), figure)


def find_things(channel: NDArray[Any], kept: Mask | None = None) -> Labels:
    """(H, W): 0 on the ground, and a number of its own on each thing."""
    from scipy import ndimage

    values = _despiked(channel)
    survey = _survey(values, kept)
    if not survey.bright.any() or survey.bright.all():
        return np.zeros(values.shape, np.int32)
    radius = _typical_radius(survey.bright)
    # Smoothing by σ divides white noise by about σ.
    needed = _SURVEY_SIGMA * _CLEAR * survey.noise / survey.height
    sigma = max(min(needed, radius / 3), radius / 12, 0.8)
    raised, noise = _above_ground(_blur(values, sigma), kept, _GROUND_WINDOW * radius)
    least = max(_SIGNIFICANT * noise, _FAINTEST * survey.height)

    inside = _without_holes(_upper_slopes(raised, radius, least), _LARGEST_HOLE * radius**2)
    depth = _blur(_depth(inside), max(radius / 10, 0.7))
    shade = (raised / np.maximum(ndimage.maximum_filter(raised, _odd(radius)), least)).clip(0, 1)
    things = joined_basins(depth * _blur(shade, radius / 6) ** _SHADING, inside, _NECK)
    return _distinct(things, raised, radius)


def _upper_slopes(raised: Floats, radius: float, least: float) -> Mask:
    """Each pixel is judged against the peak above it, so dim things count as bright ones do."""
    from scipy import ndimage

    broad = _blur(raised, radius / 4)
    slopes = basins(broad, raised > least / 2)
    peaks = greatest(broad, slopes)[slopes]
    # A thing that leans on a brighter one has no peak of its own, only a shoulder.
    heights = ndimage.maximum_filter(broad, _odd(radius)).clip(_LOWEST_SHOULDER * peaks, peaks)
    return (peaks > least) & (slopes > 0) & (raised > _OUTLINE * heights)


def _survey(values: Floats, kept: Mask | None) -> _Survey:
    raised, noise = _above_ground(_blur(values, _SURVEY_SIGMA), kept, max(values.shape) / 3)
    above = raised[raised > _SIGNIFICANT * noise]
    if above.size == 0:
        return _Survey(raised, noise, 0, np.zeros(values.shape, bool))
    height = float(np.percentile(above, 75))
    return _Survey(raised, noise, height, raised > max(height / 2, _SIGNIFICANT * noise))


def _above_ground(smooth: Floats, kept: Mask | None, window: float) -> tuple[Floats, float]:
    """A top-hat, which takes away what is wider than `window`; and the noise of the rest."""
    from scipy import ndimage

    side = _odd(window)
    raised = smooth - ndimage.uniform_filter(ndimage.grey_opening(smooth, side), side // 2 | 1)
    ground, noise = _ground(raised, kept)
    return (raised - np.float32(ground)) * (True if kept is None else kept), noise


def _ground(values: Floats, kept: Mask | None) -> tuple[float, float]:
    """The level and the standard deviation of the darkest mode, judged by its lower half."""
    values = values.ravel() if kept is None else values[kept]
    sample = np.sort(values[:: 1 + values.size // 50_000])
    count = (len(sample) + 1) // 2
    for _ in range(10):
        level, noise = sample[count // 2], sample[count // 2] - sample[int(0.16 * count)]
        count = int(np.searchsorted(sample, level + 2.5 * noise, side="right"))
    return float(level), max(float(noise), 1e-6)


def _typical_radius(bright: Mask) -> float:
    """The median of the greatest depths. Weights keep specks from outvoting things."""
    depth = _depth(bright)
    radii = np.sort(greatest(depth, joined_basins(depth, bright, 0.7))[1:])
    return max(float(radii[np.searchsorted(radii.cumsum(), radii.sum() / 2)]), 2)


def _without_holes(inside: Mask, largest: float) -> Mask:
    from scipy import ndimage

    gaps = ndimage.label(~inside)[0]
    return inside | (np.bincount(gaps.ravel()) < largest)[gaps]


def _distinct(things: Labels, raised: Floats, radius: float) -> Labels:
    """Without specks, and without patches of the glow around brighter things."""
    from scipy import ndimage

    count = things.max() + 1

    def mean(labels: Labels) -> NDArray[np.float64]:
        sums = np.bincount(labels.ravel(), raised.ravel(), count)
        return sums / np.maximum(np.bincount(labels.ravel(), minlength=count), 1)

    surroundings = ndimage.maximum_filter(things, _odd(radius * 0.8)) * (things == 0)
    sharp = mean(surroundings) < (1 - _SHARPNESS) * mean(things)
    large = np.bincount(things.ravel()) >= _LEAST_AREA * np.pi * radius**2
    return things * (sharp & large)[things]


def _overlaid(first: Labels, second: Labels) -> Labels:
    """The things of two channels. One that is in both counts once, and the smaller lies on top."""
    areas = [np.bincount(labels.ravel()) for labels in (first, second)]
    both = (first > 0) & (second > 0)
    (old, new), shared = np.unique([first[both], second[both]], axis=1, return_counts=True)
    repeated = new[2 * shared > areas[0][old] + areas[1][new] - shared]
    on_top = (first == 0) | (areas[1][second] < areas[0][first])
    return np.where((second > 0) & on_top & ~np.isin(second, repeated), second + first.max(), first)


def within_area(picture: Picture, pixels: int) -> Picture:
    """Shrunk, if it has more than about so many pixels."""
    rows, columns = picture.shape
    scale = min((pixels / (rows * columns)) ** 0.5, 1)
    return picture.resized((max(round(rows * scale), 1), max(round(columns * scale), 1)))


def _reduced(channel: NDArray[Any], kept: Mask | None) -> tuple[NDArray[Any], Mask | None]:
    small = within_area(Picture(channel, kept), _SURVEY_PIXELS)
    return small.pixels, small.mask


def _despiked(channel: NDArray[Any]) -> Floats:
    """In 0..1, with no pixel above all of its neighbours, as a camera's hot ones are."""
    values = _brightness(channel)
    padded = np.pad(values, 1, "reflect")
    beside = np.maximum(padded[:, :-2], padded[:, 2:])
    threes = np.maximum(beside, padded[:, 1:-1])
    above_or_below = np.maximum(threes[:-2], threes[2:])
    around = np.maximum(beside[1:-1], above_or_below)
    return np.minimum(values, around)


def _depth(inside: Mask) -> Floats:
    from scipy import ndimage

    return ndimage.distance_transform_edt(inside).astype(np.float32)


def _brightness(channel: NDArray[Any]) -> Floats:
    values = functools.reduce(np.maximum, np.moveaxis(channel, 2, 0))
    return values / np.float32(255) if values.dtype == np.uint8 else values


def _blur(values: Floats, sigma: float) -> Floats:
    return core.gaussian_blur(values, sigma, 1)


def _odd(length: float) -> int:
    return max(int(length) | 1, 3)
