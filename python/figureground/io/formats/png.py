"""PNG, through libpng, which keeps 16-bit colour and transparent colours of every depth."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from figureground.io import colour
from figureground.io.formats import pillow
from figureground.io.formats.decoded import Decoded, check_size, split_alpha

SIGNATURE = b"\x89PNG\r\n\x1a\n"
INCHES_PER_METRE = 39.3701
_PALETTE = 3  # a colour type
_MAX_PROFILE_BYTES = 1 << 26


def chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = len(SIGNATURE)
    while at + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        yield kind, memoryview(data)[at + 8 : at + 8 + length]
        at = len(data) if kind == b"IEND" else at + 12 + length


def chunk(kind: bytes, content: bytes) -> bytes:
    checksum = zlib.crc32(kind + content)
    return struct.pack(">I4s", len(content), kind) + content + struct.pack(">I", checksum)


def is_animated(data: bytes) -> bool:
    return any(kind == b"acTL" for kind, _ in chunks(data))


def read(data: bytes, name: str) -> Decoded:
    import imagecodecs

    tags = {kind: bytes(content) for kind, content in chunks(data) if kind != b"IDAT"}
    width, height, _, colour_type = struct.unpack_from(">IIBB", tags[b"IHDR"])
    check_size(name, height, width)
    indices = None
    if colour_type == _PALETTE:  # two indices may share a colour, so decode with a grey ramp
        ramp = np.arange(len(tags[b"PLTE"]) // 3, dtype=np.uint8).repeat(3).tobytes()
        kept = ((k, ramp if k == b"PLTE" else bytes(c)) for k, c in chunks(data) if k[:1].isupper())
        indices = imagecodecs.png_decode(SIGNATURE + b"".join(chunk(*c) for c in kept))[..., 0]
    samples, alpha = split_alpha(np.atleast_3d(imagecodecs.png_decode(data)))
    across, down, in_metres = struct.unpack(">IIB", tags.get(b"pHYs", bytes(9)))
    dpi = (across / INCHES_PER_METRE, down / INCHES_PER_METRE) if in_metres else None
    samples, profile = _managed(samples, tags)
    decoded = Decoded(samples, alpha, profile, dpi, indices=indices)
    return decoded.upright(pillow.orientation_in(tags.get(b"eXIf")))


def _managed(samples: np.ndarray, tags: dict[bytes, bytes]) -> colour.Managed:
    """By the first colour chunk that is there, in the order of the PNG specification, §4.3."""
    if b"cICP" in tags:
        return colour.with_code_points(samples, *tags[b"cICP"][:2])
    if b"iCCP" in tags:
        packed = tags[b"iCCP"].partition(b"\0")[2][1:]
        try:
            profile = zlib.decompressobj().decompress(packed, _MAX_PROFILE_BYTES)
        except zlib.error:  # viewers ignore a damaged profile too
            profile = None
        return colour.with_profile(samples, profile)
    if b"sRGB" in tags or not tags.keys() & {b"gAMA", b"cHRM"}:
        return samples, None
    gamma, chromaticities = (
        (np.frombuffer(tags[kind], ">u4") / 100_000).tolist() if kind in tags else None
        for kind in (b"gAMA", b"cHRM")
    )
    return colour.with_gamma(samples, 1 / gamma[0] if gamma and gamma[0] else None, chromaticities)
