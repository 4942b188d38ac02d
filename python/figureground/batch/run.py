"""Hands a batch's jobs to a pool, a few at a time, and reports each as it ends."""

import queue
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress

from figureground.batch.inputs import Inputs
from figureground.batch.job import Job, Outcome, segment_photo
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

    def report_until(left: int) -> None:
        while len(pending) > left or not ended.empty():
            with suppress(queue.Empty):
                future = ended.get(timeout=_WAKE_SECONDS)
                report(_outcome(future, pending.pop(future)))

    try:
        for photo in inputs.photos:
            if other := inputs.endangered_by(photo):
                report(Outcome.failure(photo, f"its results would overwrite the input {other}"))
                continue
            job = Job(photo, inputs.stem(photo), recipe, kinds, force, pool.threads)
            future = pool.executor.submit(segment_photo, job)
            pending[future] = job
            future.add_done_callback(ended.put)
            report_until(pool.window - 1)
        report_until(0)
    except KeyboardInterrupt:  # the caller is about to exit, whatever the threads are doing
        for future in pending:
            future.cancel()
        running = (job for future, job in pending.items() if future.running())
        files.remove_leftovers(path for job in running for path in job.targets)
        raise


def _outcome(future: Future[Outcome], job: Job) -> Outcome:
    try:
        return future.result()
    except CancelledError:
        raise ConnectionError("lost the scheduler; run the command again to go on") from None
    except OSError:
        raise  # the disk is full
    except Exception as error:  # such as a photo that has killed one worker after another
        return Outcome.failure(job.photo, error)
