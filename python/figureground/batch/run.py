"""Hands a batch's jobs to a pool, a few at a time, and reports each as it ends."""

import queue
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress

from figureground.batch import locks
from figureground.batch.inputs import Inputs
from figureground.batch.job import Job, Outcome, process
from figureground.batch.pools import Pool
from figureground.batch.recipe import Recipe
from figureground.io import files

_WAKE_SECONDS = 0.2  # Ctrl-C cannot end a wait if another thread took the signal, or on Windows


def run(
    inputs: Inputs,
    recipe: Recipe,
    pool: Pool,
    report: Callable[[Outcome], None],
    *,
    kinds: tuple[str, ...],
    force: bool,
) -> None:
    pending: dict[Future[Outcome], Job] = {}
    ended: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()

    suspects: list[Job] = []

    def report_until(left: int, *, alone: bool = False) -> None:
        while len(pending) > left or not ended.empty():
            with suppress(queue.Empty):
                future = ended.get(timeout=_WAKE_SECONDS)
                job = pending.pop(future)
                if _lost_workers(future) and not alone:
                    suspects.append(job)
                else:
                    report(_outcome(future, job))

    def submit(job: Job) -> None:
        future = pool.executor.submit(process, job)
        pending[future] = job
        future.add_done_callback(ended.put)

    try:
        for photo in inputs.photos:
            if other := inputs.endangered_by(photo, recipe.tag):
                report(Outcome.failure(photo, f"its results would overwrite the input {other}"))
                continue
            submit(Job(photo, inputs.stem(photo) + recipe.tag, recipe, kinds, force, pool.threads))
            report_until(pool.window - 1)
        report_until(0)
        # Dask blames every job that a dead worker held. Alone, only the guilty one fails.
        for job in suspects:
            submit(job)
            report_until(0, alone=True)
    except KeyboardInterrupt:  # the caller is about to exit, whatever the threads are doing
        for future in pending:
            future.cancel()
        running = (job for future, job in pending.items() if future.running())
        files.remove_leftovers((path for job in running for path in job.targets), own=True)
        locks.abandon()
        raise


def _lost_workers(future: Future[Outcome]) -> bool:
    """Whether it ended in an error other than a full disk. A job reports all others itself."""
    return not future.cancelled() and not isinstance(future.exception(), OSError | None)


def _outcome(future: Future[Outcome], job: Job) -> Outcome:
    try:
        return future.result()
    except CancelledError:
        raise ConnectionError("lost the scheduler; run the command again to go on") from None
    except OSError:
        raise  # the disk is full
    except Exception as error:  # such as a photo that has killed one worker after another
        return Outcome.failure(job.photo, error)
