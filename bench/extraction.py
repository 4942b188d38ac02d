"""The accuracy and speed of `extract`, beside cv2.grabCut at 5 rounds."""

import argparse
import resource
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image

import figureground as fg
from bench.guided_weights import correction
from bench.masks import Mask, Photo, check_photos, grabcut_photos, held_photos
from bench.timing import best_time, data_folder
from figureground.extraction import guided, weights
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.hints import Hints
from figureground.extraction.sources import Detector

Method = Callable[..., Mask]  # of a photo's pixels and hints

_SCRIBBLE_COLOURS = {"figure": (0xFF, 0xFF, 0xCF), "ground": (0xDB, 0, 0)}
_BOX_WEIGHTS = ("box-figure", "box-contours")
_EVIDENCE = {
    "the figure map": ("figure", "pixel_figure"),
    "colour": ("region_colour", "pixel_colour"),
    "contours": ("contour", "enclosure"),
    "ownership": ("ownership",),
    "the order": ("order",),
    "ownership and the order": ("ownership", "order"),
    "smoothing": ("smoothness",),
}


def grabcut(pixels: Any, box: Any = None, figure: Any = None, ground: Any = None) -> Mask:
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


def ours(pixels: Any, **options: Any) -> Mask:
    return fg.extract(pixels, **options).mask


def from_scene(pixels: Any, *, keep_stages: bool, **hints: Any) -> Mask:
    return ours(fg.segment(pixels, keep_stages=keep_stages), **hints)


def boxed(photo: Photo) -> dict[str, Any]:
    return {"box": photo.box}


def unhinted(_photo: Photo) -> dict[str, Any]:
    return {}


def scribbled(folder: str, photo: Photo) -> dict[str, Any]:
    (path,) = (data_folder() / "grabcut" / folder).glob(f"{photo.name}[-.]*")
    drawn = np.asarray(Image.open(path).convert("RGB"))
    return {side: (drawn == colour).all(axis=2) for side, colour in _SCRIBBLE_COLOURS.items()}


def report(title: str, photos: list[Photo], hints: Any, methods: dict[str, Method]) -> None:
    print(f"\n{title}, {len(photos)} photos: mean and median IoU")
    for name, method in methods.items():
        scores = [photo.score(method(photo.picture.rgb8(), **hints(photo))) for photo in photos]
        print(f"  {name:32} {np.mean(scores):.3f}  {np.median(scores):.3f}", flush=True)


def ecssd(limit: int | None, peer: dict[str, Method]) -> None:
    photos, methods = check_photos(limit), {"guided": ours, "kde": partial(ours, method="kde")}
    report("ECSSD check, box", photos, boxed, methods | peer)
    report("ECSSD check, no hint", photos, unhinted, methods)


def sources(limit: int | None, _peer: dict[str, Method]) -> None:
    methods: dict[str, Method] = {
        "the photo": ours,
        "a scene with its cues": partial(from_scene, keep_stages=True),
        "a scene": partial(from_scene, keep_stages=False),
        "classic cues": partial(ours, cues="classic"),
    }
    report("ECSSD check, box", check_photos(limit), boxed, methods)
    report("ECSSD check, no hint", check_photos(limit), unhinted, methods)


def grabcut_set(limit: int | None, peer: dict[str, Method]) -> None:
    photos, methods = grabcut_photos(limit), {"guided": ours} | peer
    report("GrabCut, box", photos, boxed, methods)
    for folder in ("scribbles1", "scribbles2"):
        report(f"GrabCut, {folder}", photos, partial(scribbled, folder), methods)


def corrections(limit: int | None, _peer: dict[str, Method]) -> None:
    scores = []
    for photo in check_photos(limit):
        cutouts = [fg.extract(photo.picture, box=photo.box)]
        for _ in range(5):
            cutouts.append(fg.extract(cutouts[-1], **correction(photo, cutouts[-1].mask)))
        scores.append([photo.score(cutout.mask) for cutout in cutouts])
    print("\nECSSD check, box, then 0 to 5 dabs, each on the worst mistake: mean IoU")
    print(" ", *(f"{score:.3f}" for score in np.mean(scores, axis=0)))


def without(problem: guided.Problem, fitted: weights.Weights, names: Any) -> Assignment:
    """A cue is replaced by its mean, which keeps the balance that the other weights count on."""
    graph, values = problem.graph, dict(problem.evidence)
    for name in values.keys() & names:
        values[name] = np.full_like(graph.area, np.average(values[name], weights=graph.area))
    if "contour" in names:
        mean = np.average(graph.contour, weights=graph.length)
        graph = replace(graph, contour=np.full_like(graph.contour, mean))
    zeroed = dict.fromkeys(set(names) - {"contour", *values}, 0.0)
    return replace(problem, graph=graph, evidence=values).solve({**fitted, **zeroed})


