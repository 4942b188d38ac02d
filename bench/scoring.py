"""The speed and accuracy of scoring on one core, against pyEdgeEval and the official scores.

The peer is timed if it is installed; its 0.2.8 does not build on Python 3.14.
"""

from functools import partial

import click
import numpy as np

from bench.timing import best_time, data_folder
from figureground import annotations, metrics
from figureground.io import matlab

THRESHOLDS = 99


def spread(names: list[str], seconds: list[float]) -> str:
    slowest = int(np.argmax(seconds))
    return (
        f"median {np.median(seconds) * 1e3:.1f} ms, "
        f"slowest {seconds[slowest] * 1e3:.1f} ms ({names[slowest]})"
    )


@click.command(help=__doc__)
@click.option("--peer-photos", type=click.IntRange(1, 20), default=3, show_default=True)
@click.option("--peer-thresholds", type=click.IntRange(1, THRESHOLDS), default=5, show_default=True)
def main(peer_photos: int, peer_thresholds: int) -> None:
    data = data_folder()
    paths = sorted((data / "bsds500-reference/gpb-test-ucm2").iterdir())
    names = [path.stem for path in paths]
    ucms = [matlab.read(path, "ucm2") for path in paths]
    maps = [np.ascontiguousarray(ucm[2::2, 2::2]) for ucm in ucms]
    truths = [data / "bsds500/groundTruth/test" / path.name for path in paths]
    drawn = [annotations.read_boundaries(path) for path in truths]
    official = data / "bsds500-reference/gpb-test-scores"

    def score(strength: np.ndarray, people: tuple[np.ndarray, ...]) -> tuple[float, object]:
        return best_time(partial(metrics.boundaries, [strength], [people], threads=1))

    seconds, scores = zip(*map(score, maps, drawn, strict=True), strict=True)
    error = [s.ods for s in scores] - np.loadtxt(official / "eval_bdry_img.txt")[: len(maps), 4]
    print(f"{len(maps)} gPb-owt-ucm maps, {THRESHOLDS} thresholds, one core, for each photo:")
    print(f"boundaries  {spread(names, seconds)}; F within {abs(error).max():.4f} of official")

    region_seconds, regions = zip(
        *(
            best_time(partial(metrics.regions, [ucm], [annotations.read_segmentations(path)]))
            for ucm, path in zip(ucms, truths, strict=True)
        ),
        strict=True,
    )
    covering = np.loadtxt(official / "eval_cover_img.txt")[: len(maps), 2]
    error = [s.covering.ods for s in regions] - covering
    print(f"regions     {spread(names, region_seconds)}; covering within {abs(error).max():.6f}")

    noise = np.random.default_rng(0).random(maps[0].shape)
    print(f"boundaries of uniform noise, a dense map: {score(noise, drawn[0])[0] * 1e3:.1f} ms")

    try:
        from pyEdgeEval.common.binary_label import evaluate_boundaries_threshold_multiple_gts
    except ModuleNotFoundError:
        print("pyEdgeEval is not installed, so it was not timed")
        return

    # The middles of equal parts of the range, so that scaling up is fair to the peer.
    steps = ((np.arange(peer_thresholds) + 0.5) * THRESHOLDS / peer_thresholds).astype(int)
    print(f"pyEdgeEval, timed on {len(steps)} of the thresholds and scaled up to {THRESHOLDS}:")
    for i in range(peer_photos):
        peer = partial(evaluate_boundaries_threshold_multiple_gts, scores[i].thresholds[steps])
        taken, (recalled, total, correct, detected) = best_time(
            partial(peer, maps[i], drawn[i]), repeats=1
        )
        scaled = taken * THRESHOLDS / len(steps)
        recall = abs(recalled / total - scores[i].recall[steps]).max()
        precision = abs(correct / np.maximum(detected, 1) - scores[i].precision[steps]).max()
        print(
            f"{names[i]:>10}  {scaled:.1f} s against {seconds[i] * 1e3:.1f} ms, "
            f"{scaled / seconds[i]:.0f}x; recall within {recall:.4f}, precision {precision:.4f}"
        )


if __name__ == "__main__":
    main()
