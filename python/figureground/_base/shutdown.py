"""Keeps daemon threads out of foreign native code while Python exits.

Python ends such a thread by unwinding its stack when it next asks for the GIL, and a pybind11
module, as ONNX Runtime is, then aborts the process.
"""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Gate:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._inside, self._closed = 0, False

    @contextmanager
    def passing(self) -> Iterator[None]:
        """A daemon thread that comes once the gate has closed waits here until the exit."""
        is_daemon = threading.current_thread().daemon
        with self._changed:
            self._changed.wait_for(lambda: not (self._closed and is_daemon))
            self._inside += is_daemon
        try:
            yield
        finally:
            with self._changed:
                self._inside -= is_daemon
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: self._inside <= 0)


_gate = _Gate()
atexit.register(_gate.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_gate.reset)

foreign_call = _gate.passing
