"""Writes a video with the timing and the sound of another, through PyAV."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from figureground._base.types import Bytes, PathLike
from figureground.io import clips
from figureground.io.files import atomic_write

_TICK = Fraction(1, 90_000)  # seconds
_BT709 = 1  # its code point in ITU-T H.273


class Codec(NamedTuple):
    container: str
    name: str
    pixels: str
    options: dict[str, str]
    sound: str  # for a track that the container cannot take as it is


_H264 = "libx264", "yuv420p", {"crf": "18", "preset": "veryfast"}, "aac"
_VP9 = {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6"}
_OPAQUE = {
    ".mp4": Codec("mp4", *_H264),
    ".mov": Codec("mov", *_H264),
    ".mkv": Codec("matroska", *_H264),
    ".webm": Codec("webm", "libvpx-vp9", "yuv420p", _VP9, "libopus"),
}
_TRANSPARENT = {
    ".mov": Codec("mov", "prores_ks", "yuva444p10le", {"profile": "4444"}, "aac"),
    ".webm": Codec("webm", "libvpx-vp9", "yuva420p", _VP9, "libopus"),
}
SUFFIXES = frozenset(_OPAQUE)


def codec_for(path: PathLike, *, alpha: bool) -> Codec:
    codecs = _TRANSPARENT if alpha else _OPAQUE
    if (codec := codecs.get(Path(path).suffix.lower())) is None:
        remedy = ", or a background" * alpha
        raise ValueError(
            f"cannot write {path}: expected a name ending in {', '.join(codecs)}{remedy}"
        )
    return codec


class _Writer:
    def __init__(self, container: Any, codec: Codec, original: Any) -> None:
        self._container, self._codec = container, codec
        rate = original and original.streams.video[0].average_rate
        self._video = container.add_stream(codec.name, rate or clips.FOLDER_RATE, codec.options)
        settings = self._video.codec_context
        settings.pix_fmt, settings.time_base = codec.pixels, _TICK
        settings.colorspace = settings.color_primaries = settings.color_trc = _BT709
        self._tracks = {
            s.index: self._track(s) for s in (original.streams.audio if original else ())
        }
        self._packets = (
            original.demux(audio=tuple(range(len(self._tracks)))) if self._tracks else iter(())
        )
        self._heard = Fraction(-1)
        self.seconds: Fraction | None = None

    def _track(self, source: Any) -> tuple[Any, bool]:
        """The new stream, and whether packets can be copied into it."""
        if source.codec_context.name in self._container.supported_codecs:
            return self._container.add_stream_from_template(source), True
        return self._container.add_stream(self._codec.sound, 48_000), False

    def add(self, pixels: Bytes, seconds: Fraction) -> None:
        if self._codec.pixels.endswith("420p"):  # whose colour comes in blocks of 2 x 2
            pixels = np.pad(
                pixels, [(0, len(pixels) % 2), (0, pixels.shape[1] % 2), (0, 0)], "edge"
            )
        if self.seconds is None:
            settings = self._video.codec_context
            settings.height, settings.width = pixels.shape[:2]
        frame = clips.pyav().VideoFrame.from_ndarray(
            np.ascontiguousarray(pixels), "rgba" if pixels.shape[2] == 4 else "rgb24"
        )
        frame = frame.reformat(format=self._codec.pixels, dst_colorspace="itu709")
        frame.pts, frame.time_base, self.seconds = round(seconds / _TICK), _TICK, seconds
        self._container.mux(self._video.encode(frame))
        self._sound_until(seconds)

    def _sound_until(self, seconds: Fraction | float) -> None:
        while self._heard < seconds and (packet := next(self._packets, None)) is not None:
            if packet.dts is None or packet.is_corrupt:
                continue
            stream, copied = self._tracks[packet.stream.index]
            self._heard = packet.dts * packet.time_base
            if copied:
                packet.stream = stream
            self._container.mux(
                [packet] if copied else [p for f in packet.decode() for p in stream.encode(f)]
            )

    def finish(self, *, whole: bool) -> None:
        self._sound_until(float("inf") if whole else self._heard)
        for stream in (
            self._video,
            *(stream for stream, copied in self._tracks.values() if not copied),
        ):
            self._container.mux(stream.encode(None))


@contextmanager
def writing(
    path: PathLike, source: PathLike, *, alpha: bool
) -> Iterator[Callable[[Bytes, Fraction], None]]:
    """Yields a function that adds an sRGB frame. If the block fails, the frames so far are kept."""
    codec, failure = codec_for(path, alpha=alpha), None
    with ExitStack() as stack:
        original = None if Path(source).is_dir() else stack.enter_context(clips.open_video(source))
        file = stack.enter_context(atomic_write(path))
        writer = _Writer(
            stack.enter_context(clips.pyav().open(file, "w", codec.container)), codec, original
        )
        try:
            yield writer.add
        except (OSError, ValueError, KeyboardInterrupt) as error:
            if writer.seconds is None:
                raise
            failure = error
        writer.finish(whole=failure is None)
    if failure is not None:
        raise failure
