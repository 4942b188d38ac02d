"""What the benchmarks share."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from figureground._base.threads import thread_count


def best_time[Result](function: Callable[[], Result], repeats: int = 3) -> tuple[float, Result]:
    """The shortest of several wall-clock times, in seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def each(function: Callable[..., Any], *inputs: Sequence[Any]) -> list[Any]:
    with ThreadPoolExecutor(thread_count(None)) as pool:
        return list(pool.map(function, *inputs))


def data_folder() -> Path:
    folder = Path(os.environ.get("FIGUREGROUND_DATA", Path(__file__).parents[2] / "shared/data"))
    if not (folder / "bsds500").is_dir():
        raise SystemExit(f"skipped: no benchmark data at {folder}; set FIGUREGROUND_DATA")
    return folder


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time."""
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"
