"""Masks and maps of contours. What could be read in two ways is refused, with the way to say."""

from collections.abc import Collection
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from figureground._base import scaling
from figureground._base.types import Bytes, Mask, PathLike
from figureground.annotations import stored
from figureground.annotations.outlines import beside_boundary
from figureground.io.formats.decoded import Decoded

#: Which values of a mask are the figure. None is for a file that leaves no doubt.
Figure = Literal["bright", "nonzero"] | Collection[int] | None

BAND = 128  # marks the pixels of a truth that are not scored
_OFF_HUE = 0.08  # of the figure's colour: how far its blend with black may stray, by compression
_CLASS_SHARE = 0.002  # of the picture: a plateau this large is a class, and no blur


def read_grey(path: PathLike) -> NDArray[Any]:
    """The values of a grey picture, even if it is stored as colour."""
    samples = stored.read_map(path).samples
    if not stored.is_grey(samples):
        raise ValueError(f"{path} is in colour, expected a grey map")
    return samples[..., 0]


def read_contours(
    path: PathLike, *, lines: Literal["light", "dark"] | None = None, white: float | None = None
) -> NDArray[Any]:
    """Boundary strengths. `white` is the value of full strength, if the type's own is not."""
    return as_contours(path, read_grey(path), lines, white)


def as_contours(
    path: PathLike, values: NDArray[Any], lines: str | None, white: float | None
) -> NDArray[Any]:
    if not np.isfinite(values).all():
        raise ValueError(f"{path} holds NaN or infinity, expected finite strengths")
    if white is not None:
        values = scaling.rescaled(values, 0, white)
    if (full := _white(values)) is None:
        raise ValueError(
            f"{path} holds {values.dtype} from {values.min():g} to {values.max():g}, expected "
            "values from 0 to 1 or over the range of 8 or 16 bits; give full strength with --white"
        )
    if lines is None and np.median(values) > full / 2:
        if np.median(values) < 0.9 * full:
            raise ValueError(
                f"{path} is mostly grey; say which the lines are with --lines light|dark"
            )
        lines = "dark"
    return values if lines != "dark" else ~values if values.dtype == bool else full - values


def _white(values: NDArray[Any]) -> int | None:
    """None if the values fill only a sliver of their type, or it has no range."""
    low, high = float(values.min()), float(values.max())
    white = scaling.nominal_white(values.dtype, low, high)
    return None if white and white > 1 and scaling.is_sliver(high, white) else white


def read_soft_mask(
    path: PathLike, *, figure: Figure = None, void: int | None = None, is_truth: bool = False
) -> Bytes:
    """A mask from 0 (ground) to 255 (figure).

    By default the figure is what is bright; in a cut-out, what is opaque; and in a picture of black
    and one other value, such as 0 and 1, that value.

    Args:
        figure: "bright", "nonzero", or the grey values or palette indices that are figure.
        void: The grey value or palette index that is not to be scored. It becomes `BAND`.
        is_truth: Refuse flat areas of several values, which in a result may be its probabilities.
    """
    decoded = stored.read_map(path)
    if not (np.isfinite(decoded.samples).all() and decoded.samples.min() >= 0):
        raise ValueError(f"{path} holds negative values or NaN, expected a mask")
    ignored = (
        np.zeros(decoded.samples.shape[:2], bool) if void is None else _codes(path, decoded) == void
    )
    option = "--figure" if is_truth else "--result-figure"
    if figure == "nonzero":
        plain = decoded.samples.any(axis=2) if decoded.indices is None else decoded.indices != 0
        mask = plain * np.uint8(255)
    elif figure is None or isinstance(figure, str):
        values = _brightness(path, decoded, ignored, option if figure is None else None)
        mask = _over_a_byte(path, values, option if figure is None else None)
        if figure is None and is_truth and not stored.is_lossy(path) and decoded.alpha is None:
            _refuse_classes(path, mask, values)
    else:
        mask = np.isin(_codes(path, decoded), list(figure)) * np.uint8(255)
    return np.where(ignored, np.uint8(BAND), mask)


def read_mask(path: PathLike, *, figure: Figure = None) -> Mask:
    """People's mask of a figure; see `read_soft_mask`."""
    return read_soft_mask(path, figure=figure, is_truth=True) > 127


def _codes(path: PathLike, decoded: Decoded) -> NDArray[Any]:
    if decoded.indices is None and not stored.is_grey(decoded.samples):
        raise ValueError(
            f"{path} is in colour, expected grey values or palette indices to pick from"
        )
    return decoded.samples[..., 0] if decoded.indices is None else decoded.indices


def _brightness(
    path: PathLike, decoded: Decoded, ignored: Mask, option: str | None
) -> NDArray[Any]:
    """With an `option` to name, a picture of several hues is refused."""
    if decoded.alpha is not None and np.ptp(decoded.alpha * 1) > 0:
        return decoded.alpha * ~ignored
    samples = decoded.samples * ~ignored[..., None]
    values = samples.max(axis=2)
    if option and decoded.indices is not None:
        indices, shades = (len(np.unique(each[~ignored])) for each in (decoded.indices, values))
        if shades <= 2 and indices > shades:  # the palette hides a class
            raise ValueError(_classes(path, "palette indices", option))
    if stored.is_grey(samples):
        return values
    hue = samples.reshape(values.size, -1)[values.argmax()] / values.max()
    strays = np.abs(samples - values[..., None] * hue).max(axis=2) > _OFF_HUE * values.max()
    if option and (strays & ~beside_boundary(values > values.max() / 2)).mean() > _CLASS_SHARE:
        raise ValueError(_classes(path, "colours", option))
    if option and not stored.is_lossy(path):
        _refuse_classes(path, scaling.quantised(values / values.max()), values, option)
        if strays.any():
            raise ValueError(_classes(path, "colours", option))
    return values / values.max()


def _over_a_byte(path: PathLike, values: NDArray[Any], option: str | None) -> Bytes:
    """With an `option` to name, values on no known scale are refused."""
    lit = values > 0
    if (values[lit] == values.max()).all():
        return lit * np.uint8(255)
    white = _white(values)
    if white is None and option:
        raise ValueError(_classes(path, f"values up to {values.max():g}", option))
    fallback = 255 if values.dtype == np.uint8 else float(values.max())
    return scaling.quantised(scaling.rescaled(values, 0, white or fallback))


def _refuse_classes(
    path: PathLike, mask: Bytes, values: NDArray[Any], option: str = "--figure"
) -> None:
    """A mask is ground, figure, the band and blurs between. A class is flat, or nearly black."""
    low, high = int(mask.min()), int(mask.max())
    between = (values > values.min()) & (values < values.max()) & (mask != BAND)
    flat = between & ~beside_boundary(values)
    # Next to 0 and 255, a flat grey that is nearly either is the noise of an old compression.
    few = len(np.unique(mask)) <= 32
    flat &= few | ((mask > low + 16) & (mask < high - 16))
    if (high < BAND and values.any()) or flat.mean() > _CLASS_SHARE or (few and flat.any()):
        raise ValueError(_classes(path, "grey values", option))


def _classes(path: PathLike, what: str, option: str) -> str:
    void = ", and which is not scored with --void" if option == "--figure" else ""
    return (
        f"{path} holds several {what} that may be classes, expected one figure on black; "
        f"`figureground evaluate` is told which count with {option} nonzero|bright|1,2{void}"
    )
