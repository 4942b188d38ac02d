"""`segment` and the commands beside the last release, and beside the quickest of the peers."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

import figureground
from bench import released
from bench.photos import enlarged, mosaic, photos
from bench.timing import best_time, duration, print_table

_PROGRAM = """
import glob, timeit, numpy as np, figureground as fg
from PIL import Image
from skimage.segmentation import felzenszwalb
seconds = []
for path in sorted(glob.glob({pattern!r})):
    image = np.asarray(Image.open(path))
    fg.detect_cues(image[:32, :32])
    seconds.append(min(timeit.repeat(lambda: {call}, number=1, repeat={repeats})))
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(np.mean(seconds), int(peak.split()[1]) / 1000)
"""


def _measure(python: list[str], call: str, pattern: str, repeats: int) -> tuple[float, float]:
    program = _PROGRAM.format(call=call, pattern=pattern, repeats=repeats)
    seconds, megabytes = map(float, subprocess.check_output([*python, "-c", program]).split())
    return seconds, megabytes


def _row(work: str, ours: float, peer: str, theirs: float) -> tuple[str, ...]:
    return work, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}×"


def rows(folder: Path) -> Iterator[tuple[str, ...]]:
    for number, example in enumerate(photos(10)):
        Image.fromarray(example.image).save(folder / f"photo{number}.png")
    Image.fromarray(enlarged(3000, 4000)).save(folder / "large.jpg", quality=90)
    Image.fromarray(mosaic(949, 1265)).save(folder / "aerial1.bmp")
    Image.fromarray(mosaic(3000, 4000)).save(folder / "aerial12.bmp")
    compileall.compile_dir(Path(figureground.__file__).parent, quiet=1)  # as pip did the release
    now, then = [sys.executable], released.python()

    def seconds(python: list[str], call: str, name: str = "photo*") -> float:
        return _measure(python, call, str(folder / name), 3)[0]

    ours = seconds(now, call := "fg.segment(image).regions().labels")
    yield _row("`segment` and `regions`", ours, "0.1.0", seconds(then, call))
    yield _row("The same", ours, "`felzenszwalb`", seconds(now, "felzenszwalb(image, 300)"))
    call = "fg.segment(image, cues='classic')"
    yield _row("`segment`, classic", seconds(now, call), "0.1.0", seconds(then, call))
    ours = seconds(now, call := "fg.segment(path).regions().labels", "large.jpg")
    yield _row("12 MP JPEG file to labels", ours, "0.1.0", seconds(then, call, "large.jpg"))
    yield _row(
        "The same", ours, "Pillow's decoding", seconds(now, "Image.open(path).load()", "large.jpg")
    )
    for name in ("1", "12"):
        call, path = "fg.segment(image, resolution='native')", str(folder / f"aerial{name}.bmp")
        (ours, peak), (theirs, old_peak) = (
            _measure(python, call, path, 1) for python in (now, then)
        )
        work = f"Native, {'1.2' if name == '1' else name} MP: {peak:,.0f} MB"
        yield _row(work, ours, f"0.1.0: {old_peak:,.0f} MB", theirs)
    for name, output in (("segment", ["out", "--force"]), ("extract", ["out.png"])):
        line = ["-m", "figureground", name, "photo0.png", "-o", *output]
        ours, theirs = (
            best_time(
                lambda c=python + line: subprocess.run(
                    c, cwd=folder, check=True, capture_output=True
                ),
                5,
            )[0]
            for python in (now, then)
        )
        yield _row(f"`figureground {name}`, start to finish", ours, "0.1.0", theirs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print_table(("Work", "Time", "Peer", "Peer's time", "Faster by"), rows(Path(temporary)))
