"""Where a batch's jobs run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from figureground._base.threads import available_cores, thread_count

_CLUSTER_WINDOW = 2048  # keeps a large cluster busy without burdening its scheduler


@dataclass(frozen=True)
class Pool:
    executor: Executor
    window: int  # the most jobs to hand over at a time, which keeps memory flat
    threads: int  # for each job


@contextmanager
def local(photos: int, jobs: int | None) -> Iterator[Pool]:
    """Threads, which share one copy of the model and start at once; the core releases the GIL."""
    cores = available_cores()
    jobs = min(jobs or cores, cores, photos)
    executor = ThreadPoolExecutor(jobs)
    try:
        yield Pool(executor, 2 * jobs, min(cores // jobs, thread_count(None)))
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def cluster(address: str, jobs: int | None) -> Iterator[Pool]:
    """Each of the workers' threads takes a photo. Dask hands a lost worker's jobs to the others."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("--scheduler needs `pip install 'figureground[dask]'`") from error
    with Client(address, set_as_default=False) as client:
        yield Pool(client.get_executor(pure=False), jobs or _CLUSTER_WINDOW, threads=1)
