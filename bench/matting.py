"""`matte`, and `extract` from a box alone, beside PyMatting's closed form."""

from functools import partial

import numpy as np
import pymatting
from PIL import Image

import figureground as fg
from bench.timing import best_time, data_folder, duration, print_table
from figureground.extraction.boxes import Box


def _from_box(pixels: np.ndarray, box: Box) -> np.ndarray:
    return fg.extract(pixels, box=box).alpha


def main() -> None:
    folder, results = data_folder() / "mattes", {}
    for path in sorted((folder / "images").iterdir()):
        pixels = np.asarray(Image.open(path).convert("RGB"))
        trimap, true = (
            np.asarray(Image.open(folder / kind / path.name).convert("L")) / 255
            for kind in ("trimaps", "alphas")
        )
        box = Box.around(true > 0.02).grown(0.05, true.shape)
        methods = {
            "PyMatting": partial(pymatting.estimate_alpha_cf, pixels / 255, trimap),
            "`matte`": partial(fg.matte, pixels, trimap),
            "`extract`, from a box": partial(_from_box, pixels, box),
        }
        for name, method in methods.items():
            seconds, alpha = best_time(method, 2)
            results.setdefault(name, []).append((np.abs(alpha - true).sum(), seconds))
    rows = (
        (name, f"{errors.mean():,.0f}", f"{np.median(errors):,.0f}", duration(seconds.mean()))
        for name, (errors, seconds) in ((n, np.transpose(r)) for n, r in results.items())
    )
    print_table(("Method", "Mean SAD", "Median SAD", "Time"), rows)


if __name__ == "__main__":
    main()