def evidence(limit: int | None, _peer: dict[str, Method]) -> None:
    """The other weights are not fitted again, and the result is not tidied."""
    scores: dict[str, list[list[float]]] = {}
    for photo in check_photos(limit):
        request = Request(photo.picture, Hints(photo.box), None, 0, 1)
        analysis = guided.analyse(request, Detector("learned"), photo.box)
        problem = guided.Problem.of(request, analysis)
        for name, left_out in {"nothing": (), **_EVIDENCE}.items():
            results = (without(problem, weights.FITTED[key], left_out) for key in _BOX_WEIGHTS)
            row = [photo.score(r.window.enlarged(r.figure, 1) > 0.5) for r in results]
            scores.setdefault(name, []).append(row)
    print(f"\nECSSD check, box, leaving out: mean IoU with the weights {_BOX_WEIGHTS}")
    for name, rows in scores.items():
        print(f"  {name:32}", *(f"{score:.3f} " for score in np.mean(rows, axis=0)))


def speed(limit: int | None, peer: dict[str, Method]) -> None:
    """On photos resized to the area of 481 x 321."""
    seconds: dict[str, list[float]] = {}
    for photo in held_photos(limit or 20):
        pixels, box, dab = _resized(photo, 481 * 321)
        first = fg.extract(pixels, box=box)
        work = {
            "guided, box": partial(fg.extract, pixels, box=box),
            "guided, no hint": partial(fg.extract, pixels),
            "one more scribble": partial(fg.extract, first, figure=dab),
            "kde": partial(fg.extract, pixels, box=box, method="kde"),
            "rgba()": first.rgba,
        }
        for name, function in work.items():
            seconds.setdefault(name, []).append(best_time(function)[0])
        for name, method in peer.items():
            seconds.setdefault(name, []).append(best_time(partial(method, pixels, box), 1)[0])
    print("\nA photo: mean milliseconds" + ", and times faster than cv2.grabCut" * bool(peer))
    for name, times in seconds.items():
        ratios = (f"{np.mean(seconds[other]) / np.mean(times):6.1f}x" for other in peer)
        print(f"  {name:32} {1000 * np.mean(times):7.1f}", *ratios)


def large(limit: int | None, _peer: dict[str, Method]) -> None:
    times = []
    for photo in held_photos(min(limit or 5, 5)):
        for pixels, box, _ in (_resized(photo, 481 * 321), _resized(photo, 12_000_000)):
            with_box, cutout = best_time(partial(fg.extract, pixels, box=box))
            without = best_time(partial(fg.extract, pixels))[0]
            times.append((with_box, without, best_time(cutout.rgba)[0]))
    print("\nMean milliseconds on a photo, and at 12 MP")
    small, big = np.mean(times[::2], axis=0), np.mean(times[1::2], axis=0)
    for name, a, b in zip(("guided, box", "guided, no hint", "rgba()"), small, big, strict=True):
        print(f"  {name:32} {1000 * a:7.1f} {1000 * b:7.1f} {b / a:6.1f}x")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"  peak memory of this process: {peak:.0f} MB")


def _resized(photo: Photo, area: int) -> tuple[Any, Any, Mask]:
    """The pixels, the box, and one pixel in the middle of the box."""
    scale = (area / photo.mask.size) ** 0.5
    size = [round(side * scale) for side in photo.mask.shape[::-1]]
    pixels = np.array(Image.fromarray(photo.picture.rgb8()).resize(size))
    box = type(photo.box)(*(round(side * scale) for side in photo.box))
    dab = np.zeros(size[::-1], bool)
    dab[(box.top + box.bottom) // 2, (box.left + box.right) // 2] = True
    return pixels, box, dab


PARTS = {
    "large": large,  # first, so that the peak memory is its own
    "speed": speed,
    "ecssd": ecssd,
    "grabcut": grabcut_set,
    "corrections": corrections,
    "evidence": evidence,
    "sources": sources,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--limit", type=int, help="at most this many photos of each set")
    parser.add_argument("--no-peer", action="store_true", help="leave out cv2.grabCut: it is slow")
    options = parser.parse_args()
    for name in options.only:
        PARTS[name](options.limit, {} if options.no_peer else {"cv2.grabCut": grabcut})


if __name__ == "__main__":
    main()
