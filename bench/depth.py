"""`order` and `nearness` against the true disparity of Middlebury's stereo scenes."""

import numpy as np
from PIL import Image
from scipy.stats import spearmanr

import figureground as fg
from bench.timing import data_folder, print_table

_STEP, _REACH = 0.06, 3  # of a scene's range of disparity; pixels beyond each side


def occlusions(values: np.ndarray, disparity: np.ndarray) -> float:
    """The share of the steps in disparity that `values` has the right way round."""
    least = _STEP * np.ptp(np.percentile(disparity[disparity > 0], [1, 99]))
    scores = []
    for ours, true in ((values, disparity), (values.T, disparity.T)):
        true, span = np.where(true > 0, true, np.nan), 2 * _REACH + 1
        inner, outer = np.diff(true, axis=0)[_REACH:-_REACH], true[span:] - true[:-span]
        is_step = (np.abs(inner) > least) & (outer * np.sign(inner) > least)
        scores.append((1 + np.sign((ours[span:] - ours[:-span]) * outer)[is_step]) / 2)
    return float(np.concatenate(scores).mean())


def main() -> None:
    scores = []
    for path in sorted((data_folder() / "middlebury").glob("*/photo.png")):
        scene, true = fg.segment(path), np.asarray(Image.open(path.with_name("disparity.png")))
        maps = scene.order, scene.nearness, np.indices(true.shape)[0]
        scores.append(
            [(occlusions(m, true), spearmanr(m[true > 0], true[true > 0])[0]) for m in maps]
        )
    rows = zip(
        ("order", "nearness", "row number"), *np.mean(scores, axis=0).round(3).T, strict=True
    )
    print_table(("Map", "Occlusions right", "Rank correlation"), rows)


if __name__ == "__main__":
    main()
