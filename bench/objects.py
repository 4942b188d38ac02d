"""How many of COCO's objects `objects` finds, and its time beside SAM 2.1 tiny's encoder."""

import itertools
from functools import partial

import numpy as np

import figureground as fg
from bench.masks import Photo, coco_objects
from bench.sam import Sam
from bench.timing import best_time, duration, each, print_table

_MOST = 20


def _found(things: list[Photo]) -> list[int]:
    scene = fg.segment(things[0].picture, threads=1)
    labels = scene.regions(n_regions=_MOST, threads=1).labels
    candidates = [[labels == number for number in range(1, _MOST + 1)]]
    for options in ({}, {"min_confidence": 0}):
        ranked = sorted(fg.objects(scene, threads=1, **options), key=lambda o: -o.confidence)
        candidates.append([found.mask for found in ranked[:_MOST]])
    return [sum(any(t.score(m) > 0.5 for m in masks) for t in things) for masks in candidates]


def main() -> None:
    things = coco_objects("check")
    photos = [list(group) for _, group in itertools.groupby(things, lambda thing: thing.name)]
    pictures, sam = [group[0].picture.rgb8() for group in photos[:5]], Sam()
    times = [
        np.mean([best_time(partial(f, p), 2)[0] for p in pictures])
        for f in (fg.objects, sam.encode)
    ]
    print_table(("`objects`", "SAM's encoder"), [list(map(duration, times))])
    shares = np.sum(each(_found, photos), axis=0) / len(things)
    print_table(("20 regions", "`objects`", "With `min_confidence=0`"), [shares.round(3)])


if __name__ == "__main__":
    main()
