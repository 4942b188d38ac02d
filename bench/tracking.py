"""`track` on DAVIS clips, from the first frame's mask. The time includes reading the frames."""

import time
from collections.abc import Iterator

import numpy as np
from PIL import Image

import figureground as fg
from bench.masks import iou
from bench.timing import data_folder, print_table


def rows() -> Iterator[tuple[str, ...]]:
    results = []
    for clip in sorted(path.parent for path in (data_folder() / "davis").glob("*/frames")):
        truth = [np.asarray(Image.open(p).convert("L")) > 127 for p in sorted(clip.glob("masks/*"))]
        start = time.perf_counter()
        masks = [cutout.mask for cutout in fg.track(clip / "frames", truth[0])]
        rate = len(masks) / (time.perf_counter() - start)
        results.append((np.mean(list(map(iou, masks, truth, strict=True))[1:]), rate))
        yield clip.name, f"{results[-1][0]:.3f}", f"{rate:.1f}"
    mean, rate = np.mean(results, axis=0)
    yield "Mean", f"{mean:.3f}", f"{rate:.1f}"


if __name__ == "__main__":
    print_table(("Clip", "IoU", "Frames a second"), rows())
