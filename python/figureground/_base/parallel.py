"""Several jobs at once. A small network gains more from that than from threads of its own."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any


def side_by_side[First, Second](
    first: Callable[[int], First], second: Callable[[int], Second], threads: int
) -> tuple[First, Second]:
    """Each job is called with its share of the threads."""
    if threads == 1:
        return first(1), second(1)
    pending: Future[Second] = Future()

    def help_out() -> None:
        try:
            pending.set_result(second(threads // 2))
        except BaseException as error:
            pending.set_exception(error)

    try:
        threading.Thread(target=help_out).start()
    except RuntimeError:  # no thread is to be had, as under a memory cap or at exit
        help_out()
    return first(threads // 2), pending.result()


def mapped[First, Second](
    job: Callable[[First], Second], items: Sequence[First], threads: int
) -> list[Second]:
    """In order, with one thread for each call."""
    if threads == 1 or len(items) < 2:
        return [job(item) for item in items]
    results: list[Any] = [None] * len(items)
    results[::2], results[1::2] = side_by_side(
        lambda share: mapped(job, items[::2], share),
        lambda share: mapped(job, items[1::2], share),
        threads,
    )
    return results
