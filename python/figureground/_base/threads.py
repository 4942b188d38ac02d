"""How many threads a call may use."""

import math
import os
from contextlib import suppress
from pathlib import Path

from figureground._base import checks

MAX_THREADS = 1024
_DEFAULT_CEILING = 16  # a photo has too little work for more
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))  # cgroup 2, 1


def available_cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such cgroup, or a quota of "max"
            text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def thread_count(threads: int | None) -> int:
    if threads is None:
        return min(available_cores(), _DEFAULT_CEILING)
    return checks.integer("threads", threads, 1, MAX_THREADS)
