"""The seconds that each stage takes, gathered without the pipeline having to mention them."""

import functools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Timings = dict[str, float]

_recording: ContextVar[Timings | None] = ContextVar("timings", default=None)


@contextmanager
def recording(timings: Timings | None) -> Iterator[None]:
    """Within the block, each stage adds its seconds to `timings`."""
    token = _recording.set(timings)
    try:
        yield
    finally:
        _recording.reset(token)


def stage[**Arguments, Result](
    name: str,
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Counts a function's time towards `name`, that of any stage which it calls included."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @functools.wraps(function)
        def timed(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            timings, start = _recording.get(), time.perf_counter()
            with recording(None):
                result = function(*args, **kwargs)
            if timings is not None:
                timings[name] = timings.get(name, 0) + time.perf_counter() - start
            return result

        return timed

    return decorate
