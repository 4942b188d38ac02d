"""Time and peak memory from thumbnails to 12 MP, and with each instruction set."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from bench.photos import enlarged, mosaic
from bench.timing import best_time, duration, print_table
from figureground._base.native import INSTRUCTION_SETS

SIZES = {"Thumbnail": (96, 128), "Photo": (321, 481), "2 MP": (1200, 1600), "12 MP": (3000, 4000)}
_BOX = "box=tuple(int(f * n) for f, n in zip((0.25, 0.02, 0.72, 0.8), image.shape[1::-1] * 2))"
_CALLS = {
    "`segment`": "fg.segment(image)",
    "`segment`, classic": "fg.segment(image, cues='classic')",
    "`extract`": f"fg.extract(image, {_BOX})",
    "`extract` and `rgba`": f"fg.extract(image, {_BOX}).rgba()",
}
# A process of its own for each figure, so that its peak memory is that of one job.
_PROGRAM = """
import json, numpy as np, figureground as fg
from bench.timing import best_time
image = np.load({path!r})
fg.detect_cues(image[:32, :32])
seconds = best_time(lambda: {call} is None, {repeats})[0]
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([seconds, int(peak.split()[1]) / 1000]))
"""


def measure(
    call: str, image: np.ndarray, repeats: int = 4, level: str = INSTRUCTION_SETS[0]
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := f"{folder}/image.npy", image)
        command = [sys.executable, "-c", _PROGRAM.format(path=path, call=call, repeats=repeats)]
        output = subprocess.check_output(command, env=os.environ | {"FIGUREGROUND_LEVEL": level})
    seconds, megabytes = json.loads(output)
    return f"{duration(seconds)}, {megabytes:,.0f} MB"


def command_time(name: str, image: np.ndarray) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(image).save(Path(folder, "photo.jpg"), quality=90)
        options = (
            ["-o", f"{folder}/out", "--force"] if name == "segment" else ["-o", f"{folder}/out.png"]
        )
        command = [sys.executable, "-m", "figureground", name, f"{folder}/photo.jpg", *options]
        return duration(
            best_time(lambda: subprocess.run(command, check=True, capture_output=True), 2)[0]
        )


def by_size() -> Iterator[tuple[str, ...]]:
    images = [enlarged(*shape) for shape in SIZES.values()]
    for name, call in _CALLS.items():
        yield name, *(measure(call, image) for image in images)
    for name in ("segment", "extract"):
        yield (
            f"`figureground {name}`, start to finish",
            *(command_time(name, image) for image in images),
        )


def main() -> None:
    print_table(("", *SIZES), by_size())
    native = "fg.segment(image, resolution='native')"
    shapes = {
        "Photo": (321, 481),
        "1.2 MP": (949, 1265),
        "1.5 MP": (1015, 1521),
        "12 MP": SIZES["12 MP"],
    }
    images = [mosaic(*shape) for shape in shapes.values()]
    print_table(
        ("Native resolution", *shapes),
        (
            (name, *(measure(native, image, repeats) for image in images))
            for name, repeats in (("A process's first call", 1), ("The best of three", 3))
        ),
    )
    photo = enlarged(*SIZES["Photo"])
    calls = list(_CALLS.items())[:3]
    print_table(
        ("", *INSTRUCTION_SETS),
        (
            (name, *(measure(call, photo, level=level) for level in INSTRUCTION_SETS))
            for name, call in calls
        ),
    )


if __name__ == "__main__":
    main()
