"""What every reader returns."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from figureground._base import checks
from figureground._base.types import Mask


@dataclass(frozen=True)
class Decoded:
    """Upright samples at their full depth."""

    samples: NDArray[Any]  # (H, W, channels)
    alpha: NDArray[Any] | None = None  # (H, W), not premultiplied
    profile: bytes | None = None  # ICC, for RGB
    dpi: tuple[float, float] | None = None  # across, down
    valid: Mask | None = None  # false at a no-data value
    indices: NDArray[Any] | None = None  # (H, W), if the colours came from a palette
    are_bands: bool = False  # measurements, even if there are three of them

    def upright(self, orientation: object) -> Decoded:
        """Views in the frame that a viewer shows, given the EXIF orientation, 1 to 8."""
        swapped = orientation in (5, 6, 7, 8)
        down = -1 if orientation in (3, 4, 7, 8) else 1
        across = -1 if orientation in (2, 3, 6, 7) else 1
        turned: dict[str, Any] = {
            name: (array.swapaxes(0, 1) if swapped else array)[::down, ::across]
            for name in ("samples", "alpha", "valid", "indices")
            if (array := getattr(self, name)) is not None
        }
        dpi = self.dpi[::-1] if swapped and self.dpi else self.dpi
        return replace(self, dpi=dpi, **turned)


class Refusal(ValueError):
    """A sound file that we do not take, as opposed to one that a decoder choked on."""


def check_size(name: str, height: int, width: int) -> None:
    try:
        checks.size(name, (height, width))
    except ValueError as error:
        raise Refusal(str(error)) from None


def chosen_page(name: str, page: int | None, count: int) -> int:
    if page is None and count > 1:
        raise Refusal(
            f"{name} is a stack of {count} pictures, expected one; "
            "choose it with page= or --page, counting from 0"
        )
    if (page or 0) >= count:
        raise Refusal(f"page is {page}, expected at most {count - 1} for {name}")
    return page or 0


def split_alpha(samples: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Of grey or RGB samples, which end in alpha if their count is even."""
    return (samples, None) if samples.shape[2] % 2 else (samples[..., :-1], samples[..., -1])
