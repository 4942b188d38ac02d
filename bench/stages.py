"""The time of each stage of `segment`, and the least that this machine could take for it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import figureground as fg
from bench.photos import photos
from bench.timing import best_time, duration, print_table
from figureground._base.threads import thread_count

# Per pixel: floating-point operations, and bytes moved to or from memory, counted from the code.
_BLOCK = 20 * 8  # one pixel's share of the solver's vectors
_GRAPH = 8 * 12 + 8
_ORIENTED = 8 * 4
_WORK = {
    "cues": (23_900, 3 + 16 + _ORIENTED),
    "graph": (50, 12 + _GRAPH),
    # With one cycle on the finest level: 6 products with L, 2 half Gram matrices, 1 rotation and 4
    # transfers; the block is read 8 times and written 6, and the graph read 10 times.
    "embedding": (6 * 9 * 40 * 5 + 2 * 1920 + 3200 + 4 * 640, 14 * _BLOCK + 10 * _GRAPH),
    "contours": (32 * 28 + 16 * 8 * 7, _BLOCK + 4 * _ORIENTED),
    "hierarchy": (40, _ORIENTED + 6 * 8),
    "scene": (4, 8),
}


def machine_limits() -> tuple[float, float]:
    """Operations a second in a large matrix product, and bytes a second in a large copy."""
    square = np.ones((2048, 2048), np.float32)
    flops = 2 * 2048**3 / best_time(lambda: square @ square)[0]
    threads = thread_count(None)
    source, target = np.ones((2, threads, 1 << 27), np.uint8)
    with ThreadPoolExecutor(threads) as pool:
        seconds, _ = best_time(lambda: list(pool.map(np.copyto, target, source)))
    return flops, 2 * source.nbytes / seconds


def stage_times(images: list[np.ndarray], **options: object) -> dict[str, float]:
    runs = [[fg.segment(image, **options).timings for _ in range(3)] for image in images]
    return {stage: np.mean([min(run[stage] for run in three) for three in runs]) for stage in _WORK}


def main(count: int = 10) -> None:
    images = [example.image for example in photos(count)]
    columns = [
        stage_times(images, **options) for options in ({}, {"graph": "pixels"}, {"cues": "classic"})
    ]
    flops, bandwidth = machine_limits()
    print(f"\nThis machine does {flops / 1e9:.0f} GFLOP/s and copies {bandwidth / 1e9:.0f} GB/s.")
    rows = []
    for stage, (operations, traffic) in _WORK.items():
        least, bound = max((operations / flops, "arithmetic"), (traffic / bandwidth, "bandwidth"))
        least *= 481 * 321
        times = (duration(column[stage]) for column in columns)
        rows.append(
            (stage, *times, f"{least * 1000:.2f} ms ({bound})", f"{columns[1][stage] / least:.0f}×")
        )
    print_table(
        ("Stage", "Default", "Pixel graph", "Classic", "Limit", "Pixel graph over limit"), rows
    )


if __name__ == "__main__":
    main()
