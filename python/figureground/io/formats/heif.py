"""The properties of an AVIF or HEIC picture that its decoder does not report (ISO 23008-12)."""

import struct
from collections.abc import Iterator

_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_FULL_BOX = 4  # bytes of version and flags


def is_heic(header: bytes) -> bool:
    return header[4:8] == b"ftyp" and any(brand in header[8:] for brand in _HEIC_BRANDS)


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(data) >= 8:
        size, kind = struct.unpack_from(">I4s", data)
        start, size = (16, int.from_bytes(data[8:16])) if size == 1 else (8, size or len(data))
        yield kind, data[start:size]
        data = data[max(size, start) :]


def properties(data: bytes) -> dict[bytes, bytes]:
    """Those of the primary item, by type. A colour box goes by its own type, such as `nclx`."""
    meta = dict(_boxes(dict(_boxes(memoryview(data))).get(b"meta", memoryview(b""))[_FULL_BOX:]))
    if not meta.keys() >= {b"pitm", b"iprp"}:
        return {}
    primary, tables = int.from_bytes(meta[b"pitm"][_FULL_BOX:]), dict(_boxes(meta[b"iprp"]))
    listed, links = list(_boxes(tables[b"ipco"])), tables[b"ipma"]
    item_size, index_size = 4 if links[0] else 2, 1 + (links[3] & 1)
    found, at = {}, _FULL_BOX + 4
    while at < len(links):
        item, count = int.from_bytes(links[at : at + item_size]), links[at + item_size]
        start, at = at + item_size + 1, at + item_size + 1 + count * index_size
        for place in range(start, at, index_size) if item == primary else ():
            # The top bit marks a property as essential.
            if index := int.from_bytes(links[place : place + index_size]) % 2 ** (
                8 * index_size - 1
            ):
                kind, content = listed[index - 1]
                kind, content = (content[:4], content[4:]) if kind == b"colr" else (kind, content)
                found[bytes(kind)] = bytes(content)
    return found


def clean_aperture(clap: bytes, width: int, height: int) -> tuple[int, int, int, int]:
    """The (left, top, right, bottom) that is shown, before any rotation."""
    parts = struct.unpack(">8i", clap)
    wide, high, right, down = (a / b for a, b in zip(parts[::2], parts[1::2], strict=True))
    left, top = round((width - wide) / 2 + right), round((height - high) / 2 + down)
    return max(left, 0), max(top, 0), min(left + round(wide), width), min(top + round(high), height)
