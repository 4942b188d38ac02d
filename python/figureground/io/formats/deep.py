"""PPM and JPEG 2000 colour of over 8 bits. Pillow keeps only 8, and wraps white round to black."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from figureground._base import scaling

_CODESTREAM = b"\xff\x4f\xff\x51"  # the markers SOC and SIZ of ISO 15444-1, annex A
_PRECISION = 42  # bytes from there to the first component's bits, less one


def samples(image: Any, file: BinaryIO) -> NDArray[np.uint16] | None:
    """Over the range of 16 bits, or None if Pillow loses nothing. `image` is not yet loaded."""
    if image.mode not in ("RGB", "RGBA", "LA"):
        return None
    if image.format == "PPM":
        decoder, _, offset, arguments = image.tile[0]
        if decoder == "ppm" and (white := arguments[-1]) > 255:
            file.seek(offset)
            stored = np.frombuffer(file.read(), ">u2", 3 * image.height * image.width)
            return _widened(stored.reshape(image.height, image.width, 3), white)
    elif image.format == "JPEG2000":
        import imagecodecs

        file.seek(0)
        data = file.read()
        if 8 < (bits := data[data.index(_CODESTREAM) + _PRECISION] + 1) <= 16:
            return _widened(imagecodecs.jpeg2k_decode(data, planar=False), 2**bits - 1)
    return None


def _widened(stored: NDArray[Any], white: int) -> NDArray[np.uint16]:
    return scaling.quantised(scaling.rescaled(stored, 0, white), np.uint16)
