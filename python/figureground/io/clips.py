"""Reads the frames of a video file, through PyAV, or of a folder of pictures."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from figureground._base import checks
from figureground._base.types import PathLike
from figureground.io import colour
from figureground.io.files import IMAGE_SUFFIXES, natural_order
from figureground.io.images import read_image
from figureground.io.picture import Picture

FOLDER_RATE = 25  # frames a second
_SLACK = 0.25  # seconds by which a sound clip may end before its stated length
# A playlist or a like format could make FFmpeg open other files, or the network.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,mxf,gif,apng,yuv4mpegpipe,dv"


class Frame(NamedTuple):
    picture: Picture
    seconds: Fraction  # at which it is shown


def pyav() -> ModuleType:
    try:
        import av
    except ImportError as error:
        raise ImportError("video files need `pip install 'figureground[video]'`") from error
    return av


def open_video(path: PathLike) -> Any:
    av = pyav()
    if not Path(path).is_file():
        raise FileNotFoundError(f"there is no clip {path}")
    try:
        container = av.open(
            f"file:{Path(path).absolute()}", options={"format_whitelist": _CONTAINERS}
        )
    except av.FFmpegError as error:
        raise OSError(f"{path} is damaged, or is not a video: {error.strerror}") from error
    if not container.streams.video:
        container.close()
        raise ValueError(f"{path} has no picture, expected a video")
    return container


def pictures_in(folder: PathLike) -> list[Path]:
    paths = [p for p in Path(folder).glob("[!.]*") if p.suffix.lower() in IMAGE_SUFFIXES]
    if not paths:
        raise ValueError(f"there are no pictures in {folder}")
    return sorted(paths, key=lambda path: natural_order(path.name))


def frame_count(path: PathLike) -> int | None:
    if Path(path).is_dir():
        return len(pictures_in(path))
    with open_video(path) as container:
        return container.streams.video[0].frames or None


def read_clip(path: PathLike) -> Iterator[Picture]:
    frame_count(path)  # a bad path fails now, and not at the first frame
    return (frame.picture for frame in read_frames(path))


def read_frames(path: PathLike) -> Iterator[Frame]:
    """Upright, as a player shows them."""
    if Path(path).is_dir():
        for number, file in enumerate(pictures_in(path)):
            yield Frame(read_image(file), Fraction(number, FOLDER_RATE))
        return
    with open_video(path) as container:
        stream, count = container.streams.video[0], 0
        stream.codec_context.options = {"err_detect": "explode"}  # in place of smearing over damage
        rate = stream.average_rate or stream.guessed_rate or FOLDER_RATE
        try:
            end = 0.0
            for packet in container.demux():
                if packet.pts is not None:
                    end = max(end, (packet.pts + (packet.duration or 0)) * packet.time_base)
                if packet.stream is not stream:
                    continue
                if packet.is_corrupt:
                    raise EOFError("a frame is cut short")
                for frame in packet.decode():
                    seconds = (
                        count / Fraction(rate) if frame.pts is None else frame.pts * frame.time_base
                    )
                    yield Frame(_upright(frame, Fraction(stream.sample_aspect_ratio or 1)), seconds)
                    count += 1
            # Matroska's reader takes the end of a file for the end of the clip.
            stated = (container.duration or 0) / pyav().time_base
            if "matroska" in container.format.name and end < stated - _SLACK - 1 / rate:
                raise EOFError(f"it ends at {float(end):.1f} s of {stated:.1f}")
        except (pyav().FFmpegError, EOFError) as error:
            cause = getattr(error, "strerror", error)
            raise OSError(
                f"{path} is truncated or damaged after {count} frames: {cause}"
            ) from error
        if count == 0:
            raise OSError(f"{path} is damaged: it has no frame")


def _upright(frame: Any, pixel_aspect: Fraction) -> Picture:
    width = round(frame.width * pixel_aspect)
    checks.size("a frame", (frame.height, width))
    rgb = np.rot90(
        frame.to_ndarray(width=width, height=frame.height, format="rgb24"),
        round(frame.rotation / 90),
    )
    samples, profile = colour.with_code_points(rgb, frame.color_primaries, frame.color_trc)
    pixels = samples if samples.dtype == np.uint8 else (samples >> 8).astype(np.uint8)
    return Picture(pixels, profile=profile)
