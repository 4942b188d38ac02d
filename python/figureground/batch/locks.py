"""One writer at a time for a photo's results, among all the batches that share its folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from figureground.io import files

_held: set[Path] = set()


@contextmanager
def writing(stem: str) -> Iterator[None]:
    """The system frees the lock of a process that dies."""
    from filelock import FileLock

    path = files.hidden_beside(stem, "lock")
    with FileLock(path, thread_local=False):
        _held.add(path)
        try:
            yield
        finally:
            _remove(path)


def abandon() -> None:
    """For a process that is about to exit in the middle of its writes."""
    for path in list(_held):
        _remove(path)


def _remove(path: Path) -> None:
    """While it is still held. `filelock` starts again if the file that it has locked is gone."""
    _held.discard(path)
    with suppress(OSError):
        path.unlink()
