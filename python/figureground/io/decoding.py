"""Hands a file to the reader of its format. What is in it decides, not its name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, UnidentifiedImageError

from figureground._base import checks
from figureground._base.types import PathLike
from figureground.io.formats import pillow, png
from figureground.io.formats.decoded import Decoded, Refusal, chosen_page

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_RAW_SIGNATURES = (b"IIRO", b"IIRS", b"IIU\0", b"FUJIFILM", b"\0\0\0\x18ftypcrx ")


def read_file(path: PathLike, page: int | None = None) -> Decoded:
    name = os.fspath(path)
    with open(name, "rb") as file, _blaming(name):  # noqa: PTH123, as Path("") is a folder
        header = file.read(16)
        file.seek(0)
        if not header or header.startswith((b"PK\3\4", *_RAW_SIGNATURES)):
            raise Refusal(f"{name} is {_what_else(header)}")
        if header.startswith(_TIFF_SIGNATURES):
            from figureground.io.formats import tiff  # whose library is slow to import

            return tiff.read(file, name, page)
        if header.startswith(png.SIGNATURE) and not png.is_animated(data := file.read()):
            chosen_page(name, page, 1)
            return png.read(data, name)
        return pillow.read(file, name, page)


def read_pillow(image: Image.Image) -> Decoded:
    checks.size("image", (image.height, image.width))
    with _blaming(str(getattr(image, "filename", "") or "image")):
        return pillow.from_image(image)


def _what_else(header: bytes) -> str:
    if header.startswith(b"PK"):
        return "not an image; `fg.load` and `figureground view` open a scene"
    return (
        "a camera's raw file: export it as TIFF or JPEG" if header else "empty, expected an image"
    )


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Decoders raise all sorts on bad data; make that one kind of error that names the file."""
    try:
        yield
    except Refusal as refusal:
        raise ValueError(str(refusal)) from None
    except MemoryError, ImportError:
        raise
    except UnidentifiedImageError:
        known = ", ".join(pillow.FORMATS)
        raise ValueError(
            f"{name} is not an image, or its header is damaged; expected one of {known} or HEIC"
        ) from None
    except Image.DecompressionBombError as error:
        raise ValueError(f"{name} has too many pixels: {error}") from error
    except Exception as error:
        raise OSError(f"{name} is truncated or damaged: {error}") from error
