"""The colours of a figure and of its ground."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground.io import images
from figureground.io.images import ImageLike


@dataclass(frozen=True, eq=False, repr=False)
class ColourModel:
    """Kernel density estimates of both classes' colours, as `extract` left them.

    Pass it to `extract` as `colours=` to find the same figure in the next photo or frame.

    Attributes:
        samples: (n, 3) colours as chromaticities r and g and brightness s, each in 0..1.
        figure: (n,) how much each sample belongs to the figure, in 0..1.
        bandwidth: The kernel's standard deviation in r, g and s.
    """

    samples: NDArray[np.float32]
    figure: NDArray[np.float32]
    bandwidth: tuple[float, float, float]

    def __repr__(self) -> str:
        return f"<ColourModel of {len(self.samples)} samples>"

    def log_ratio(self, image: ImageLike, *, threads: int | None = None) -> NDArray[np.float32]:
        """(H, W): log(f_fg / f_bg) at each pixel. A colour new to both counts as ground."""
        pixels = images.read_image(image).shown().rgb8()
        return core.colour_log_ratio(
            self.samples, self.figure, self.bandwidth, pixels, thread_count(threads)
        )

    def probability(self, image: ImageLike, *, threads: int | None = None) -> NDArray[np.float32]:
        """(H, W): f_fg / (f_fg + f_bg), from colour alone. Transparent pixels get 0."""
        picture = images.read_image(image)
        figure = 1 / (1 + np.exp(-self.log_ratio(picture, threads=threads)))
        return figure if picture.mask is None else figure * picture.mask
