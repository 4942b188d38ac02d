"""The time of each public call on a scene and its regions, at three sizes."""

import tempfile
from collections.abc import Callable
from dataclasses import replace

import figureground as fg
from bench.photos import enlarged
from bench.sizes import SIZES
from bench.timing import best_time, duration, print_table
from figureground.viewer import write_page

_SIZES = ("Photo", "2 MP", "12 MP")


def times(shape: tuple[int, int], folder: str) -> dict[str, str]:
    scene = fg.segment(enlarged(*shape))
    regions = scene.regions()
    calls: dict[str, Callable[[], object]] = {
        "`regions()`": lambda: scene.regions().labels,
        "`table()`": regions.table,
        "`adjacency()`": regions.adjacency,
        "`layers()`, listed": lambda: list(regions.layers()),
        "`nearness`": lambda: replace(scene).nearness,
        "`plot()`": scene.plot,
        "`save()`": lambda: scene.save(f"{folder}/scene.npz"),
        "`load()`": lambda: fg.load(f"{folder}/scene.npz"),
        "`objects(scene)`": lambda: fg.objects(scene),
        "The `view` page, without objects": lambda: write_page(
            scene, f"{folder}/a.html", objects=False
        ),
    }
    return {name: duration(best_time(call, 2)[0]) for name, call in calls.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        columns = [times(SIZES[size], temporary) for size in _SIZES]
    print_table(("", *_SIZES), ((name, *(c[name] for c in columns)) for name in columns[0]))
