"""How many threads a call may use."""

import functools
import math
import os
from contextlib import suppress
from pathlib import Path

from figureground._base import checks

MAX_THREADS = 1024
_DEFAULT_CEILING = 16  # a photo has too little work for more


@functools.cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The least quota, in cores, of this process's control group and of all those above it."""
    try:
        groups = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return math.inf
    least = math.inf
    for _, controllers, group in (line.split(":", 2) for line in groups):
        if controllers and "cpu" not in controllers.split(","):
            continue
        # cgroup 1 names its controllers, and cgroup 2 does not.
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        mount, own = (
            root / "sys/fs/cgroup" / ("cpu" if controllers else ""),
            Path(group.lstrip("/")),
        )
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # a group that is not mounted, or a quota of "max"
                text = " ".join((mount / folder / name).read_text() for name in names)
                quota, period = map(int, text.split())
                least = min(least, quota / period) if quota > 0 else least
    return least


def available_cores() -> int:
    """The cores that this process may use, given its affinity and its quota."""
    return math.ceil(min(os.process_cpu_count() or 1, cpu_quota()))


def thread_count(threads: int | None) -> int:
    """More threads than cores would only wait for each other."""
    wanted = (
        _DEFAULT_CEILING if threads is None else checks.integer("threads", threads, 1, MAX_THREADS)
    )
    return min(wanted, available_cores())
