"""The accuracy and speed of `extract`, beside SAM 2.1 tiny and cv2.grabCut at 5 rounds."""

import argparse
import io
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image
from scipy.stats import spearmanr

import figureground as fg
from bench.masks import Photo, check_photos, coco_objects, grabcut_photos, held_photos
from bench.timing import best_time, duration, each, print_table
from figureground._base.types import Bytes, Mask
from figureground.annotations.clicks import next_click
from figureground.extraction.boxes import Box

Rows = Iterator[tuple[object, ...]]


def grabcut(pixels: Bytes, box: Any = None, figure: Any = None, ground: Any = None) -> Mask:
    labels = np.full(pixels.shape[:2], cv2.GC_PR_BGD, np.uint8)
    if box is None:
        labels[figure], labels[ground] = cv2.GC_FGD, cv2.GC_BGD
    else:
        labels[:] = cv2.GC_BGD
        labels[box.slices] = cv2.GC_PR_FGD
        if labels.all():  # it needs some ground, even when the box fills the frame
            labels[[0, -1]] = labels[:, [0, -1]] = cv2.GC_BGD
    cv2.setRNGSeed(0)
    cv2.grabCut(pixels, labels, None, None, None, 5, cv2.GC_INIT_WITH_MASK)
    return (labels == cv2.GC_FGD) | (labels == cv2.GC_PR_FGD)


def _scored(photo: Photo, cutout: fg.Cutout) -> tuple[float, float]:
    return photo.score(cutout.mask), cutout.confidence


def _row(name: str, results: Any) -> tuple[str, str, str]:
    ious, expected = np.transpose(results)
    return name, f"{ious.mean():.3f}", f"{spearmanr(ious, expected)[0]:.2f}"


def _cut(photos: list[Photo], hints: Callable[[Photo], dict[str, Any]]) -> list[Any]:
    return each(lambda p: _scored(p, fg.extract(p.picture, threads=1, **hints(p))), photos)


def _box_and_clicks(photo: Photo) -> list[tuple[float, float]]:
    """From the box, and after one, two and three clicks."""
    cutouts = [fg.extract(photo.picture, box=photo.box, threads=1)]
    start, mask = photo.picture, np.zeros_like(photo.mask)
    for _ in range(3):
        cutouts.append(start := fg.extract(start, threads=1, **next_click(mask, photo.mask)))
        mask = start.mask
    return [_scored(photo, cutout) for cutout in cutouts]


def accuracy(limit: int | None) -> Rows:
    yield "Data and hint", "IoU", "Rank correlation of `confidence`"
    results = np.array(each(_box_and_clicks, coco_objects("check", limit)))
    for column, name in ((0, "box"), (1, "one click"), (3, "three clicks")):
        yield _row(f"COCO `check`, {name}", results[:, column])
    photos = check_photos(limit)
    yield _row("ECSSD `check`, box", _cut(photos, lambda p: {"box": p.box}))
    yield _row("ECSSD `check`, no hint", _cut(photos, lambda _: {}))
    yield _row("The same box, `kde`", _cut(photos, lambda p: {"box": p.box, "method": "kde"}))
    yield _row("The same box, classic", _cut(photos, lambda p: {"box": p.box, "cues": "classic"}))
    photos = grabcut_photos(limit)
    yield _row("GrabCut, box", _cut(photos, lambda p: {"box": p.box}))
    for folder in ("scribbles1", "scribbles2"):
        yield _row(f"GrabCut, {folder}", _cut(photos, partial(Photo.scribbles, folder=folder)))


def beside_sam(limit: int | None) -> Rows:
    from bench.sam import Sam

    things, sam, scores = coco_objects("check", limit or 20), Sam(), []
    for _, group in itertools.groupby(things, lambda thing: thing.name):
        for number, thing in enumerate(group):
            if number == 0:
                sam.encode(thing.picture.rgb8())
            masks, clicks, mask = [sam.mask(thing.box)], [], np.zeros_like(thing.mask)
            for _ in range(3):
                for name, (point,) in next_click(mask, thing.mask).items():
                    clicks.append((*point, int(name == "figure_points")))
                masks.append(mask := sam.mask(clicks=clicks))
            scores.append([thing.score(mask) for mask in masks])
    yield f"{len(things)} COCO objects", "Box", "One click", "Two", "Three"
    yield "SAM 2.1 tiny", *np.mean(scores, axis=0).round(3)
    yield "figureground", *np.mean(each(_box_and_clicks, things), axis=0)[:, 0].round(3)


def beside_grabcut(limit: int | None) -> Rows:
    yield "cv2.grabCut", "IoU"
    for name, photos in (
        ("ECSSD `check`", check_photos(limit)),
        ("GrabCut", grabcut_photos(limit)),
    ):
        ious = each(lambda p: p.score(grabcut(p.picture.rgb8(), p.box)), photos)
        yield f"{name}, box", f"{np.mean(ious):.3f}"


def _resized(photo: Photo, area: int) -> tuple[Bytes, Box]:
    scale = (area / photo.mask.size) ** 0.5
    size = [round(side * scale) for side in photo.mask.shape[::-1]]
    pixels = np.array(Image.fromarray(photo.picture.rgb8()).resize(size))
    return pixels, Box(*(round(side * scale) for side in photo.box))


def _times(pixels: Bytes, box: Box, sam: Any) -> dict[str, float]:
    """Each of ours goes as far as the mask at full size."""
    point = (box.top + box.bottom) // 2, (box.left + box.right) // 2
    first, jpeg = fg.extract(pixels, box=box), io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=90)
    work: dict[str, Callable[[], object]] = {
        "From a box": lambda: fg.extract(pixels, box=box).mask,
        "From a click": lambda: fg.extract(pixels, figure_points=[point]).mask,
        "With no hint": lambda: fg.extract(pixels).mask,
        "A correction": lambda: fg.extract(first, figure_points=[point]).mask,
        "From a box, with `rgba()`": lambda: fg.extract(pixels, box=box).rgba(),
        '`method="kde"`': lambda: fg.extract(pixels, box=box, method="kde").mask,
        "Pillow's decoding of the JPEG": lambda: Image.open(jpeg).load(),
    }
    times = {name: best_time(function)[0] for name, function in work.items()}
    times["SAM, from a box"] = best_time(lambda: (sam.encode(pixels), sam.mask(box)), 1)[0]
    times["SAM, a correction"] = best_time(lambda: sam.mask(clicks=[(*point, 1)] * 2))[0]
    return times


def speed(limit: int | None) -> Rows:
    from bench.sam import Sam

    photos, sam = held_photos(limit or 5), Sam()
    sizes = [[_times(*_resized(p, area), sam) for p in photos] for area in (481 * 321, 12_000_000)]
    yield "Work", "Photo", "12 MP"
    for name in sizes[0][0]:
        yield name, *(duration(np.mean([times[name] for times in size])) for size in sizes)


PARTS = {"speed": speed, "accuracy": accuracy, "sam": beside_sam, "grabcut": beside_grabcut}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--limit", type=int, help="at most this many photos of each set")
    options = parser.parse_args()
    for name in options.only:
        rows = PARTS[name](options.limit)
        print_table([str(cell) for cell in next(rows)], rows)


if __name__ == "__main__":
    main()
