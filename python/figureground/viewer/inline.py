"""Arrays and pictures as text that can stand inside a page."""

import base64
import io
import zlib

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image


def packed(values: ArrayLike, dtype: str) -> str:
    return base64.b64encode(zlib.compress(np.asarray(values, dtype).tobytes())).decode()


def data_url(image: Image.Image, kind: str) -> str:
    """`kind` is "JPEG", or "WEBP" to keep transparency."""
    image.save(file := io.BytesIO(), kind, quality=90, subsampling=0)
    return f"data:image/{kind.lower()};base64," + base64.b64encode(file.getvalue()).decode()
