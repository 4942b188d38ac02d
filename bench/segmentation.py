"""`segment` and `owt_ucm` beside scikit-image and Higra; threads; import time."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import higra
import numpy as np
from skimage import graph, segmentation

import figureground as fg
from bench.photos import photos
from bench.timing import best_time, duration, print_table


def normalized_cuts(image: np.ndarray) -> np.ndarray:
    labels = segmentation.slic(image, n_segments=400, compactness=30, start_label=1)
    return graph.cut_normalized(
        labels, graph.rag_mean_color(image, labels, mode="similarity"), rng=0
    )


def higra_ucm2(edges: np.ndarray) -> np.ndarray:
    grid = higra.get_4_adjacency_graph(edges.shape)
    weights = higra.weight_graph(grid, edges, higra.WeightFunction.mean)
    tree, levels = higra.mean_pb_hierarchy(grid, weights, edges.shape)
    saliency = higra.saliency(tree, levels)
    return higra.graph_4_adjacency_2_khalimsky(grid, saliency, edges.shape, add_extra_border=True)


def mean_time(
    function: Callable[[Any], Any], inputs: Sequence[Any], repeats: int = 3
) -> tuple[float, list[Any]]:
    runs = [best_time(lambda item=item: function(item), repeats) for item in inputs]
    return float(np.mean([seconds for seconds, _ in runs])), [result for _, result in runs]


def rows(count: int) -> Iterator[tuple[str, ...]]:
    examples = photos(count)
    images, truths = [e.image for e in examples], [e.segmentations for e in examples]

    def row(work: str, ours: float, peer: str, theirs: float, accuracy: str) -> tuple[str, ...]:
        return work, duration(ours), peer, duration(theirs), f"{theirs / ours:.2f}×", accuracy

    def covering(labels: Sequence[np.ndarray]) -> str:
        return f"{fg.metrics.regions(labels, truths).covering.ods:.3f}"

    theirs, cuts = mean_time(normalized_cuts, images, 1)
    for cues in ("classic", "learned"):
        ours, scenes = mean_time(lambda image, cues=cues: fg.segment(image, cues=cues), images)
        both = f"{covering([s.regions().labels for s in scenes])} against {covering(cuts)}"
        yield row(
            f"`segment`, {cues}", ours, "`slic` + `cut_normalized`", theirs, f"covering {both}"
        )

    pairs = [
        [best_time(partial(fg.segment, image, threads=n), 5)[0] for n in (1, 2)] for image in images
    ]
    single, double = np.mean(pairs, axis=0)
    yield row("`segment`, two threads", double, "one thread", single, "the same bits")

    network, found = mean_time(fg.detect_cues, images)
    classic, _ = mean_time(lambda image: fg.detect_cues(image, "classic"), images)
    yield row("Learned cues", network, "classic cues", classic, "")

    edges = [cues.edges for cues in found]
    ours, our_maps = mean_time(lambda map_: fg.owt_ucm(map_).to_ucm2(), edges)
    theirs, their_maps = mean_time(higra_ucm2, edges)
    outlines = [list(map(fg.metrics.boundary_map, people)) for people in truths]
    ods = [f"{fg.metrics.boundaries(maps, outlines).ods:.3f}" for maps in (our_maps, their_maps)]
    yield row(
        "`owt_ucm` to ucm2",
        ours,
        "Higra `mean_pb_hierarchy`",
        theirs,
        f"ODS {ods[0]} against {ods[1]}",
    )

    def importing(modules: str) -> float:
        command = [sys.executable, "-c", f"import {modules}"]
        return best_time(lambda: subprocess.run(command, check=True), 7)[0]

    baseline = "numpy, scipy.sparse"
    yield row(
        "`import figureground`",
        importing("figureground"),
        f"`import {baseline}`",
        importing(baseline),
        "",
    )


def main(count: int = 10) -> None:
    print_table(("Work", "Time", "Peer", "Peer's time", "Faster by", "Accuracy"), rows(count))


if __name__ == "__main__":
    main()
